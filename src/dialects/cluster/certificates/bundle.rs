//! PEM blocks as a bundle of certificates, in a file of its own or inside another.

use super::x509::from_der;
use crate::formats::pem::{self, Block};
use crate::site::certificate::{BadBlock, BadBlockKind, Bundle};
use crate::source::{File, Span};

/// The certificates in PEM text that stands, perhaps indented or encoded, at `span` of `file`.
pub fn embedded(file: &File, span: Span, pem: &str) -> Bundle {
    let (blocks, spelt) = (pem::blocks(pem), pem::blocks(file.slice(span)));
    spelt.iter().filter(|block| is_key(block)).for_each(|block| file.mark_secret(span.part(block.body.clone())));
    if spelt.len() == blocks.len() {
        let after = |index: usize| {
            let rest = file.slice(span)[spelt[index].end..].trim_start();
            let last_line = file.line_at(span.start() + spelt[index].body.end).span;
            rest.lines().next().map_or(last_line, |line| file.span_of(line))
        };
        return bundle(span, pem, &blocks, |index| span.part(spelt[index].banner.clone()), after);
    }
    if blocks.iter().any(is_key) {
        file.mark_secret(span);
    }
    bundle(span, pem, &blocks, |_| span, |_| span)
}

/// `banner` and `after` give, for a block's index, its place and that of the text that follows it.
pub(super) fn bundle(
    span: Span,
    text: &str,
    blocks: &[Block<'_>],
    banner: impl Fn(usize) -> Span,
    after: impl Fn(usize) -> Span,
) -> Bundle {
    let mut bundle = Bundle::of(span, Vec::new());
    for (index, block) in blocks.iter().enumerate() {
        let span = banner(index);
        let kind = match &block.content {
            Err(damage) => BadBlockKind::Damaged(*damage),
            Ok(_) if is_key(block) => BadBlockKind::PrivateKey,
            Ok(der) => match (from_der(span, der), block.label) {
                (Some(certificate), "CERTIFICATE") => {
                    bundle.certificates.push(certificate);
                    continue;
                }
                (Some(_), label) => BadBlockKind::Mislabelled(label.to_owned()),
                (None, "CERTIFICATE") => BadBlockKind::NotX509,
                (None, label) => BadBlockKind::OtherBlock(label.to_owned()),
            },
        };
        bundle.faults.push(BadBlock { span, kind });
    }
    bundle.rest = match blocks.iter().rposition(|block| block.content.is_ok()) {
        Some(last) => (blocks[last].end < text.len()).then(|| after(last)),
        None => Some(span),
    };
    bundle
}

pub(super) fn is_key(block: &Block<'_>) -> bool {
    block.label.ends_with("PRIVATE KEY")
}
