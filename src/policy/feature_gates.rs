//! The releases in which a feature gate is off, for the feature set that an install-config chooses.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::site::install_config::InstallConfig;
use crate::site::release::ReleaseRange;
use crate::source::{built_in, embedded};

pub const TECH_PREVIEW: &str = "TechPreviewNoUpgrade";
const DEV_PREVIEW: &str = "DevPreviewNoUpgrade";
const CUSTOM: &str = "CustomNoUpgrade";

static GATES: LazyLock<BTreeMap<String, Gate>> = LazyLock::new(|| built_in(embedded!("policies/feature-gates.toml")));

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct Gate {
    off: ReleaseRange,
    dev_preview: Option<ReleaseRange>,
}

/// None if it is on in every release, or if that cannot be told. Before gates had names, a preview needed the one
/// feature set, whose name then stands for the gate.
pub fn off(name: &str, config: &InstallConfig) -> Option<ReleaseRange> {
    match config.at("featureSet").text_or("")? {
        set if name == TECH_PREVIEW => (set != name).then_some(ReleaseRange::ALL),
        CUSTOM => {
            let listed = config.at("featureGates");
            let may_open = |entry: Option<&str>| {
                entry.and_then(|entry| entry.split_once('=')).is_none_or(|(own, value)| {
                    own == name && !matches!(value, "0" | "f" | "F" | "FALSE" | "false" | "False")
                })
            };
            (listed.is_whole() && !listed.items().any(|entry| may_open(entry.text()))).then_some(ReleaseRange::ALL)
        }
        DEV_PREVIEW => None,
        TECH_PREVIEW => GATES[name].dev_preview,
        _ => Some(GATES[name].off),
    }
}

/// How to turn a gate on that is off in `releases`.
pub fn advice(name: &str, config: &InstallConfig, releases: ReleaseRange) -> String {
    if name != TECH_PREVIEW && config.at("featureSet").is(CUSTOM) {
        return format!(
            "With `featureSet: {CUSTOM}` only the listed gates are on, even for what is no longer a preview. \
             Add `{name}=true` to `featureGates`."
        );
    }
    let is_for_developers = GATES.get(name).and_then(|gate| gate.dev_preview?.shared_with(releases)).is_some();
    let set = if is_for_developers { DEV_PREVIEW } else { TECH_PREVIEW };
    format!("It is a preview in {releases}. Remove it, or set `featureSet: {set}`, which rules out upgrades.")
}
