//! Deals the lines out to their sections.

use rustc_hash::FxHashMap;

use super::arguments;
use super::complaints::Complaints;
use super::proxy::{Kind, Proxy, Settings};
use crate::formats::haproxy::{Line, Standing, keywords};
use crate::site::Gap;
use crate::source::{Span, placeholder};

#[derive(Default)]
pub(super) struct Configuration<'a> {
    /// Without the `defaults` sections.
    pub proxies: Vec<Proxy<'a>>,
    pub resolvers: Vec<&'a str>,
    /// `ssl-server-verify none`.
    pub trusts_any_server: bool,
    /// It has a `global` or a `defaults` section, so it is no excerpt.
    pub is_whole: bool,
    /// Lines that we could not read, each of which may stand for anything.
    pub gaps: Vec<Gap>,
}

enum Section<'a> {
    /// Before the first one.
    None,
    Global,
    Proxy(Box<Proxy<'a>>),
    /// One that says nothing about routing, or whose head is uncertain.
    Other,
}

struct Reader<'a, 'c, 'f> {
    configuration: Configuration<'a>,
    complaints: &'c mut Complaints<'f>,
    section: Section<'a>,
    latest_defaults: Settings<'a>,
    named_defaults: FxHashMap<&'a str, Settings<'a>>,
    /// The comments that follow belong to a section that is itself commented out.
    in_commented_section: bool,
    /// A run of foreign lines is one mistake.
    after_foreign_line: bool,
}

pub(super) fn read<'a>(lines: &'a [Line<'a>], complaints: &mut Complaints<'_>) -> Configuration<'a> {
    let is_whole = lines.iter().any(|line| matches!(line.keyword(), "global" | "defaults"));
    let mut reader = Reader {
        configuration: Configuration { is_whole, ..Configuration::default() },
        complaints,
        section: Section::None,
        latest_defaults: Settings::default(),
        named_defaults: FxHashMap::default(),
        in_commented_section: false,
        after_foreign_line: false,
    };
    for line in lines {
        reader.mark_secrets(line);
        match line.standing {
            Standing::Live => reader.live(line),
            Standing::Uncertain => reader.uncertain(line),
            Standing::CommentedOut => reader.commented_out(line),
        }
    }
    reader.close_section();
    reader.configuration
}

impl<'a> Reader<'a, '_, '_> {
    fn live(&mut self, line: &'a Line<'a>) {
        self.in_commented_section = false;
        let after_foreign_line = std::mem::take(&mut self.after_foreign_line);
        let keyword = line.keyword();
        if keywords::SECTIONS.get(keyword).is_some() {
            self.complaints.look_up(&keywords::SECTIONS, &line.words[0], "section");
            return self.open_section(keyword, line);
        }
        // `no option x` is looked up as `option`.
        let word = line.words.get(usize::from(matches!(keyword, "no" | "default"))).unwrap_or(&line.words[0]);
        let (own, other) = match self.section {
            Section::Global => (&keywords::GLOBAL, &keywords::PROXY),
            _ => (&keywords::PROXY, &keywords::GLOBAL),
        };
        if own.get(&word.text).is_some() && !matches!(self.section, Section::None) {
            return self.setting(line);
        }
        if placeholder::is_unknown(keyword) {
            return self.add_gap(line.span(), "part of the HAProxy configuration is a placeholder");
        }
        let is_known = own.get(&word.text).or(other.get(&word.text)).is_some();
        let meant_section = keywords::SECTIONS.meant_by(keyword).filter(|(distance, _)| {
            !is_known && line.words.len() <= 2 && own.meant_by(keyword).is_none_or(|(rival, _)| *distance < rival)
        });
        if let Some((_, meant)) = meant_section {
            self.complaints.look_up(&keywords::SECTIONS, word, "section");
            return self.open_section(meant, line);
        }
        match self.section {
            Section::Other => return,
            _ if after_foreign_line && !is_known && own.meant_by(keyword).is_none() => {}
            Section::None if after_foreign_line || (is_known && !self.configuration.is_whole) => {}
            Section::None => {
                let message = format!("`{keyword}` stands before the first section");
                let remedy = "Remove the line, or move it into a section.";
                self.complaints.refuse("haproxy/outside-section", message, word.span, "outside any section", remedy);
            }
            Section::Global if is_known => {
                let message = format!("`{}` is not allowed in the `global` section", word.text);
                if !after_foreign_line {
                    let remedy = "Move it to `defaults` or to a proxy.";
                    self.complaints.refuse("haproxy/wrong-section", message, word.span, "misplaced", remedy);
                }
            }
            Section::Proxy(_) if is_known => {
                let message = format!("`{}` is allowed only in the `global` section", word.text);
                self.complaints.refuse("haproxy/wrong-section", message, word.span, "misplaced", "Move it there.");
            }
            _ if own.meant_by(keyword).is_none() && is_sentence(line) => {
                let (message, remedy) = (format!("HAProxy has no keyword `{keyword}`"), "Put a `#` before a comment.");
                self.complaints.refuse(own.code, message, word.span, "unknown", remedy);
            }
            // A later version may have added a section, whose lines we cannot judge.
            _ if line.words.len() == 2 && own.meant_by(keyword).is_none() && self.opens_indented_lines(line) => {
                self.complaints.look_up(&keywords::SECTIONS, word, "section");
                self.add_gap(line.span(), "a line of the HAProxy configuration could not be read");
                return self.close_section();
            }
            _ => drop(self.complaints.look_up(own, word, "keyword")),
        }
        self.after_foreign_line = true;
        self.add_gap(line.span(), "a line of the HAProxy configuration could not be read");
    }

