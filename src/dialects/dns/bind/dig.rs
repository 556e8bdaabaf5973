//! Saved output of `dig`. A transfer is a whole zone; any other answer proves only its own question.

use std::net::IpAddr;
use std::ops::Range;

use super::server::{DIG, name_server, serving};
use super::zone::{self, ZoneOptions};
use super::{rdata, stray};
use crate::dialects::{Document, Inputs};
use crate::formats::head::{FileHead, Recognition};
use crate::formats::zone::entries;
use crate::site::dns::zones::{Basis, SavedAnswers, Zone};
use crate::site::dns::{NameServer, Record, RecordData, RecordType};
use crate::site::{Gap, Name};
use crate::source::{File, SortOn, Span, Spanned};

const BANNER: &str = "; <<>> DiG ";
const HEADER: &str = ";; ->>HEADER<<-";

pub(super) fn recognise(head: &FileHead<'_>) -> Recognition {
    // A command or two may come first; notes that quote dig further down are not its output.
    let mut opening = head.file.opening().lines().filter(|line| !line.trim().is_empty()).take(3);
    let opens_like_it = head.file.mentions(&[BANNER, HEADER])
        && opening.any(|line| line.starts_with(BANNER) || line.starts_with(HEADER));
    let is_prose = [".md", ".adoc", ".rst"].iter().any(|ending| head.name.ends_with(ending));
    if opens_like_it && !is_prose { Recognition::Certain } else { Recognition::No }
}

#[derive(Default)]
struct Output {
    zones: Vec<Zone>,
    saved: SavedAnswers,
    addresses: Vec<Spanned<IpAddr>>,
    /// Why the names outside the transferred zones are unknown.
    gap: Option<Gap>,
}

pub(super) fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    let mut documents = Vec::new();
    for mut tree in stray::by_tree(files) {
        tree.sort_on(|file| file.name().len());
        let mut servers: Vec<(Vec<&File>, Output)> = Vec::new();
        for file in tree {
            let mut output = Output::default();
            runs(file).for_each(|run| output.read(file, run, inputs));
            match servers.first_mut().filter(|(_, main)| !main.shares_a_zone_with(&output)) {
                Some((files, main)) => {
                    files.push(file);
                    main.absorb(output);
                }
                None => servers.push((vec![file], output)),
            }
        }
        documents.extend(servers.into_iter().map(|(files, output)| output.into_document(&files)));
    }
    documents
}

/// The output of each question in a file.
fn runs(file: &File) -> impl Iterator<Item = Range<usize>> {
    let starts = file.lines().filter(|line| line.text.starts_with(BANNER) || line.text.starts_with(HEADER));
    let mut bounds: Vec<usize> = starts.map(|line| line.span.start()).collect();
    bounds.push(file.text.len());
    (1..bounds.len()).map(move |index| bounds[index - 1]..bounds[index])
}

impl Output {
    fn read<'a>(&mut self, file: &'a File, run: Range<usize>, inputs: &Inputs<'a>) {
        let text = &file.text[run.clone()];
        let server = text.lines().find_map(|line| line.strip_prefix(";; SERVER: ")?.split('#').next());
        let server = server.and_then(|word| Some(file.span_of(word).holding(word.parse::<IpAddr>().ok()?)));
        self.addresses.extend(server.filter(|address| !address.value.is_loopback()));

