//! Proves every row of `policies/constraints/`, and what the form promises of all rows.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::edits::on;
use super::rows;
use crate::finding::{Finding, Severity};
use crate::policy::constraints::{self, Constraint};
use crate::rules::inventory;
use crate::testing::Lab;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    on: String,
    both: String,
    broken: String,
    mended: String,
    without: Option<String>,
    says: String,
}

impl Case {
    fn lab(&self, edits: &str) -> Lab {
        let edits = [self.both.as_str(), edits].join(" ");
        let Some(release) = self.on.strip_prefix("inventory ") else { return on(&self.on, &edits) };
        let lab = Lab::example("okd-3.11").release(release);
        let lab = self.without.iter().fold(lab, |lab, name| lab.drop_lines("inventory", name));
        lab.replace("inventory", "\n[masters]", &format!("{}\n\n[masters]", edits.replace(' ', "\n")))
    }
}

fn all_rows() -> Vec<Constraint> {
    constraints::texts().map(crate::source::built_in).collect()
}

fn is_broken(lab: &Lab, row: &Constraint) -> bool {
    lab.install(|install| match row.rule.starts_with("inventory/") {
        true => !inventory::rows::broken_rows(install, &[row]).is_empty(),
        false => rows::breaches(&row.rule, install).iter().any(|breach| breach.row.name == row.name),
    })
}

/// What a rule reports, with its labels and help.
fn said(lab: &Lab, rule: &str) -> String {
    let findings = lab.check().findings.into_iter().filter(|finding| finding.rule == rule);
    let texts = findings.flat_map(|finding| {
        let labels: Vec<_> = finding.labels.iter().map(|label| label.text.clone()).collect();
        [finding.message, labels.join("\n"), finding.help.unwrap_or_default()]
    });
    texts.collect::<Vec<_>>().join("\n")
}

#[test]
fn every_row_fires_on_its_case_and_is_quiet_once_that_is_mended() {
    let mut cases: BTreeMap<String, Case> =
        toml::from_str(include_str!("../../../tests/fixtures/constraints.toml")).unwrap();
    let unfilled = regex::Regex::new(r"\{[a-z]").unwrap();
    let mut wrong = Vec::new();
    for row in all_rows() {
        let case = cases.remove(&row.name).unwrap_or_else(|| panic!("{} has no case of its own", row.name));
        let (broken, mended) = (case.lab(&case.broken), case.lab(&case.mended));
        let text = said(&broken, &row.rule);
        if !is_broken(&broken, &row) || !text.contains(&case.says) || unfilled.is_match(&text) {
            wrong.push(format!("{} should fire and say {:?}: {text:?}", row.name, case.says));
        }
        // An error elsewhere could make the field unknown, and the row quiet for that reason.
        let findings = mended.check().findings.into_iter();
        let left = findings.filter(|finding| finding.rule == row.rule || finding.severity == Severity::Error);
        wrong.extend(left.map(|finding| format!("{} is not mended: {}", row.name, finding.message)));
        assert!(!is_broken(&mended, &row), "{} is not mended", row.name);
    }
    wrong.extend(cases.keys().map(|name| format!("{name} is no row")));
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn every_file_is_embedded_and_every_row_is_found_under_its_rule() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/policies/constraints")).unwrap();
    assert_eq!(folder.count(), constraints::FILES.len());
    for row in all_rows() {
        let found = constraints::rows(&row.rule, |topic| topic == row.topic.as_deref());
        assert!(found.iter().any(|found| found.name == row.name), "{}", row.name);
        assert!(crate::rules::find(&row.rule).is_some(), "{}", row.rule);
    }
}

/// Whether some value may lie at the path. Where the schema lists no keys, any may.
fn is_in_schema(root: &Value, schema: &Value, steps: &[&str]) -> bool {
    if let Some(target) = schema["$ref"].as_str() {
        return is_in_schema(root, root.pointer(&target[1..]).unwrap(), steps);
    }
    match (steps.split_first(), schema["properties"].as_object()) {
        (None, _) => true,
        (Some((&"[]", rest)), _) => schema.get("items").is_some_and(|items| is_in_schema(root, items, rest)),
        (Some(_), None) => schema.get("items").is_none(),
        (Some((&step, rest)), Some(keys)) => {
            keys.iter().any(|(key, inner)| (step == "*" || key == step) && is_in_schema(root, inner, rest))
        }
    }
}

