use crate::testing::Lab;

const DUNE: &str = "overlays/dune/kustomization.yaml";
const REEF: &str = "overlays/reef/kustomization.yaml";
const PATCH: &str = "overlays/dune/site.yaml";
const NAMES: &str = "components/names/kustomization.yaml";
const ROOT: &str = "kustomization.yaml";
const MISSING: &str = "kustomize/missing-file";
const GATEWAY: &str = "address/unusable-gateway";
const REFUSED: &str = "syntax/refused";

fn lab() -> Lab {
    Lab::example("kustomize")
}

fn sites(lab: &Lab) -> Vec<String> {
    lab.check().sites.iter().map(|site| format!("{} {}", site.name, site.nodes)).collect()
}

fn unread(lab: &Lab) -> Vec<String> {
    lab.check().unread.into_iter().map(|file| file.path).collect()
}

fn listing(entry: &str) -> Lab {
    lab().append(ROOT, &format!("- {entry}\n"))
}

#[test]
fn each_overlay_is_a_site_and_the_base_is_none() {
    for lab in [lab(), lab().remove(ROOT), Lab::empty().with("../hub", lab()), Lab::empty().with("/srv/hub", lab())] {
        lab.is_clean();
        assert_eq!(sites(&lab), ["dune.acme.test 1", "reef.acme.test 1"]);
        assert_eq!(unread(&lab), [""; 0]);
    }
}

#[test]
fn files_may_be_saved_on_windows() {
    let save = |lab: Lab, path| {
        let text = lab.read(path).replace('\n', "\r\n");
        lab.write(path, format!("\u{FEFF}{text}"))
    };
    let lab = [DUNE, PATCH, NAMES, ROOT, "base/host.yaml"].into_iter().fold(lab(), save);
    lab.is_clean();
    lab.replace(DUNE, "10.71.0.1\r", "10.17.0.1\r").errs(GATEWAY, &["dune/kustomization.yaml:20"]);
}

#[test]
fn a_finding_is_on_the_line_that_gave_the_value() {
    for (path, old, new, rule, line) in [
        (DUNE, "10.71.0.1\n", "10.17.0.1\n", GATEWAY, 20),
        (DUNE, "71:00:11", "71:00", "hub/invalid-mac", 10),
        (PATCH, "0.0/24", "0.0/42", "hub/invalid-network", 8),
    ] {
        let finding = lab().replace(path, old, new).errs(rule, &[]);
        assert_eq!((finding.labels[0].path.as_str(), finding.labels[0].line), (path, line));
    }
    let unfilled = lab().replace(PATCH, "machineNetwork:\n    - cidr: 10.71.0.0/24", "networkType: OVNKubernetes");
    unfilled.errs("hub/invalid-network", &["base/cluster.yaml:26"]);
}

#[test]
fn a_fault_of_the_base_is_one_finding_that_a_comment_excuses() {
    let lab = lab().replace("base/cluster.yaml", "172.30.0.0/16]", "172.30.0.0]");
    lab.finds_only(&[REFUSED]);
    lab.replace("base/cluster.yaml", "0.0]", "0.0] # preshift: ignore syntax/refused -- known").is_clean();
}

#[test]
fn the_clusters_of_one_hub_are_compared() {
    let same_mac = lab().replace(REEF, ":72:", ":71:");
    same_mac.errs("address/mac-in-two-clusters", &[DUNE, REEF]);
    same_mac.remove(ROOT).warns("address/mac-in-two-clusters", &[DUNE, REEF]);
    lab().replace(REEF, "name=reef", "name=dune").errs("address/cluster-name-taken", &[REEF]);
}

/// Overlays of the fleet's `yard`, which has no field left to fill.
fn alternatives(patches: [&str; 2]) -> Lab {
    let overlay = |patch| format!("resources: [../clusters/yard]\npatches:\n- {patch}\n");
    let lab = Lab::example("fleet").remove(ROOT).remove("dnsmasq.conf");
    lab.write("a/kustomization.yaml", overlay(patches[0])).write("b/kustomization.yaml", overlay(patches[1]))
}

fn setting(kind: &str, name: &str, path: &str, value: &str) -> String {
    format!("{{target: {{kind: {kind}, name: {name}}}, patch: '[{{op: replace, path: {path}, value: {value}}}]'}}")
}