    /// Whether the line begins at the margin, and the one after it does not.
    fn opens_indented_lines(&self, line: &Line<'_>) -> bool {
        let (file, span) = (self.complaints.file(line.span()), line.span());
        let mut following = file.text[span.end()..].lines().skip(1).filter(|text| !text.trim().is_empty());
        file.text[..span.start()].ends_with('\n') && following.next().is_some_and(|text| text.starts_with([' ', '\t']))
    }

    fn setting(&mut self, line: &'a Line<'a>) {
        match &mut self.section {
            Section::Global if !matches!(line.keyword(), "no" | "default") => {
                self.complaints.look_up(&keywords::GLOBAL, &line.words[0], "keyword");
                arguments::check(line, &keywords::GLOBAL_STATS, self.complaints);
                if line.keyword() == "ssl-server-verify" {
                    self.configuration.trusts_any_server = line.text(1) != "required";
                }
            }
            Section::Proxy(proxy) => {
                let refusals = self.complaints.refusals;
                proxy.read(line, self.complaints);
                if self.complaints.refusals > refusals {
                    proxy.add_gap(line.span(), "HAProxy refuses its configuration");
                }
            }
            _ => {}
        }
    }

    fn uncertain(&mut self, line: &Line<'_>) {
        if keywords::SECTIONS.get(line.keyword()).is_some() {
            // What follows may belong to either section.
            self.add_gap(line.span(), "a section of the HAProxy configuration is conditional");
            self.close_section();
            if line.keyword() == "defaults" {
                self.latest_defaults = Settings::default();
                self.latest_defaults.gap = self.configuration.gaps.last().cloned();
            }
        } else if Proxy::is_shaped_by(line.keyword()) || matches!(line.keyword(), "ssl-server-verify" | ".if") {
            self.add_gap(line.span(), "a line of the HAProxy configuration is conditional");
        }
    }

    fn commented_out(&mut self, line: &'a Line<'a>) {
        match (line.keyword(), &mut self.section) {
            ("bind", Section::Proxy(proxy)) => proxy.read_comment(line),
            ("server", Section::Proxy(proxy)) if !self.in_commented_section => proxy.read_comment(line),
            ("frontend" | "backend" | "listen", _) if line.words.len() == 2 => self.in_commented_section = true,
            _ => {}
        }
    }

    fn add_gap(&mut self, span: Span, reason: &str) {
        self.configuration.gaps.push(Gap { span, reason: reason.to_owned() });
        if let Section::Proxy(proxy) = &mut self.section {
            proxy.add_gap(span, reason);
        }
    }

    fn open_section(&mut self, keyword: &str, line: &'a Line<'a>) {
        self.close_section();
        let kind = match keyword {
            "defaults" => Kind::Defaults,
            "frontend" => Kind::Frontend,
            "backend" => Kind::Backend,
            "listen" => Kind::Listen,
            "global" => return self.section = Section::Global,
            "resolvers" => return self.configuration.resolvers.push(line.text(1)),
            _ => return,
        };
        let from = (1..=2).find(|&at| line.text(at) == "from").and_then(|at| line.words.get(at + 1));
        let inherited = match from {
            Some(name) => self.named_defaults.get(&*name.text).cloned().unwrap_or_else(|| {
                if self.configuration.is_whole && self.configuration.gaps.is_empty() && !name.is_marked() {
                    let message = format!("there is no `defaults {}` above this section", name.text);
                    let remedy = "Define it first, or correct the name.";
                    self.complaints.refuse("haproxy/undefined-defaults", message, name.span, "not found", remedy);
                }
                let reason = format!("`defaults {}` was not found", name.text);
                Settings { gap: Some(Gap { span: name.span, reason }), ..Settings::default() }
            }),
            None if kind == Kind::Defaults => Settings::default(),
            None => self.latest_defaults.clone(),
        };
        self.section = Section::Proxy(Box::new(Proxy::open(kind, line, inherited, self.complaints)));
    }

    fn close_section(&mut self) {
        match std::mem::replace(&mut self.section, Section::Other) {
            Section::Proxy(proxy) if proxy.kind == Kind::Defaults => {
                self.named_defaults.insert(proxy.name, proxy.settings.clone());
                self.latest_defaults = proxy.settings;
            }
            Section::Proxy(proxy) => self.configuration.proxies.push(*proxy),
            _ => {}
        }
    }

    fn mark_secrets(&self, line: &Line<'_>) {
        let file = self.complaints.file(line.span());
        let last = line.words[line.words.len() - 1].span;
        for (position, pair) in line.words.windows(2).enumerate() {
            let secret = match &*pair[0].text {
                "auth" if position == 1 && line.keyword() != "http-request" => pair[1].span.to(last),
                "password" | "insecure-password" | "ca-sign-pass" | "cluster-secret" | "dynamic-cookie-key"
                | "tcp-md5sig" => pair[1].span,
                header if header.eq_ignore_ascii_case("authorization") => pair[1].span.to(last),
                _ if pair[1].text.contains("Authorization:") => pair[1].span.to(last),
                _ => continue,
            };
            file.mark_secret(secret);
        }
    }
}

/// Whether a line with an unknown keyword begins with three plain words, as a comment without its `#` does.
fn is_sentence(line: &Line<'_>) -> bool {
    line.words.len() > 2 && line.words[..3].iter().all(|word| word.text.bytes().all(|byte| byte.is_ascii_alphabetic()))
}
