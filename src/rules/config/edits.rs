//! For tests: a correct install-config with one change.

#[path = "../../../tests/fixtures/install_configs.rs"]
mod install_configs;

use serde_json::json;

use crate::finding::Severity;
use crate::testing::Lab;

const FILE: &str = "install-config.yaml";

/// An example's install-config alone, on a release. An empty `old` appends.
#[track_caller]
pub fn edited(example: &str, release: &str, old: &str, new: &str) -> Lab {
    let lab = Lab::empty().write(FILE, Lab::example(example).read(FILE)).release(release);
    if old.is_empty() { lab.append(FILE, new) } else { lab.replace(FILE, old, new) }
}

/// The same, with an agent-config beside it.
#[track_caller]
pub fn for_agent(example: &str, release: &str, old: &str, new: &str) -> Lab {
    let agent = "apiVersion: v1beta1\nkind: AgentConfig\nmetadata:\n  name: any\nrendezvousIP: 10.62.0.11\n";
    edited(example, release, old, new).write("agent-config.yaml", agent)
}

/// A platform's correct file after edits such as `~.hosts.0.name=a`. `site` is as in `baremetal 4.18`, and a third
/// word, `agent`, adds an agent-config. With `agent-config` for the platform, it is that file that is edited.
pub fn on(site: &str, edits: &str) -> Lab {
    let words: Vec<_> = site.split(' ').collect();
    let mut agent = json!({"apiVersion": "v1beta1", "kind": "AgentConfig", "metadata": {"name": "prod"}, "rendezvousIP": "10.30.0.11"});
    let lab = Lab::empty().release(words[1]);
    if words[0] == "agent-config" {
        agent["hosts"] = json!([{"interfaces": [{"name": "eno1", "macAddress": "52:54:00:00:00:01"}]}]);
        let lab = lab.write(FILE, install_configs::install_config("none", "controlPlane.replicas=1"));
        return lab.write("agent-config.yaml", install_configs::edited(agent, edits, ""));
    }
    let lab = lab.write(FILE, install_configs::install_config(words[0], edits));
    if words.get(2) == Some(&"agent") {
        lab.write("agent-config.yaml", install_configs::edited(agent, "", ""))
    } else {
        lab
    }
}

/// For each `[broken, mended, words]`: after the first edits the rule says the words, and after the second it is quiet.
#[track_caller]
pub fn assert_pairs(rule: &str, site: &str, severity: Severity, pairs: &[[&str; 3]]) {
    for [broken, mended, words] in pairs {
        match severity {
            Severity::Error => on(site, broken).errs(rule, &[words]),
            Severity::Warning => on(site, broken).warns(rule, &[words]),
            Severity::Note => on(site, broken).notes(rule, &[words]),
        };
        on(site, mended).is_quiet(rule);
    }
}
