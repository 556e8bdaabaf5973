//! The public half of a private key, in any of its encodings.

use ring::signature::{Ed25519KeyPair, KeyPair};
use x509_parser::asn1_rs::{Any, Class, FromDer, Tag};
use x509_parser::oid_registry::{self as oid, Oid};

use crate::formats::pem::Block;
use crate::site::certificate::{PrivateKey, PublicKey};
use crate::source::Span;

const PKCS1: &str = "RSA PRIVATE KEY";
const SEC1: &str = "EC PRIVATE KEY";
const PKCS8: &str = "PRIVATE KEY";
const ENCRYPTED: &str = "ENCRYPTED PRIVATE KEY";

/// None if the block is in an encoding that we know, and does not hold a key.
pub(super) fn from_block(span: Span, block: &Block<'_>) -> Option<PrivateKey> {
    let der = block.content.as_ref().ok()?;
    if block.is_encrypted || ![PKCS1, SEC1, PKCS8, ENCRYPTED].contains(&block.label) {
        return Some(PrivateKey { span, public: None, is_encrypted: block.is_encrypted, right_banner: None });
    }
    let (banner, public) = decode(der)?;
    let right_banner = (banner != block.label).then_some(banner);
    Some(PrivateKey { span, public, is_encrypted: banner == ENCRYPTED, right_banner })
}

pub(super) fn from_der(span: Span, der: &[u8]) -> Option<PrivateKey> {
    let (banner, public) = decode(der)?;
    Some(PrivateKey { span, public, is_encrypted: banner == ENCRYPTED, right_banner: None })
}

/// A key as a certificate holds it.
pub(super) fn public(algorithm: &Oid<'_>, bytes: &[u8]) -> PublicKey {
    let known = if is_rsa(algorithm) {
        sequence(bytes).and_then(|parts| Some(rsa(parts.first()?)))
    } else if *algorithm == oid::OID_KEY_TYPE_EC_PUBLIC_KEY {
        point(bytes)
    } else {
        (*algorithm == oid::OID_SIG_ED25519).then(|| PublicKey::Ed25519(bytes.to_vec()))
    };
    known.unwrap_or(PublicKey::Other)
}

/// The banner of the encoding, and the public half.
fn decode(der: &[u8]) -> Option<(&'static str, Option<PublicKey>)> {
    let parts = sequence(der)?;
    let tags: Vec<Tag> = parts.iter().map(Any::tag).collect();
    match tags[..] {
        [Tag::Integer, Tag::Sequence, Tag::OctetString, ..] => Some((PKCS8, wrapped(parts[1].data, parts[2].data))),
        [Tag::Integer, Tag::Integer, Tag::Integer, Tag::Integer, ..] => Some((PKCS1, Some(rsa(&parts[1])))),
        [Tag::Integer, Tag::OctetString, ..] => Some((SEC1, elliptic(&parts))),
        [Tag::Sequence, Tag::OctetString] => Some((ENCRYPTED, None)),
        _ => None,
    }
}

fn wrapped(algorithm: &[u8], key: &[u8]) -> Option<PublicKey> {
    let (_, algorithm) = Oid::from_der(algorithm).ok()?;
    if is_rsa(&algorithm) {
        Some(rsa(sequence(key)?.get(1)?))
    } else if algorithm == oid::OID_SIG_ED25519 {
        let pair = Ed25519KeyPair::from_seed_unchecked(Any::from_der(key).ok()?.1.data).ok()?;
        Some(PublicKey::Ed25519(pair.public_key().as_ref().to_vec()))
    } else {
        elliptic(&sequence(key)?)
    }
}

fn is_rsa(algorithm: &Oid<'_>) -> bool {
    [oid::OID_PKCS1_RSAENCRYPTION, oid::OID_PKCS1_RSASSAPSS].contains(algorithm)
}

fn rsa(modulus: &Any<'_>) -> PublicKey {
    PublicKey::Rsa { modulus: modulus.data.iter().copied().skip_while(|&byte| byte == 0).collect() }
}

fn elliptic(parts: &[Any<'_>]) -> Option<PublicKey> {
    let field = parts.iter().find(|part| part.class() == Class::ContextSpecific && part.tag() == Tag(1))?;
    // A bit string opens with its count of unused bits.
    point(Any::from_der(field.data).ok()?.1.data.get(1..)?)
}

fn point(encoded: &[u8]) -> Option<PublicKey> {
    let (form, coordinates) = encoded.split_first()?;
    let is_compressed = matches!(form, 2 | 3);
    let x = if is_compressed { coordinates } else { &coordinates[..coordinates.len() / 2] };
    Some(PublicKey::Elliptic { x: x.to_vec() })
}

fn sequence(der: &[u8]) -> Option<Vec<Any<'_>>> {
    let (_, whole) = Any::from_der(der).ok().filter(|(_, whole)| whole.tag() == Tag::Sequence)?;
    let (mut rest, mut parts) = (whole.data, Vec::new());
    while !rest.is_empty() {
        let (after, part) = Any::from_der(rest).ok()?;
        parts.push(part);
        rest = after;
    }
    Some(parts)
}
