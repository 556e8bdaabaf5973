//! The `preshift.toml` that `preshift init` writes: what was discovered, as settings to confirm.

use std::fmt::Write;

use crate::check::Workspace;
use crate::infer::Install;
use crate::source::{SortOn, spelling};

const HEAD: &str = r#"# Settings for preshift. Everything but `version` is optional; remove the `#` from what you need.
version = 1

# "install" before the install; "running" once bootstrap has been removed.
# phase = "install"

# fail-on = "warning"
# exclude = ["old/", "*.sample"]
# policies = ["policies/"]
# baseline = "preshift-baseline.json"
"#;

const TAIL: &str = r#"
# [rules]
# ignore = ["dns/missing-pointer"]
# severity = { "address/in-dynamic-range" = "error" }

# [[waiver]]
# rule = "address/no-reservation"
# reason = "worker2 has its address set in the firmware"
# expires = 2030-01-31
"#;

/// A fleet's settings are better written once, at the top.
const MOST_SITES: usize = 20;

pub fn text(workspace: &Workspace<'_>) -> String {
    let installs = workspace.installs(&workspace.grouping());
    let mut sites: Vec<&Install<'_>> =
        installs.iter().filter(|install| install.cluster.is_some() || !install.nodes.is_empty()).collect();
    sites.sort_on(|install| &install.name);
    sites.dedup_by_key(|install| &install.name);
    let mut text = HEAD.to_owned();
    sites.iter().take(MOST_SITES).for_each(|install| describe(install, &mut text));
    text + TAIL
}

fn describe(install: &Install<'_>, text: &mut String) {
    let quoted = |value: &str| serde_json::Value::from(value).to_string();
    let word = |value: serde_json::Result<serde_json::Value>| value.unwrap_or_default().to_string();
    let release = match install.releases.named {
        Some(release) => {
            let line = format!("openshift-version = {}", quoted(&release.to_string().replace("OKD ", "okd-")));
            // Pinned here, it would outlast the next change to the file that shows it.
            let inferred = "# The files show this release, and preshift follows them unless you pin it.";
            if install.release_evidence.is_empty() { line } else { format!("{inferred}\n# {line}") }
        }
        None => format!(
            "# The files fit {}. Name the release for exact answers.\n# openshift-version = \"{}\"",
            install.releases, install.releases.range.last
        ),
    };
    let _ = write!(text, "\n[[site]]\nname = {}\n{release}\n", quoted(&install.name));
    let _ = writeln!(text, "# method = {}  # {}", word(serde_json::to_value(install.method)), install.method_evidence);
    if !install.nodes.is_empty() {
        let _ = writeln!(
            text,
            "# The roles of {} were inferred. State any that is wrong.\n# [site.roles]",
            spelling::count(install.nodes.len(), "node")
        );
    }
    for node in &install.nodes {
        let _ = writeln!(
            text,
            "# {} = {}  # {}",
            quoted(&node.name),
            word(serde_json::to_value(node.role())),
            node.role_source.value
        );
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    #[test]
    fn only_a_release_that_the_user_named_is_pinned() {
        let is_pinned = |lab: Lab| lab.workspace(super::text).contains("\nopenshift-version = ");
        assert!(!is_pinned(Lab::example("disconnected")) && !is_pinned(Lab::example("okd-3.11")));
        assert!(is_pinned(Lab::dnsmasq()));
    }
}
