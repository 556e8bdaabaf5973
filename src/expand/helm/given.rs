//! What `-e` does to the releases of a chart.

use super::found::Vocabulary;
use super::layers::{Files, Setting};
use super::release::{Layer, Release};
use crate::expand::expander::Inputs;
use crate::expand::traced::Traced;
use crate::expand::variables::Given;
use crate::formats::inventory;

/// Files choose the one release. Pairs and mappings in braces are laid over each.
pub fn applied<'a>(
    &Inputs { sources, variables, .. }: &Inputs<'_, 'a>,
    vocabulary: &Vocabulary<'a>,
    mut releases: Vec<Release<'a>>,
    files: &mut Files,
) -> Vec<Release<'a>> {
    let (mut chosen, mut inline, mut settings) = (Vec::new(), Vec::new(), Vec::new());
    for given in &variables.given {
        match *given {
            Given::Values(file) if vocabulary.reads_any(sources.file(file)) => {
                let file = sources.file(file);
                if file.path == "--extra-vars" { &mut inline } else { &mut chosen }.push(file);
            }
            Given::Pair(index) => {
                let (key, data) = &variables.assignments[index];
                if let (inventory::Value::Text(text, _), true) = (&data.value, vocabulary.reads(&key.value)) {
                    settings.push(Setting::new(&key.value, &Traced::written(text, data.span), false));
                }
            }
            Given::Values(_) | Given::Settings(_) => {}
        }
    }
    if !chosen.is_empty() {
        let has_all = |release: &Release<'a>| chosen.iter().all(|own| release.files().any(|it| it.path == own.path));
        releases.retain(has_all);
        if releases.len() != 1 {
            releases = vec![Release::of(vocabulary.chart, chosen)];
        }
    }
    for release in &mut releases {
        release.layers.extend(inline.iter().filter_map(|file| files.values(file)).map(Layer::Inline));
        release.settings.extend(settings.iter().cloned());
    }
    releases
}
