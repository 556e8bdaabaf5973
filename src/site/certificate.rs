//! Certificates and private keys, and what refers to them.

use std::fmt::{self, Display};
use std::net::IpAddr;

use ipnetwork::IpNetwork;
use time::OffsetDateTime;

use super::Host;
pub use crate::formats::pem::Damage;
use crate::source::{FileId, Span, Spanned};

/// The certificates of one file or one embedded value, in order.
#[derive(Clone, Debug)]
pub struct Bundle {
    pub span: Span,
    /// Those that Go loads.
    pub certificates: Vec<Certificate>,
    /// The blocks that gave no certificate.
    pub faults: Vec<BadBlock>,
    /// What follows the last block that Go's PEM decoder sees, be it one blank line; or the whole
    /// text, if it sees none.
    pub rest: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct BadBlock {
    pub span: Span,
    pub kind: BadBlockKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BadBlockKind {
    /// Go's PEM decoder takes the block for text, and goes on to the next.
    Damaged(Damage),
    /// OpenSSL's `TRUSTED CERTIFICATE`, or another banner over a plain certificate. It parses,
    /// but no pool of certificates takes it.
    Mislabelled(String),
    PrivateKey,
    /// A request, a list of revocations, or a certificate with OpenSSL's trust settings.
    OtherBlock(String),
    NotX509,
}

#[derive(Clone, Debug)]
pub struct Certificate {
    /// Its BEGIN line, where a file spells that out.
    pub span: Span,
    pub der: Vec<u8>,
    /// 1 to 3; only version 3 has extensions.
    pub version: u32,
    pub has_negative_serial: bool,
    pub common_name: Option<String>,
    pub issuer_common_name: Option<String>,
    /// Distinguished names as encoded, which is how Go compares them.
    pub subject: Vec<u8>,
    pub issuer: Vec<u8>,
    pub not_before: OffsetDateTime,
    pub not_after: OffsetDateTime,
    /// Subject alternative names, as written.
    pub dns_names: Vec<String>,
    pub addresses: Vec<IpAddr>,
    pub is_ca: bool,
    /// How many intermediates may stand below it.
    pub path_length: Option<u32>,
    /// Its key usage, if it states one, allows signing certificates.
    pub may_sign: bool,
    /// Its extended key usage, if it states one, allows this.
    pub server_auth: bool,
    pub client_auth: bool,
    pub permitted: Subtrees,
    pub excluded: Subtrees,
    /// The broken hash, if any, with which its issuer signed it.
    pub weak_hash: Option<WeakHash>,
    pub key: PublicKey,
}

/// One half of a CA's name constraints.
#[derive(Clone, Debug, Default)]
pub struct Subtrees {
    pub domains: Vec<String>,
    pub networks: Vec<IpNetwork>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WeakHash {
    Md5,
    Sha1,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PublicKey {
    Rsa {
        modulus: Vec<u8>,
    },
    /// The x coordinate, which every encoding of a point holds.
    Elliptic {
        x: Vec<u8>,
    },
    Ed25519(Vec<u8>),
    Other,
}

/// Only what identifies a key is kept, never the key itself.
#[derive(Debug)]
pub struct PrivateKey {
    /// Its BEGIN line.
    pub span: Span,
    /// None if it is encrypted, unreadable, or does not carry its public half.
    pub public: Option<PublicKey>,
    pub is_encrypted: bool,
    /// The banner that its encoding calls for, if it has another.
    pub right_banner: Option<&'static str>,
}

/// A setting or an observation that shows what a certificate is for.
#[derive(Clone, Debug)]
pub struct Reference {
    pub span: Span,
    /// The file of the bundle that is meant.
    pub file: FileId,
    pub key_file: Option<FileId>,
    /// The `id` of a policy's `[[certificate]]`; else words for messages, such as "etcd peer".
    pub purpose: String,
    /// What clients ask for, beyond what the policy says.
    pub names: Vec<Spanned<Host>>,
    /// A machine whose own host name they ask for too, as `load::machine_folder` gives it.
    pub machine: Option<String>,
    pub server_auth: bool,
    pub client_auth: bool,
    /// The file of the CAs that its peers trust.
    pub trusted_file: Option<FileId>,
}

impl Bundle {
    /// A bundle that was read without trouble.
    pub fn of(span: Span, certificates: Vec<Certificate>) -> Self {
        Self { span, certificates, faults: Vec::new(), rest: None }
    }

    /// Whether a block is left for later, so that the bundle may hold anything.
    pub fn has_placeholder(&self) -> bool {
        self.faults.iter().any(|fault| fault.kind == BadBlockKind::Damaged(Damage::Placeholder))
    }
}

impl BadBlockKind {
    /// Whether Go decodes the block and then fails to parse it as a certificate.
    pub fn fails_to_parse(&self) -> bool {
        matches!(self, Self::PrivateKey | Self::OtherBlock(_) | Self::NotX509)
    }

    /// A sentence on how to mend it.
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Damaged(Damage::Indented) => "Remove the indentation before the BEGIN and END lines.",
            Self::Damaged(Damage::OneLine | Damage::Glued) => "Put each BEGIN and END on a line of its own.",
            Self::Damaged(Damage::ByteOrderMark) => "Save it as UTF-8 without a byte order mark.",
            Self::Damaged(_) | Self::NotX509 => "Copy it again, whole and unchanged, from where it was issued.",
            Self::Mislabelled(_) => "Write it out again with `openssl x509 -in FILE`.",
            Self::PrivateKey => "Keep the key in a file of its own.",
            Self::OtherBlock(_) => "Use plain certificates, as `openssl x509 -in FILE` writes them.",
        }
    }
}

/// What is said of the block: "is indented".
impl Display for BadBlockKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Damaged(Damage::Indented) => "is indented",
            Self::Damaged(Damage::OneLine) => "is all on one line",
            Self::Damaged(Damage::Glued) => "shares its BEGIN or END line with other text",
            Self::Damaged(Damage::ByteOrderMark) => "follows a byte order mark (BOM)",
            Self::Damaged(Damage::Unterminated) => "has no matching END line",
            Self::Damaged(Damage::NotBase64) => "holds something other than whole base64",
            Self::Damaged(Damage::Placeholder) => "is a placeholder",
            Self::PrivateKey => "is a private key",
            Self::NotX509 => "is not a valid X.509 certificate",
            Self::Mislabelled(label) | Self::OtherBlock(label) => {
                return write!(f, "is a {label}, not a plain CERTIFICATE");
            }
        })
    }
}

impl Certificate {
    pub fn is_self_issued(&self) -> bool {
        self.subject == self.issuer
    }

    pub fn has_alternative_names(&self) -> bool {
        !self.dns_names.is_empty() || !self.addresses.is_empty()
    }

    /// What to call it.
    pub fn name(&self) -> &str {
        self.common_name.as_ref().or(self.dns_names.first()).map_or("(no common name)", String::as_str)
    }

    pub fn issuer_name(&self) -> &str {
        self.issuer_common_name.as_deref().unwrap_or("(no common name)")
    }
}

impl PublicKey {
    pub fn rsa_bits(&self) -> Option<usize> {
        let Self::Rsa { modulus } = self else { return None };
        Some(modulus.len() * 8 - modulus.first()?.leading_zeros() as usize)
    }
}

impl Display for WeakHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Md5 => "MD5",
            Self::Sha1 => "SHA-1",
        })
    }
}
