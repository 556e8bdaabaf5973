//! Certificate signing requests, which are checked for their names before a CA signs them.

use super::x509;
use crate::dialects::{Dialect, Document, Inputs};
use crate::finding::Defect;
use crate::formats::head::{FileHead, Recognition};
use crate::formats::pem::{self, Damage};
use crate::site::certificate::Bundle;
use crate::source::{Encoding, File};

const KIND: &str = "certificate-request";
/// Windows puts `NEW` before it.
const LABEL: &str = "CERTIFICATE REQUEST";

pub(super) const DIALECT: Dialect = Dialect { kind: KIND, recognise, load, ..Dialect::DEFAULT };

fn recognise(head: &FileHead<'_>) -> Recognition {
    let file = head.file;
    let ending = head.name.rsplit_once('.').map_or("", |(_, ending)| ending);
    let opens = || [pem::BEGIN, "Certificate Request:"].iter().any(|opening| head.first_line().starts_with(opening));
    let is_own = match file.encoding {
        // A request under a certificate's name was taken for one.
        _ if matches!(ending, "crt" | "cer") => false,
        Encoding::Binary => file.bytes.starts_with(&[0x30]) && x509::requested(file.span(0..0), &file.bytes).is_some(),
        _ => (matches!(ending, "csr" | "req") || opens()) && head.contains("CERTIFICATE REQUEST-----"),
    };
    if is_own { Recognition::Certain } else { Recognition::No }
}

fn load<'a>(files: &[&'a File], _: &Inputs<'a>) -> Vec<Document> {
    Document::of_each(files, |file| Some(read(file)))
}

fn read(file: &File) -> Document {
    let mut document = Document::new(file, KIND);
    let mut add = |span, der: Option<&[u8]>| match der.and_then(|der| x509::requested(span, der)) {
        Some(asked) => document.facts.signing_requests.push(Bundle::of(span, vec![asked])),
        None => {
            let message = format!("the certificate request in {} is damaged", file.name());
            let defect = Defect::of("pem/damaged-request", message, span, "no CA can read this");
            document.facts.defects.push(defect.help("Copy it again, whole and unchanged, from where it was made."));
        }
    };
    if file.encoding == Encoding::Binary {
        add(file.first_line(), Some(&file.bytes));
    }
    for block in pem::blocks(&file.text) {
        if block.label.ends_with(LABEL) && block.content != Err(Damage::Placeholder) {
            add(file.span(block.banner), block.content.as_deref().ok());
        }
    }
    document
}
