//! Which of the files that all runs write are checked, and which of them are for separate sites.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::run::{Run, Unseen, Way, Written, name_in};
use crate::expand::jinja::names_yaml;
use crate::source::{FileId, SortOn, Sources, Variant, placeholder};

/// Each file that is kept, with the playbook that writes it.
pub fn settle<'a>(mut runs: Vec<Run<'a>>, sources: &Sources) -> Vec<(FileId, Written<'a>)> {
    mark_strays(&mut runs);
    runs.retain(|run| !run.files.is_empty());
    if !runs.iter().all(is_trial) {
        runs.retain(|run| !is_trial(run));
    }
    drop_unfit_inventories(&mut runs);
    let mut runs: Vec<_> = runs.into_iter().flat_map(split_by_host).collect();
    // The better known of two renders of one template comes first, and is the one that is kept.
    runs.sort_on(|run| declarations(run).map(|file| file.filled.missing.len()).max());
    drop_repeated_clusters(&mut runs);
    let variants: Vec<_> = runs.iter().map(|run| variant_of(run, &runs, sources)).collect();

    let mut all = Vec::new();
    for (run, variant) in runs.into_iter().zip(variants) {
        let (playbook, inventory) = (run.playbook.id, run.inventory);
        all.extend(
            run.files.into_iter().map(|file| (playbook, inventory, Written { variant: variant.clone(), ..file })),
        );
    }
    all.sort_on(|(.., file)| (file.variant.is_none(), file.filled.missing.len(), !file.doubts.is_empty()));
    let mut kept = FxHashMap::<_, Vec<(FileId, Option<FileId>, Option<Variant>)>>::default();
    let mut texts = FxHashSet::default();
    all.retain(|(playbook, inventory, file)| {
        let others = kept.entry((file.filled.source.folder(), file.path.clone())).or_default();
        let is_apart = |(own, listed, variant): &(FileId, Option<FileId>, Option<Variant>)| match &file.variant {
            _ if (own, listed) == (playbook, inventory) => true,
            Some(_) => *variant != file.variant,
            None => listed.is_some() && inventory.is_some() && listed != inventory && variant.is_some(),
        };
        // A backup of a file says nothing more, and nor does a lookup that several tasks make.
        let is_new = others.iter().all(is_apart)
            && texts.insert((file.filled.source.id, file.variant.clone(), file.text().to_owned(), stem(&file.path)));
        others.extend(is_new.then(|| (*playbook, *inventory, file.variant.clone())));
        is_new
    });
    all.into_iter().map(|(playbook, _, file)| (playbook, file)).collect()
}

/// The name of a YAML file does not change what it says.
fn stem(path: &str) -> String {
    if names_yaml(name_in(path)) { String::new() } else { path.to_owned() }
}

/// A playbook that tests the repository fills its templates with values that were made up.
fn is_trial(run: &Run<'_>) -> bool {
    let words = || run.playbook.path.split(['/', '-', '_', '.']);
    words().any(|word| matches!(word, "tests" | "molecule" | "lint"))
        || (words().any(|word| word == "test")
            && words().any(|word| ["render", "template", "templates"].contains(&word)))
}

/// What one playbook does to a file that another writes may happen at any time, so it is not worked out.
fn mark_strays(runs: &mut [Run<'_>]) {
    let mut strays = FxHashMap::default();
    for (name, &unseen) in runs.iter().flat_map(|run| &run.strays) {
        let known = strays.entry(name.clone()).or_insert(unseen);
        *known = unseen.max(*known);
    }
    let is_whole = |file: &Written<'_>| !matches!(file.way, Way::Fragment | Way::Copied);
    let whole = runs.iter().flat_map(|run| &run.files).filter(|file| is_whole(file));
    let whole: FxHashSet<String> = whole.map(|file| name_in(&file.path).to_owned()).collect();
    for run in runs {
        run.files.retain(|file| is_whole(file) || (file.way == Way::Fragment && !whole.contains(name_in(&file.path))));
        for file in run.files.iter_mut() {
            let others = if is_whole(file) { strays.get(name_in(&file.path)).copied() } else { Some(Unseen::Anywhere) };
            file.unseen = file.unseen.max(others);
        }
    }
}

/// An inventory is not meant for a playbook if it gives what an earlier one does, or leaves far more unknown.
fn drop_unfit_inventories(runs: &mut Vec<Run<'_>>) {
    let holes = |run: &Run<'_>| {
        run.files.iter().flat_map(|file| placeholder::holes(file.text())).collect::<FxHashSet<_>>().len()
    };
    let mut fewest = FxHashMap::<FileId, usize>::default();
    for run in runs.iter() {
        let known = fewest.entry(run.playbook.id).or_insert(usize::MAX);
        *known = holes(run).min(*known);
    }
    let mut by_content = IndexMap::<FileId, FxHashSet<String>>::new();
    for run in runs.iter() {
        let texts = run.inventory.map(|inventory| by_content.entry(inventory).or_default());
        texts.into_iter().for_each(|texts| texts.extend(run.files.iter().map(|file| file.text().to_owned())));
    }
    let repeats = |inventory| {
        let mut earlier = by_content.iter().take_while(|(other, _)| **other != inventory);
        earlier.any(|(_, texts)| *texts == by_content[&inventory])
    };
    runs.retain(|run| holes(run) <= 2 * fewest[&run.playbook.id] + 2 && !run.inventory.is_some_and(repeats));
}

