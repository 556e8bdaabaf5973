//! Certificates, chains and keys, in PEM and DER, as Go reads them.

mod bundle;
mod key;
mod request;
#[cfg(test)]
mod tests;
mod x509;

pub use bundle::embedded;
pub use x509::from_der;

use crate::dialects::{Dialect, Document, Inputs};
use crate::finding::{Defect, Effect};
use crate::formats::head::{FileHead, Recognition};
use crate::formats::pem::{self, Damage};
use crate::site::Facts;
use crate::site::certificate::{BadBlockKind, Bundle};
use crate::source::{Encoding, File, placeholder};
use bundle::{bundle, is_key};

const CERTIFICATE: &str = "certificate";
const PRIVATE_KEY: &str = "private-key";

pub const DIALECTS: &[Dialect] = &[
    Dialect { kind: CERTIFICATE, recognise: recognise_certificate, load: load_certificates, ..Dialect::DEFAULT },
    Dialect { kind: PRIVATE_KEY, recognise: recognise_key, load: load_keys, ..Dialect::DEFAULT },
    request::DIALECT,
];

fn has_ending(head: &FileHead<'_>, endings: &[&str]) -> bool {
    head.name.rsplit_once('.').is_some_and(|(_, ending)| endings.contains(&ending))
}

/// PEM for its own sake, as opposed to a manifest or a script that holds some.
fn is_pem(head: &FileHead<'_>) -> bool {
    const OPENINGS: [&str; 5] = [pem::BEGIN, "Certificate:", "Bag Attributes", "subject=", "CONNECTED("];
    OPENINGS.iter().any(|opening| head.first_line().starts_with(opening))
        || has_ending(head, &["crt", "cer", "cert", "pem", "key"])
}

fn recognise_certificate(head: &FileHead<'_>) -> Recognition {
    let file = head.file;
    let is_certain = match file.encoding {
        Encoding::Binary => file.bytes.starts_with(&[0x30]) && from_der(file.span(0..0), &file.bytes).is_some(),
        _ => is_pem(head) && head.contains("CERTIFICATE-----"),
    };
    if is_certain {
        Recognition::Certain
    } else if has_ending(head, &["crt", "cer"]) && !is_stand_in(head) {
        Recognition::ByName
    } else {
        Recognition::No
    }
}

/// Left for later, or kept elsewhere: in a vault, in git's large file storage, or behind a link.
fn is_stand_in(head: &FileHead<'_>) -> bool {
    let (file, line) = (head.file, head.first_line());
    match file.encoding {
        _ if file.unread.is_some() => false,
        Encoding::Binary => file.bytes.starts_with(b"\0GITCRYPT"),
        _ => {
            let is_base64_of_pem = line.starts_with("LS0tLS1");
            let is_brief = head.lines.len() <= 1 && line.len() < 200 && !line.starts_with(['-', 'M']);
            is_brief || is_base64_of_pem || placeholder::is_marked(line) || line.starts_with("version https://")
        }
    }
}

fn recognise_key(head: &FileHead<'_>) -> Recognition {
    let file = head.file;
    let is_key = match file.encoding {
        Encoding::Binary => key::from_der(file.span(0..0), &file.bytes).is_some(),
        _ => is_pem(head) && head.contains("PRIVATE KEY-----"),
    };
    if is_key { Recognition::Certain } else { Recognition::No }
}

fn load_certificates<'a>(files: &[&'a File], _: &Inputs<'a>) -> Vec<Document> {
    Document::of_each(files, |file| Some(read(file, CERTIFICATE)))
}

fn load_keys<'a>(files: &[&'a File], _: &Inputs<'a>) -> Vec<Document> {
    Document::of_each(files, |file| Some(read(file, PRIVATE_KEY)))
}

