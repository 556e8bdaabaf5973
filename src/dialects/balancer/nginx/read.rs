//! Gathers the `server`, `upstream` and `map` blocks, through every include.

use rustc_hash::FxHashMap;

use super::directives::{self, HTTP, MAIN, MODULES, SERVER, STREAM, UPSTREAM, is_of_stream};
use crate::dialects::includes::Includes;
use crate::dialects::{Document, Inputs};
use crate::finding::{Defect, Effect};
use crate::formats::blocks::{self, Braces, Statement, Syntax};
use crate::formats::programs::{Judge, WordList};
use crate::formats::url;
use crate::site::Gap;
use crate::source::{File, SortOn, Span, limits, placeholder, spelling, words};

pub(super) const KIND: &str = "nginx";

const SYNTAX: Syntax = Syntax {
    program: KIND,
    c_comments: false,
    semicolon_after_block: false,
    shell_words: true,
    punctuation: b"",
    knows,
    braces: |words| match words.first() {
        Some(first) if first.text.ends_with("_by_lua_block") => Braces::Text,
        _ => Braces::Statements,
    },
};

fn knows(word: &str) -> bool {
    word.contains('_') || is_of_stream(word) || MODULES.has(word)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    Main,
    Stream,
    /// With the place that opens it.
    Http(Span),
}

/// A block, with its includes in place.
pub(super) struct Block<'a> {
    pub context: Context,
    /// Without its body.
    pub head: Statement<'a>,
    pub body: Vec<Statement<'a>>,
    pub comments: Vec<(&'a File, Span)>,
    pub gap: Option<Gap>,
}

pub(super) struct Configuration<'a> {
    pub document: Document,
    pub blocks: Vec<Block<'a>>,
    /// The settings of `stream` itself, which its servers inherit.
    pub inherited: Vec<Statement<'a>>,
    pub gaps: Vec<Gap>,
    pub judge: Judge,
    stream: Option<Span>,
    /// It names a port of the API, and does not parse well enough to show more.
    is_damaged_balancer: bool,
}

impl Configuration<'_> {
    pub fn is_balancer(&self) -> bool {
        let of = |keyword| self.blocks.iter().filter(move |block| block.head.keyword() == keyword);
        let is_web_port = |address: &str| matches!(address.rsplit(':').next(), Some("80" | "443" | "8080"));
        let mut listens = of("server").flat_map(|server| &server.body).filter(|it| it.keyword() == "listen");
        self.stream.is_some()
            || self.is_damaged_balancer
            || (of("upstream").next().is_some() && listens.any(|listen| !listen.word(1).is_none_or(is_web_port)))
    }

    /// An excerpt is only presumed to belong to `stream`, unless it passes connections on.
    pub fn is_surely_stream(&self) -> bool {
        self.stream.is_some()
    }

    pub fn refuse(&mut self, code: &'static str, message: impl Into<String>, span: Span, remedy: &str) {
        self.complain(directives::refused(code, message, span, remedy));
    }

    pub fn complain(&mut self, defect: Defect) {
        let defects = &mut self.document.facts.defects;
        if defect.effect == Effect::Refused {
            self.gaps.push(Gap { span: defect.span(), reason: "nginx refuses its configuration".to_owned() });
        }
        if defects.len() < limits::DEFECTS_PER_FILE && defects.iter().all(|other| other.message != defect.message) {
            defects.push(defect);
        }
    }
}

struct Reader<'a, 'i> {
    inputs: &'i Inputs<'a>,
    configuration: Configuration<'a>,
    comments: Vec<Span>,
    includes: Includes,
    /// After a lost brace or semicolon, what stands where means little.
    is_damaged: bool,
}