#[test]
fn alternatives_are_not_compared() {
    let [a, b] = ["dev", "prod"].map(|name| setting("ClusterDeployment", "yard", "/spec/clusterName", name));
    let lab = alternatives([&a, &b]);
    lab.is_clean();
    assert!(["dev.acme.test 3", "prod.acme.test 3"].iter().all(|site| sites(&lab).contains(&site.to_string())));
}

#[test]
fn alternatives_that_differ_only_in_a_host_are_each_checked() {
    let address = |ip| setting("NMStateConfig", "n1", "/spec/config/interfaces/0/ipv4/address/0/ip", ip);
    let (good, other, taken) = (address("10.50.0.41"), address("10.50.0.42"), address("10.50.0.32"));
    alternatives([&good, &other]).is_clean();
    alternatives([&taken, &good]).errs("address/duplicate", &["a/kustomization.yaml"]);
    alternatives([&good, &taken]).errs("address/duplicate", &["b/kustomization.yaml"]);
}

#[test]
fn builds_that_change_nothing_of_a_cluster_share_its_site() {
    let idle = setting("Deployment", "web", "/spec/replicas", "2");
    assert_eq!(sites(&alternatives([&idle, &idle])).iter().filter(|site| site.starts_with("yard")).count(), 1);
}

#[test]
fn what_other_overlays_make_of_a_manifest_does_not_split_a_cluster() {
    let manifest =
        "apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig\nmetadata: {name: tuning}\nspec: {}\n";
    let overlay =
        |role| format!("resources: [../../base]\ncommonLabels: {{machineconfiguration.openshift.io/role: {role}}}\n");
    let lab = Lab::empty()
        .write("tower/cluster.yaml", Lab::example("fleet").read("clusters/tower.yaml"))
        .write("base/tuning.yaml", manifest)
        .write("base/kustomization.yaml", "resources: [tuning.yaml]\n")
        .write("others/a/kustomization.yaml", overlay("master"))
        .write("others/b/kustomization.yaml", overlay("worker"));
    assert_eq!(sites(&lab).iter().filter(|site| site.starts_with("tower")).count(), 1);
}

#[test]
fn a_file_that_is_not_changed_can_be_repaired() {
    let lab = Lab::example("fleet").replace("clusters/dock.yaml", "apiVIPs", "apiVips");
    let patch = setting("ClusterInstance", "tower", "/spec/networkType", "OVNKubernetes");
    lab.append(ROOT, &format!("patches: [{patch}]\n")).repaired().is_clean();
}

#[test]
fn a_missing_file_is_an_error_only_where_nothing_can_supply_it() {
    let lab = listing("quota.yaml");
    lab.errs(MISSING, &["`quota.yaml`", "kustomization.yaml:6"]);
    lab.clone().write("quota.yaml", "").is_clean();
    lab.clone().write(".gitignore", "/quota.*\n").notes(MISSING, &["out of git"]);
    lab.clone().write("quota.yaml.example", "").warns(MISSING, &[]);
    lab.clone().write("Makefile", "quota.yaml:\n\t./measure > $@\n").warns(MISSING, &[]);
    lab.write("preshift.toml", "version = 1\nexclude = ['quota.yaml']\n").notes("kustomize/not-read", &["not among"]);
    listing("pull-secret.yaml").notes(MISSING, &["out of git"]);
    listing("vendor/operators").warns(MISSING, &[]);
    listing("../elsewhere/quota.yaml").is_clean();
    listing("${EXTRA}.yaml").is_clean();
    listing("more").write("more/quota.yaml", "").errs(MISSING, &["has no kustomization"]);
}

#[test]
fn a_slip_in_a_path_or_a_key_is_one_finding() {
    for (old, new, code, meant) in [
        ("site.yaml", "site.yml", MISSING, "`site.yaml`?"),
        ("../../base", "../../Base", MISSING, "`base`?"),
        ("patches:", "patchs:", "kustomize/unknown-key", "`patches`?"),
        ("  - name=dune", " - name=dune", "yaml/invalid", ""),
    ] {
        let lab = lab().replace(DUNE, old, new);
        lab.errs(code, &[meant]);
        lab.finds_only(&[REFUSED]);
    }
    lab().replace(DUNE, "patches:", "Patches:").is_clean();
}

