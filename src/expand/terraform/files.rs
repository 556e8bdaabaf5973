//! The files that a plan writes: by resources, by provisioners, inside cloud-init and Butane, and as bare templates.

use rustc_hash::{FxHashMap, FxHashSet};

use super::evaluator::{Plan, Resource};
use super::mapping::{self, MAPPING};
use super::modules::is_configuration;
use crate::expand::draft::Draft;
use crate::expand::expander::Readers;
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::formats::yaml;
use crate::source::{File, Sources, placeholder};

pub struct Written<'a> {
    pub source: &'a File,
    pub text: Traced,
    pub path: String,
}

pub const TEMPLATE_ENDINGS: [&str; 6] = [".tftpl", ".tpl", ".tmpl", ".template", ".in", ".j2"];

/// Where cloud-init and Butane list files, and where each has its content.
const EMBEDDED: [(&str, &str); 2] = [("write_files", "content"), ("storage.files", "contents.inline")];

/// Texts that are searched for pieces of others.
const MOST_COMPARED: usize = 200;

struct Collector<'p, 'a> {
    sources: &'a Sources,
    plan: &'p Plan<'a>,
    /// By [`essence`]: the template that gave a text, or None if it is a file as it stands.
    origins: FxHashMap<String, Option<&'a File>>,
    seen: FxHashSet<String>,
    /// The first that were written, by [`essence`], with whether a reader takes each.
    wholes: Vec<(String, bool)>,
    readers: Readers,
    written: Vec<Written<'a>>,
}

pub fn written<'a>(sources: &'a Sources, plan: &Plan<'a>, readers: Readers) -> Vec<Written<'a>> {
    let read: FxHashMap<_, _> = plan.read.iter().map(|&file| (file.id, file)).collect();
    let templates: FxHashSet<_> = plan.rendered.iter().map(|(file, _)| file.id).collect();
    let unchanged = read.values().filter(|file| !templates.contains(&file.id)).map(|file| (essence(&file.text), None));
    let rendered = plan.rendered.iter().map(|(file, text)| (essence(text.as_str()), Some(*file)));
    let origins = unchanged.chain(rendered).collect();
    let mut collector = Collector {
        sources,
        plan,
        origins,
        seen: FxHashSet::default(),
        wholes: Vec::new(),
        readers,
        written: Vec::new(),
    };
    plan.resources.iter().for_each(|resource| collector.of_resource(resource));
    let scripts: Vec<_> = plan.resources.iter().filter_map(|resource| Some((resource, script(resource)?))).collect();
    let commands: Vec<String> =
        scripts.iter().take(MOST_COMPARED).map(|(_, script)| essence(script.as_str())).collect();
    // The outermost templates come last. One that is only a piece of another text is no file.
    for &(file, ref text) in plan.rendered.iter().rev() {
        let (own, is_inline) = (essence(text.as_str()), is_configuration(file));
        let wholes = collector.wholes.iter().filter(|(_, is_checked)| *is_checked || is_inline).map(|(whole, _)| whole);
        if !wholes.chain(commands.iter().filter(|_| is_inline)).any(|whole| whole.contains(&own)) {
            collector.add(file, text.clone(), None, 0);
        }
    }
    // A script that writes out a template which is checked already would only give it a second time.
    let checked: Vec<_> =
        collector.wholes.iter().filter(|(_, is_checked)| *is_checked).map(|(whole, _)| whole.clone()).collect();
    for (resource, script) in scripts {
        let own = essence(script.as_str());
        if !checked.iter().any(|text| own.contains(text)) {
            collector.add(sources.file(resource.head.file), script, Some("provisioner.sh".to_owned()), 0);
        }
    }
    collector.written
}