pub(super) fn configuration<'a>(file: &'a File, inputs: &Inputs<'a>) -> Configuration<'a> {
    let document = Document::new(file, KIND);
    let configuration = Configuration {
        document,
        blocks: Vec::new(),
        inherited: Vec::new(),
        gaps: Vec::new(),
        judge: Judge::new(&directives::PROGRAM, &directives::CODES, inputs.versions),
        stream: None,
        is_damaged_balancer: false,
    };
    let mut reader =
        Reader { inputs, configuration, comments: Vec::new(), includes: Includes::default(), is_damaged: false };
    let statements = reader.parse(file);
    // A file of bare blocks is meant to be included, and shows by its contents where.
    let is_excerpt = statements.iter().any(|statement| matches!(statement.keyword(), "server" | "upstream"))
        && statements.iter().all(|statement| !matches!(statement.keyword(), "events" | "http" | "stream"));
    let mut inner = statements.iter().flat_map(Statement::body);
    let context = match inner.find(|statement| HTTP.has(statement.keyword())) {
        _ if !is_excerpt => Context::Main,
        Some(statement) if url::has_scheme(&file.text) || !file.holds("proxy_pass") => Context::Http(statement.head()),
        _ => {
            reader.configuration.stream = file.holds("proxy_pass").then(|| file.first_line());
            Context::Stream
        }
    };
    reader.walk(statements, context);

    let Reader { mut configuration, mut comments, is_damaged, .. } = reader;
    configuration.is_damaged_balancer = is_damaged && file.mentions(&[":6443", ":22623"]);
    comments.sort_with(Ord::cmp);
    for block in &mut configuration.blocks {
        let span = block.head.span;
        let inside = comments[comments.partition_point(|comment| *comment < span)..].iter();
        let inside = inside.take_while(|comment| comment.overlaps(span));
        block.comments = inside.map(|&comment| (inputs.sources.file(comment.file), comment)).collect();
        if is_damaged {
            block.gap = configuration.gaps.first().cloned();
        }
    }
    configuration
}