/// A case tries one path of a row, and a typo in another would never show.
#[test]
fn every_path_is_in_the_schema() {
    let schemas = [
        include_str!("../../../schemas/install-config.schema.json"),
        include_str!("../../../schemas/agent-config.schema.json"),
    ];
    let schemas = schemas.map(|text| serde_json::from_str::<Value>(text).unwrap());
    let rows = constraints::texts().map(crate::source::built_in::<Value>);
    let texts = |value: &Value| -> Vec<String> {
        let items = value.as_array().into_iter().flatten().chain([value]).filter_map(Value::as_str).map(str::to_owned);
        items.chain(value.as_object().into_iter().flat_map(|keys| keys.keys().cloned())).collect()
    };
    for row in rows.filter(|row| row["rule"].as_str().unwrap().starts_with("config/")) {
        let schema = &schemas[usize::from(row["for"] == "agent-config")];
        let topic =
            row["for"].as_str().filter(|&topic| schema["properties"]["platform"]["properties"].get(topic).is_some());
        let in_check =
            ["requires", "together", "excludes", "same-as", "starts-with", "among"].map(|key| &row["check"][key]);
        let paths = [&row["field"], &row["default"], &row["labels"], &row["when"]["fields"]]
            .into_iter()
            .chain(in_check)
            .flat_map(texts);
        let paths: Vec<_> = paths.chain([String::new()]).collect();
        for place in row.get("each").map_or_else(|| vec![String::new()], texts) {
            for path in &paths {
                let whole = if path.starts_with(['/', '~']) { path.clone() } else { format!("{place}.{path}") };
                let whole = whole.replace('~', &format!("platform.{}", topic.unwrap_or("*"))).replace("[]", ".[]");
                let steps: Vec<_> = whole.split(['.', '/']).filter(|step| !step.is_empty()).collect();
                assert!(is_in_schema(schema, schema, &steps), "{}: {whole}", row["name"]);
            }
        }
    }
}

/// Runs a row that is not built in. `keys` are all but its name, rule and help.
fn findings_of(keys: &str, lab: &Lab) -> Vec<Finding> {
    let row = toml::from_str(&format!("name = 'a'\nrule = 'config/platform'\nhelp = ''\n{keys}")).unwrap();
    lab.install(|install| {
        let document = rows::document(install, install.site.install_configs[0].root(), "");
        constraints::breaches(&document, &[&row]).into_iter().map(|breach| breach.finding).collect()
    })
}

#[test]
fn an_unknown_key_of_a_row_is_refused() {
    let row =
        |keys: &str| toml::from_str::<Constraint>(&format!("name = 'a'\nrule = 'b'\nmessage = ''\nhelp = ''\n{keys}"));
    assert!(row("check.length.max = 1\nwhen.agent = true").is_ok());
    for keys in
        ["check = 'set'\nfeild = 'a'", "check.length.most = 1", "check = 'set'\nwhen.release = '4.1'", "check = 'sat'"]
    {
        assert!(row(keys).is_err(), "{keys}");
    }
}

#[test]
fn a_secret_is_never_filled_in() {
    let message = |field: &str, edits: &str| {
        let keys = format!("field = '{field}'\ncheck = 'absent'\nmessage = '{{value}}'");
        findings_of(&keys, &on("baremetal 4.18", edits)).remove(0).message
    };
    assert_eq!(message("~.hosts[].name", ""), "a");
    assert_eq!(message("~.hosts[].bmc.password", ""), "(not shown)");
    assert_eq!(message("pullSecret", ""), "(not shown)");
    assert!(!message("~.libvirtURI", "~.libvirtURI=qemu+ssh://root:hunter2@kvm/system").contains("hunter2"));
}