        let is_answer = text.starts_with(HEADER) && !text.contains("AXFR");
        let mut authorities = entries(text).filter(|entry| entry.fields().is_ok_and(|f| f.record_type == "SOA"));
        if let Some(first) = authorities.next().filter(|_| !is_answer) {
            let last = authorities.next();
            let start = file.span_of(first.words[0]).start();
            let end = last.as_ref().map_or(run.end, |last| file.span_of(last.words[0]).start());
            let options =
                ZoneOptions { checks_names: false, must_be_whole: false, is_loaded: false, ..ZoneOptions::new(inputs) };
            let mut zone = zone::read_part(file, start..end, first.words[0], &options).zone;
            if last.is_none() {
                let reason = format!("the transfer of {} lacks its closing SOA record", zone.origin);
                zone.gap = Some(Gap { span: zone.span, reason });
            } else if let Some(gap) = &mut zone.gap {
                gap.reason = format!("a part of {} cannot be read", file.path);
            }
            self.zones.push(zone);
        } else {
            self.read_answer(file, text);
        }
        let reason = "the saved dig output does not cover the name";
        self.gap.get_or_insert_with(|| Gap { span: file.first_line(), reason: reason.to_owned() });
    }

    fn read_answer(&mut self, file: &File, text: &str) {
        let after = |heading: &str| text.split_once(heading).map(|(_, rest)| rest);
        // With `+noall +answer` there are no headings.
        let answers = if text.starts_with(HEADER) { after(";; ANSWER SECTION:").unwrap_or_default() } else { text };
        let answers = answers.split_once(" SECTION:").map_or(answers, |(own, _)| own);
        let first_new = self.saved.records.len();
        for entry in entries(answers) {
            let Ok(fields) = entry.fields() else { continue };
            let (Some(owner), Ok(parsed)) = (fields.owner, rdata::parse(&fields, None)) else { continue };
            let data_span = fields.data.iter().map(|word| file.span_of(word)).reduce(Span::to);
            if let Some(data_span) = data_span.filter(|_| owner.ends_with('.')) {
                self.keep(zone::record(&Name::new(owner), parsed.data, file.span_of(owner), data_span));
            }
        }

        let question = after(";; QUESTION SECTION:").and_then(|rest| rest.trim_start().lines().next());
        let Some(question) = question.and_then(|line| line.strip_prefix(';')) else { return };
        let mut words = question.split_ascii_whitespace();
        let (Some(asked), Some(type_word)) = (words.next(), words.last()) else { return };
        let found = &self.saved.records[first_new..];
        let types = [RecordType::A, RecordType::Aaaa, RecordType::Ptr, RecordType::Srv];
        let asked_type = types.into_iter().find(|known| known.to_string() == type_word);
        let header = text.lines().next().unwrap_or_default();
        // An empty answer without an SOA is a referral, which denies nothing.
        let is_empty = found.is_empty() && after(";; AUTHORITY SECTION:").is_some_and(|rest| rest.contains("SOA"));
        let denied = match asked_type {
            _ if header.contains("status: NXDOMAIN") => None,
            Some(asked_type) if header.contains("status: NOERROR") && is_empty => Some(asked_type),
            _ => return,
        };
        let chain_end = found.iter().rev().find(|record| matches!(record.data, RecordData::Alias(_)));
        let name = chain_end.and_then(|alias| alias.target().cloned()).unwrap_or_else(|| Name::new(asked));
        self.saved.denials.entry(name).or_default().push(file.span_of(asked).holding(denied));
    }

    fn keep(&mut self, record: Record) {
        self.saved.by_name.entry(record.owner()).or_default().push(self.saved.records.len());
        self.saved.records.push(record);
    }

    fn shares_a_zone_with(&self, other: &Self) -> bool {
        other.zones.iter().any(|new| self.zones.iter().any(|old| old.origin == new.origin))
    }

    fn absorb(&mut self, other: Self) {
        self.zones.extend(other.zones);
        self.addresses.extend(other.addresses);
        other.saved.records.into_iter().for_each(|record| self.keep(record));
        for (name, denials) in other.saved.denials {
            self.saved.denials.entry(name).or_default().extend(denials);
        }
    }

    fn into_document(mut self, files: &[&File]) -> Document {
        let mut document = Document::new(files[0], DIG);
        for file in files {
            document.include(file, DIG);
        }
        let mut seen = rustc_hash::FxHashSet::default();
        self.addresses.retain(|address| seen.insert(address.value));
        // Transfers alone are taken for all that the server holds.
        let has_only_transfers = !self.zones.is_empty() && self.saved.records.is_empty();
        let mut views = serving(Basis::SavedAnswers, self.zones, self.gap.filter(|_| !has_only_transfers));
        views.saved = self.saved;
        let server = name_server("the name server", files[0].first_line(), views);
        document.facts.name_servers.push(NameServer { addresses: self.addresses, ..server });
        document
    }
}