fn read(file: &File, kind: &'static str) -> Document {
    let mut document = Document::new(file, kind);
    let (facts, span) = (&mut document.facts, file.first_line());
    if file.encoding != Encoding::Binary {
        read_pem(file, facts);
    } else if let Some(certificate) = from_der(span, &file.bytes) {
        facts.bundles.push(Bundle::of(span, vec![certificate]));
    } else if let Some(key) = key::from_der(span, &file.bytes) {
        facts.keys.push(key);
    } else {
        facts.defects.push(holds_nothing(file));
    }
    document
}

fn read_pem(file: &File, facts: &mut Facts) {
    let mut blocks = pem::blocks(&file.text);
    if let Some(first) = blocks.first_mut().filter(|first| first.banner.start == 0 && first.content.is_ok())
        && file.encoding == Encoding::Utf8WithMark
    {
        first.content = Err(Damage::ByteOrderMark);
    }
    blocks.iter().filter(|block| is_key(block)).for_each(|block| file.mark_secret(file.span(block.body.clone())));
    if file.encoding == Encoding::Utf16 {
        return facts.defects.extend(Defect::of_encoding(file, "a PEM reader", Effect::Refused));
    } else if blocks.is_empty() {
        return facts.defects.push(holds_nothing(file));
    }

    let (keys, others): (Vec<_>, Vec<_>) = blocks.into_iter().partition(is_key);
    for block in &keys {
        let span = file.span(block.banner.clone());
        match (key::from_block(span, block), &block.content) {
            (Some(key), _) => facts.keys.push(key),
            (None, Err(Damage::Placeholder)) => {}
            (None, content) => {
                let kind = BadBlockKind::Damaged(content.as_ref().err().copied().unwrap_or(Damage::NotBase64));
                let message = format!("the private key in {} {kind}", file.name());
                facts.defects.push(
                    Defect::of("pem/damaged-key", message, span, "this key cannot be loaded").help(kind.remedy()),
                );
            }
        }
    }
    let banner = |index: usize| file.span(others[index].banner.clone());
    let bundle = bundle(file.first_line(), &file.text, &others, banner, banner);
    facts.defects.extend(lost_certificates(file, &bundle));
    if !bundle.certificates.is_empty() || bundle.has_placeholder() {
        facts.bundles.push(bundle);
    }
}

/// One defect for the file, at the first certificate that Go does not load.
fn lost_certificates(file: &File, bundle: &Bundle) -> Option<Defect> {
    let lost = bundle.faults.iter().find(|block| match &block.kind {
        BadBlockKind::Damaged(Damage::Placeholder) => false,
        // The system's store keeps a copy of itself in OpenSSL's own form.
        BadBlockKind::Mislabelled(label) | BadBlockKind::OtherBlock(label) => {
            label.ends_with("CERTIFICATE") && !file.name().contains(".trust.")
                || label == "CERTIFICATE REQUEST" && bundle.certificates.is_empty()
        }
        _ => true,
    })?;
    let is_first = bundle.certificates.first().is_none_or(|loaded| loaded.span > lost.span);
    let effect = match bundle.certificates.len() {
        0 => Effect::Refused,
        1..=3 if is_first => Effect::Misread,
        1..=9 => Effect::Suspect,
        _ => Effect::Ignored,
    };
    let message = format!("a certificate's PEM block in {} {}", file.name(), lost.kind);
    let help =
        format!("OpenShift's programs are Go programs, which pass over it without a word. {}", lost.kind.remedy());
    Some(
        Defect::of("pem/certificate-not-loaded", message, lost.span, "this certificate is not loaded")
            .with_effect(effect)
            .help(help),
    )
}

fn holds_nothing(file: &File) -> Defect {
    // What is named like a certificate and is none may be a key.
    file.mark_secret(file.span(0..file.text.len()));
    let message = format!("{} holds no certificate, in PEM or DER", file.name());
    Defect::of("pem/no-certificate", message, file.first_line(), "expected `-----BEGIN CERTIFICATE-----`")
        .help("Copy it again from where it was issued. `openssl pkcs7 -print_certs` unpacks a PKCS #7 file.")
}
