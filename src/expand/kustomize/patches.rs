//! The entries of `patches`, `patchesStrategicMerge` and `patchesJson6902`.

use super::absent::looks_private;
use super::build::{Build, forget, too_large};
use super::catalog::{self, Catalog};
use super::json_patch::{self, Failure};
use super::kustomization::{Kustomization, is_inline};
use super::merge::{Schema, merge};
use super::resource::{Id, Resource};
use super::select::Selector;
use super::values::{get_mut, map_mut, place, text, word};
use crate::expand::value::Value;
use crate::finding::{Defect, Effect};
use crate::source::{Span, spelling};

const FAILS: &str = "`kustomize build` fails, so nothing is applied.";

/// `entry` is a path, a patch, or a mapping that has either.
pub(super) fn apply<'a>(build: &mut Build<'a>, entry: &Value, from: &Kustomization<'a>, catalog: &Catalog<'_, 'a>) {
    let inline = text(entry, "patch").or(text(entry, "jsonOp")).or(entry.text().filter(|it| is_inline(it.as_str())));
    let Some(written) = inline.or(text(entry, "path")).or(entry.text()) else { return };
    let Some(at) = written.place() else { return };
    let file = inline.is_none().then(|| catalog.file(from.file, written.as_str())).flatten();
    build.patch_files.extend(file);
    let documents = match (inline, file) {
        (Some(inline), _) => catalog.embedded(inline),
        (_, Some(file)) if from.is_component() => catalog.documents(file),
        (_, Some(file)) => catalog::parse(file),
        (None, None) => Err(None),
    };
    let target = entry.get("target").filter(|target| matches!(target, Value::Map(_)));
    let selector = target.map(Selector::new);
    let is_patch = |document: &Value| matches!(document, Value::Map(_) | Value::List(_));
    let documents = match documents {
        Ok(documents) if documents.iter().all(is_patch) => documents,
        unread => {
            build.defects.extend(unread.err().flatten().map(|defect| *defect));
            let is_private = inline.is_none() && looks_private(written.as_str());
            let is_meant = |resource: &Resource<'_>| selector.as_ref().map_or(!is_private, |it| it.targets(resource));
            return build.forget("patch", at, is_meant);
        }
    };
    let may_rename = word(entry, "options.allowNameChange") == "true";
    if let Some((target, selector)) = target.zip(selector.as_ref()).filter(|_| !from.is_component()) {
        check_target(build, target, selector);
    }
    for document in documents.iter() {
        match (document, &selector) {
            (Value::List(operations), Some(selector)) => apply_operations(build, operations, selector),
            (Value::List(_), None) => {
                let defect = Defect::of("kustomize/no-target", "this JSON patch has no `target`", at, "it needs one");
                build.defects.push(defect.help(format!("{FAILS} Add a `target` with the kind and name to patch.")));
                build.forget("patch", at, |_| true);
            }
            (_, Some(selector)) => merge_into(build, document, may_rename, |resource| selector.targets(resource)),
            (_, None) => merge_by_name(build, document, may_rename, from.is_component() && build.pieces.is_empty()),
        }
    }
    build.has_renamed |= may_rename;
}

/// Kustomize says nothing of a target that selects nothing.
fn check_target(build: &mut Build<'_>, target: &Value, selector: &Selector<'_>) {
    if build.budget.is_spent() || build.resources().any(|resource| selector.targets(resource)) {
        return;
    }
    let kind = word(target, "kind");
    let is_alike = |id: &Id<'_>| id.is_custom() && (selector.takes_kind(*id) || spelling::is_within(1, kind, id.kind));
    let alike: Vec<Id<'_>> = build.resources().map(Resource::id).filter(is_alike).collect();
    let at = ["name", "kind"].iter().find_map(|key| text(target, key)?.place()).or(place(target));
    if let Some(at) = at.filter(|_| !alike.is_empty()) {
        let message = "this patch is never applied, since its target selects no resource";
        let defect = Defect::of("kustomize/idle-patch", message, at, describe(&alike))
            .help("Kustomize builds the resources without the patch. Correct the target, or remove the patch.");
        build.defects.push(if build.is_open { defect.with_effect(Effect::Ignored) } else { defect });
    }
}

fn describe(ids: &[Id<'_>]) -> String {
    let spell = |id: &Id<'_>| {
        let namespace = if id.namespace == "default" { String::new() } else { format!(" in {}", id.namespace) };
        let api = [id.group, id.version].join("/");
        format!("the {} {}{namespace} ({})", id.kind, id.name, api.trim_start_matches('/'))
    };
    format!("the build has {}", spelling::and_list(ids.iter().take(3).map(spell)))
}

