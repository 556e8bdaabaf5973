//! Every output format, as its consumer would read it.

use serde_json::Value;

use crate::support::{Scratch, repository, servers};

const FORMATS: [&str; 8] = ["human", "concise", "json", "sarif", "github", "gitlab", "junit", "html"];
/// The page shows the date.
const NOW: &str = "--now=2026-06-01T12:00:00Z";

fn report(format: &str) -> String {
    Scratch::example("broken-missing-bootstrap").run(&["check", NOW, "--format", format]).stdout
}

#[track_caller]
fn assert_fits(schema: &std::path::Path, document: &Value) {
    // Copies of the SARIF schema from before its errata have a stray bracket in one pattern.
    let schema = std::fs::read_to_string(schema).unwrap().replace("{2}]?$", "{2}$");
    let schema: Value = serde_json::from_str(&schema).unwrap();
    let errors: Vec<String> =
        jsonschema::validator_for(&schema).unwrap().iter_errors(document).map(|error| error.to_string()).collect();
    assert_eq!(errors, Vec::<String>::new());
}

#[test]
fn json_fits_its_schema() {
    let report: Value = serde_json::from_str(&report("json")).unwrap();
    assert_fits(&repository().join("schemas/report.schema.json"), &report);
    assert_eq!(report["findings"][0]["labels"][0]["line"], 7);
}

#[test]
fn sarif_has_what_github_asks_for() {
    let log: Value = serde_json::from_str(&report("sarif")).unwrap();
    let rule = ["id", "shortDescription/text", "fullDescription/text", "help/text"]
        .map(|field| format!("/tool/driver/rules/0/{field}"));
    let region = ["startLine", "startColumn", "endLine", "endColumn"]
        .map(|field| format!("/results/0/locations/0/physicalLocation/region/{field}"));
    let others =
        ["/columnKind", "/results/0/partialFingerprints/primaryLocationLineHash", "/results/0/relatedLocations/0/id"]
            .map(str::to_owned);
    for pointer in rule.iter().chain(&region).chain(&others) {
        assert!(log["runs"][0].pointer(pointer).is_some_and(|value| value != ""), "{pointer}");
    }
    assert!(log["runs"][0]["results"][0]["message"]["text"].as_str().unwrap().contains("](1)"));
    match std::env::var_os("PRESHIFT_SARIF_SCHEMA") {
        Some(schema) => assert_fits(schema.as_ref(), &log),
        None => servers::skip("PRESHIFT_SARIF_SCHEMA does not name the OASIS schema"),
    }
}

#[test]
fn line_formats_begin_with_the_place() {
    assert!(report("concise").starts_with("haproxy.cfg:7:1: error[lb/missing-member]: "));
    assert!(report("github").starts_with("::error title=lb/missing-member,file=haproxy.cfg,line=7,endLine=7,col=1,"));
}

#[test]
fn gitlab_fingerprints_survive_a_moved_line() {
    let scratch = Scratch::example("broken-missing-bootstrap");
    let before = scratch.run(&["check", "--format", "gitlab"]).json();
    scratch.replace("haproxy.cfg", "defaults", "\ndefaults");
    let after = scratch.run(&["check", "--format", "gitlab"]).json();
    assert_eq!(before[0]["fingerprint"], after[0]["fingerprint"]);
    assert_eq!((&after[0]["location"]["lines"]["begin"], &after[0]["severity"]), (&8.into(), &"critical".into()));
}

#[test]
fn in_junit_an_error_is_a_failure() {
    let text = report("junit");
    let document = roxmltree::Document::parse(&text).unwrap();
    assert_eq!(document.descendants().filter(|node| node.has_tag_name("failure")).count(), 1);
    assert_eq!(document.root_element().attribute("failures"), Some("1"));
}

#[test]
fn the_page_marks_the_missing_link_and_loads_nothing() {
    let page = report("html");
    assert_eq!(page.matches(r#"<path class="error missing""#).count(), 1);
    assert!(
        page.contains("<td>master0</td>")
            && !page.contains("<script")
            && !page.contains("src=")
            && !page.contains("href=")
    );
}

#[test]
fn a_report_goes_to_a_file_while_the_log_shows_the_human_form() {
    let scratch = Scratch::example("broken-missing-bootstrap");
    let run = scratch.run(&["check", NOW, "--output", "sarif=out.sarif", "--output", "html=out.html"]);
    assert_eq!(run.stdout, report("human"));
    assert_eq!((scratch.read("out.sarif"), scratch.read("out.html")), (report("sarif"), report("html")));
}

#[test]
fn in_every_format_text_stays_text_and_no_secret_appears() {
    const SECRETS: [&str; 4] = ["c2VjcmV0OnMzY3IzdC10MGtlbg", "Tr0ub4dor", "St4tsPassw0rd", "Sh3llPassw0rd"];
    let (site, scratch) = (Scratch::example("upi-dnsmasq"), Scratch::new());
    let folder = "<img src=x>&\x1b[2J\n::warning::a,b";
    let config =
        site.read("install-config.yaml").replace("ZXhhbXBsZTpleGFtcGxl\"}}}'", &format!("{}\"}}}}'", SECRETS[0]));
    let proxy =
        format!("proxy: {{httpProxy: 'ftp://ops:{}@proxy', \"<script>\\e[31m\\n::error::]]>\": 1}}\n", SECRETS[1]);
    scratch.write(format!("{folder}/install-config.yaml"), config + &proxy);
    let stats = format!(
        "listen \"<script>\x1b]0;x\x07\"\n    bind :443\n    stats auth admin:{} \x1b[31m<script>\n",
        SECRETS[2]
    );
    scratch.write(format!("{folder}/haproxy.cfg"), site.read("haproxy.cfg") + &stats);
    scratch.write(
        format!("{folder}/proxy.sh"),
        format!("export https_proxy=http://ops:{}#@proxy:3128 # <script>\n", SECRETS[3]),
    );

    for format in FORMATS {
        let run = scratch.run(&["check", "--notes", "--verbose", "--openshift-version", "4.22", "--format", format]);
        let text = run.stdout + &run.stderr;
        assert!(run.status == 1 && text.contains("script"), "{format}: {text}");
        assert!(SECRETS.iter().all(|secret| !text.contains(secret)), "{format}: {text}");
        assert!(!text.contains(['\x1b', '\x07']), "{format}: {text}");
        let is_ours = |line: &str| format == "github" && line.contains(" title=");
        assert!(text.lines().all(|line| !line.trim_start().starts_with("::") || is_ours(line)), "{format}: {text}");
        match format {
            "json" | "sarif" | "gitlab" => drop(serde_json::from_str::<Value>(&text).unwrap()),
            "junit" => assert!(
                roxmltree::Document::parse(&text).unwrap().descendants().all(|node| !node.has_tag_name("script"))
            ),
            "html" => assert!(!text.contains("<script") && !text.contains("<img")),
            _ => {}
        }
    }
}
