//! What all the blocks of one Corefile share while they are read.

use crate::dialects::dns::records::{placeholder_gap, reverse_zones};
use crate::dialects::includes::Includes;
use crate::dialects::{Document, Inputs};
use crate::finding::Defect;
use crate::formats::corefile::{CODES, Line, PROGRAM, Word, refused};
use crate::formats::programs::Judge;
use crate::site::dns::NameServer;
use crate::site::dns::table::Table;
use crate::site::{Gap, Name};
use crate::source::{File, Span, limits, placeholder};

pub(super) const KIND: &str = "coredns";

pub(super) struct Context<'a, 'i> {
    pub root: &'a File,
    pub inputs: &'i Inputs<'a>,
    pub document: Document,
    pub judge: Judge,
    pub includes: Includes,
    pub gaps: Vec<Gap>,
    /// Records that no question reaches, each with the reason.
    pub lost: Table,
    /// How many regular expressions have been compiled.
    pub patterns: usize,
}

impl<'a, 'i> Context<'a, 'i> {
    pub fn new(root: &'a File, inputs: &'i Inputs<'a>) -> Self {
        Self {
            root,
            inputs,
            document: Document::new(root, KIND),
            judge: Judge::new(&PROGRAM, &CODES, inputs.versions),
            includes: Includes::default(),
            gaps: Vec::new(),
            lost: Table::default(),
            patterns: 0,
        }
    }

    pub fn file_of(&self, span: Span) -> &'a File {
        self.inputs.sources.file(span.file)
    }

    /// Records a defect after which nothing can be proven absent.
    pub fn report(&mut self, defect: Defect) {
        let defect = defect.clone().naming_lookalikes(self.file_of(defect.span()));
        let defects = &mut self.document.facts.defects;
        if defects.len() < limits::DEFECTS_PER_FILE && defects.iter().all(|old| old.span() != defect.span()) {
            self.gaps.push(Gap { span: defect.span(), reason: "CoreDNS may refuse its configuration".to_owned() });
            defects.push(defect);
        }
    }

    pub fn hide(&mut self, span: Span, reason: String) {
        self.gaps.push(Gap { span, reason });
    }

    /// The zones that words name, or else `default`. A network stands for its reverse zones.
    pub fn zones(&mut self, words: &[Word<'_>], default: &[Name]) -> Vec<Name> {
        let mut zones = if words.is_empty() { default.to_vec() } else { Vec::new() };
        for word in words {
            let host =
                word.value.rsplit_once(':').filter(|(_, port)| !port.contains('/')).map_or(word.value, |it| it.0);
            match host.parse().ok().filter(|_| host.contains('/')) {
                Some(network) => zones.extend(reverse_zones(network)),
                None if placeholder::is_unknown(host) => self.gaps.push(placeholder_gap(word.span)),
                None => zones.push(Name::new(host)),
            }
        }
        zones
    }

    /// The zones for which a plugin leaves unknown names to the next one.
    pub fn fallthrough(&mut self, plugin: &Line<'_>) -> Vec<Name> {
        let line = plugin.all("fallthrough").last();
        line.map(|line| self.zones(line.arguments(), &[Name::default()])).unwrap_or_default()
    }

    pub fn finish(mut self, server: Option<NameServer>) -> Document {
        self.document.facts.name_servers.extend(server);
        self.document.facts.defects.extend(self.judge.into_defects());
        self.document
    }
}

pub(super) fn invalid(message: impl Into<String>, span: Span, advice: &str) -> Defect {
    refused("coredns/invalid-setting", message, span, "CoreDNS stops here", advice)
}
