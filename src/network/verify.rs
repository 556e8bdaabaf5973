//! Names and chains, as Go's `crypto/x509` verifies them.

use std::fmt::{self, Display};

use time::OffsetDateTime;
use x509_parser::prelude::{FromDer, X509Certificate, X509Error};

use crate::site::certificate::{Certificate, Subtrees};
use crate::site::{Host, Name};
use crate::source::spelling;

const LONGEST_CHAIN: usize = 10;

/// A name that begins with `*.` stands for any one label there.
pub fn covers(certificate: &Certificate, host: &Host) -> bool {
    match host {
        Host::Address(address) => certificate.addresses.contains(address),
        Host::Name(name) => certificate.dns_names.iter().any(|pattern| matches(pattern, name)),
    }
}

/// Why every client refuses a server's certificate, whomever it trusts.
pub enum Rejection<'c> {
    OtherName(&'c Certificate, &'c Host),
    OutOfDate(&'c Certificate),
}

/// `host` is None for a client that does not go by the certificate's names.
pub fn rejection<'c>(leaf: &'c Certificate, host: Option<&'c Host>, now: OffsetDateTime) -> Option<Rejection<'c>> {
    let other_name = host.filter(|host| !covers(leaf, host)).map(|host| Rejection::OtherName(leaf, host));
    other_name.or((!(leaf.not_before..=leaf.not_after).contains(&now)).then_some(Rejection::OutOfDate(leaf)))
}

/// What is said of the certificate.
impl Display for Rejection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OtherName(leaf, host) if leaf.has_alternative_names() => {
                let own = leaf.dns_names.iter().cloned().chain(leaf.addresses.iter().map(ToString::to_string));
                write!(f, "is for {}, not {host}", spelling::and_list(own))
            }
            Self::OtherName(_, host) => write!(f, "is for no name (it has no SAN), not {host}"),
            Self::OutOfDate(leaf) => {
                write!(f, "is valid only from {} to {}", leaf.not_before.date(), leaf.not_after.date())
            }
        }
    }
}

pub fn matches(pattern: &str, name: &Name) -> bool {
    let under = pattern.strip_prefix("*.").zip(name.parent());
    pattern.eq_ignore_ascii_case(name) || under.is_some_and(|(domain, parent)| domain.eq_ignore_ascii_case(parent))
}

/// A signature that we have no means to check counts as good.
pub fn is_signed_by(child: &Certificate, parent: &Certificate) -> bool {
    let verifies = || {
        let (signed, signer) =
            (X509Certificate::from_der(&child.der).ok()?.1, X509Certificate::from_der(&parent.der).ok()?.1);
        Some(signed.verify_signature(Some(signer.public_key())) != Err(X509Error::SignatureVerificationError))
    };
    child.issuer == parent.subject
        && (parent.key.rsa_bits().is_some_and(|bits| bits < 2048) || verifies() != Some(false))
}

pub enum Trust<'c> {
    Trusted,
    /// Nothing at hand signed this certificate.
    EndsAt(&'c Certificate),
    /// A CA on the way may not vouch for the leaf, for this reason.
    Unfit(&'c Certificate, &'static str),
}

pub fn trust<'c>(
    leaf: &'c Certificate,
    sent: &'c [Certificate],
    roots: &'c [Certificate],
    now: OffsetDateTime,
) -> Trust<'c> {
    let mut current = leaf;
    for below in 0..LONGEST_CHAIN {
        if roots.iter().any(|root| root.der == current.der) {
            return Trust::Trusted;
        }
        let signers =
            roots.iter().chain(sent).filter(|parent| parent.der != current.der && is_signed_by(current, parent));
        match signers.map(|parent| (parent, unfitness(parent, leaf, below, now))).min_by_key(|(_, why)| why.is_some()) {
            None => break,
            Some((parent, Some(why))) => return Trust::Unfit(parent, why),
            Some((parent, None)) => current = parent,
        }
    }
    Trust::EndsAt(current)
}

fn unfitness(ca: &Certificate, leaf: &Certificate, below: usize, now: OffsetDateTime) -> Option<&'static str> {
    let has_name = |trees: &Subtrees, name: &str| {
        trees.domains.iter().any(|domain| Name::new(name).is_within(domain.trim_start_matches('.')))
    };
    let has_address = |trees: &Subtrees, address| trees.networks.iter().any(|network| network.contains(address));
    let (permitted, excluded) = (&ca.permitted, &ca.excluded);
    let is_outside =
        leaf.dns_names
            .iter()
            .any(|name| has_name(excluded, name) || !(permitted.domains.is_empty() || has_name(permitted, name)))
            || leaf.addresses.iter().any(|&own| {
                has_address(excluded, own) || !(permitted.networks.is_empty() || has_address(permitted, own))
            });
    let faults = [
        (ca.version >= 3 && !ca.is_ca, "lacks CA:TRUE"),
        (!ca.may_sign, "lacks the key usage certSign"),
        (ca.not_after < now, "has expired"),
        (ca.not_before > now, "is not yet valid"),
        (leaf.server_auth && !ca.server_auth, "lacks the extended key usage serverAuth"),
        (ca.path_length.is_some_and(|most| below > most as usize), "allows no such intermediate"),
        (is_outside, "has name constraints that a SAN lies outside"),
    ];
    faults.into_iter().find_map(|(holds, why)| holds.then_some(why))
}

pub fn is_only_in_common_name(leaf: &Certificate, host: &Host) -> bool {
    !leaf.has_alternative_names()
        && leaf.common_name.as_ref().zip(host.name()).is_some_and(|(own, name)| matches(own, name))
}