#[test]
fn a_base_whose_patch_cannot_be_read_is_not_judged() {
    lab().remove(PATCH).finds_only(&[REFUSED]);
    lab().replace(PATCH, "  networking:", "\tnetworking:").finds_only(&[REFUSED]);
    let encrypted = lab().write(PATCH, "\0GITCRYPT\0");
    encrypted.is_quiet(REFUSED);
    assert!(unread(&encrypted).contains(&"base/cluster.yaml".to_owned()));
}

#[test]
fn a_patch_needs_a_resource() {
    let lab = || lab().replace(PATCH, "name: cluster", "name: dune");
    lab().errs("kustomize/no-target", &["site.yaml:4", "the build has the AgentClusterInstall cluster"]);
    lab().finds_only(&[REFUSED]);
    let open = lab().replace(DUNE, "resources:\n", "resources:\n- https://git.acme.test/more\n");
    open.warns("kustomize/no-target", &[]);
}

#[test]
fn a_json_patch_needs_a_target_and_paths_that_are_there() {
    let target = "target: {kind: NMStateConfig, name: node}\n  ";
    lab().replace(DUNE, target, "").errs("kustomize/no-target", &["no `target`"]);
    lab().replace(DUNE, "name: node}", "name: nod}").warns("kustomize/idle-patch", &["the NMStateConfig node"]);
    lab().replace(DUNE, "name: node}", "name: 'no.*'}").is_clean();
    for (old, new, words) in [
        ("interfaces/0", "interfaces/1", "a list of 1 item"),
        ("/routes/", "/route/", "did you mean `routes`?"),
        ("op: replace", "op: set", "no operation `set`"),
    ] {
        let lab = lab().replace(DUNE, old, new);
        lab.errs("kustomize/patch-fails", &[words, DUNE]);
        lab.finds_only(&[REFUSED]);
    }
}

#[test]
fn a_replacement_needs_its_source_and_its_field() {
    const FAILS: &str = "kustomize/replacement-fails";
    lab().drop_lines(DUNE, "mac=").errs(FAILS, &["no `data.mac`"]);
    lab().drop_lines(DUNE, "mac=").finds_only(&[REFUSED]);
    lab().replace(DUNE, "name: site", "name: settings").errs(FAILS, &["no resource"]);
    lab().drop_lines(NAMES, "create").errs(FAILS, &["no `metadata.labels.site`"]);
}

#[test]
fn a_remote_base_is_named_as_unread() {
    let lab = lab().remove("base").remove("overlays/reef").remove(ROOT);
    let lab = lab.replace(DUNE, "../../base", "https://ann:hunter2@git.acme.test/sites//base?ref=v1");
    lab.warns("kustomize/not-read", &["AgentClusterInstall cluster"]);
    lab.is_quiet(REFUSED);
    assert_eq!(unread(&lab), [DUNE, PATCH]);
    assert!(!serde_json::to_string(&lab.check()).unwrap().contains("hunter2"));
    listing("github.com/acme/operators/base").is_clean();
}

#[test]
fn a_kustomization_may_not_include_itself() {
    for lab in [listing("."), lab().append("base/kustomization.yaml", "- ../overlays/dune\n")] {
        lab.errs("kustomize/includes-itself", &[]);
        lab.finds_only(&[REFUSED]);
    }
}

#[test]
fn a_kustomization_of_something_else_is_left_alone() {
    let web = "resources: [web.yaml, gone.yaml, .]\npatchs: []\n";
    lab().write("web/kustomization.yaml", web).write("web/web.yaml", "apiVersion: v1\nkind: Service\n").is_clean();
}

#[test]
fn what_explodes_is_one_error() {
    let chain = |levels: usize, entries: &str| {
        let level = |lab: Lab, n| lab.write(&format!("l{n}/{ROOT}"), entries.replace('#', &format!("../l{}", n + 1)));
        (0..levels).fold(lab(), level).write(&format!("l{levels}/{ROOT}"), "resources: [../overlays/dune]\n")
    };
    let doubling = "- {op: copy, from: /spec, path: /spec/a}\n- {op: copy, from: /spec, path: /spec/b}\n".repeat(200);
    let copying = lab().append(DUNE, "- {target: {kind: InfraEnv}, path: more.yaml}\n");
    for lab in [
        chain(25, "resources: [#, #]\n"),
        chain(25, "components: [#, #]\n"),
        chain(300, "resources: [#]\n"),
        copying.write("overlays/dune/more.yaml", doubling),
    ] {
        lab.finds_only(&["syntax/over-limit"]);
    }
    chain(20, "resources: [#]\n").is_clean();
}

