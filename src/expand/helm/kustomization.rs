//! The releases that a kustomization asks for under `helmCharts`.

use super::chart::Charts;
use super::release::{Layer, Release};
use super::template::with_floats;
use crate::expand::value::Value;
use crate::source::File;
use crate::source::paths::join;

pub fn releases<'a>(file: &'a File, root: &Value, charts: &Charts<'_, 'a>) -> Vec<Release<'a>> {
    let home = join(file.folder(), root.at("helmGlobals.chartHome").and_then(Value::as_str).unwrap_or("charts"));
    let release = |entry: &Value| {
        let text = |key| entry.get(key).and_then(Value::as_str);
        let name = text("name")?;
        let pulled = || charts.at(&join(&home, &format!("{name}-{}/{name}", text("version")?)));
        let mut release = Release {
            chart: charts.at(&join(&home, name)).or_else(pulled).or_else(|| text("repo").and(charts.called(name))),
            name: entry.get("releaseName").cloned(),
            namespace: entry.get("namespace").or(root.get("namespace")).cloned(),
            declared_in: Some(file),
            is_kustomized: true,
            ..Release::default()
        };
        let add =
            |release: &mut Release<'a>, path| release.add_file(path, charts.tree.file(&join(file.folder(), path)));
        let inline = entry.get("valuesInline").map(|inline| Layer::Inline(with_floats(inline)));
        match (text("valuesFile"), inline, text("valuesMerge")) {
            (_, Some(inline), Some("replace")) => release.layers.push(inline),
            (path, Some(inline), Some("merge")) => {
                release.layers.push(inline);
                match path {
                    Some(path) => add(&mut release, path),
                    None => release.layers.extend(release.chart.and_then(|it| charts.all[it].values).map(Layer::File)),
                }
            }
            (path, inline, _) => {
                path.into_iter().for_each(|path| add(&mut release, path));
                release.layers.extend(inline);
            }
        }
        let further = entry.get("additionalValuesFiles").map_or(&[][..], Value::items);
        further.iter().filter_map(Value::as_str).for_each(|path| add(&mut release, path));
        Some(release)
    };
    root.get("helmCharts").map_or(&[][..], Value::items).iter().filter_map(release).collect()
}
