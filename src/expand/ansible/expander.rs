//! Runs each playbook of a repository with each of its inventories, in thought, and gives the files that they write.

use rustc_hash::FxHashSet;

use super::repository::Repository;
use super::run::{Run, Way};
use super::tasks::imported_playbook;
use super::tree::{is_playbook, is_yaml, role_of};
use super::walk::{Seen, Walk};
use super::{output, variants};
use crate::expand::budget::Budget;
use crate::expand::expander::{Expander, Expansion, Inputs};
use crate::expand::jinja::{Work, is_named_as_template};
use crate::expand::tree::Tree;
use crate::finding::Effect;
use crate::formats::inventory::has_jinja;
use crate::source::paths::join;
use crate::source::{File, FileId, SortOn};

pub const VARIABLES_KIND: &str = "ansible-variables";
/// Words of tasks that hold a text themselves.
const INLINE: [&str; 6] = ["content:", "lineinfile", "blockinfile", "replace:", "definition:", "<<"];

pub struct Ansible;

impl Expander for Ansible {
    fn expand<'a>(&self, inputs: &Inputs<'_, 'a>) -> Expansion<'a> {
        let (files, tree) = (|| inputs.files.iter().copied(), Tree { files: inputs.files });
        let playbooks: Vec<&File> = files().filter(|file| is_playbook(file)).collect();
        let is_loose = |file: &File| {
            let is_of_role = || role_of(file, tree).is_some() && has_jinja(&file.text) && !file.path.ends_with(".sh");
            is_named_as_template(file) || (file.origin.is_none() && is_of_role())
        };
        let is_candidate = |file: &&File| {
            inputs.fresh.contains(&file.id)
                && (is_loose(file) || (!playbooks.is_empty() && file.origin.is_none() && has_jinja(&file.text)))
                && file.unread.is_none()
                && (inputs.readers.may_want)(file)
        };
        let wanted: FxHashSet<FileId> = files().filter(is_candidate).map(|file| file.id).collect();
        let has_texts = playbooks.iter().any(|file| inputs.fresh.contains(&file.id))
            && files().any(|file| is_yaml(file) && file.mentions(&INLINE));
        if wanted.is_empty() && !has_texts {
            return Expansion::default();
        }

        let (mut repository, mut seen) = (Repository::new(inputs), Seen { wanted, ..Seen::default() });
        let mut work = Work::new(inputs.sources, tree, Budget::of(0));
        let mut runs = Vec::new();
        let (roots, parts) = roots(&playbooks, &mut repository);
        // A part that no root gets to, because a condition on its import fails, may still be run by itself.
        for (playbook, is_root) in roots.into_iter().map(|it| (it, true)).chain(parts.into_iter().map(|it| (it, false)))
        {
            if !is_root && seen.played.contains(&playbook.id) {
                continue;
            }
            for world in repository.worlds(playbook, playbook.folder()) {
                work.budget = Budget::of(seen.wanted.len());
                let run = Walk::new(&mut repository, &mut seen, &mut work, world, playbook).playbook();
                let is_said =
                    run.files.iter().flat_map(|it| &it.filled.defects).any(|it| it.effect == Effect::OverLimit);
                seen.defects.extend(work.budget.defect("Jinja", playbook.first_line()).filter(|_| !is_said));
                runs.push(of_interest(run, &seen, inputs));
                if work.budget.is_spent() {
                    break;
                }
            }
        }
        seen.named.extend(work.notes.parts.drain(..));
        work.budget = Budget::of(seen.wanted.len());
        let mut unnamed: Vec<&File> = files().filter(|file| seen.wanted.contains(&file.id) && is_loose(file)).collect();
        // One that includes another comes first, so that the other is known to be a part.
        unnamed.sort_on(|file| !file.mentions(&["include ", "import "]));
        for template in unnamed {
            let folder = template.folder().split("templates").next().unwrap_or_default();
            let folder = folder.split("roles/").next().unwrap_or_default().trim_end_matches('/');
            let role = role_of(template, tree).filter(|_| !seen.named.contains(&template.id));
            let entry = role.and_then(|role| tree.variable_files(&join(role, "tasks/main")).pop());
            if let Some((role, entry)) = role.zip(entry.filter(|entry| !seen.followed.contains(&entry.id))) {
                let world = repository.worlds(entry, folder).swap_remove(0);
                let run = Walk::new(&mut repository, &mut seen, &mut work, world, entry).role_alone(role, folder);
                runs.push(of_interest(run, &seen, inputs));
                seen.named.extend(work.notes.parts.drain(..));
            }
            if !seen.named.contains(&template.id) {
                let world = repository.worlds(template, folder).swap_remove(0);
                runs.push(Walk::new(&mut repository, &mut seen, &mut work, world, template).unnamed(folder));
                seen.named.extend(work.notes.parts.drain(..));
            }
        }

        let written = variants::settle(runs, inputs.sources);
        let mut consumed = &seen.named & &seen.wanted;
        consumed
            .extend(written.iter().filter(|(_, file)| file.way == Way::Edited).map(|(_, file)| file.filled.source.id));
        if consumed.is_empty() && written.is_empty() {
            return Expansion::default();
        }
        work.budget = Budget::of(written.len().min(4 * seen.wanted.len()));
        let outputs: Vec<_> =
            written.into_iter().map(|(run, file)| output::output(inputs.sources, run, file, &mut work)).collect();
        let mut defects = [work.notes.defects, repository.defects].concat();
        // A template of a playbook need not be YAML until it is filled.
        defects.extend(seen.defects.into_iter().filter(|defect| !seen.named.contains(&defect.span().file)));
        let kind = |file: FileId| match file {
            _ if seen.named.contains(&file) => (file, "jinja-template"),
            _ if seen.followed.contains(&file) => (file, "ansible-tasks"),
            _ => (file, VARIABLES_KIND),
        };
        let all_defects = defects.iter().chain(outputs.iter().flat_map(|output| &output.defects));
        let kinds = all_defects.map(|defect| kind(defect.span().file)).collect();
        Expansion { consumed, outputs, defects, kinds }
    }
}

