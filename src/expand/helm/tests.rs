use crate::source::limits;
use crate::testing::Lab;

const TEMPLATE: &str = "chart/templates/cluster.yaml";
const HELPERS: &str = "chart/templates/_helpers.tpl";
const DEFAULTS: &str = "chart/values.yaml";
const FOUNDRY: &str = "sites/foundry.yaml";
const QUARRY: &str = "sites/quarry.yaml";
const BOTH: [&str; 2] = ["foundry.plant.example", "quarry.plant.example"];

fn lab() -> Lab {
    Lab::example("helm")
}

fn sites(lab: &Lab) -> Vec<String> {
    let mut names: Vec<String> = lab.check().sites.into_iter().map(|site| site.name).collect();
    names.sort();
    names
}

/// Asserts that an error has a label on the line of this file that holds the text.
#[track_caller]
fn blames(lab: &Lab, path: &str, text: &str) {
    let line = 1 + lab.read(path).lines().position(|line| line.contains(text)).unwrap();
    let report = lab.check();
    let errors = report.findings.iter().filter(|finding| finding.severity == crate::finding::Severity::Error);
    let places: Vec<_> = errors.flat_map(|finding| &finding.labels).map(|label| (&*label.path, label.line)).collect();
    assert!(places.contains(&(path, line)), "{path}:{line} is not among {places:?}");
}

/// What the template writes for the quarry, after the chart's own text.
fn shown(template: &str) -> String {
    let lab = lab().remove(FOUNDRY).append(TEMPLATE, &format!("\n---\n# shown\n{template}"));
    lab.workspace(|workspace| {
        let output = workspace
            .sources
            .iter()
            .find(|file| file.path == TEMPLATE && file.deployed_path() == TEMPLATE && file.origin.is_some());
        output.unwrap().text.split_once("# shown").unwrap().1.trim().to_owned()
    })
}

fn application(helm: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: pit}}\nspec:\n  sources:\n  - ref: site\n  \
         - path: chart\n    helm:\n      valueFiles: [$site/sites/quarry.yaml]\n      {helm}\n"
    )
}

#[test]
fn each_values_file_is_a_site() {
    lab().is_clean();
    assert_eq!(sites(&lab()), BOTH);
    assert!(lab().check().unread.is_empty());
    let copy = |lab: Lab, number: usize| {
        let text = lab.read(QUARRY).replace("quarry", &format!("pit{number}"));
        let text = text.replace(".62.", &format!(".{}.", 100 + number)).replace(":62:", &format!(":{}:", 10 + number));
        lab.write(&format!("sites/pit{number}.yaml"), text.replace("69.2.11", &format!("69.3.{}", number + 1)))
    };
    let thirty = (0..28).fold(lab(), copy);
    thirty.is_clean();
    assert_eq!(sites(&thirty).len(), 30);
}

#[test]
fn a_mistake_is_shown_where_it_is_written() {
    for (path, old, new) in [
        (FOUNDRY, "address: 10.61.0.13", "address: 10.61.0.12 # copied"),
        (FOUNDRY, "api: 10.61.0.5", "api: 10.61.0.11"),
        (FOUNDRY, "00:0c\"", "00:0a\" # copied"),
        (QUARRY, "gateway: 10.62.0.1", "gateway: 10.26.0.1"),
        (DEFAULTS, "172.30.0.0/16", "10.62.0.0/16"),
        (TEMPLATE, "hostPrefix: 23", "hostPrefix: 12"),
    ] {
        blames(&lab().replace(path, old, new), path, new);
    }
}

#[test]
fn an_unfilled_chart_is_no_site_and_a_filled_one_is() {
    let unfilled = lab().remove(FOUNDRY).remove(QUARRY);
    assert!(sites(&unfilled).is_empty());
    assert_eq!(unfilled.check().missing_variables, ["hosts", "name", "network.machines"]);
    let filled = unfilled.write(DEFAULTS, format!("{}---\n{}", lab().read(DEFAULTS), lab().read(QUARRY)));
    filled.is_clean();
    assert_eq!(sites(&filled), BOTH[1..]);
    assert!(sites(&filled.clone().write("a.sh", "helm install a chart --set name=$1\n")).contains(&BOTH[1].to_owned()));
    assert_eq!(sites(&filled.write(FOUNDRY, lab().read(FOUNDRY))), BOTH[..1]);
}

