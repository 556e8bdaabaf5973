//! The releases that `helm` commands in scripts, Makefiles and manuals name.

use super::chart::Charts;
use super::layers::Setting;
use super::release::Release;
use crate::expand::traced::Traced;
use crate::formats::inventory::shell_words;
use crate::source::folders::ancestors;
use crate::source::paths::join;
use crate::source::{File, Span, liveness};

/// Options whose value is no chart and no name.
const OPTIONS: [&str; 10] = [
    "--api-versions",
    "--kube-context",
    "--kube-version",
    "--kubeconfig",
    "--output-dir",
    "--set-file",
    "--show-only",
    "--timeout",
    "--version",
    "-s",
];

pub fn releases<'a>(file: &'a File, charts: &Charts<'_, 'a>) -> impl Iterator<Item = Release<'a>> {
    let (mut commands, mut is_continued) = (Vec::<Vec<(String, Span)>>::new(), false);
    for line in file.opening().lines().filter(|line| !line.trim_start().starts_with('#')) {
        let start = ["helm template ", "helm install ", "helm upgrade "]
            .iter()
            .find_map(|verb| Some(line.find(verb)? + verb.len()));
        let Some(start) = start.or(is_continued.then_some(0)) else { continue };
        commands.extend((start > 0).then(Vec::new));
        let whole = line[start..].trim_end();
        let text = whole.split(['|', ';', '&', '`']).next().unwrap_or(whole);
        is_continued = text.ends_with('\\');
        let words = shell_words(text.trim_end_matches('\\')).unwrap_or_default();
        commands.last_mut().into_iter().for_each(|command| {
            command.extend(words.iter().map(|(word, range)| (word.clone(), file.span_of(text).part(range.clone()))));
        });
    }
    commands.into_iter().filter_map(move |words| release(file, &words, charts))
}

/// None unless the chart is among the files, and the command gives it values.
fn release<'a>(file: &'a File, words: &[(String, Span)], charts: &Charts<'_, 'a>) -> Option<Release<'a>> {
    let is_shown_only = file.path.ends_with(".md") || file.path.ends_with(".adoc") || liveness::is_note(file);
    let mut release = Release { declared_in: Some(file), is_shown_only, ..Release::default() };
    let traced = |text: &str, at| {
        if text.contains(['$', '<']) {
            Traced::hole(text.trim_matches(['$', '{', '}']), at)
        } else {
            Traced::written(text, at)
        }
    };
    let (mut operands, mut paths, mut words) = (Vec::new(), Vec::new(), words.iter());
    while let Some((word, at)) = words.next().filter(|(word, _)| !word.starts_with('>')) {
        let (option, attached) = word.split_once('=').map_or((word.as_str(), None), |(a, b)| (a, Some((b, *at))));
        let mut value = || attached.or_else(|| words.next().map(|(word, at)| (word.as_str(), *at)));
        match option {
            "-f" | "--values" => paths.extend(value()?.0.split(',')),
            "-n" | "--namespace" => release.namespace = value().map(|(text, at)| traced(text, at).into()),
            "--set" | "--set-string" => {
                let (pairs, at) = value()?;
                for (path, text) in pairs.split(',').filter_map(|pair| pair.split_once('=')) {
                    release.settings.push(Setting::new(path, &traced(text, at), option != "--set"));
                }
            }
            _ if OPTIONS.contains(&option) => drop(value()),
            _ if word.starts_with('-') => {}
            _ => operands.push((word, *at)),
        }
    }
    let (path, _) = operands.pop()?;
    let (folder, chart) =
        ancestors(file.folder()).find_map(|folder| Some((folder, charts.at(&join(folder, path))?)))?;
    paths.iter().for_each(|path| release.add_file(path, charts.tree.file(&join(folder, path))));
    release.name = operands.pop().map(|(name, at)| traced(name, at).into());
    if is_shown_only {
        (release.name, release.namespace, release.settings) = Default::default();
    }
    (!release.layers.is_empty() || !release.settings.is_empty()).then_some(Release { chart: Some(chart), ..release })
}