/// The playbooks that are run by themselves, and those that another imports as they are.
fn roots<'a>(playbooks: &[&'a File], repository: &mut Repository<'_, 'a>) -> (Vec<&'a File>, Vec<&'a File>) {
    let (mut imported, mut with_variables) = (FxHashSet::default(), FxHashSet::default());
    for file in playbooks.iter().filter(|file| file.holds("import_playbook")) {
        for entry in repository.tasks(file).items() {
            let path = imported_playbook(entry).and_then(|path| path.as_str()).map(|path| join(file.folder(), path));
            let imported = if entry.get("vars").is_some() { &mut with_variables } else { &mut imported };
            imported.extend(path.and_then(|path| repository.tree.file(&path)).map(|imported| imported.id));
        }
    }
    let (mut roots, parts): (Vec<&File>, Vec<&File>) = playbooks.iter().partition(|file| !imported.contains(&file.id));
    // Where two write the same file, the one that imports the other knows more.
    roots.sort_on(|file| with_variables.contains(&file.id));
    (roots, parts)
}

/// Without the texts that no reader wants, and the lookups whose result ended up in a file.
fn of_interest<'a>(mut run: Run<'a>, seen: &Seen, inputs: &Inputs<'_, 'a>) -> Run<'a> {
    let whole = run.files.iter().filter(|file| file.way != Way::LookedUp);
    let used: FxHashSet<FileId> =
        whole.filter_map(|file| file.filled.text.as_ref()).flat_map(|text| text.files()).collect();
    run.files.retain(|file| match file.way {
        Way::Template => true,
        Way::LookedUp => !used.contains(&file.filled.source.id),
        _ if !inputs.fresh.contains(&file.filled.source.id) => false,
        Way::Copied | Way::Edited => true,
        Way::Inline
            if seen.wanted.contains(&file.filled.source.id) && !seen.followed.contains(&file.filled.source.id) =>
        {
            true
        }
        Way::Inline | Way::Fragment => output::is_of_interest(file, inputs.readers),
    });
    run
}
