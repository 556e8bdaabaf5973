//! An InfraEnv's choice of NMStateConfigs.

use super::resource::Resource;
use crate::formats::yaml::{Entry, Node};
use crate::source::{Spanned, spelling};

const SELECTOR: &str = "spec.nmStateConfigLabelSelector";

pub(super) fn wanted_labels<'r>(infra_env: &'r Resource<'_>) -> &'r [Entry] {
    infra_env.node.at(SELECTOR).and_then(|selector| selector.get("matchLabels")).map_or(&[], Node::entries)
}

pub(super) fn own_labels<'r>(resource: &'r Resource<'_>) -> &'r [Entry] {
    resource.node.at("metadata.labels").map_or(&[], Node::entries)
}

/// None if that hangs on something unknown. An empty selector selects nothing.
pub(super) fn selects(infra_env: &Resource<'_>, network: &Resource<'_>) -> Option<bool> {
    let selector = infra_env.node.at(SELECTOR);
    let parts = [Some(infra_env.spec()), selector, network.node.at("metadata.labels")].into_iter().flatten();
    if parts.chain(selector.into_iter().flat_map(Node::entries).map(|entry| &entry.value)).any(Node::is_unknown) {
        return None;
    }
    let has = |key: &str, wanted: &Node| match network.label(key) {
        Some(own) => Some(own.word()?.value == wanted.word()?.value),
        None => Some(false),
    };
    let holds = |expression: &Node| {
        let key = expression.text_at("key")?.value;
        let is_in =
            || expression.list_at("values").iter().try_fold(false, |found, value| Some(found | has(key, value)?));
        match expression.text_at("operator")?.value {
            "In" => is_in(),
            "NotIn" => is_in().map(|is_in| !is_in),
            "Exists" => Some(network.label(key).is_some()),
            "DoesNotExist" => Some(network.label(key).is_none()),
            _ => None,
        }
    };
    let labels = wanted_labels(infra_env).iter().map(|wanted| has(&wanted.key.value, &wanted.value));
    let expressions = selector.map_or(&[][..], |selector| selector.list_at("matchExpressions")).iter().map(holds);
    let verdicts: Vec<Option<bool>> = labels.chain(expressions).collect();
    if verdicts.is_empty() || verdicts.contains(&Some(false)) {
        return Some(false);
    }
    verdicts.iter().all(Option::is_some).then_some(true)
}

/// What the selector asks for, in words; None if it is empty.
pub(super) fn describe(infra_env: &Resource<'_>) -> Option<Spanned<String>> {
    match wanted_labels(infra_env) {
        [] => Some(
            infra_env
                .node
                .at(SELECTOR)?
                .entry("matchExpressions")?
                .key
                .span
                .holding("what these expressions match".to_owned()),
        ),
        labels => spell(labels),
    }
}

/// "`a: b` and `c: d`".
pub(super) fn spell(labels: &[Entry]) -> Option<Spanned<String>> {
    let pairs = labels.iter().map(|label| format!("`{}: {}`", label.key.value, label.value.raw().unwrap_or("...")));
    Some(labels.first()?.value.span.holding(spelling::and_list(pairs)))
}