#[test]
fn a_value_that_is_not_given_is_a_hole_that_can_be_filled() {
    let lacking = lab().drop_lines(QUARRY, "gateway");
    lacking.is_clean();
    assert_eq!(lacking.check().missing_variables, ["network.gateway"]);
    let chosen = lacking.variable("@sites/quarry.yaml");
    assert_eq!(sites(&chosen), BOTH[1..]);
    assert!(chosen.clone().variable("network.gateway=10.62.0.1").check().missing_variables.is_empty());
    let moved = lab().variable("@sites/quarry.yaml").variable("hosts[0].address=10.26.0.11");
    moved.errs("address/outside-machine-network", &["quarry-1"]);
}

#[test]
fn a_vip_that_may_be_empty_is_no_fault_of_a_single_node() {
    let lab = lab().remove(FOUNDRY).replace(TEMPLATE, "  nodes:", "  apiVIPs: ['{{ .Values.vip }}']\n  nodes:");
    lab.is_clean();
    lab.append(QUARRY, "vip: 10.62.0.5\n").errs("inventory/vips", &["single-node"]);
}

#[test]
fn releases_keep_their_own_resources_whatever_they_are_called() {
    let hub = Lab::example("fleet");
    let (mut lab, yard) = (Lab::empty().write("Chart.yaml", "name: yard\n"), "clusters/yard");
    for name in ["cluster.yaml", "hosts.yaml", "networks.yaml"] {
        let text = hub.read(&format!("{yard}/{name}")).replace("10.50.0.", "{{ .Values.network }}");
        lab = lab.write(&format!("templates/{name}"), text);
    }
    let lab = lab.write("values-a.yaml", "network: 10.50.0.\n").write("values-b.yaml", "network: 10.99.0.\n");
    lab.is_clean();
    assert_eq!(sites(&lab).len(), 2);
}

#[test]
fn shared_files_and_parts_are_laid_under_the_sites() {
    for path in ["common.yaml", "sites/domain.yaml"] {
        let layer = "baseDomain: mill.example\nrelease: 4.19.9\nnetwork:\n  pods: 10.132.0.0/14\n";
        assert_eq!(sites(&lab().write(path, layer)), ["foundry.mill.example", "quarry.mill.example"], "{path}");
    }
    let environment = "network:\n  gateway: 10.62.0.1\n  nameServers: [10.60.0.53]\n";
    assert_eq!(sites(&lab().write("sites/staging.yaml", environment)), BOTH);
    assert_eq!(
        sites(&lab().write("group_vars/a.yaml", lab().read(QUARRY)).write("a.yaml", "name: a\nb: 1\nc: 2\n")),
        BOTH
    );
}

#[test]
fn an_application_says_how_values_are_layered() {
    for helm in [
        "valuesObject: {network: {gateway: 10.26.0.1}}",
        "values: |\n        network:\n          gateway: 10.26.0.1",
        "parameters: [{name: network.gateway, value: 10.26.0.1}]",
    ] {
        let wrong = lab().write("argo/pit.yaml", application(helm));
        blames(&wrong, "argo/pit.yaml", "10.26.0.1");
        let right = wrong.replace("argo/pit.yaml", "10.26.", "10.62.").replace(QUARRY, "10.62.0.1\n", "10.26.0.1\n");
        right.is_clean();
        assert_eq!(sites(&right), BOTH);
    }
}

#[test]
fn a_chart_of_applications_passes_its_values_on() {
    let relay = lab()
        .write("apps/Chart.yaml", "name: apps\n")
        .write("apps/values.yaml", "router: 10.26.0.1\n")
        .write("apps/templates/pit.yaml", application("valuesObject: {network: {gateway: {{ .Values.router }} }}"));
    blames(&relay, "apps/values.yaml", "router");
}

#[test]
fn an_application_set_is_followed_as_far_as_the_files_tell() {
    for (is_go, generator, name) in [
        (false, "list: {elements: [{site: quarry}, {site: foundry}]}", "{{site}}.yaml"),
        (false, "git: {files: [{path: 'sites/*.yaml'}]}", "{{ path.filename }}"),
        (
            true,
            "matrix: {generators: [git: {files: [path: 'sites/*']}, list: {elements: [end: YAML]}]}",
            "{{ .name }}.{{ lower .end }}",
        ),
    ] {
        let set = format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nspec:\n  goTemplate: {is_go}\n  generators:\n  - {generator}\n  \
             template:\n    spec:\n      source:\n        path: chart\n        helm:\n          valueFiles: ['../sites/{name}']\n          \
             valuesObject: {{baseDomain: set.example}}\n"
        );
        assert_eq!(
            sites(&lab().write("argo/set.yaml", set)),
            ["foundry.set.example", "quarry.set.example"],
            "{generator}"
        );
    }
}

