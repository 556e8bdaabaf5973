//! The server blocks of a Corefile, with its snippets and imports put in place.

use rustc_hash::FxHashMap;

use super::context::{Context, KIND};
use crate::dialects::dns::nearby;
use crate::dialects::dns::records::placeholder_gap;
use crate::finding::{Defect, Effect};
use crate::formats::corefile::{self, Line, PLUGINS, Word, refused};
use crate::site::Name;
use crate::site::observed::DNS_PORT;
use crate::source::{File, Span, limits, placeholder};

/// Each question passes every block's sources, so a Corefile with more is not read.
const MOST_BLOCKS: usize = 2_000;

pub(super) struct Block<'a> {
    pub span: Span,
    pub zones: Vec<Name>,
    pub port: u16,
    /// Those that CoreDNS knows.
    pub plugins: Vec<Line<'a>>,
}

impl<'a> Block<'a> {
    pub fn all<'b>(&'b self, name: &'b str) -> impl Iterator<Item = &'b Line<'a>> {
        self.plugins.iter().filter(move |line| line.name() == name)
    }
}

struct Importer<'c, 'a, 'i> {
    context: &'c mut Context<'a, 'i>,
    snippets: FxHashMap<&'a str, Vec<Line<'a>>>,
    /// The words that snippets and files have added so far.
    imported: usize,
}

pub(super) fn read<'a>(file: &'a File, context: &mut Context<'a, '_>) -> Vec<Block<'a>> {
    let mut importer = Importer { context, snippets: FxHashMap::default(), imported: 0 };
    let mut lines = match importer.parse(file).and_then(|lines| importer.expand(lines, 0)) {
        Ok(lines) => lines,
        Err(defect) => {
            context.report(defect);
            return Vec::new();
        }
    };
    lines.retain(|line| {
        let is_hole = line.opening.is_none() && placeholder::is_unknown(line.name());
        context.gaps.extend(is_hole.then(|| placeholder_gap(line.span)));
        !is_hole
    });
    // A block without braces runs to the end of the file.
    if let Some(bare) = lines.iter().position(|line| line.opening.is_none()) {
        lines[bare].body = lines.split_off(bare + 1);
    }
    if let Some(line) = lines.get(MOST_BLOCKS) {
        context.report(Defect::over_limit("server blocks", MOST_BLOCKS, line.span));
        return Vec::new();
    }
    let is_server =
        |line: &&Line<'_>| line.opening.is_some() && line.name().contains('.') && !placeholder::is_unknown(line.name());
    if let Some((outer, inner)) = lines.iter().find_map(|outer| Some((outer, outer.body.iter().find(is_server)?))) {
        let message = format!("the server block `{}` lacks its closing brace", outer.name());
        let advice = "Add `}` before the next block.";
        let defect = refused("coredns/unbalanced", message, outer.span, "it opens here", advice);
        context.report(defect.label(inner.span, "so this is taken for a plugin"));
        return Vec::new();
    }
    let (mut blocks, mut seen) = (Vec::new(), FxHashMap::default());
    for Line { words, span, mut body, .. } in lines {
        body.retain(|plugin| is_known(plugin, context));
        let keys = words.iter().map(|word| word.map(|key| key.trim_end_matches(',').trim_start_matches("dns://")));
        let keys: Vec<Word<'_>> = keys.filter(|key| !key.value.contains("://") && !key.value.is_empty()).collect();
        let port_of = |key: &Word<'_>| key.value.rsplit_once(':').and_then(|it| it.1.parse().ok()).unwrap_or(DNS_PORT);
        let Some(port) = keys.iter().map(port_of).min_by_key(|&port| port != DNS_PORT) else { continue };
        let keys: Vec<Word<'_>> = keys.into_iter().filter(|key| port_of(key) == port).collect();
        let block = Block { span, zones: context.zones(&keys, &[]), port, plugins: body };
        let bound: Vec<&str> = block.all("bind").flat_map(Line::arguments).map(|word| word.value).collect();
        for zone in block.zones.iter().filter(|_| block.all("view").next().is_none()) {
            if let Some(first) = seen.insert((zone.clone(), port, bound.clone()), span) {
                let message = format!("zone {zone}. is served twice on port {port}");
                let defect = refused("coredns/given-twice", message, span, "again here", "Join the two blocks.");
                context.report(defect.label(first, "first here"));
            }
        }
        blocks.push(block);
    }
    blocks
}

fn is_known(plugin: &Line<'_>, context: &mut Context<'_, '_>) -> bool {
    let name = plugin.words[0];
    match PLUGINS.get(name.value) {
        Some(entry) => {
            context.judge.note(entry, name.span);
            if entry.takes_value() || entry.word == "view" {
                context.hide(plugin.span, format!("CoreDNS's `{}` plugin is not followed", entry.word));
            }
            return true;
        }
        None if placeholder::is_unknown(name.value) => context.gaps.push(placeholder_gap(name.span)),
        None => context.report(context.judge.unknown(&PLUGINS, name, "plugin")),
    }
    false
}

impl<'a> Importer<'_, 'a, '_> {
    fn parse(&mut self, file: &'a File) -> Result<Vec<Line<'a>>, Defect> {
        self.context.document.include(file, KIND);
        match Defect::of_encoding(file, "CoreDNS", Effect::Ignored).filter(|it| it.effect == Effect::Refused) {
            Some(defect) => Err(defect),
            None => corefile::parse(file),
        }
    }

    /// `depth` counts both blocks and imports.
    fn expand(&mut self, lines: Vec<Line<'a>>, depth: usize) -> Result<Vec<Line<'a>>, Defect> {
        let mut expanded = Vec::new();
        for line in lines {
            self.imported += line.words.len();
            if self.imported > limits::TOKENS {
                return Err(Defect::over_limit("words", limits::TOKENS, line.span));
            } else if depth > limits::INCLUDE_DEPTH {
                return Err(Defect::over_limit("nested imports and blocks", limits::INCLUDE_DEPTH, line.span));
            }
            let snippet = line.name().strip_prefix('(').and_then(|name| name.strip_suffix(')'));
            match (snippet, line.name(), line.arguments().first()) {
                (Some(name), ..) if line.opening.is_some() => _ = self.snippets.insert(name, line.body),
                (_, "import", Some(&path)) => {
                    let imported = self.import(path, depth)?;
                    expanded.extend(self.expand(imported, depth + 1)?);
                }
                _ => expanded.push(Line { body: self.expand(line.body, depth + 1)?, ..line }),
            }
        }
        Ok(expanded)
    }

    fn import(&mut self, path: Word<'a>, depth: usize) -> Result<Vec<Line<'a>>, Defect> {
        if let Some(snippet) = self.snippets.get(path.value) {
            return Ok(snippet.clone());
        }
        let files = nearby::matching(self.context.inputs, path.value, self.context.file_of(path.span));
        if files.is_none() {
            self.context.hide(path.span, format!("{} is not among the files", path.value));
        }
        let mut lines = Vec::new();
        for file in files.unwrap_or_default() {
            self.context.includes.follow(file, depth, path.span)?;
            lines.extend(self.parse(file)?);
        }
        Ok(lines)
    }
}
