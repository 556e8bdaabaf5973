//! What Ignition files, MachineConfigs and Butane configs share: the version of the specification, and
//! the contents of embedded files in data URLs, base64 and gzip.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::read::MultiGzDecoder;

use crate::finding::Defect;
use crate::formats::yaml::Node;
use crate::site::release::Version;
use crate::source::{Span, Spanned, limits, placeholder};

/// `3.2.0` or `3.5.0-experimental`, without the last number.
pub fn spec(text: Spanned<&str>) -> Option<Spanned<Version>> {
    Some(text.span.holding(text.value.rsplit_once('.')?.0.parse().ok()?))
}

/// Decodes the blobs of one file, which together may unpack to no more than a file may hold.
pub struct Decoder {
    room: u64,
    pub defects: Vec<Defect>,
}

impl Decoder {
    pub fn new() -> Self {
        Self { room: limits::FILE_BYTES, defects: Vec::new() }
    }

    /// The bytes of a `{source, compression}`. None if they are fetched, unknown or damaged.
    pub fn resource(&mut self, resource: &Node, what: &str) -> Option<Vec<u8>> {
        let source = resource.get("source")?;
        let url = source.raw()?.strip_prefix("data:")?;
        let Some((media_type, data)) = url.split_once(',') else {
            return self.refuse("ignition/invalid-data-url", url, source.span, what, "is a data URL without a comma");
        };
        let is_escape =
            |rest: &str| rest.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
        let bytes = if media_type.ends_with(";base64") {
            self.base64(&percent_encoding::percent_decode_str(data).decode_utf8_lossy(), source.span, what)?
        } else if data.split('%').skip(1).all(is_escape) {
            percent_encoding::percent_decode_str(data).collect()
        } else {
            return self.refuse(
                "ignition/invalid-data-url",
                data,
                source.span,
                what,
                "has a `%` that begins no escape",
            );
        };
        match resource.get("compression").and_then(Node::raw) {
            Some("gzip") => self.unpack(&bytes, source.span, what),
            _ => Some(bytes),
        }
    }

    pub fn base64(&mut self, text: &str, span: Span, what: &str) -> Option<Vec<u8>> {
        // Go's decoder passes over line ends.
        let decoded = STANDARD.decode(text).or_else(|_| STANDARD.decode(text.replace(['\r', '\n'], "")));
        decoded.ok().or_else(|| self.refuse("ignition/invalid-base64", text, span, what, "is not valid base64"))
    }

    fn unpack(&mut self, packed: &[u8], span: Span, what: &str) -> Option<Vec<u8>> {
        if self.room == 0 {
            return None;
        }
        let mut bytes = Vec::new();
        let outcome = MultiGzDecoder::new(packed).take(self.room).read_to_end(&mut bytes);
        self.room -= bytes.len() as u64;
        if self.room == 0 {
            self.defects.push(Defect::over_limit(
                "MiB of unpacked contents",
                (limits::FILE_BYTES >> 20) as usize,
                span,
            ));
            return None;
        }
        outcome.ok().map(|_| bytes).or_else(|| {
            self.refuse("ignition/invalid-gzip", "", span, what, "is not the gzip data that `compression` says")
        })
    }

    /// A value left for later is not damaged.
    fn refuse(&mut self, code: &'static str, text: &str, span: Span, what: &str, problem: &str) -> Option<Vec<u8>> {
        if !placeholder::is_unknown(text) {
            let defect = Defect::of(code, format!("the content of {what} {problem}"), span, "this cannot be decoded");
            self.defects.push(defect.help(
                "The whole config is refused. Encode the file again (`base64 -w0`), and paste it as one line after \
                 `data:;base64,`.",
            ));
        }
        None
    }
}
