//! `installConfigOverrides`: JSON that the hub lays over the install-config that it writes.

use super::draft::Draft;
use super::validate::{self, refused};
use crate::dialects::cluster::install_config;
use crate::finding::{Defect, Effect};
use crate::formats::yaml::{self, Node, Value};
use crate::policy::agent::AGENT;
use crate::site::install_config::{Field, InstallConfig, Meant, Remark, Violation};
use crate::source::{File, Origin, Segment, Sources};

impl Draft<'_> {
    /// Returns whether they leave the platform alone.
    pub fn read_overrides(&mut self, holder: &Node, key: &str, sources: &Sources) -> bool {
        let Some(json) = validate::json(holder, key, &mut self.facts.defects) else { return true };
        let file =
            holder.get(key).filter(|text| json.is_object() && !text.is_unknown()).map(|text| embedded(text, sources));
        let Some((file, root)) = file.and_then(|file| Some((file, yaml::parse(file).documents.into_iter().next()?)))
        else {
            self.cluster.network_type = None;
            self.cluster.machine_networks.clear();
            self.cluster.pod_networks.clear();
            self.cluster.service_networks.clear();
            return json["platform"].is_null();
        };
        let mut config = install_config::decode_part(file, root);
        self.check_keys(&mut config);
        // The hub writes no capabilities of its own, so those that are not listed here are not enabled.
        if let Value::Map(entries) = &mut config.decoded.root.value {
            let capabilities = entries.iter_mut().filter(|entry| entry.key.value == "capabilities");
            capabilities.for_each(|entry| entry.value.tag = Some(Field::WHOLE.into()));
        }
        self.take_values(&config);
        let keeps_platform = !config.at("platform").is_written();
        self.facts.install_configs.push(config);
        keeps_platform
    }

    fn take_values(&mut self, config: &InstallConfig) {
        let (own, cluster) = (install_config::cluster_of(config), &mut self.cluster);
        let sets = |key| config.at("networking").at(key).is_written();
        if sets("networkType") {
            cluster.network_type = own.network_type;
        }
        if sets("machineNetwork") {
            cluster.machine_networks = own.machine_networks;
        }
        if sets("clusterNetwork") {
            cluster.pod_networks = own.pod_networks;
        }
        if sets("serviceNetwork") {
            cluster.service_networks = own.service_networks;
        }
        cluster.fips = own.fips;
        if config.at("proxy").is_written() {
            self.facts.proxies.clear();
        }
    }

    /// The hub decodes the text into types of its own, which have fewer keys than the installer's and allow no others.
    fn check_keys(&mut self, config: &mut InstallConfig) {
        let known = &AGENT.fleet.override_keys;
        let is_hubs = |path: &str, key: &str| known.get(path).is_some_and(|keys| keys.iter().any(|own| own == key));
        let is_about_key =
            |remark: &mut Remark| matches!(remark.fault, Violation::UnknownKey { .. } | Violation::DuplicateKey { .. });
        for Remark { path, span, fault } in config.decoded.remarks.extract_if(.., is_about_key) {
            let Violation::UnknownKey { key, meant } = fault else { continue };
            let advice = match meant {
                _ if is_hubs(&path, &key) => continue,
                Some(Meant::Key(meant)) => format!("Did you mean `{meant}`?"),
                Some(Meant::Under(path)) if path.is_empty() => "It belongs at the top level.".to_owned(),
                Some(Meant::Under(path)) => format!("It belongs under `{path}`."),
                None => "Remove it.".to_owned(),
            };
            let message = format!("the overrides hold `{key}`, which install-config does not have at this place");
            self.facts.defects.push(refused("hub/unknown-override", message, span, "unknown field", &advice));
        }
        let blocks = [config.root(), config.at("networking")].into_iter().chain(config.pools());
        for block in blocks {
            for field in block.fields().filter(|field| !is_hubs(block.name, field.name)) {
                let message = format!("the hub cannot override `{}`", field.name);
                let defect =
                    Defect::of("hub/unknown-override", message, field.key, "only openshift-install knows this key");
                let help = "Unless the hub is a later one that knows it, it refuses the overrides with `unknown field`. Remove the key.";
                self.facts.defects.push(defect.with_effect(Effect::Suspect).help(help));
            }
        }
    }
}

