//! The options of one server as they accumulate, and the facts that they come to.

use super::clients::Clients;
use super::local::Local;
use super::refusals::{invalid, refused};
use super::upstream::{self, Clause, Rebinding};
use crate::dialects::dns::nearby;
use crate::dialects::dns::records::placeholder_gap;
use crate::dialects::includes::Includes;
use crate::dialects::{Document, Inputs};
use crate::finding::{Defect, Effect, Repair};
use crate::formats::programs::{Entry, Judge, WordList};
use crate::formats::unbound::{self as syntax, ACTIONS, CLAUSES, KEYWORDS, Statement, Word, ZONE_TYPES};
use crate::site::Gap;
use crate::site::dns::{Data, NameServer, Scope, Source};
use crate::source::{File, Span, limits, placeholder, spelling};

pub(super) const KIND: &str = "unbound";

/// With these, an answer depends on the client or on something that is not read.
const UNREAD: [&str; 8] = [
    "access-control-view",
    "access-control-tag-data",
    "dynlib-file",
    "interface-view",
    "interface-tag-data",
    "local-zone-override",
    "python-script",
    "rpz",
];

pub struct Reader<'a, 'i> {
    /// The head of the configuration.
    pub span: Span,
    pub local: Local,
    pub clients: Clients,
    pub gaps: Vec<Gap>,
    /// It includes the main file, so what it lacks is not set anywhere.
    pub is_whole: bool,
    root: &'a File,
    inputs: &'i Inputs<'a>,
    document: Document,
    judge: Judge,
    includes: Includes,
    /// Empty before the first, and None where the files do not show it.
    clause: Option<&'static str>,
    upstream: Vec<Clause<'a>>,
    rebinding: Rebinding,
    has_view_data: bool,
}

impl<'a, 'i> Reader<'a, 'i> {
    pub fn new(root: &'a File, kind: &'static str, inputs: &'i Inputs<'a>) -> Self {
        Self {
            span: root.first_line(),
            local: Local::default(),
            clients: Clients::default(),
            gaps: Vec::new(),
            is_whole: false,
            root,
            inputs,
            document: Document::new(root, kind),
            judge: Judge::new(&syntax::PROGRAM, &syntax::CODES, inputs.versions),
            includes: Includes::default(),
            clause: None,
            upstream: Vec::new(),
            rebinding: Rebinding::default(),
            has_view_data: false,
        }
    }

    /// Reads a text that stands in `clause`.
    pub fn read(&mut self, file: &'a File, clause: Option<&'static str>) {
        self.clause = clause;
        self.read_included(file, 0);
    }

    fn read_included(&mut self, file: &'a File, depth: usize) {
        self.document.include(file, KIND);
        if let Some(defect) = Defect::of_encoding(file, "Unbound", Effect::Refused) {
            self.report(defect);
        }
        for statement in syntax::statements(file) {
            if let Err(defect) = self.statement(&statement, file, depth) {
                self.report(defect.naming_lookalikes(file));
            }
        }
    }

    /// Records a defect after which nothing can be proven absent.
    fn report(&mut self, defect: Defect) {
        let defects = &mut self.document.facts.defects;
        if defects.len() < limits::DEFECTS_PER_FILE && defects.iter().all(|old| old.message != defect.message) {
            self.gaps.push(Gap { span: defect.span(), reason: "Unbound refuses its configuration".to_owned() });
            defects.push(defect);
        }
    }