/// The files that say which cluster a run installs.
fn declarations<'r, 'a>(run: &'r Run<'a>) -> impl Iterator<Item = &'r Written<'a>> {
    run.files.iter().filter(|file| file.text().contains("baseDomain:"))
}

/// Hosts that declare different clusters are a run each. Within a run, the first host's file stands for the others'.
fn split_by_host(mut run: Run<'_>) -> Vec<Run<'_>> {
    let mut first = FxHashMap::default();
    let differs = declarations(&run).any(|file| {
        let (host, text) = first.entry(file.filled.source.id).or_insert((&file.played_on, file.text()));
        **host != file.played_on && *text != file.text()
    });
    let hosts: IndexSet<_> = declarations(&run).filter(|_| differs).map(|file| file.played_on.clone()).collect();
    let mut runs = Vec::new();
    for host in hosts {
        let mut own = Run::new(run.playbook, run.inventory);
        own.files.extend(run.files.extract_if(.., |file| file.played_on == host));
        own.host = Some(host);
        runs.push(own);
    }
    runs.push(run);
    for run in &mut runs {
        let mut seen = FxHashSet::default();
        run.files.retain(|file| seen.insert((file.filled.source.id, file.path.clone())));
    }
    runs
}

/// A playbook that declares a cluster again, or does so with variables missing, is a part of another.
fn drop_repeated_clusters(runs: &mut [Run<'_>]) {
    let mut first = FxHashMap::<_, Vec<(usize, String)>>::default();
    for run in runs {
        let key = |file: &Written<'_>| (run.inventory, file.filled.source.id);
        let is_repeated = |file: &Written<'_>| {
            let mut earlier = first.get(&key(file)).into_iter().flatten();
            earlier.any(|(missing, text)| *missing < file.filled.missing.len() || text == file.text())
        };
        let own: Vec<_> = declarations(run).filter(|file| !is_repeated(file)).collect();
        if own.is_empty() {
            run.files.retain(|file| !file.text().contains("baseDomain:"));
            continue;
        }
        for file in own {
            first.entry(key(file)).or_default().push((file.filled.missing.len(), file.text().to_owned()));
        }
    }
}

/// Its inventory, where another fills the same source; its playbook, where another declares a cluster too.
fn variant_of(run: &Run<'_>, runs: &[Run<'_>], sources: &Sources) -> Option<Variant> {
    let own = runs.iter().filter(|other| other.inventory == run.inventory);
    let own_sources: FxHashSet<FileId> =
        own.clone().flat_map(|run| &run.files).map(|file| file.filled.source.id).collect();
    let mut others = runs.iter().filter(|other| other.inventory.is_some() && other.inventory != run.inventory);
    let is_shared = others.any(|other| other.files.iter().any(|file| own_sources.contains(&file.filled.source.id)));
    let inventory = run.inventory.filter(|_| is_shared).map(|inventory| sources.file(inventory).path.as_str());
    // A template that no task names is a run of its own, and no playbook.
    let is_played =
        |run: &Run<'_>, file: &Written<'_>| file.way != Way::Template || file.filled.source.id != run.playbook.id;
    let declares = |run: &&Run<'_>| declarations(run).any(|file| is_played(run, file));
    let playbook = (declares(&run) && own.filter(declares).count() > 1).then_some(run.playbook.path.as_str());
    let path = match (playbook, inventory) {
        (Some(playbook), Some(inventory)) => format!("{playbook} with {inventory}"),
        _ => playbook.or(inventory)?.to_owned(),
    };
    Some(run.host.as_ref().map_or(path.clone(), |host| format!("{path} on {host}")).into())
}