#[test]
fn a_kustomization_or_a_script_may_name_the_values() {
    let kustomization = "helmGlobals: {chartHome: ..}\nhelmCharts:\n- name: chart\n  valuesFile: ../sites/quarry.yaml\n  valuesInline: {name: pit}\n";
    let script = "helm upgrade --install pit ./chart -n pit \\\n  -f sites/quarry.yaml --set name=pit | tee log\n";
    for (path, text) in [("pit/kustomization.yaml", kustomization), ("deploy.sh", script)] {
        assert_eq!(sites(&lab().write(path, text)), [BOTH[0], "pit.plant.example"], "{path}");
    }
    assert_eq!(sites(&lab().write("README.md", script)), BOTH);
}

#[test]
fn a_chart_that_depends_on_another_is_its_site() {
    let values: String = lab().read(QUARRY).lines().map(|line| format!("  {line}\n")).collect();
    let wrapper = lab()
        .remove(QUARRY)
        .write("pit/Chart.yaml", "name: pit\ndependencies:\n- {name: site, repository: 'file://../chart'}\n")
        .write("pit/values.yaml", format!("site:\n{values}"));
    assert_eq!(sites(&wrapper), BOTH);
    blames(&wrapper.replace("pit/values.yaml", "10.62.0.1\n", "10.26.0.1\n"), "pit/values.yaml", "gateway");
}