/// The JSON as a text of its own. Each word leads to its place, whatever quoting or folding the YAML gave it.
fn embedded<'a>(node: &Node, sources: &'a Sources) -> &'a File {
    let (text, mut rest) = (node.raw().unwrap_or_default(), sources.text(node.span));
    let (file, mut origin) = (sources.file(node.span.file), Origin::embedded(node.span));
    for word in text.split(|c: char| c.is_whitespace() || "\"\\',:[]{}".contains(c)).filter(|word| !word.is_empty()) {
        let Some(at) = rest.find(word) else { break };
        let start = word.as_ptr() as usize - text.as_ptr() as usize;
        let from = file.span_of(&rest[at..at + word.len()]);
        origin.segments.push(Segment { range: start..start + word.len(), from, verbatim: true, variables: Vec::new() });
        rest = &rest[at + word.len()..];
    }
    sources.derive(text.replace('\t', " "), origin)
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    const FILE: &str = "clusters/tower.yaml";
    const UNKNOWN: &str = "hub/unknown-override";

    fn with(json: &str) -> Lab {
        Lab::example("fleet").replace(FILE, "\nspec:\n", &format!("\nspec:\n  installConfigOverrides: |\n    {json}\n"))
    }

    #[test]
    fn a_key_must_be_one_that_the_hub_has() {
        with(r#"{"fips": true, "Networking": {"networkType": "OVNKubernetes"}, "cpuPartitioningMode": "AllNodes"}"#)
            .is_clean();
        with(r#"{"controlPlane": {"hyperthreading": "Disabled"}, "compute": [{"name": "worker"}]}"#).is_clean();
        with(r#"{"fisp": true}"#).errs(UNKNOWN, &["fisp", "`fips`"]);
        with(r#"{"networking": {"clusterNetworkMTU": 1400}}"#).warns(UNKNOWN, &["clusterNetworkMTU"]);
    }

    #[test]
    fn values_are_held_to_the_schema_and_the_rows() {
        with(r#"{"fips": "true"}"#).errs("config/wrong-type", &["fips"]);
        with(r#"{"cpuPartitioningMode": "All"}"#).warns("config/invalid-value", &["All"]);
        with(r#"{"networking": {"serviceNetwork": ["10.129.0.0/16"]}}"#)
            .errs("config/network-overlap", &["10.129.0.0/16"]);
        with(r#"{"networking": {"serviceNetwork": ["172.29.0.0/16"]}}"#).is_clean();
    }

    #[test]
    fn capabilities_are_all_that_there_are() {
        let enabling = |list| {
            with(&format!(
                r#"{{"capabilities": {{"baselineCapabilitySet": "None", "additionalEnabledCapabilities": [{list}]}}}}"#
            ))
        };
        enabling(r#""NodeTuning", "Ingress""#).is_clean();
        enabling(r#""NodeTuning""#).errs("config/capabilities", &["Ingress"]);
    }

    #[test]
    fn a_label_finds_its_word_in_an_annotation_with_escapes() {
        let annotation = r#"annotations: {agent-install.openshift.io/install-config-overrides: "{\"fisp\":true}"}"#;
        let head = "metadata: {name: yard-agents";
        let lab = Lab::example("fleet").replace("clusters/yard/cluster.yaml", head, &format!("{head}, {annotation}"));
        let excerpt = &lab.errs(UNKNOWN, &[]).labels[0].excerpt;
        assert_eq!(&excerpt.line[excerpt.marked.clone()], "fisp");
    }
}
