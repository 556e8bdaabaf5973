//! Finding the known lines in a block of text, in one pass.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use indexmap::IndexMap;
use regex::bytes::{Regex, RegexBuilder};

use crate::policy::signatures::{Milestone, Pattern, SIGNATURES, Signature};

/// Once so much has been searched, a faster automaton is worth the time that it takes to build.
const LARGE_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, Debug)]
pub(super) enum Sign {
    Symptom(&'static Signature),
    Reached(Milestone),
}

pub(super) type Fit = (Sign, &'static Pattern);

/// The patterns, by the longest part of each that no escape can alter.
static ANCHORS: LazyLock<IndexMap<&'static str, Vec<Fit>>> = LazyLock::new(|| {
    let symptoms = SIGNATURES.all.iter().map(|signature| (Sign::Symptom(signature), &signature.lines));
    let milestones = SIGNATURES.milestones.iter().map(|(&milestone, lines)| (Sign::Reached(milestone), lines));
    let mut anchors = IndexMap::<_, Vec<Fit>>::new();
    for (sign, pattern) in symptoms.chain(milestones).flat_map(|(sign, lines)| lines.iter().map(move |it| (sign, it))) {
        anchors.entry(anchor(pattern)).or_default().push((sign, pattern));
    }
    anchors
});

static QUICK_TO_BUILD: LazyLock<AhoCorasick> = LazyLock::new(|| automaton(AhoCorasickKind::ContiguousNFA));
static QUICK_TO_RUN: LazyLock<AhoCorasick> = LazyLock::new(|| automaton(AhoCorasickKind::DFA));

static COLOUR: LazyLock<Regex> = LazyLock::new(|| constant(r"(?:\x1B|\\+u001[bB]|\\+x1[bB]|#033)\[[0-9;?]*[A-Za-z]"));

/// How the installer, Terraform, oc, Ansible and the shell mark an error of their own.
static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    constant(r"level=(?:fatal|error)|FATA|ERRO|Error: |(?:^|\]: )(?:error|fatal|failed): |Message: |: line \d+: ")
});

pub(super) fn constant(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the pattern is a constant under test")
}

pub(super) fn anchor(pattern: &Pattern) -> &str {
    pattern.text.split(['…', '"', '\'', '<', '>', '&']).max_by_key(|part| part.len()).unwrap_or_default()
}

fn automaton(kind: AhoCorasickKind) -> AhoCorasick {
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).prefilter(false).kind(Some(kind));
    builder.build(ANCHORS.keys()).expect("the anchors are few enough")
}

#[derive(Debug, Default)]
pub(super) struct Matcher {
    searched: usize,
}

impl Matcher {
    /// Calls `found` with the offset of each line that something fits, the line without its escapes, and the fit.
    pub fn search(&mut self, block: &[u8], mut found: impl FnMut(usize, &str, Fit)) {
        self.searched = self.searched.saturating_add(block.len());
        let automaton = if self.searched > LARGE_BYTES { &QUICK_TO_RUN } else { &QUICK_TO_BUILD };
        let (mut line, mut anchors) = (0..0, Vec::new());
        for hit in automaton.find_overlapping_iter(block) {
            if hit.start() >= line.end {
                verify(&block[line.clone()], &anchors, |text, fit| found(line.start, text, fit));
                anchors.clear();
                line = line_around(block, hit.start());
            }
            if !anchors.contains(&hit.pattern().as_usize()) {
                anchors.push(hit.pattern().as_usize());
            }
        }
        verify(&block[line.clone()], &anchors, |text, fit| found(line.start, text, fit));
    }
}

pub(super) fn line_around(block: &[u8], at: usize) -> Range<usize> {
    let start = memchr::memrchr(b'\n', &block[..at]).map_or(0, |end| end + 1);
    start..memchr::memchr(b'\n', &block[at..]).map_or(block.len(), |end| at + end)
}

fn verify(line: &[u8], anchors: &[usize], mut found: impl FnMut(&str, Fit)) {
    let needs_mark = |sign: &Sign| matches!(sign, Sign::Symptom(signature) if signature.errors_only);
    let is_error = LazyCell::new(|| ERROR.is_match(line));
    // An escaped text may hold several lines.
    for line in unescaped(line).split(['\n', '\r']) {
        let lower = line.to_ascii_lowercase();
        let likely = anchors.iter().flat_map(|&anchor| &ANCHORS[anchor]);
        let fits = likely.filter(|(sign, pattern)| pattern.find(&lower).is_some() && (!needs_mark(sign) || *is_error));
        let fits: Vec<&Fit> = fits.collect();
        let is_fallback = |sign: &Sign| matches!(sign, Sign::Symptom(signature) if signature.fallback);
        let has_better = fits.iter().any(|(sign, _)| !is_fallback(sign));
        fits.into_iter().filter(|(sign, _)| !(has_better && is_fallback(sign))).for_each(|&fit| found(line, fit));
    }
}

/// Without colours and zero bytes. That leaves the ASCII of UTF-16, and the strings of a binary file.
pub(super) fn plain(block: &[u8]) -> Cow<'_, [u8]> {
    let has = |part: &str| memchr::memmem::find(block, part.as_bytes()).is_some();
    if has("\0") {
        let kept: Vec<u8> = block.iter().copied().filter(|&byte| byte != 0).collect();
        COLOUR.replace_all(&kept, b"").into_owned().into()
    } else if ["\x1B", "1b[", "1B[", "#033["].into_iter().any(has) {
        COLOUR.replace_all(block, b"")
    } else {
        block.into()
    }
}

/// Undoes the escapes of JSON and of Go's quoting, however often they were applied.
pub(super) fn unescaped(line: &[u8]) -> Cow<'_, str> {
    let text = str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Cow::Borrowed);
    if !text.contains('\\') {
        return text;
    }
    let mut pieces = text.split('\\');
    let mut plain = String::with_capacity(text.len());
    plain.extend(pieces.next());
    for piece in pieces {
        let coded = piece.strip_prefix('u').and_then(|rest| u32::from_str_radix(rest.get(..4)?, 16).ok());
        let (meant, length) = match (coded.and_then(char::from_u32), piece.as_bytes().first()) {
            (Some(meant), _) => (Some(meant), 5),
            (_, Some(b'n' | b'r')) => (Some('\n'), 1),
            (_, Some(b't')) => (Some(' '), 1),
            _ => (None, 0),
        };
        plain.extend(meant);
        plain.push_str(&piece[length..]);
    }
    plain.into()
}