/// The same for a text at any margin.
fn essence(text: &str) -> String {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

pub fn without_ending(name: &str) -> &str {
    TEMPLATE_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

/// What a provisioner runs.
fn script(resource: &Resource) -> Option<Traced> {
    let key = match resource.kind.as_str() {
        "provisioner.remote-exec" => "inline",
        "provisioner.local-exec" => "command",
        _ => return None,
    };
    let mut lines = Vec::new();
    for entry in resource.values.get("environment").into_iter().flat_map(Value::entries) {
        if let Some(text) = entry.value.text().filter(|text| !text.as_str().contains('\'')) {
            let parts = [&Traced::plain("export "), &*entry.key, &Traced::plain("='"), text, &Traced::plain("'")];
            lines.push(Traced::join(parts, &Traced::default()));
        }
    }
    lines.extend(mapping::at(&resource.values, key).iter().filter_map(|line| line.value.text().cloned()));
    as_script(&lines)
}

/// None if the commands neither write a file nor install a node.
fn as_script(lines: &[Traced]) -> Option<Traced> {
    let mut script = Traced::plain("#!/bin/bash\n");
    script.push(&Traced::join(lines, &Traced::plain("\n")));
    script.push_str("\n");
    Some(script).filter(|script| ["<<", ">", "tee ", "coreos"].iter().any(|sign| script.as_str().contains(sign)))
}

impl<'a> Collector<'_, 'a> {
    fn of_resource(&mut self, resource: &Resource) {
        let source = self.sources.file(resource.head.file);
        for row in MAPPING.file.iter().filter(|row| row.types.contains(&resource.kind)) {
            let path = mapping::texts(&resource.values, &row.path).into_iter().next();
            for content in row.content.iter().flat_map(|content| mapping::at(&resource.values, content)) {
                if let Some(text) = content.value.text() {
                    self.add(source, text.clone(), path.as_ref().map(|path| path.as_str().to_owned()), 0);
                }
            }
        }
    }

    fn add(&mut self, holder: &'a File, mut text: Traced, path: Option<String>, depth: usize) {
        if let Some([plain]) = self.plan.contents.get(text.as_str().trim()).map(Vec::as_slice) {
            text = plain.clone();
        }
        let key = essence(text.as_str());
        let origin = self.origins.get(&key).copied();
        let is_only_a_hole = placeholder::hole(&key).is_some();
        if key.is_empty() || is_only_a_hole || depth > 2 || !self.seen.insert(key.clone()) {
            return;
        }
        let source = origin.flatten().unwrap_or(holder);
        let path = path.filter(|path| !path.ends_with(['›', '/'])).unwrap_or_else(|| match source.name() {
            _ if is_configuration(source) => "inline-text".to_owned(),
            name => without_ending(name).to_owned(),
        });
        if ["write_files", "runcmd", "storage"].iter().any(|key| text.as_str().contains(key)) {
            self.add_embedded(source, &text, depth);
        }
        // A file that is passed on unchanged is checked where it lies.
        if !matches!(origin, Some(None)) {
            if self.wholes.len() < MOST_COMPARED {
                let is_checked = (self.readers.take)(Sources::default().add(path.clone(), text.as_str().into()));
                self.wholes.push((key, is_checked && !text.as_str().starts_with("#!")));
            }
            self.written.push(Written { source, text, path });
        }
    }

    fn add_embedded(&mut self, source: &'a File, text: &Traced, depth: usize) {
        // It is read from a copy, so that the places and secrets of each part can be taken from the text itself.
        let scratch = Sources::default();
        let copy = Draft::new(scratch.add(String::new(), Vec::new()), text.as_str().to_owned(), String::new(), None)
            .finish(&scratch);
        let traced = |node: &yaml::Node| {
            let scalar = Traced::of_scalar(copy, node);
            let original = |line: &str| match scalar
                .part(line)
                .place()
                .and_then(|place| Some((place, copy.text.get(place.range())?)))
            {
                Some((place, found)) if found == line => text.slice(place.range()),
                Some((place, _)) => Traced::computed(line, source.first_line(), [&text.slice(place.range())]),
                None => Traced::plain(line),
            };
            Traced::join(&scalar.as_str().split('\n').map(original).collect::<Vec<_>>(), &Traced::plain("\n"))
        };
        for root in yaml::parse(copy).documents {
            for (list, content) in EMBEDDED {
                for entry in root
                    .list_at(list)
                    .iter()
                    .filter(|entry| entry.get("append").and_then(yaml::Node::flag) != Some(true))
                {
                    let path = entry.get("path").and_then(yaml::Node::raw).map(str::to_owned);
                    entry
                        .at(content)
                        .into_iter()
                        .for_each(|content| self.add(source, traced(content), path.clone(), depth + 1));
                }
            }
            let commands: Vec<Traced> = root.list_at("runcmd").iter().map(traced).collect();
            as_script(&commands)
                .into_iter()
                .for_each(|script| self.add(source, script, Some("runcmd.sh".to_owned()), depth + 1));
        }
    }
}
