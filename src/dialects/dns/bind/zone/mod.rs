//! One zone, read as named reads it.

mod directives;

use std::ops::Range;

use relative_path::RelativePath;

use super::rdata::{self, BadData};
use super::typos;
use crate::dialects::Inputs;
use crate::dialects::includes::Includes;
use crate::finding::{Defect, Effect, Label, Repair};
use crate::formats::blocks;
use crate::formats::zone::{self, Entry, Fields, is_stand_in};
use crate::site::dns::zones::Zone;
use crate::site::dns::{Record, RecordData, RecordType};
use crate::site::{Gap, Name};
use crate::source::{File, Span, Spanned, limits, words};

const CONSEQUENCE: &str = "named starts, does not load the zone, and answers SERVFAIL for every name in it.";

/// One line of the wrong shape brings these to the lines after it, so they count as one cause.
const MISSHAPEN: [&str; 6] = [
    "zone/unbalanced",
    "zone/indented-line",
    "zone/unknown-type",
    "zone/extra-data",
    "zone/missing-data",
    "zone/named-conf-statement",
];

pub(super) struct ZoneOptions<'r, 'a> {
    pub inputs: &'r Inputs<'a>,
    /// The server's working directory.
    pub directory: &'r str,
    pub checks_names: bool,
    /// The origin is certain and the text is the whole zone, so what it lacks is a mistake.
    pub must_be_whole: bool,
    /// named reads these very bytes, so their encoding matters.
    pub is_loaded: bool,
    /// The records that `$GENERATE` has made from this file for other zones.
    pub generated: usize,
}

pub(super) struct LoadedZone<'a> {
    pub zone: Zone,
    /// The zone's file, then those that it includes.
    pub files: Vec<&'a File>,
    pub defects: Vec<Defect>,
    pub generated: usize,
}

/// What `$INCLUDE` saves and restores. None is a placeholder.
#[derive(Clone)]
struct FileState<'a> {
    file: &'a File,
    depth: usize,
    origin: Option<Name>,
    /// The `$ORIGIN` in force, if it lacks its final dot.
    undotted_origin: Option<Spanned<&'a str>>,
    owner: Option<Owner>,
}

#[derive(Clone)]
struct Owner {
    name: Option<Name>,
    span: Span,
}

struct Reader<'r, 'a> {
    options: &'r ZoneOptions<'r, 'a>,
    zone: Zone,
    files: Vec<&'a File>,
    /// Why named does not load the zone, one for each cause.
    refusals: Vec<Defect>,
    over_limit: Option<Defect>,
    pasted: Option<Defect>,
    unlisted: Option<Defect>,
    /// The data of the SOA record.
    authority: Option<Vec<&'a str>>,
    name_servers: Vec<Spanned<Option<Name>>>,
    generated: usize,
    includes: Includes,
}

impl<'r, 'a> ZoneOptions<'r, 'a> {
    pub fn new(inputs: &'r Inputs<'a>) -> Self {
        Self { inputs, directory: "", checks_names: true, must_be_whole: true, is_loaded: true, generated: 0 }
    }
}

/// The input that a path in named's configuration means.
pub(super) fn find<'a>(inputs: &Inputs<'a>, directory: &str, path: &str, from: &File) -> Option<&'a File> {
    if path.starts_with('/') {
        inputs.find(path, from)
    } else {
        inputs.find(RelativePath::new(directory).join(path).as_str(), from)
    }
}

/// Whether a path that leads to no other input can only mean the file in which it stands.
pub(super) fn means_itself(path: &str, file: &File) -> bool {
    let written = || path.trim_start_matches("./").rsplit('/').take(2);
    written().eq(file.deployed_path().rsplit('/').take(written().count()))
}

pub(super) fn read<'a>(file: &'a File, origin: &str, options: &ZoneOptions<'_, 'a>) -> LoadedZone<'a> {
    read_part(file, 0..file.text.len(), origin, options)
}

pub(super) fn read_part<'a>(
    file: &'a File,
    part: Range<usize>,
    origin: &str,
    options: &ZoneOptions<'_, 'a>,
) -> LoadedZone<'a> {
    let mut reader = Reader {
        options,
        zone: Zone::new(Name::new(origin), file.first_line()),
        files: Vec::new(),
        refusals: Vec::new(),
        over_limit: None,
        pasted: None,
        unlisted: None,
        authority: None,
        name_servers: Vec::new(),
        generated: options.generated,
        includes: Includes::default(),
    };
    let origin = (!is_stand_in(origin)).then(|| Name::new(origin));
    reader.read_text(&file.text[part], FileState { file, depth: 0, origin, undotted_origin: None, owner: None });
    if options.must_be_whole && reader.refusals.is_empty() && reader.zone.gap.is_none() {
        reader.check_apex();
    }
    let Reader { mut zone, files, refusals, over_limit, pasted, unlisted, generated, .. } = reader;
    if let Some(first) = refusals.first() {
        zone.gap = Some(Gap { span: first.span(), reason: format!("zone {} does not load", zone.origin) });
    }
    typos::note_within_zone(&mut zone);
    LoadedZone {
        zone,
        files,
        generated,
        defects: refusals.into_iter().chain(over_limit).chain(pasted).chain(unlisted).collect(),
    }
}

