//! One certificate or request, from DER to the model.

use std::net::IpAddr;

use ipnetwork::IpNetwork;
use time::PrimitiveDateTime;
use x509_parser::oid_registry as oid;
use x509_parser::prelude::{
    FromDer, GeneralName, GeneralSubtree, ParsedExtension, SubjectPublicKeyInfo, X509Certificate,
    X509CertificationRequest, X509Name,
};

use super::key;
use crate::site::certificate::{Certificate, Subtrees, WeakHash};
use crate::source::Span;

/// None unless the bytes are exactly one certificate.
pub fn from_der(span: Span, der: &[u8]) -> Option<Certificate> {
    let (_, parsed) = X509Certificate::from_der(der).ok().filter(|(rest, _)| rest.is_empty())?;
    let mut certificate = Certificate {
        version: parsed.version().0.saturating_add(1),
        has_negative_serial: parsed.raw_serial().first().is_some_and(|&byte| byte >= 0x80),
        issuer_common_name: common_name(parsed.issuer()),
        issuer: parsed.issuer().as_raw().to_vec(),
        not_before: parsed.validity().not_before.to_datetime(),
        not_after: parsed.validity().not_after.to_datetime(),
        weak_hash: weak_hash(&parsed.signature_algorithm.algorithm),
        ..unsigned(span, der, parsed.subject(), parsed.public_key())
    };
    parsed.extensions().iter().for_each(|extension| extend(&mut certificate, extension.parsed_extension()));
    Some(certificate)
}

/// The certificate that a request asks for. None unless the bytes are exactly one request.
pub(super) fn requested(span: Span, der: &[u8]) -> Option<Certificate> {
    let (_, parsed) = X509CertificationRequest::from_der(der).ok().filter(|(rest, _)| rest.is_empty())?;
    let asked = &parsed.certification_request_info;
    let mut certificate = unsigned(span, der, &asked.subject, &asked.subject_pki);
    parsed.requested_extensions().into_iter().flatten().for_each(|extension| extend(&mut certificate, extension));
    Some(certificate)
}

/// It has no issuer, no limit in time and no extensions yet.
fn unsigned(span: Span, der: &[u8], subject: &X509Name<'_>, public: &SubjectPublicKeyInfo<'_>) -> Certificate {
    Certificate {
        span,
        der: der.to_vec(),
        version: 3,
        has_negative_serial: false,
        common_name: common_name(subject),
        issuer_common_name: None,
        subject: subject.as_raw().to_vec(),
        issuer: Vec::new(),
        not_before: PrimitiveDateTime::MIN.assume_utc(),
        not_after: PrimitiveDateTime::MAX.assume_utc(),
        dns_names: Vec::new(),
        addresses: Vec::new(),
        is_ca: false,
        path_length: None,
        may_sign: true,
        server_auth: true,
        client_auth: true,
        permitted: Subtrees::default(),
        excluded: Subtrees::default(),
        weak_hash: None,
        key: key::public(&public.algorithm.algorithm, &public.subject_public_key.data),
    }
}

fn extend(certificate: &mut Certificate, extension: &ParsedExtension<'_>) {
    match extension {
        ParsedExtension::SubjectAlternativeName(names) => {
            for name in &names.general_names {
                match name {
                    GeneralName::DNSName(name) => certificate.dns_names.push(printable(name)),
                    GeneralName::IPAddress(bytes) => certificate.addresses.extend(address(bytes)),
                    _ => {}
                }
            }
        }
        ParsedExtension::BasicConstraints(constraints) => {
            (certificate.is_ca, certificate.path_length) = (constraints.ca, constraints.path_len_constraint);
        }
        ParsedExtension::KeyUsage(usage) => certificate.may_sign = usage.flags == 0 || usage.key_cert_sign(),
        ParsedExtension::ExtendedKeyUsage(usage) => {
            certificate.server_auth = usage.any || usage.server_auth;
            certificate.client_auth = usage.any || usage.client_auth;
        }
        ParsedExtension::NameConstraints(constraints) => {
            certificate.permitted = subtrees(constraints.permitted_subtrees.as_deref());
            certificate.excluded = subtrees(constraints.excluded_subtrees.as_deref());
        }
        _ => {}
    }
}

fn subtrees(listed: Option<&[GeneralSubtree<'_>]>) -> Subtrees {
    let mut subtrees = Subtrees::default();
    for subtree in listed.unwrap_or_default() {
        match subtree.base {
            GeneralName::DNSName(domain) => subtrees.domains.push(domain.to_ascii_lowercase()),
            GeneralName::IPAddress(bytes) => {
                let (network, mask) = bytes.split_at(bytes.len() / 2);
                let both = address(network).zip(address(mask));
                subtrees.networks.extend(both.and_then(|(network, mask)| IpNetwork::with_netmask(network, mask).ok()));
            }
            _ => {}
        }
    }
    subtrees
}

fn address(bytes: &[u8]) -> Option<IpAddr> {
    <[u8; 4]>::try_from(bytes).map(IpAddr::from).or_else(|_| <[u8; 16]>::try_from(bytes).map(IpAddr::from)).ok()
}

fn common_name(name: &X509Name<'_>) -> Option<String> {
    name.iter_common_name().last().map(|part| printable(&String::from_utf8_lossy(part.as_slice())))
}

/// Names go into messages, and a certificate may hold any bytes.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "?")
}

fn weak_hash(algorithm: &oid::Oid<'_>) -> Option<WeakHash> {
    const ECDSA_WITH_SHA1: &[u8] = &[0x2A, 0x86, 0x48, 0xCE, 0x3D, 0x04, 0x01];
    let sha1 = [oid::OID_PKCS1_SHA1WITHRSA, oid::OID_SHA1_WITH_RSA, oid::OID_SIG_DSA_WITH_SHA1];
    if sha1.contains(algorithm) || algorithm.as_bytes() == ECDSA_WITH_SHA1 {
        Some(WeakHash::Sha1)
    } else {
        (*algorithm == oid::OID_PKCS1_MD5WITHRSAENC).then_some(WeakHash::Md5)
    }
}
