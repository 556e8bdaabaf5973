use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::source::secrets::Hidden;
use crate::testing::Lab;

fn with_contents(contents: &str) -> String {
    format!(
        r#"{{"ignition":{{"version":"3.2.0"}},"storage":{{"files":[{{"path":"/etc/motd","contents":{contents}}}]}}}}"#
    )
}

fn lab(text: &str) -> Lab {
    Lab::empty().write("node.ign", text)
}

fn packed(bytes: &[u8]) -> String {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    STANDARD.encode(encoder.finish().unwrap())
}

#[test]
fn every_encoding_of_contents_is_read() {
    let gzip = format!(r#"{{"compression":"gzip","source":"data:;base64,{}"}}"#, packed(b"hello"));
    for contents in [r#"{"source":"data:,a%20b"}"#, r#"{"source":"data:text/plain;base64,aGk="}"#, &gzip] {
        lab(&with_contents(contents)).is_clean();
    }
}

#[test]
fn damage_is_a_located_error() {
    for (contents, words) in [
        (r#"{"source":"data:;base64,a!k="}"#, "/etc/motd is not valid base64"),
        (r#"{"source":"data:,100%"}"#, "begins no escape"),
        (r#"{"source":"data:hello"}"#, "without a comma"),
        (r#"{"compression":"gzip","source":"data:,plain"}"#, "not the gzip data"),
        (r#"{"source":"data:,é",}"#, "not valid JSON: "),
    ] {
        let finding = lab(&with_contents(contents)).errs("syntax/refused", &[words]);
        assert!(finding.labels[0].column > 70, "{contents}");
    }
    lab(r#"{"ignition":{"vers"#).errs("syntax/refused", &["ends too early"]);
    lab("").errs("syntax/refused", &["ends too early"]);
}

#[test]
fn a_template_is_not_damaged() {
    lab(&with_contents("${contents}")).is_quiet("syntax/refused");
    lab(&with_contents(r#"{"source":"data:;base64,<paste here>"}"#)).is_quiet("syntax/refused");
}

#[test]
fn unpacking_is_bounded() {
    let member = STANDARD.decode(packed(&vec![0; 1 << 20])).unwrap();
    let contents =
        format!(r#"{{"compression":"gzip","source":"data:;base64,{}"}}"#, STANDARD.encode(member.repeat(40)));
    lab(&with_contents(&contents)).errs("syntax/over-limit", &["unpacked"]);
}

#[test]
fn blobs_are_masked_even_in_a_damaged_file() {
    let whole = with_contents(r#"{"source":"data:;base64,aHVudGVyMg=="}"#);
    let state = r#"{"*tls.RootCA": {"FileList": [{"Data": "aHVudGVyMg=="}]}}"#;
    for (path, text) in [
        ("a.ign", &whole[..]),
        ("a.ign", &whole[..whole.len() - 7]),
        ("a.ign", &whole.replacen("\"path", "path", 1)),
        (".openshift_install_state.json", state),
    ] {
        let shown: String = Lab::empty()
            .write(path, text)
            .workspace(|workspace| workspace.sources.iter().map(|file| Hidden::of(file).text()).collect());
        assert!(!shown.contains("aHVudGVy"), "{shown}");
    }
}

#[test]
fn the_machine_configs_of_one_file_share_its_bound() {
    let data = STANDARD.encode(STANDARD.decode(packed(&vec![0; 1 << 20])).unwrap().repeat(20));
    let files = format!("[{{path: /a, contents: {{compression: gzip, source: 'data:;base64,{data}'}}}}]");
    let head = "---\napiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig";
    let config = format!("{head}\nspec:\n  config:\n    storage:\n      files: {files}\n");
    Lab::empty().write("a.yaml", config.repeat(2)).errs("syntax/over-limit", &["unpacked"]);
    Lab::empty().write("a.yaml", config).is_quiet("syntax/over-limit");
}