impl<'a> Reader<'_, 'a> {
    fn read_text(&mut self, text: &'a str, mut state: FileState<'a>) {
        let file = state.file;
        self.files.push(file);
        if let Some(defect) = Defect::of_encoding(file, "named", Effect::Refused).filter(|_| self.options.is_loaded) {
            self.report(defect);
        }
        if let Some(comment) =
            zone::swallowing_comment(text).filter(|_| file.has_bare_returns && self.options.is_loaded)
        {
            self.report(blocks::endless_comment(file.span_of(comment)));
        }
        for entry in zone::entries(text) {
            if let Err(bad) = self.read_entry(&entry, &mut state) {
                self.refuse_entry(file, &entry, bad);
            } else if words::lookalike(entry.words[0]).is_some() && self.pasted.is_none() {
                let span = file.span_of(entry.words[0]);
                self.hide(span, || format!("a name in {} is not what it seems", file.path));
                let defect =
                    Defect::of("zone/pasted-character", "this record is for another name than it seems", span, "here");
                self.pasted = Some(defect.naming_lookalikes(file));
            }
        }
    }

    fn note_new_type(&mut self, entry: &Entry<'a>, span: Span, word: &str) {
        self.hide(span, || format!("the record of {} has a type that is not known", entry.words[0]));
        let message = format!("BIND up to 9.20 has no record type `{word}`");
        let help = format!("Unless a later version adds it, {CONSEQUENCE} Correct the type.");
        self.unlisted.get_or_insert_with(|| Defect::of("zone/unlisted-type", message, span, "unknown").help(help));
    }

    fn hide(&mut self, span: Span, reason: impl FnOnce() -> String) {
        self.zone.gap.get_or_insert_with(|| Gap { span, reason: reason() });
    }

    fn report(&mut self, defect: Defect) {
        let is_misshapen = |defect: &Defect| MISSHAPEN.contains(&defect.code);
        let has_same_cause =
            |first: &&mut Defect| first.code == defect.code || (is_misshapen(first) && is_misshapen(&defect));
        match self.refusals.iter_mut().find(has_same_cause) {
            Some(first) if first.labels.len() >= limits::DEFECTS_PER_FILE => {}
            Some(first) => {
                first.labels.push(Label { span: defect.span(), text: defect.message });
                // One repair would leave the others standing.
                first.repair = None;
            }
            None => self.refusals.push(defect),
        }
    }

    fn defect(&self, code: &'static str, message: String, span: Span, advice: &str) -> Defect {
        let label = format!("zone {} fails to load here", self.zone.origin);
        Defect::of(code, message, span, label).help(format!("{CONSEQUENCE} {advice}"))
    }

    fn refuse_entry(&mut self, file: &'a File, entry: &Entry<'a>, bad: BadData<'a>) {
        let marker = |word: &str| ["#", "//", "/*"].into_iter().find(|mark| word.starts_with(mark));
        let comment = entry.words.iter().position(|word| marker(word).is_some() && !is_stand_in(word));
        // A directive's own `$`, and those of a `$GENERATE` pattern, are no variables.
        let mut values =
            entry.words.iter().filter(|word| !word.split(words::is_pasted_space).take(1).all(zone::is_directive));
        let has_stand_in = !entry.is_directive("$GENERATE")
            && words::lookalike(entry.words[0]).is_none()
            && values.any(|word| is_stand_in(word));
        let is_about_a_name = matches!(bad.code, "zone/invalid-host-name" | "zone/cname-conflict");
        // The lines that we could not render may have opened the SOA record that these numbers end.
        let ends_hidden_record = self.zone.gap.is_some()
            && self.authority.is_none()
            && entry.words.iter().all(|word| *word == ")" || zone::is_duration(word));
        if comment.is_none() && !is_about_a_name && (has_stand_in || ends_hidden_record) {
            self.hide(file.span_of(entry.words[0]), || format!("{} has a placeholder in place of records", file.path));
        } else if let Some((word, mark)) = comment.and_then(|at| Some((entry.words[at], marker(entry.words[at])?))) {
            let span = file.span_of(&word[..mark.len()]);
            let message = format!("`{mark}` does not begin a comment in a zone file");
            let defect = self.defect("zone/wrong-comment-mark", message, span, "Only `;` begins a comment.");
            let repair = Repair::Replace { span, text: ";".to_owned() };
            self.report(if mark == "/*" { defect } else { defect.repair(repair) });
        } else {
            let defect = self.defect(bad.code, bad.message, file.span_of(bad.word), bad.advice);
            self.report(defect.naming_lookalikes(file));
        }
    }

    fn read_entry(&mut self, entry: &Entry<'a>, state: &mut FileState<'a>) -> Result<(), BadData<'a>> {
        if let Some(mark) = entry.unbalanced {
            let message = format!("this `{mark}` has no partner");
            return Err(BadData::new(
                "zone/unbalanced",
                mark,
                message,
                "Close it. A `;` before a `)` hides the `)` in a comment.",
            ));
        }
        if let Some(outcome) = entry.directive().and_then(|_| self.read_directive(entry, state)) {
            return outcome;
        }
        let fields = match entry.fields() {
            Err(Some(word)) if has_new_type(entry, word) => {
                self.note_new_type(entry, state.file.span_of(word), word);
                return Ok(());
            }
            fields => fields.map_err(|word| misshapen(entry, word))?,
        };
        let previous = match fields.owner {
            Some(word) => {
                let name = rdata::name(word, state.origin.as_ref())?;
                state.owner.replace(Owner { name, span: state.file.span_of(word) })
            }
            None => None,
        };
        let Some(owner) = state.owner.clone() else {
            let message = "the first record is indented, and so has no name".to_owned();
            state.owner = Some(Owner { name: state.origin.clone(), span: state.file.span_of(entry.words[0]) });
            return Err(BadData::new("zone/indented-line", entry.words[0], message, "Begin the line with `@`."));
        };
        if let Some(class) = fields.class.filter(|class| !class.eq_ignore_ascii_case("IN")) {
            return Err(BadData::shape("zone/wrong-class", class, format!("class {class} is not that of the zone")));
        }
        let parsed = rdata::parse(&fields, state.origin.as_ref())?;
        let Some(name) = &owner.name else {
            self.hide(owner.span, || format!("a name in {} is a placeholder", state.file.path));
            return Ok(());
        };
        let data_span = fields.data.iter().map(|word| state.file.span_of(word)).reduce(Span::to).unwrap_or(owner.span);
        let bad_name = self.options.checks_names.then(|| rdata::check_names(&fields, name, &parsed)).flatten();
        let mut record = record(name, parsed.data, owner.span, data_span);
        let written = self.options.inputs.sources.text(owner.span);
        let origin = &self.zone.origin;
        record.typo = typos::of_owner(owner.span.holding(written), name, origin, state.undotted_origin)
            .or_else(|| typos::of_unindented(owner.span.holding(fields.owner?), previous?.name?))
            .or_else(|| {
                let (word, target) = parsed.target.as_ref()?;
                typos::of_target(state.file.span_of(word).holding(word), target, origin)
            })
            .map(Box::new);
        let placed = self.place_special(&fields, name, parsed.target.map(|(_, target)| target), &record);
        let conflict = self.insert(name, record, fields.record_type);
        let conflict = conflict.map(|message| cname_conflict(fields.owner.unwrap_or(fields.type_word), message));
        bad_name.or(placed.err()).or(conflict).map_or(Ok(()), Err)
    }

    /// Notes what SOA, NS and DNAME records say about the zone itself.
    fn place_special(
        &mut self,
        fields: &Fields<'_, 'a>,
        owner: &Name,
        target: Option<Name>,
        record: &Record,
    ) -> Result<(), BadData<'a>> {
        let is_apex = *owner == self.zone.origin;
        let refuse = |code, message: &str| Err(BadData::shape(code, fields.type_word, message.to_owned()));
        match fields.record_type {
            _ if !owner.is_within(&self.zone.origin) => {}
            "SOA" if !is_apex && self.options.must_be_whole => {
                return refuse("zone/misplaced-soa", "the SOA record is not at the zone's top");
            }
            "SOA" if self.authority.as_ref().is_some_and(|first| first != fields.data) && self.zone.gap.is_none() => {
                return refuse("zone/second-soa", "the zone has a second SOA record");
            }
            "SOA" if self.authority.is_none() => {
                self.authority = Some(fields.data.to_vec());
                self.zone.span =
                    record.span.to(self.options.inputs.sources.file(record.data_span.file).span_of(fields.type_word));
            }
            "NS" if is_apex => self.name_servers.push(record.data_span.holding(target)),
            "NS" if record.wildcard => return refuse("zone/wildcard-ns", "a wildcard cannot have an NS record"),
            "NS" => self.zone.delegate(owner, record.span.to(record.data_span)),
            "DNAME" => self.hide(record.span, || format!("the DNAME record of {owner} is not followed")),
            _ => {}
        }
        Ok(())
    }

    /// Gives the conflict, if the record cannot stand beside those that its name has.
    fn insert(&mut self, owner: &Name, mut record: Record, record_type: &str) -> Option<String> {
        if !owner.is_within(&self.zone.origin) {
            if record.data != RecordData::Other {
                record.typo = Some(Box::new(typos::of_outsider(owner, &record, &self.zone.origin)));
                self.zone.records.push(record);
            }
            return None;
        }
        // These may stand beside a CNAME, and make no difference to any answer.
        if matches!(record_type, "RRSIG" | "NSEC" | "NSEC3" | "KEY" | "SIG" | "NXT") {
            return None;
        }
        let is_alias = |record: &Record| record.data.record_type() == Some(RecordType::Cname);
        let first = self.zone.node(owner).and_then(|node| self.zone.records_of(node).next());
        let conflict = first.filter(|first| (is_alias(first) || is_alias(&record)) && first.data != record.data);
        // Template lines that we could not render may choose between the two.
        let conflict = conflict.filter(|_| self.zone.gap.is_none()).and_then(|first| {
            let has_placeholder = [first, &record].iter().any(|each| matches!(each.data, RecordData::Unknown(_)));
            match is_alias(first) && is_alias(&record) {
                true => (!has_placeholder).then(|| format!("{owner} has two CNAME records")),
                false => Some(format!("{owner} has a CNAME and other data")),
            }
        });
        self.zone.insert(owner, record);
        conflict
    }

    fn check_apex(&mut self) {
        let (origin, span) = (&self.zone.origin, self.zone.span);
        let is_reachable = |name: &Name| {
            let is_address =
                |record: &Record| matches!(record.data.record_type(), Some(RecordType::A | RecordType::Aaaa));
            !name.is_within(origin)
                || self.zone.delegation_of(name).is_some()
                || self.zone.answering(name).is_some_and(|node| self.zone.records_of(node).any(is_address))
        };
        let mut servers = self.name_servers.iter().filter_map(Spanned::known);
        let defect = if self.authority.is_none() {
            let advice = "Its owner must be `@` or the zone's own name, which named.conf gives.";
            self.defect("zone/no-soa", format!("zone {origin} has no SOA record of its own"), span, advice)
        } else if self.name_servers.is_empty() {
            let message = format!("zone {origin} has no NS record");
            self.defect("zone/no-ns", message, span, "Add `@ IN NS` with the server's name.")
        } else if let Some(server) = servers.find(|server| !is_reachable(server.value)) {
            let message = format!("the name server {} has no address record in its zone", server.value);
            let written = self.options.inputs.sources.text(server.span);
            let defect = |advice| self.defect("zone/ns-without-address", message, server.span, advice);
            match typos::of_target(server.span.holding(written), server.value, origin).and_then(|typo| typo.flaw.repair)
            {
                Some(repair) => defect("The name lacks its final dot.").repair(repair),
                None => defect("Add an A record for it; a CNAME does not count."),
            }
        } else {
            return;
        };
        self.report(defect);
    }
}