#[test]
fn what_is_left_for_later_breaks_no_row() {
    let tags = "~.userTags={\"team\":\"<team>\"}";
    for (keys, broken, unknown) in [
        ("field = '~.region'\ncheck.pattern = 'eu-.*'", "~.region=us-east-1", "~.region=<region>"),
        ("field = '~.userTags.*'\ncheck.length.max = 3", "~.userTags.team=storage", tags),
        ("field = '~.region'\ncheck.among = '~.subnets[]'", "~.subnets.0=a", "~.subnets=<subnets>"),
        ("field = 'publish'\ncheck.only-on.gcp = '*'", "publish=Internal", "publish=<publish>"),
        ("each = '~'\ncheck.requires = ['vpc.subnets']", "~.vpc={}", "~.vpc=<vpc>"),
        ("when.fields.publish.not.one-of = ['Internal']\ncheck = 'absent'", "", "publish=<publish>"),
        ("field = '~.subnets'\ncheck.count.min = 2", "~.subnets.0=a", "~.subnets=<subnets>"),
        ("field = '~.subnets[]'\ncheck = 'unique'", "~.subnets=[\"a\",\"a\"]", "~.subnets=[\"<a>\",\"<a>\"]"),
    ] {
        let count = |edits| findings_of(&format!("message = ''\n{keys}"), &on("aws 4.19", edits)).len();
        assert_eq!((count(broken), count(unknown)), (1, 0), "{keys}");
    }
}

#[test]
fn nothing_is_absent_from_a_file_with_lines_left_out() {
    let lab = on("azure 4.18", "~.baseDomainResourceGroupName=null");
    lab.errs("config/provider-settings", &["baseDomainResourceGroupName"]);
    let partial = format!("{}\n", crate::source::placeholder::unrendered("more"));
    lab.append("install-config.yaml", &partial).is_quiet("config/provider-settings");
}

#[test]
fn a_row_of_some_releases_is_an_error_only_if_the_release_is_known() {
    let lab = on("none 4.19", "controlPlane.replicas=2");
    lab.errs("config/two-node", &["arbiter"]);
    lab.clone().any_release().warns("config/two-node", &["only some of the releases"]);
    lab.release("4.18").is_quiet("config/two-node");
}

#[test]
fn a_row_may_be_for_one_method() {
    let keys = "when.methods = ['ipi']\ncheck = 'absent'\nmessage = ''";
    assert_eq!(["baremetal 4.18", "none 4.18"].map(|site| findings_of(keys, &on(site, "")).len()), [1, 0]);
}

#[test]
fn a_default_counts_only_where_the_place_provably_has_no_value() {
    let lab = |own: &str| on("aws 4.18", &format!("~.defaultMachinePlatform.type=m7g.xlarge {own}"));
    let own = |kind: &str| lab(&format!("controlPlane.platform.aws.type={kind} compute.0.platform.aws.type={kind}"));
    lab("controlPlane.architecture=amd64").errs("config/machine-pool", &["m7g.xlarge is arm64"]);
    lab("").warns("config/machine-pool", &["m7g.xlarge is arm64"]);
    lab("").finds_only(&["config/machine-pool"]);
    own("m6i.xlarge").is_quiet("config/machine-pool");
    own("<type>").is_quiet("config/machine-pool");
    lab("controlPlane.platform=<machines> compute.0.platform=<machines>").is_quiet("config/machine-pool");
}

#[test]
fn each_cloud_names_its_architectures_in_its_own_way() {
    for (cloud, x86, arm) in [
        ("aws", "m7i-flex.xlarge g4dn.xlarge r5.xlarge", "a1.4xlarge c7gn.2xlarge im4gn.xlarge t4g.xlarge"),
        ("azure", "Standard_D8s_v3 Standard_E8-4ds_v5 Standard_NP10s", "Standard_D4pds_v6 Standard_B4ps_v2"),
        ("gcp", "n2d-standard-4 custom-6-20480", "t2a-standard-4 c4a-highmem-8"),
    ] {
        let lab = |kind: &str, pool: &str| {
            let pools = format!("controlPlane.architecture={pool} compute.0.architecture={pool}");
            on(&format!("{cloud} 4.18"), &format!("{pools} ~.defaultMachinePlatform.type={kind}"))
        };
        for (kinds, own, other) in [(x86, "amd64", "arm64"), (arm, "arm64", "amd64")] {
            for kind in kinds.split(' ') {
                lab(kind, own).is_quiet("config/machine-pool");
                lab(kind, other).errs("config/machine-pool", &[&format!("{kind} is {own}")]);
            }
        }
    }
}
