//! One kustomization file, and the files and folders that it names.

use super::catalog::{self, Catalog, Found};
use super::values::{list, word};
use crate::expand::traced::Traced;
use crate::expand::value::{Entry, Value};
use crate::finding::{Defect, Repair};
use crate::source::{File, Span, spelling};

/// Kustomize refuses any other key, but takes these in any letter case.
const KEYS: [&str; 34] = [
    "apiVersion",
    "bases",
    "buildMetadata",
    "commonAnnotations",
    "commonLabels",
    "components",
    "configMapGenerator",
    "configurations",
    "crds",
    "generatorOptions",
    "generators",
    "helmChartInflationGenerator",
    "helmCharts",
    "helmGlobals",
    "imageTags",
    "images",
    "kind",
    "labels",
    "metadata",
    "namePrefix",
    "nameSuffix",
    "namespace",
    "openapi",
    "patches",
    "patchesJson6902",
    "patchesStrategicMerge",
    "replacements",
    "replicas",
    "resources",
    "secretGenerator",
    "sortOptions",
    "transformers",
    "validators",
    "vars",
];

pub(super) struct Kustomization<'a> {
    pub file: &'a File,
    pub settings: Value,
    pub links: Vec<Link<'a>>,
    /// It does not parse, and seems to change its resources.
    pub hides_changes: bool,
    pub defects: Vec<Defect>,
}

pub(super) struct Link<'a> {
    pub purpose: Purpose,
    pub entry: Traced,
    pub span: Span,
    /// Where the entry has a slip, what was meant.
    pub found: Found<'a>,
    /// Nothing has the very path that is written.
    pub is_absent: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Resource,
    Component,
    Generator,
    Transformer,
    Patch,
    /// A file for a Secret or a ConfigMap.
    Data,
    Other,
}

impl<'a> Kustomization<'a> {
    pub fn read(file: &'a File, catalog: &Catalog<'_, 'a>) -> Self {
        let mut this =
            Self { file, settings: Value::Null, links: Vec::new(), hides_changes: false, defects: Vec::new() };
        match catalog::parse(file) {
            Ok(documents) => {
                let entries = documents.iter().take(1).flat_map(Value::entries);
                this.settings = entries.map(|entry| (this.known_key(entry), entry.value.clone())).collect();
            }
            Err(defect) => {
                this.defects.extend(defect.map(|defect| *defect));
                this.salvage(catalog);
            }
        }
        let mut links = Vec::new();
        this.each_entry(|purpose, entry| {
            let Some(span) = entry.place().filter(|_| !is_inline(entry.as_str())) else { return };
            let found = catalog.at(&catalog::path_of(file, entry.as_str()));
            let is_absent = matches!(found, Found::Nothing);
            let found = if is_absent { catalog.find(file, entry.as_str()) } else { found };
            links.push(Link { purpose, entry, span, found, is_absent });
        });
        this.links.extend(links);
        this
    }

    pub fn is_component(&self) -> bool {
        word(&self.settings, "kind") == "Component"
    }

    pub fn links_for(&self, purpose: Purpose) -> impl Iterator<Item = &Link<'a>> {
        self.links.iter().filter(move |link| link.purpose == purpose)
    }

    /// The kustomizations that it names.
    pub fn children(&self) -> impl Iterator<Item = usize> {
        self.links.iter().filter_map(|link| if let Found::Folder(child) = link.found { Some(child) } else { None })
    }

    /// The key as Kustomize spells it. A misspelt one is reported, and then taken as it was meant.
    fn known_key(&mut self, entry: &Entry) -> Traced {
        let (written, span) = (entry.key.as_str(), entry.key.place().unwrap_or_else(|| self.file.first_line()));
        let known = KEYS.into_iter().find(|key| key.eq_ignore_ascii_case(written));
        let Some(meant) = known.or_else(|| spelling::nearest(written, KEYS)) else { return Traced::clone(&entry.key) };
        if known.is_none() {
            let message = format!("a kustomization has no key `{written}`");
            let defect = Defect::of("kustomize/unknown-key", message, span, format!("did you mean `{meant}`?"))
                .help("`kustomize build` fails, so nothing is applied. Correct the key.");
            self.defects.push(defect.repair(Repair::Replace { span, text: meant.to_owned() }));
        }
        Traced::written(meant, span)
    }

    fn each_entry(&self, mut note: impl FnMut(Purpose, Traced)) {
        let lists = [
            ("resources", Purpose::Resource),
            ("bases", Purpose::Resource),
            ("generators", Purpose::Generator),
            ("components", Purpose::Component),
            ("transformers", Purpose::Transformer),
            ("patchesStrategicMerge", Purpose::Patch),
            ("patches", Purpose::Patch),
            ("patchesJson6902", Purpose::Patch),
            ("replacements", Purpose::Other),
            ("configurations", Purpose::Other),
        ];
        for (key, purpose) in lists {
            let paths = list(&self.settings, key).iter().filter_map(|item| item.get("path").unwrap_or(item).text());
            paths.for_each(|path| note(purpose, path.clone()));
        }
        for generator in ["configMapGenerator", "secretGenerator"].iter().flat_map(|key| list(&self.settings, key)) {
            for entry in list(generator, "files").iter().filter_map(Value::text) {
                note(Purpose::Data, entry.part(entry.as_str().rsplit('=').next().unwrap_or_default()));
            }
            list(generator, "envs").iter().filter_map(Value::text).for_each(|path| note(Purpose::Other, path.clone()));
        }
    }

    /// Finds in the lines of a file that does not parse what it lists, lest its bases and patches be judged alone.
    fn salvage(&mut self, catalog: &Catalog<'_, 'a>) {
        let mut key = "";
        for line in self.file.text.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
            key =
                KEYS.into_iter().find(|key| line.split(':').next() == Some(key) && line.ends_with(':')).unwrap_or(key);
            self.hides_changes |= ["patch", "replacements", "components", "name"].iter().any(|it| line.starts_with(it));
            let purpose = match key {
                "resources" | "bases" | "components" => Purpose::Resource,
                "generators" => Purpose::Generator,
                _ if key.starts_with("patch") => Purpose::Patch,
                _ => continue,
            };
            let entry = line.trim_start_matches(['-', ' ']).trim_start_matches("path:").trim_matches([' ', '"', '\'']);
            let (span, found) = (self.file.span_of(entry), catalog.at(&catalog::path_of(self.file, entry)));
            if !entry.is_empty() && !matches!(found, Found::Nothing) {
                self.links.push(Link {
                    purpose,
                    entry: Traced::copied(self.file, span),
                    span,
                    found,
                    is_absent: false,
                });
            }
        }
    }
}

/// Whether an entry is YAML itself, and no path.
pub(super) fn is_inline(entry: &str) -> bool {
    entry.contains('\n') || entry.contains("kind:") || entry.contains("\"kind\"")
}