pub fn record(owner: &Name, data: RecordData, span: Span, data_span: Span) -> Record {
    let domain = owner.strip_prefix("*.");
    let name = domain.map_or_else(|| owner.clone(), Name::new);
    Record { wildcard: domain.is_some(), ..Record::written(name, data, span, data_span) }
}

fn cname_conflict(word: &str, message: String) -> BadData<'_> {
    let advice = "A name with a CNAME can have no other record: keep one of them.";
    BadData::new("zone/cname-conflict", word, message, advice)
}

/// Whether `word` stands between a class and some data, and may be a type of a later version.
fn has_new_type(entry: &Entry<'_>, word: &str) -> bool {
    zone::could_be_new_type(word) && entry.words.windows(3).any(|words| words[0] == "IN" && words[1] == word)
}

/// `word` stands where the type should.
fn misshapen<'a>(entry: &Entry<'a>, word: Option<&'a str>) -> BadData<'a> {
    let first = entry.words[0];
    match word {
        _ if entry.is_indented && (first.starts_with('$') || Fields::of(&entry.words, true).is_ok()) => {
            let message = format!("`{first}` is read as a record type, because its line is indented");
            BadData::new("zone/indented-line", first, message, "Remove the white space before it.")
        }
        _ if first == "zone" => {
            let message = "a `zone` statement of named.conf stands in the zone file".to_owned();
            BadData::new("zone/named-conf-statement", first, message, "Move it to named.conf.")
        }
        Some(word) => BadData::shape("zone/unknown-type", word, format!("`{word}` is not a record type")),
        None => BadData::shape("zone/unknown-type", first, format!("`{first}` is followed by no record type")),
    }
}