    fn statement(&mut self, statement: &Statement<'a>, file: &'a File, depth: usize) -> Result<(), Defect> {
        let Some(entry) = self.checked(statement)? else {
            self.gaps.push(placeholder_gap(statement.span));
            self.clause = self.clause.filter(|&clause| statement.has_colon || clause == "view");
            return Ok(());
        };
        let (option, span) = (entry.word, statement.span);
        if UNREAD.contains(&option) {
            self.gaps.push(Gap { span, reason: format!("Unbound's `{option}` is not followed") });
        }
        if option.starts_with("include") {
            return self.include(statement.values[0], option != "include", file, depth);
        } else if statement.values.is_empty() {
            self.clause = Some(option);
            self.upstream.extend(option.ends_with("-zone").then(|| Clause::new(option, span, file)));
            return Ok(());
        }
        let misplaced = self.clause.filter(|clause| !syntax::may_stand_in(clause, option));
        if let Some(clause) = misplaced {
            self.clause = None;
            let right = spelling::or_list(syntax::clauses_of(option).map(|clause| format!("`{clause}:`")));
            let place = if clause.is_empty() { "before any clause".to_owned() } else { format!("under `{clause}:`") };
            let message = format!("`{option}:` cannot stand {place}");
            let advice = format!("Put a line with {right} before it; indentation means nothing to Unbound.");
            return Err(refused("unbound/wrong-clause", message, statement.keyword.span, &advice));
        }
        let (first, last) = (statement.values[0], statement.values[statement.values.len() - 1]);
        let is_on = first.value == "yes";
        match option {
            _ if self.clause == Some("view") => self.has_view_data |= option == "local-data",
            _ if !syntax::may_stand_in("server", option) => {
                let open = self.upstream.last_mut().filter(|open| self.clause == Some(open.kind));
                open.into_iter().for_each(|open| open.options.push((option, first)));
            }
            "local-zone" => match self.choice(&ZONE_TYPES, last, "zone type")? {
                Some(kind) => self.local.zone(first, kind, span),
                None => self.gaps.push(placeholder_gap(span)),
            },
            "local-data" => self.local.data(first, file)?,
            "local-data-ptr" => self.local.pointer(first, file)?,
            "unblock-lan-zones" => self.local.unblocks_lan_zones = is_on,
            "access-control" => {
                let action = self.choice(&ACTIONS, last, "action")?;
                self.clients.control(first, action, span)?;
            }
            "interface-action" => self.clients.is_vague = true,
            "interface" | "ip-address" => self.clients.interfaces.push(first.map(str::to_owned)),
            "interface-automatic" => self.clients.is_automatic = is_on,
            "port" => self.clients.port = Some(first.map(|port| port.parse().ok())),
            "private-address" | "private-domain" => self.rebinding.add(option, first),
            _ => {}
        }
        Ok(())
    }

    /// The keyword of a statement that is well formed. None if a placeholder may stand for any part of it.
    fn checked(&mut self, statement: &Statement<'a>) -> Result<Option<Entry>, Defect> {
        let Statement { keyword, has_colon, values, span, unclosed } = statement;
        let is_unknown = |word: &Word<'_>| placeholder::is_unknown(word.value) || placeholder::has_tags(word.value);
        let name = keyword.value;
        let malformed = |message: String, span, advice| refused("unbound/malformed-line", message, span, advice);
        if !has_colon && is_unknown(keyword) && !name.starts_with('#') {
            return Ok(None);
        } else if !has_colon {
            self.clause = None;
            let message = format!("`{name}` is no keyword with a colon");
            let defect = malformed(message, keyword.span, "Write `keyword: value`, and put a `#` before a comment.");
            let repair = Repair::Replace { span: keyword.span, text: format!("{name}:") };
            return Err(if KEYWORDS.has(name) { defect.repair(repair) } else { defect });
        }
        let Some(entry) = KEYWORDS.get(name) else {
            self.clause = self.clause.filter(|_| !values.is_empty());
            return Err(self.judge.unknown(&KEYWORDS, *keyword, "option"));
        };
        self.judge.note(entry, keyword.span);
        let wanted = syntax::arity(name).unwrap_or_default();
        if let Some(quote) = unclosed {
            Err(malformed("a quote is not closed on its line".to_owned(), *quote, "Close the quote."))
        } else if values.len() != wanted && values.iter().any(is_unknown) {
            self.clause = if CLAUSES.has(name) { Some(entry.word) } else { self.clause };
            Ok(None)
        } else if values.len() != wanted {
            self.clause = self.clause.filter(|_| wanted > 0);
            let message = format!("`{name}:` takes {}, not {}", spelling::count(wanted, "value"), values.len());
            let advice = match values.len() > wanted {
                true => "Put quotes around a value that holds spaces, and a `#` before a comment.",
                false => "Add what is missing.",
            };
            Err(malformed(message, *span, advice))
        } else if entry.takes() == "switch" && !matches!(values[0].value, "yes" | "no") && !is_unknown(&values[0]) {
            Err(invalid(values[0], "`yes` or `no`"))
        } else {
            Ok(Some(entry))
        }
    }