/// `is_alone` says that it is in a component which nothing uses.
fn merge_by_name(build: &mut Build<'_>, patch: &Value, may_rename: bool, is_alone: bool) {
    let wanted = Id::of(patch);
    let is_named = |resource: &Resource<'_>| resource.ids().any(|id| id == wanted);
    if build.budget.is_spent() || build.resources().any(is_named) {
        return merge_into(build, patch, may_rename, is_named);
    }
    let Some(at) = text(patch, "metadata.name").and_then(|name| name.place()).or(place(patch)) else { return };
    let is_alike = |id: &Id<'_>| spelling::is_within(1, wanted.kind, id.kind);
    let alike: Vec<Id<'_>> = build.resources().map(Resource::id).filter(is_alike).collect();
    let title = format!("the {} {}", wanted.kind, wanted.name);
    if alike.is_empty() && build.is_open {
        let message = format!("this patch is for {title}, which is in none of the files that were read");
        let defect = Defect::of("kustomize/not-read", message, at, "its values were not checked")
            .help("Check the output of `kustomize build`, or a folder that holds the base too.");
        build.defects.extend((wanted.is_custom() && !is_alone).then(|| defect.with_effect(Effect::Unread)));
        return;
    }
    let label = if alike.is_empty() { "the build has nothing of this kind".to_owned() } else { describe(&alike) };
    let is_only = alike.len() == 1 && !build.is_open;
    let defect = Defect::of("kustomize/no-target", format!("no resource matches this patch for {title}"), at, label);
    build
        .fail(defect.help(format!("{FAILS} Give the patch the apiVersion, kind, name and namespace of its resource.")));
    // A base that lacks its patch must not be judged.
    match is_only {
        true => merge_into(build, patch, false, |resource| is_alike(&resource.id())),
        false => build.forget("patch", at, |resource| is_alike(&resource.id())),
    }
}

fn merge_into(build: &mut Build<'_>, patch: &Value, may_rename: bool, is_meant: impl Fn(&Resource<'_>) -> bool) {
    // The patch says by these what it is for, and does not change them.
    let mut patch = patch.clone();
    if let Some(map) = map_mut(&mut patch) {
        map.retain(|key, _| key != "apiVersion" && key != "kind");
    }
    if let Some(metadata) = get_mut(&mut patch, "metadata").and_then(map_mut) {
        metadata.retain(|key, _| key != "namespace" && (may_rename || key != "name"));
    }
    let (schema, mut has_deleted) = (build.schema.clone(), false);
    for resource in build.resources_mut().filter(|resource| is_meant(resource)) {
        let (before, schema) = (resource.value.clone(), Schema::of(schema.as_ref(), resource.id()));
        resource.change(|value| *value = merge(std::mem::take(value), &patch, schema).unwrap_or_default());
        has_deleted |= matches!(resource.value, Value::Null);
        if word(&patch, "$patch") == "replace" {
            keep_identity(&mut resource.value, &before);
        }
    }
    if has_deleted {
        build.sweep();
    }
}

fn keep_identity(value: &mut Value, before: &Value) {
    let copy = |to: Option<&mut Value>, from: Option<&Value>, keys: [&str; 2]| {
        let kept = from.into_iter().flat_map(Value::entries).filter(|entry| keys.contains(&entry.key.as_str()));
        if let Some(map) = to.and_then(map_mut) {
            map.extend(kept.map(|entry| (entry.key.as_str().to_owned(), entry.clone())));
        }
    };
    copy(Some(value), Some(before), ["apiVersion", "kind"]);
    copy(get_mut(value, "metadata"), before.get("metadata"), ["name", "namespace"]);
}

fn apply_operations(build: &mut Build<'_>, operations: &[Value], selector: &Selector<'_>) {
    let (mut room, mut steps, mut failures) = (build.room, 0, Vec::new());
    for resource in build.resources_mut().filter(|resource| selector.targets(resource)) {
        steps += operations.len();
        let failure = resource.change(|value| {
            operations.iter().find_map(|operation| {
                let at = text(operation, "path").and_then(|path| path.place()).or(place(operation))?;
                match json_patch::apply(value, operation, at, &mut room) {
                    Ok(()) | Err(Failure::Unknown) => None,
                    Err(failure) => Some((failure, operation, at)),
                }
            })
        });
        if let Some((failure, operation, at)) = failure {
            failures.extend(explain(failure, operation, at, resource.id()));
            forget(resource, "patch", at);
        }
    }
    build.budget.spend(steps);
    build.room = room;
    build.has_renamed |= operations.iter().any(|operation| word(operation, "path").starts_with("/metadata"));
    failures.into_iter().for_each(|defect| build.fail(defect));
}

fn explain(failure: Failure, operation: &Value, at: Span, id: Id<'_>) -> Option<Defect> {
    match failure {
        Failure::Refused(key, why) if id.is_custom() => {
            let at = text(operation, key).and_then(|text| text.place()).unwrap_or(at);
            let message = format!("this operation does not apply to the {} {}", id.kind, id.name);
            let help = format!("{FAILS} Correct the operation. Lists count from 0, and each parent must be there.");
            Some(Defect::of("kustomize/patch-fails", message, at, why).help(help))
        }
        Failure::TooLarge => Some(too_large(at)),
        _ => None,
    }
}
