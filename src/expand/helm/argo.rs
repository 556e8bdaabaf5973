//! The releases that an Argo CD Application asks for.

use super::chart::Charts;
use super::layers::{Files, Setting};
use super::release::{Layer, Release};
use super::template::with_floats;
use crate::expand::draft::Draft;
use crate::expand::value::Value;
use crate::source::folders::ancestors;
use crate::source::paths::join;
use crate::source::placeholder;
use crate::source::{File, Sources};

/// Its paths begin at the repository's root, which may be any folder above `file`.
pub fn releases<'a>(
    sources: &'a Sources,
    file: &'a File,
    application: &Value,
    charts: &Charts<'_, 'a>,
    files: &mut Files,
) -> Vec<Release<'a>> {
    let from_root = |path: &str| -> Vec<String> { ancestors(file.folder()).map(|root| join(root, path)).collect() };
    let release = |source: &Value| {
        let text = |path| source.at(path).and_then(Value::as_str);
        let list = |path| source.at(path).map_or(&[][..], Value::items);
        let chart = match text("chart") {
            Some(name) => charts.called(name),
            None => from_root(text("path")?).iter().find_map(|folder| charts.at(folder)),
        };
        let mut release = Release {
            chart,
            name: source.at("helm.releaseName").or(application.at("metadata.name")).cloned(),
            namespace: application.at("spec.destination.namespace").cloned(),
            declared_in: Some(file),
            ..Release::default()
        };
        for name in list("helm.valueFiles") {
            // A name that is a tag, as `{{path}}/values.yaml` is, has no text.
            let name = name.as_str().unwrap_or_default();
            let paths = match (name.split_once('/'), chart) {
                (Some((start, path)), _) if start.is_empty() || start.starts_with('$') => from_root(path),
                (_, Some(chart)) => vec![join(charts.all[chart].folder(), name)],
                _ => Vec::new(),
            };
            let found = paths.iter().find_map(|path| charts.tree.file(path));
            if found.is_some()
                || text("helm.ignoreMissingValueFiles") != Some("true")
                || name.contains([placeholder::MARKS[0], '*'])
            {
                release.add_file(name, found);
            }
        }
        match (source.at("helm.valuesObject"), source.at("helm.values")) {
            (Some(object @ Value::Map(_)), _) => release.layers.push(Layer::Inline(with_floats(object))),
            (_, Some(Value::Text(text))) if chart.is_some() => {
                let inline = Draft::scratch(sources, file, text.as_ref().clone());
                let values = files.values(inline);
                release.lacks_a_file |= values.is_none();
                release.layers.extend(values.map(Layer::Inline));
            }
            _ => {}
        }
        let setting = |parameter: &Value| {
            let is_string = parameter.get("forceString").and_then(Value::as_str) == Some("true");
            Some(Setting::new(parameter.get("name")?.as_str()?, parameter.get("value")?.text()?, is_string))
        };
        release.settings.extend(list("helm.parameters").iter().filter_map(setting));
        Some(release)
    };
    let several = application.at("spec.sources").map_or(&[][..], Value::items);
    several.iter().chain(application.at("spec.source").filter(|_| several.is_empty())).filter_map(release).collect()
}
