//! Which variable files a root module is evaluated with. Files that set the same variables are alternatives.

use super::evaluator::{Setting, Settings};
use super::mapping::{MAPPING, mentions};
use super::modules::Module;
use super::parse::{self, Parsed};
use crate::expand::traced::Traced;
use crate::expand::variables::Given;
use crate::expand::variables::Variables;
use crate::formats::yaml;
use crate::source::{File, SortOn, Sources, words};

use super::syntax::{Attribute, Expr, Kind};
use crate::expand::value::Value;

pub struct VariableFile<'a> {
    pub file: &'a File,
    pub parsed: Parsed,
}

/// One argument of `-e`.
pub enum Argument<'a> {
    File(VariableFile<'a>),
    Pair(String, Traced),
}

/// One way to evaluate a root.
pub struct Choice<'m, 'a> {
    /// The file that tells it from the others.
    pub chosen: Option<&'a File>,
    pub files: Vec<&'m VariableFile<'a>>,
    pub settings: Settings<'m>,
}

/// Also under names such as `terraform.tfvars.example`, but not a backup or another tool's template.
pub fn is_variable_file(file: &File) -> bool {
    if file.name() == TERRAGRUNT {
        return file.origin.is_none();
    }
    if file.origin.is_some() || !words::holds(file.name(), "tfvars") {
        return false;
    }
    let (_, ending) = file.name().split_once("tfvars").unwrap_or_default();
    let is_sample = |word: &str| SAMPLE_WORDS.contains(&word) || matches!(word, "" | "json" | "txt");
    ending.split(['.', '-', '_']).all(is_sample)
}

const TERRAGRUNT: &str = "terragrunt.hcl";
const SAMPLE_WORDS: [&str; 8] = ["dist", "example", "examples", "sample", "samples", "template", "tmpl", "tpl"];

impl<'a> VariableFile<'a> {
    pub fn read(file: &'a File) -> Self {
        let mut parsed = parse::body(file);
        if file.name() == TERRAGRUNT {
            let inputs = parsed.body.attributes.drain(..).find(|attribute| attribute.name.as_str() == "inputs");
            if let Some(Kind::Object(entries)) = inputs.map(|inputs| inputs.value.kind) {
                let attribute = |(key, value): (Expr, Expr)| {
                    Some(Attribute { name: Traced::written(key.word()?, key.span), value })
                };
                parsed.body.attributes.extend(entries.into_iter().filter_map(attribute));
            }
        }
        Self { file, parsed }
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.parsed.body.attributes.iter().map(|attribute| attribute.name.as_str().trim_start_matches("TF_VAR_"))
    }

    fn is_sample(&self) -> bool {
        self.file.name().split(['.', '-', '_']).any(|word| SAMPLE_WORDS.contains(&word))
    }

    /// Terraform reads these without being told to, in this order.
    fn automatic_rank(&self, root: &Module<'_>) -> Option<u8> {
        let name = self.file.name().trim_end_matches(".json");
        let rank = if name == "terraform.tfvars" { Some(0) } else { name.ends_with(".auto.tfvars").then_some(1) };
        rank.filter(|_| self.file.folder() == root.folder)
    }

    fn overlaps(&self, other: &Self) -> bool {
        let names: rustc_hash::FxHashSet<&str> = self.names().collect();
        !std::ptr::eq(self, other) && other.names().any(|name| names.contains(name))
    }

    fn declared_by(&self, root: &Module<'_>) -> usize {
        self.names().filter(|name| root.variables.contains_key(*name)).count()
    }

    /// A file in a root's folder is that root's alone. Any other is for the nearest roots that declare most of its names.
    pub fn roots<'r>(&self, roots: &[&'r Module<'a>]) -> Vec<&'r str> {
        let folder = self.file.folder();
        let fits = |root: &&&Module<'_>| root.folder == folder || 2 * self.declared_by(root) > self.names().count();
        let nearness = |root: &Module<'_>| {
            let shared =
                root.folder.split('/').zip(folder.split('/')).take_while(|(a, b)| a == b && !a.is_empty()).count();
            (root.folder == folder, shared)
        };
        let best = roots.iter().filter(fits).map(|root| nearness(root)).max();
        roots.iter().filter(fits).filter(|root| Some(nearness(root)) == best).map(|root| root.folder).collect()
    }
}