    /// None for a placeholder.
    fn choice(&mut self, list: &WordList, word: Word<'_>, what: &str) -> Result<Option<Entry>, Defect> {
        match list.get(word.value) {
            None if !placeholder::is_unknown(word.value) => Err(self.judge.unknown(list, word, what)),
            entry => Ok(entry),
        }
    }

    fn include(&mut self, path: Word<'a>, is_at_top: bool, from: &'a File, depth: usize) -> Result<(), Defect> {
        let is_fragment = |file: &&'a File| {
            self.inputs.kind_of(file) == Some(KIND)
                && file.name().ends_with(".conf")
                && !file.name().contains("unbound")
        };
        // People often keep the fragments beside the main file.
        let beside = || {
            let fragments: Vec<&File> = self.inputs.beside(from).filter(is_fragment).collect();
            (depth == 0 && path.value.ends_with("*.conf") && !fragments.is_empty()).then_some(fragments)
        };
        let found = nearby::matching(self.inputs, path.value, from);
        let is_guessed = found.is_none();
        let Some(files) = found.or_else(beside) else {
            // Distributions ship a folder for trust anchors.
            if !path.value.ends_with(".key") {
                self.gaps.push(Gap { span: path.span, reason: format!("{} is not among the files", path.value) });
            }
            self.clause = None;
            return Ok(());
        };
        for file in files {
            if is_guessed && self.document.included().any(|id| id == file.id) {
                continue;
            }
            self.includes.follow(file, depth, path.span)?;
            self.clause = if is_guessed { None } else { is_at_top.then_some("").or(self.clause) };
            self.read_included(file, depth + 1);
        }
        self.clause = if is_guessed { None } else { is_at_top.then_some("").or(self.clause) };
        Ok(())
    }

    pub fn finish(mut self) -> Document {
        let (span, clusters) = (self.span, nearby::clusters(self.inputs, self.root));
        let has_records = self.local.has_records() || self.has_view_data;
        self.gaps.append(&mut self.local.gaps);
        let is_whole = self.is_whole && self.gaps.is_empty();
        self.local.add_defaults(is_whole, span);
        let warnings = upstream::dead_ends(&self.upstream, &self.local, &self.rebinding, &clusters);
        self.document.facts.defects.extend(warnings.into_iter().filter(|_| is_whole));
        let (table, refusals) = std::mem::take(&mut self.local).into_table(span);
        refusals.into_iter().for_each(|defect| self.report(defect));

        let zones = upstream::zones(&self.upstream, self.inputs, &mut self.document);
        // A server that only passes questions on is none of the site's, though it may stand in front of one.
        if has_records || zones.is_some() {
            let sources = [Some(Data::Table(table)), zones].into_iter().flatten();
            let sources = sources.map(|data| Source { scope: Scope::default(), data }).collect();
            let is_relayed = |port| nearby::is_relayed(self.inputs, self.root, port);
            self.document.facts.name_servers.push(NameServer {
                addresses: self.clients.addresses(),
                dead_end: self.clients.dead_end().filter(|_| is_whole),
                reach: self.clients.into_reach(is_whole.then_some(span), &is_relayed),
                forwarders: upstream::forwarders(&self.upstream),
                gaps: self.gaps,
                ..NameServer::of("Unbound", span, sources)
            });
        }
        self.document.facts.defects.extend(self.judge.into_defects());
        self.document
    }
}