#[test]
fn an_encoded_install_config_leads_back_to_its_value() {
    let config = Lab::example("ipi-baremetal").read("install-config.yaml");
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata:\n  install-config.yaml: {{ tpl (.Files.Get \"config.yaml\") . | b64enc }}\n";
    let lab = Lab::empty()
        .write("Chart.yaml", "name: a\n")
        .write("config.yaml", config.replace("172.30.0.0/16", "{{ .Values.services }}"))
        .write("templates/secret.yaml", secret)
        .write("values.yaml", "other: 1\nservices: 172.30.0.0/16\n");
    lab.is_clean();
    blames(&lab.replace("values.yaml", "172.30.", "10.128."), "values.yaml", "services");
}

#[test]
fn values_that_look_like_an_install_config_are_not_judged_and_a_real_one_is() {
    let is_read = |lab: &Lab| lab.check().files.iter().any(|file| file.kind == "install-config");
    let beside = lab()
        .with("ipi", Lab::example("ipi-baremetal"))
        .append(TEMPLATE, "\n# {{ .Values.platform }} {{ .Values.metadata }}\n");
    assert!(is_read(&beside));
    assert!(!is_read(&beside.append("ipi/install-config.yaml", "release: 4.19.7\n")));
}

#[test]
fn what_only_a_cluster_knows_is_a_hole() {
    let found = r#"(lookup "v1" "Secret" "a" "b")"#;
    assert_eq!(shown(&format!("a: {{{{ {found}.data.x | upper }}}}")), "a: ‹lookup›");
    assert_eq!(shown("a: {{ randAlphaNum 8 | quote }}"), "a: \"‹randAlphaNum_8›\"");
    assert_eq!(
        shown(&format!("{{{{ $x := 1 }}}}{{{{ if {found} }}}}{{{{ $x = 2 }}}}{{{{ end }}}}a: {{{{ $x }}}}")),
        "a: ‹x›"
    );
    assert_eq!(
        shown(&format!("a: 1\n{{{{- if {found} }}}}\nb: 2\n{{{{- end }}}}\nc: 3")),
        "a: 1\n‹lookup›: ‹lookup›\nc: 3"
    );
    assert_eq!(shown(&format!("a: {{{{ and false {found} }}}}")), "a: false");
    assert_eq!(shown("a: 1\n{{ .Values.extra }}\nb: x{{ .Values.extra }}"), "a: 1\n\nb: x‹extra›");
    let undecided = "{{- if .Capabilities.APIVersions.Has \"a\" }}\n  {{- with $network.vips }}";
    lab()
        .replace(TEMPLATE, "{{- with $network.vips }}", undecided)
        .replace(TEMPLATE, "  templateRefs:", "  {{- end }}\n  templateRefs:")
        .is_clean();
}

#[test]
fn a_template_that_holes_spoil_is_named() {
    let spoilt = lab().replace(TEMPLATE, "  nodes:\n", "  nodes:\n    {{ include \"elsewhere\" . }}\n");
    assert!(spoilt.check().unread.iter().any(|unread| unread.path == TEMPLATE));
    spoilt.warns("helm/not-rendered", &["too little"]);
}

#[test]
fn a_template_that_helm_cannot_parse_is_an_error_only_in_an_install() {
    let broken = lab().replace(TEMPLATE, "  {{- end }}\n", "");
    blames(&broken, TEMPLATE, "with $network.vips");
    broken.errs("helm/invalid-template", &["parse"]);
    lab()
        .write("web/Chart.yaml", "name: web\n")
        .write("web/templates/a.yaml", "{{ if .Values.baseDomain }}")
        .is_clean();
    blames(&lab().replace(QUARRY, "[10.60.0.53]", "[10.60.0.53]]"), QUARRY, "nameServers");
}

#[test]
fn a_chart_may_refuse_its_values() {
    let guarded =
        |test: &str| lab().append(TEMPLATE, &format!("{{{{ if {test} }}}}{{{{ fail \"two hosts\" }}}}{{{{ end }}}}"));
    guarded("eq (len .Values.hosts) 3").warns("helm/refused-values", &["two hosts"]);
    guarded("eq (len .Values.hosts) 2").is_clean();
    guarded("not .Values.pullSecret").is_clean();
    guarded("lookup \"v1\" \"Node\" \"\" \"\"").is_clean();
}

#[test]
fn the_templates_of_a_hubs_policies_are_left_alone() {
    let policy = "apiVersion: policy.open-cluster-management.io/v1\nkind: Policy\nspec:\n  a: '{{ `{{hub .ManagedClusterName hub}}` }}'\n";
    lab().write("chart/templates/policy.yaml", policy).is_clean();
}

#[test]
fn what_never_ends_is_one_error() {
    let repeated = |step: &str| {
        format!(
            "{{{{ $x := list 1 }}}}{{{{ range until 1000 }}}}{{{{ range until 1000 }}}}{{{{ {step} }}}}{{{{ end }}}}{{{{ end }}}}"
        )
    };
    let nested = format!(
        "{}{{{{ include \"a\" . }}}}{}",
        "{{ if 1 }}".repeat(limits::NESTING - 1),
        "{{ end }}".repeat(limits::NESTING - 1)
    );
    for template in [
        format!("{{{{ define \"a\" }}}}{nested}{{{{ end }}}}{{{{ template \"a\" }}}}"),
        "{{ $x := dict \"t\" \"{{ tpl .t . }}\" }}{{ tpl $x.t $x }}".to_owned(),
        "{{ $x := dict }}{{ set $x \"x\" $x | toYaml }}".to_owned(),
        "{{ repeat 9000000000 \"ab\" }}".to_owned(),
        "{{ printf \"%9000000000d\" 1 }}".to_owned(),
        "{{ range 9000000000 }}{{ end }}".to_owned(),
        repeated("$x = print $x $x"),
        repeated("$x = concat $x $x"),
        repeated("$x = list $x $x"),
    ] {
        lab().append(TEMPLATE, &template).finds_only(&["syntax/over-limit"]);
    }
    let circle = lab().append("chart/Chart.yaml", "dependencies:\n- {name: site, repository: 'file://.'}\n");
    circle.finds_only(&["syntax/over-limit"]);
}

#[test]
fn damaged_files_cause_no_panic() {
    const PIECES: [&str; 14] =
        ["{{", "}}", "-", "é", "\"", "(", "$", " | ", "{{ end }}", "{{ else }}", "\n", " -1 ", " nil ", "‹"];
    let whole = lab().write("argo/pit.yaml", application("parameters: [{name: 'hosts[0].role', value: master}]"));
    for seed in 0..120 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let path =
            *rng.choice(&[TEMPLATE, TEMPLATE, HELPERS, DEFAULTS, QUARRY, "argo/pit.yaml", "chart/Chart.yaml"]).unwrap();
        let mut text = whole.read(path);
        let start = rng.usize(..text.len());
        text.replace_range(start..text.len().min(start + rng.usize(..6)), rng.choice(PIECES).unwrap());
        let report = whole.clone().write(path, text).check();
        assert!(
            report.findings.iter().flat_map(|finding| &finding.labels).all(|label| whole.has(&label.path)),
            "seed {seed}"
        );
    }
}