/// The first word that a pasted character spoils. The values of other directives may be any text.
fn pasted(file: &File, statements: &[Statement<'_>]) -> Option<Defect> {
    statements.iter().find_map(|statement| {
        let keyword = statement.keyword();
        let is_free_text = matches!(keyword, "log_format" | "return" | "set" | "access_log" | "error_log")
            || !is_of_stream(keyword)
            || keyword.contains("ssl_");
        let mut words = statement.words.iter().take(if is_free_text { 1 } else { usize::MAX });
        let Some(word) = words.find(|word| !word.quoted && words::lookalike(word.text).is_some()) else {
            return pasted(file, statement.body());
        };
        let defect =
            Defect::of("nginx/pasted-character", "nginx does not read this word as it looks", word.span, "here");
        Some(defect.naming_lookalikes(file))
    })
}

impl<'a> Reader<'a, '_> {
    fn parse(&mut self, file: &'a File) -> Vec<Statement<'a>> {
        let mut parsed = blocks::parse(file, &SYNTAX);
        parsed.defect = parsed.defect.or_else(|| pasted(file, &parsed.statements));
        self.is_damaged |= parsed.defect.is_some();
        for defect in Defect::of_encoding(file, KIND, Effect::Refused).into_iter().chain(parsed.defect) {
            self.configuration.complain(defect);
        }
        self.comments.extend(parsed.comments);
        parsed.statements
    }

    fn walk(&mut self, statements: Vec<Statement<'a>>, context: Context) {
        let mut gap = None;
        let statements = self.expand(statements, 0, &mut gap);
        match context {
            Context::Main => self.check_main(&statements, gap.as_ref()),
            Context::Stream if gap.is_none() => self.check_repeats(&statements, &STREAM),
            _ => {}
        }
        for mut statement in statements {
            let body = statement.blocks.first_mut().map(|block| std::mem::take(&mut block.statements));
            let head = statement.head();
            match (statement.keyword(), context, body) {
                ("stream", _, Some(body)) => {
                    let is_second = self.configuration.stream.replace(head).is_some();
                    if context != Context::Main {
                        let message = "`stream` stands inside another block";
                        self.refuse("nginx/wrong-block", message, head, "Move it, or its `include`, to the top level.");
                    } else if is_second {
                        let message = "there is a second `stream` block";
                        self.refuse("nginx/duplicate-stream", message, head, "Join the two.");
                    }
                    self.walk(body, Context::Stream);
                }
                (keyword, Context::Main, Some(body))
                    if spelling::nearest(keyword, ["stream"]).is_some() && keyword != "upstream" =>
                {
                    let message = format!("nginx has no directive `{keyword}`");
                    self.refuse("nginx/unknown-directive", message, head, "Did you mean `stream`?");
                    self.configuration.stream = Some(head);
                    self.walk(body, Context::Stream);
                }
                ("http", Context::Main, Some(body)) => self.walk(body, Context::Http(head)),
                (keyword @ ("server" | "upstream"), Context::Main, Some(_)) => {
                    let message = format!("`{keyword}` stands outside `stream`");
                    self.refuse("nginx/wrong-block", message, head, "Move it into that block.");
                }
                (keyword @ ("server" | "upstream" | "map"), _, Some(body)) => {
                    let mut gap = None;
                    let body = self.expand(body, 0, &mut gap);
                    if context == Context::Stream && keyword != "map" {
                        let list = if keyword == "server" { &SERVER } else { &UPSTREAM };
                        if gap.is_none() {
                            self.check_repeats(&body, list);
                        }
                        for inner in &body {
                            gap = gap.or(self.check_directive(inner, list));
                        }
                    }
                    let block = Block { context, head: statement, body, comments: Vec::new(), gap };
                    self.configuration.blocks.push(block);
                }
                (_, Context::Stream, _) => {
                    self.check_directive(&statement, &STREAM);
                    self.configuration.inherited.push(statement);
                }
                _ => {}
            }
        }
        // Stock files include modules and MIME types, which hide no listener of `stream`.
        if context == Context::Stream {
            self.configuration.gaps.extend(gap);
        }
    }

    fn refuse(&mut self, code: &'static str, message: impl Into<String>, span: Span, remedy: &str) {
        if !self.is_damaged {
            self.configuration.refuse(code, message, span, remedy);
        }
    }

    /// Modules add many directives to the top level, so only a plain misspelling is reported there.
    fn check_main(&mut self, statements: &[Statement<'a>], gap: Option<&Gap>) {
        let find = |keyword| statements.iter().find(|statement| statement.keyword() == keyword);
        let mut unknown = statements.iter().filter_map(|it| it.words.first()).filter(|word| !MAIN.has(word.text));
        let is_misspelt = |text| text != "upstream" && MAIN.meant_by(text).is_some_and(|(_, meant)| meant != "stream");
        let is_stray =
            |it: &&Statement<'a>| it.blocks.is_empty() && is_of_stream(it.keyword()) && !MAIN.has(it.keyword());
        let hides_only_modules = gap.is_none_or(|gap| self.inputs.sources.text(gap.span).contains("modules"));
        if self.is_damaged {
        } else if let Some(word) = unknown.find(|word| is_misspelt(word.text)) {
            let defect = self.configuration.judge.unknown(&MAIN, word.span.holding(word.text), "directive");
            self.configuration.complain(defect);
        } else if let Some(stray) = statements.iter().find(is_stray).filter(|_| find("stream").is_some()) {
            let message = format!("`{}` stands outside `stream`", stray.keyword());
            self.refuse("nginx/wrong-block", message, stray.words[0].span, "Move it into that block.");
        } else if let Some(sign) = find("worker_processes").filter(|_| find("events").is_none() && hides_only_modules) {
            self.refuse("nginx/no-events", "the main file has no `events` block", sign.span, "Add `events {}`.");
        }
    }

    fn check_repeats(&mut self, body: &[Statement<'a>], list: &WordList) {
        let mut seen = FxHashMap::default();
        for statement in body.iter().filter(|it| list.get(it.keyword()).is_some_and(directives::is_single)) {
            if let Some(first) = seen.insert(statement.keyword(), statement.span).filter(|_| !self.is_damaged) {
                let message = format!("`{}` is given twice in one block", statement.keyword());
                let defect = directives::refused("nginx/duplicate-directive", message, statement.span, "Keep one.");
                self.configuration.complain(defect.label(first, "first here"));
            }
        }
    }

    /// `list` has the directives of the statement's block. The gap is that of a refusal.
    fn check_directive(&mut self, statement: &Statement<'a>, list: &WordList) -> Option<Gap> {
        let (keyword, span) = (statement.keyword(), statement.words.first()?.span);
        let file = self.inputs.sources.file(span.file);
        let run_on = statement.line_break(file).filter(|&at| is_of_stream(statement.words[at].text));
        let is_foreign = !knows(keyword) && !HTTP.has(keyword) && !placeholder::is_unknown(keyword);
        let is_sure = !self.is_damaged && self.configuration.is_surely_stream();
        if is_foreign
            && (run_on.is_some() || (statement.blocks.is_empty() && !file.slice(statement.span).ends_with(';')))
        {
            self.refuse_sentence(statement);
        } else if let Some(at) = run_on {
            let defect = if blocks::is_wordy(&statement.words[1..at]) || (keyword == "proxy_pass" && at > 2) {
                blocks::unended
            } else {
                blocks::missing_semicolon
            };
            self.configuration.complain(defect(file, KIND, statement.words[at - 1].outer_span()));
        } else if let Some(entry) = list.get(keyword).filter(|_| is_sure) {
            self.configuration.judge.note(entry, span);
            self.configuration.complain(directives::check_values(statement, entry)?);
        } else if list.has(keyword) || MODULES.has(keyword) || placeholder::is_unknown(keyword) {
            return None;
        } else if HTTP.has(keyword) {
            let message = format!("`{keyword}` belongs to `http`, not to `stream`");
            self.refuse("nginx/wrong-block", message, span, "Remove it.");
        } else if is_of_stream(keyword) && is_sure {
            let remedy = format!("It belongs directly in {}.", spelling::or_list(directives::homes(keyword)));
            self.refuse("nginx/wrong-block", format!("`{keyword}` is not allowed in this block"), span, &remedy);
        } else {
            let defect = self.configuration.judge.unknown(list, span.holding(keyword), "directive");
            let is_refused = defect.effect == Effect::Refused;
            if is_sure || (is_refused && !self.is_damaged) {
                self.configuration.complain(defect);
            }
            if !is_refused {
                return None;
            }
        }
        Some(Gap { span, reason: "nginx refuses its configuration".to_owned() })
    }

    /// Unknown words that run on are a comment without its `#`, rather than a lost `;`.
    fn refuse_sentence(&mut self, statement: &Statement<'a>) {
        let defects = &mut self.configuration.document.facts.defects;
        let before = defects.len();
        defects.retain(|defect| !(blocks::is_missing_semicolon(defect) && defect.span().overlaps(statement.span)));
        if defects.len() < before || !self.is_damaged {
            let message = format!("nginx has no directive `{}`", statement.keyword());
            let remedy = "Correct it, or put a `#` before a comment.";
            self.configuration.refuse("nginx/unknown-directive", message, statement.words[0].span, remedy);
        }
    }

    /// The statements, with those of each included file in its `include`'s place.
    fn expand(&mut self, statements: Vec<Statement<'a>>, depth: usize, gap: &mut Option<Gap>) -> Vec<Statement<'a>> {
        let mut expanded = Vec::with_capacity(statements.len());
        for statement in statements {
            let span = statement.span;
            let mut add_gap = |reason: String| {
                gap.get_or_insert(Gap { span, reason });
            };
            let (Some(path), "include") = (statement.word(1), statement.keyword()) else {
                if statement.is_stand_in
                    || statement.keyword().starts_with('<')
                    || placeholder::opens_with_hole(statement.keyword())
                {
                    add_gap("part of the nginx configuration is a placeholder".to_owned());
                } else {
                    expanded.push(statement);
                }
                continue;
            };
            let Some(files) = self.find(path, self.inputs.sources.file(span.file)) else {
                add_gap(format!("{path} is not among the files"));
                continue;
            };
            for file in files {
                if let Err(defect) = self.includes.follow(file, depth, span) {
                    self.configuration.complain(defect);
                    break;
                }
                // One file may be included in many places, but blocks read twice would loop.
                let is_new = self.configuration.document.include(file, KIND);
                if is_new || !file.text.contains('{') {
                    let included = self.parse(file);
                    expanded.extend(self.expand(included, depth + 1, gap));
                }
            }
        }
        expanded
    }

    fn find(&self, path: &str, from: &File) -> Option<Vec<&'a File>> {
        if placeholder::is_marked(path) {
            return None;
        }
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let Some((before, after)) = name.split_once('*') else { return Some(vec![self.inputs.find(path, from)?]) };
        let mut files = self.inputs.find_folder(folder, from)?;
        files.retain(|file| file.name().strip_prefix(before).is_some_and(|rest| rest.ends_with(after)));
        Some(files)
    }
}