pub fn arguments<'a>(sources: &'a Sources, variables: &Variables) -> Vec<Argument<'a>> {
    let argument = |given: &Given| match *given {
        Given::Pair(index) => {
            let (name, data) = &variables.assignments[index];
            let text = Traced::written(data.as_str().unwrap_or_default(), data.span);
            Argument::Pair(name.value.trim_start_matches("TF_VAR_").to_owned(), text)
        }
        Given::Settings(file) => Argument::File(VariableFile::read(sources.file(file))),
        Given::Values(file) => {
            let (file, mut parsed) = (sources.file(file), Parsed::default());
            for entry in yaml::parse(file).documents.iter().flat_map(yaml::Node::entries) {
                let value = Expr { span: entry.value.span, kind: Kind::Literal(Value::of_yaml(file, &entry.value)) };
                parsed
                    .body
                    .attributes
                    .push(Attribute { name: Traced::written(&entry.key.value, entry.key.span), value });
            }
            Argument::File(VariableFile { file, parsed })
        }
    };
    variables.given.iter().map(argument).collect()
}

/// Never empty. `files` are the root's own, in the order of their paths.
pub fn choices<'m, 'a>(
    root: &Module<'a>,
    mut files: Vec<&'m VariableFile<'a>>,
    arguments: &'m [Argument<'a>],
) -> Vec<Choice<'m, 'a>> {
    let given: Vec<&VariableFile<'_>> = arguments
        .iter()
        .filter_map(|argument| if let Argument::File(given) = argument { Some(given) } else { None })
        .filter(|given| given.declared_by(root) > 0)
        .collect();
    let is_given_file = given.iter().any(|given| given.file.path != "--extra-vars");
    // A sample stands in for a file that git ignores. One that sets only a few secrets does not replace it.
    let live: usize =
        files.iter().filter(|file| !file.is_sample()).chain(&given).map(|file| file.names().count()).sum();
    files.retain(|file| !file.is_sample() || 3 * live < file.names().count());
    let (mut shared, others): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|file| file.automatic_rank(root).is_some());
    shared.sort_on(|file| file.automatic_rank(root));
    let is_common = |file: &VariableFile<'_>| mentions(file.file.name(), &MAPPING.words.shared_files);
    let replaces_automatic = |file: &VariableFile<'a>| !file.is_sample() && shared.iter().any(|own| file.overlaps(own));
    let is_alternative = |file: &&VariableFile<'a>| {
        !is_common(file)
            && (replaces_automatic(file) || others.iter().any(|other| !is_common(other) && file.overlaps(other)))
    };
    let (alternatives, layers): (Vec<_>, Vec<_>) = others.iter().copied().partition(is_alternative);
    let stands_alone =
        alternatives.is_empty() || is_given_file || alternatives.iter().any(|file| replaces_automatic(file));
    let automatic = shared.first().map(|file| file.file);
    shared.extend(layers);

    let choice = |own: Option<&'m VariableFile<'a>>| {
        let mut files: Vec<_> = shared.iter().copied().chain(own).collect();
        files.sort_on(|file| !file.is_sample());
        let mut settings: Settings<'m> = files.iter().flat_map(|file| written(file)).collect();
        for argument in arguments {
            match argument {
                Argument::File(file) => settings.extend(written(file)),
                Argument::Pair(name, text) => drop(settings.insert(name, Setting::Argument(text))),
            }
        }
        settings.retain(|name, _| root.variables.contains_key(*name));
        Choice { chosen: own.map(|own| own.file).or(automatic), files, settings }
    };
    let alternatives = alternatives.into_iter().filter(|_| !is_given_file).map(Some);
    stands_alone.then_some(None).into_iter().chain(alternatives).map(choice).collect()
}

fn written<'m>(file: &'m VariableFile<'_>) -> impl Iterator<Item = (&'m str, Setting<'m>)> {
    file.names().zip(file.parsed.body.attributes.iter().map(|attribute| Setting::Written(&attribute.value)))
}
