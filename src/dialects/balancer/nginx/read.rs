//! Gathers the `server`, `upstream` and `map` blocks, through every include.

use crate::dialects::includes::Includes;
use crate::dialects::{Document, Inputs};
use crate::finding::{Defect, Effect};
use crate::formats::blocks::{self, Statement, Syntax};
use crate::formats::url;
use crate::site::Gap;
use crate::source::{File, Span, limits, placeholder, spelling, words};

pub(super) const KIND: &str = "nginx";

const SYNTAX: Syntax = Syntax {
    program: KIND,
    c_comments: false,
    semicolon_after_block: false,
    shell_words: true,
    punctuation: b"",
    knows,
};

/// Of `stream` and its `server` blocks, without the `ssl_` and `proxy_ssl_` families.
const STREAM_DIRECTIVES: &str = "access_log allow deny error_log geo health_check include limit_conn listen log_format \
    map pass preread_buffer_size preread_timeout proxy_bind proxy_buffer_size proxy_connect_timeout \
    proxy_download_rate proxy_half_close proxy_next_upstream proxy_next_upstream_timeout proxy_next_upstream_tries \
    proxy_pass proxy_protocol proxy_protocol_timeout proxy_requests proxy_responses proxy_socket_keepalive proxy_ssl \
    proxy_timeout proxy_upload_rate resolver resolver_timeout return server server_name set ssl_preread tcp_nodelay \
    upstream zone hash least_conn least_time random state";
const HTTP_DIRECTIVES: [&str; 8] = [
    "location",
    "ip_hash",
    "keepalive",
    "proxy_set_header",
    "proxy_read_timeout",
    "proxy_send_timeout",
    "proxy_http_version",
    "root",
];

/// What NGINX Plus and common modules add without the `_` that their other directives have.
const PLAIN_MODULE_DIRECTIVES: [&str; 8] = ["check", "fair", "geoip2", "keyval", "match", "mqtt", "ssl", "sticky"];

fn knows(word: &str) -> bool {
    word.contains('_') || STREAM_DIRECTIVES.split(' ').chain(PLAIN_MODULE_DIRECTIVES).any(|known| known == word)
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

    pub fn refuse(&mut self, code: &'static str, message: impl Into<String>, span: Span, remedy: &str) {
        let defect =
            Defect::of(code, message, span, "nginx stops here").help(format!("nginx would not start. {remedy}"));
        self.complain(defect);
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
    let context = match inner.find(|statement| HTTP_DIRECTIVES.contains(&statement.keyword())) {
        _ if !is_excerpt => Context::Main,
        Some(statement) if url::has_scheme(&file.text) || !file.text.contains("proxy_pass") => {
            Context::Http(statement.head())
        }
        _ => {
            reader.configuration.stream = file.text.contains("proxy_pass").then(|| file.first_line());
            Context::Stream
        }
    };
    reader.walk(statements, context);

    let Reader { mut configuration, mut comments, is_damaged, .. } = reader;
    configuration.is_damaged_balancer = is_damaged && [":6443", ":22623"].iter().any(|port| file.text.contains(port));
    comments.sort_unstable();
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
            || !STREAM_DIRECTIVES.split(' ').any(|known| known == keyword);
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
        for mut statement in self.expand(statements, 0, &mut gap) {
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
                        for inner in &body {
                            gap = gap.or(self.check_directive(inner));
                        }
                    }
                    let block = Block { context, head: statement, body, comments: Vec::new(), gap };
                    self.configuration.blocks.push(block);
                }
                (_, Context::Stream, _) => {
                    self.check_directive(&statement);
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

    /// Modules add directives, so only a typo or one that belongs to `http` is surely refused.
    fn check_directive(&mut self, statement: &Statement<'a>) -> Option<Gap> {
        let (keyword, span) = (statement.keyword(), statement.words.first()?.span);
        let known = || STREAM_DIRECTIVES.split(' ');
        let file = self.inputs.sources.file(span.file);
        let run_on = statement.line_break(file).filter(|&at| known().any(|word| word == statement.words[at].text));
        let is_foreign = !knows(keyword) && !HTTP_DIRECTIVES.contains(&keyword) && !placeholder::is_unknown(keyword);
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
        } else if known().any(|word| word == keyword) || keyword.starts_with("proxy_ssl_") {
            return None;
        } else if HTTP_DIRECTIVES.contains(&keyword) {
            let message = format!("`{keyword}` belongs to `http`, not to `stream`");
            self.refuse("nginx/wrong-block", message, span, "Remove it.");
        } else {
            let meant = spelling::nearest(keyword, known()).filter(|meant| strsim::osa_distance(keyword, meant) <= 2);
            let Some(meant) = meant else {
                if is_foreign && !self.is_damaged {
                    let message = format!("nginx itself has no directive `{keyword}`");
                    let help =
                        "Unless a module adds it, nginx would not start. Correct it, or put a `#` before a comment.";
                    self.configuration
                        .complain(Defect::of("nginx/unlisted-directive", message, span, "unknown").help(help));
                }
                return None;
            };
            let message = format!("nginx has no directive `{keyword}`");
            self.refuse("nginx/unknown-directive", message, span, &format!("Did you mean `{meant}`?"));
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
