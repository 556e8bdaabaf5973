//! For tests: an example's install-config with one change.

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
