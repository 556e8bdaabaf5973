//! Finding Kubernetes resources of a few kinds among any amount of other YAML.

use crate::finding::Defect;
use crate::formats::head::FileHead;
use crate::formats::yaml::{self, Node};
use crate::source::{File, Spanned, placeholder};

/// The kinds that are read among the manifests which are added to an install.
pub const MANIFEST_KINDS: [&str; 4] = ["MachineConfig", "MachineConfigPool", "Network", "Scheduler"];

/// Whether a document of the file has a top-level `key` whose value fits. It parses nothing.
pub fn declares(head: &FileHead<'_>, key: &str, fits: impl Fn(&str) -> bool) -> bool {
    let text = head.file.opening();
    let fits = |value: &str| fits(value) || rightly_cased(value).is_some_and(&fits);
    (head.name.contains(".y")
        || head.name.ends_with(".bu")
        || head.name.ends_with("cc")
        || head.name.ends_with(".butane"))
        && text.match_indices(key).any(|(at, _)| {
            let value =
                text[at + key.len()..].strip_prefix(':').filter(|_| at == 0 || text.as_bytes()[at - 1] == b'\n');
            value
                .and_then(|rest| rest.split_ascii_whitespace().next())
                .is_some_and(|word| fits(word.trim_matches(['"', '\''])))
        })
}

/// The documents that could be read. Helm and Go templates need not be YAML until they are rendered.
pub fn parse(file: &File, defects: &mut Vec<Defect>) -> Vec<Node> {
    let parsed = yaml::parse(file);
    defects.extend(parsed.defect.filter(|_| !is_template(file)));
    let is_openshifts = |resource: &&Node| {
        resource.text_at("apiVersion").is_some_and(|version| version.value.contains(".openshift.io/"))
    };
    let kinds = parsed.documents.iter().filter(is_openshifts).filter_map(|resource| resource.text_at("kind"));
    defects.extend(kinds.filter_map(|kind| miscased(kind, rightly_cased(kind.value)?)));
    parsed.documents
}

fn rightly_cased(kind: &str) -> Option<&'static str> {
    MANIFEST_KINDS.into_iter().find(|own| own.eq_ignore_ascii_case(kind))
}

/// For a `kind` that is `meant` in other letter case.
pub fn miscased(kind: Spanned<&str>, meant: &str) -> Option<Defect> {
    (kind.value != meant).then(|| {
        Defect::of(
            "kubernetes/kind-in-wrong-case",
            format!("there is no kind `{}`", kind.value),
            kind.span,
            format!("did you mean `{meant}`?"),
        )
        .help(format!("Letter case counts in a kind, so the resource is never created. Write `kind: {meant}`."))
    })
}

pub fn is_template(file: &File) -> bool {
    file.text.contains("{{") || file.text.contains("{%") || placeholder::is_unrendered(&file.text)
}

pub fn kind(resource: &Node) -> &str {
    resource.get("kind").and_then(Node::raw).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    #[test]
    fn a_kind_in_other_letter_case_is_refused() {
        let lab =
            Lab::example("disconnected").replace("openshift/99-master-time.yaml", ": MachineConfig", ": machineconfig");
        lab.errs("syntax/refused", &["`MachineConfig`"]);
        let lab = Lab::example("fleet").replace("clusters/tower.yaml", ": ClusterInstance", ": Clusterinstance");
        lab.errs("syntax/refused", &["`ClusterInstance`", "tower.yaml:3"]);
        let other = "apiVersion: a.test/v1\nkind: network\nsee: [config.openshift.io/v1]\n---\n\
                     apiVersion: a.test/v1\nkind: infraenv\nsee: agent-install.openshift.io\n";
        Lab::dnsmasq().write("other.yaml", other).is_clean();
    }
}