#[test]
fn an_install_config_in_a_generator_is_read_once() {
    let generator = "secretGenerator:\n- name: install\n  files: [install-config.yaml]\n";
    let lab = Lab::dnsmasq().write(ROOT, generator);
    lab.is_clean();
    assert_eq!(lab.check().sites.len(), 1);
    let broken = lab.replace("install-config.yaml", "OVNKubernetes", "OVNKubernets");
    let findings = broken.check().findings;
    assert_eq!(findings.iter().filter(|finding| finding.labels[0].path == "install-config.yaml").count(), 1);
}

#[test]
fn an_overlay_replaces_or_edits_the_file_of_a_generator() {
    let config = Lab::dnsmasq().read("install-config.yaml");
    let base = Lab::empty()
        .write("base/install-config.yaml", config.replace("10.10.0.0/24", "to-be-replaced"))
        .write("base/kustomization.yaml", "configMapGenerator: [{name: install, files: [install-config.yaml]}]\n");
    let replacing = "resources: [../base]\nconfigMapGenerator: [{name: install, behavior: replace, files: [install-config.yaml]}]\n";
    let replaced = base.clone().write("lab/kustomization.yaml", replacing).write("lab/install-config.yaml", config);
    let editing = "resources: [../base]\nreplacements:\n- sourceValue: 10.10.0.0/24\n  targets:\n  - select: {name: install}\n    \
        fieldPaths: ['data.install-config\\.yaml.networking.machineNetwork.0.cidr']\n";
    let edited = base.write("lab/kustomization.yaml", editing);
    for lab in [&replaced, &edited] {
        lab.is_clean();
        assert_eq!(lab.check().sites.len(), 1);
    }
    let report = edited.replace("lab/kustomization.yaml", "/24", "/42").check();
    assert_eq!(
        (report.findings[0].labels[0].path.as_str(), report.findings[0].labels[0].line),
        ("lab/kustomization.yaml", 3)
    );
}

#[test]
fn a_site_config_is_patched_before_its_generator_runs_and_not_after() {
    let config = "apiVersion: ran.openshift.io/v1\nkind: SiteConfig\nmetadata: {name: hut}\nspec:\n  baseDomain: acme.test\n  \
        clusters: [{clusterName: hut, nodes: [{hostName: n1}]}]\n";
    let patch = format!("patches: [{}]\n", setting("SiteConfig", "hut", "/spec/clusters/0/clusterName", "barn"));
    let lab = Lab::empty().write("hut/config.yaml", config);
    let before = lab.clone().write("hut/kustomization.yaml", format!("resources: [config.yaml]\n{patch}"));
    assert_eq!(sites(&before.write(ROOT, "generators: [hut]\n")), ["barn.acme.test 1"]);
    assert_eq!(sites(&lab.write(ROOT, format!("generators: [hut/config.yaml]\n{patch}"))), ["hut.acme.test 1"]);
}

#[test]
fn a_plugin_may_change_anything() {
    let lab = lab().replace(PATCH, "0.0/24", "0.0/42").append(DUNE, "transformers: [plugin.yaml]\n");
    let lab = lab.write("overlays/dune/plugin.yaml", "apiVersion: acme.test/v1\nkind: Filler\n");
    lab.is_clean();
    assert!(unread(&lab).contains(&"base/cluster.yaml".to_owned()));
}

#[test]
fn damaged_files_cause_no_panic() {
    const FILES: [&str; 6] = [DUNE, PATCH, NAMES, ROOT, "base/host.yaml", "base/kustomization.yaml"];
    const BITS: [&str; 16] = [
        "",
        "\n",
        "- ",
        ": ",
        "/",
        ".",
        "..",
        "[",
        "*",
        "null",
        "{}",
        "-1",
        "é",
        "{{ x }}",
        "\n---\n",
        "\n$patch: delete\n",
    ];
    let (mut rng, example) = (fastrand::Rng::with_seed(13), lab());
    let mut found = 0;
    for _ in 0..150 {
        let path = FILES[rng.usize(..FILES.len())];
        let mut text = example.read(path);
        let start = rng.usize(..text.len());
        text.replace_range(start..text.len().min(start + rng.usize(..12)), BITS[rng.usize(..BITS.len())]);
        found += usize::from(!example.clone().write(path, text).check().findings.is_empty());
    }
    assert!(found > 75, "only {found} damaged sites had a finding");
}
