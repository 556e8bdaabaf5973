//! Certificates for tests: `leaf(&["api.lab.test"]).days(1).signed_by(&ca("Root").self_signed()).pem()`.

use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
};
use time::Duration;

use super::NOW;

/// A certificate that is yet to be signed. It is valid from an hour before [`NOW`], for a year.
pub struct Draft(CertificateParams);

pub struct Issued {
    certificate: rcgen::Certificate,
    issuer: Issuer<'static, KeyPair>,
}

pub fn ca(common_name: &str) -> Draft {
    leaf(&[]).common_name(common_name).with(|params| params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained))
}

/// Each name or address becomes a SAN, and the first the common name too.
pub fn leaf(names: &[&str]) -> Draft {
    let params = CertificateParams::new(names.iter().map(|&name| name.to_owned()).collect::<Vec<_>>()).unwrap();
    Draft(params).common_name(names.first().unwrap_or(&"leaf")).valid_hours(-1, 365 * 24)
}

impl Draft {
    /// For whatever has no method of its own.
    pub fn with(mut self, change: impl FnOnce(&mut CertificateParams)) -> Self {
        change(&mut self.0);
        self
    }

    pub fn common_name(mut self, name: &str) -> Self {
        self.0.distinguished_name = DistinguishedName::new();
        self.0.distinguished_name.push(DnType::CommonName, name);
        self
    }

    /// Both count from [`NOW`].
    pub fn valid_hours(mut self, from: i64, until: i64) -> Self {
        (self.0.not_before, self.0.not_after) = (NOW + Duration::hours(from), NOW + Duration::hours(until));
        self
    }

    /// It was made an hour ago, and lasts this long.
    pub fn days(self, days: i64) -> Self {
        self.valid_hours(-1, days * 24 - 1)
    }

    pub fn only_for(self, usage: ExtendedKeyUsagePurpose) -> Self {
        self.with(|params| params.extended_key_usages = vec![usage])
    }

    pub fn self_signed(self) -> Issued {
        self.self_signed_with(&rcgen::PKCS_ECDSA_P256_SHA256)
    }

    pub fn self_signed_with(self, algorithm: &'static rcgen::SignatureAlgorithm) -> Issued {
        self.self_signed_by(KeyPair::generate_for(algorithm).unwrap())
    }

    pub fn self_signed_by(self, key: KeyPair) -> Issued {
        Issued { certificate: self.0.self_signed(&key).unwrap(), issuer: Issuer::new(self.0, key) }
    }

    /// A signing request in PEM, and its key.
    pub fn request(self) -> (String, KeyPair) {
        let key = KeyPair::generate().unwrap();
        (self.0.serialize_request(&key).unwrap().pem().unwrap(), key)
    }

    pub fn signed_by(self, signer: &Issued) -> Issued {
        let key = KeyPair::generate().unwrap();
        Issued { certificate: self.0.signed_by(&key, &signer.issuer).unwrap(), issuer: Issuer::new(self.0, key) }
    }
}

impl Issued {
    pub fn pem(&self) -> String {
        self.certificate.pem()
    }

    pub fn der(&self) -> Vec<u8> {
        self.certificate.der().to_vec()
    }

    pub fn key_der(&self) -> Vec<u8> {
        self.issuer.key().serialize_der()
    }

    pub fn key_pem(&self) -> String {
        self.issuer.key().serialize_pem()
    }
}

/// A file of `tests/fixtures/certificates`, which holds what rcgen cannot make.
pub fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/fixtures/certificates/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}
