//! One use of a chart: the values that are laid over its own.

use super::layers::{Files, Setting, empty, laid_over};
use crate::expand::value::Value;
use crate::source::{File, liveness};

#[derive(Clone, Default)]
pub struct Release<'a> {
    /// None for a chart that is not among the files.
    pub chart: Option<usize>,
    /// The lowest first.
    pub layers: Vec<Layer<'a>>,
    pub settings: Vec<Setting>,
    pub name: Option<Value>,
    pub namespace: Option<Value>,
    /// The Application, kustomization or script that asks for it.
    pub declared_in: Option<&'a File>,
    pub is_kustomized: bool,
    /// A manual shows it, so its name is only an example.
    pub is_shown_only: bool,
    /// It names a values file that is not there, so any default may be overridden.
    pub lacks_a_file: bool,
}

#[derive(Clone)]
pub enum Layer<'a> {
    File(&'a File),
    Inline(Value),
}

impl<'a> Release<'a> {
    pub fn of(chart: usize, files: impl IntoIterator<Item = &'a File>) -> Self {
        Self { chart: Some(chart), layers: files.into_iter().map(Layer::File).collect(), ..Self::default() }
    }

    pub fn files(&self) -> impl DoubleEndedIterator<Item = &'a File> {
        self.layers.iter().filter_map(|layer| if let Layer::File(file) = layer { Some(*file) } else { None })
    }

    /// Whether the chart's own values are only its defaults. A sample does not show that, and nor does a script that
    /// lays nothing but its own arguments over them.
    pub fn replaces_defaults(&self) -> bool {
        let is_sample = self.files().next_back().is_some_and(|file| liveness::is_sample(&file.path));
        !is_sample && (!self.layers.is_empty() || !self.settings.iter().any(Setting::is_unknown))
    }

    /// A file of secrets is often kept out of the repository, and what it would give becomes holes.
    pub fn add_file(&mut self, name: &str, file: Option<&'a File>) {
        self.lacks_a_file |= file.is_none() && !holds_secrets(name);
        self.layers.extend(file.map(Layer::File));
    }

    /// None if a layer cannot be read.
    pub fn values(&self, files: &mut Files) -> Option<Value> {
        let mut values = empty();
        for layer in &self.layers {
            let layer = match layer {
                Layer::File(file) => files.values(file).or_else(|| holds_secrets(&file.path).then(empty))?,
                Layer::Inline(inline) => inline.clone(),
            };
            values = laid_over(&values, &layer);
        }
        self.settings.iter().for_each(|setting| setting.apply(&mut values));
        Some(values)
    }
}

pub fn holds_secrets(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    ["secret", "credential", "vault", "sops"].iter().any(|word| name.contains(word))
}
