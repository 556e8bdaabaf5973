use std::collections::BTreeSet;
use std::io::Write;

use super::diagnosis::cluster_named_in;
use super::{Course, Diagnosis, Status, matcher};
use crate::check::Request;
use crate::policy::signatures::{Pattern, SIGNATURES, Signature, Weight};
use crate::rules;
use crate::source::files::{FileSystem, Overlay};
use crate::source::secrets::MASK;
use crate::testing::Lab;
use crate::testing::certificates::leaf;

const REFUSED: &str = r#"Get "https://api.lab.test:6443/version": dial tcp 10.0.0.2:6443: connect: connection refused"#;

fn diagnose_beside(site: &dyn FileSystem, mut request: Request, log: &[u8]) -> Diagnosis {
    let (files, logs) = (Overlay::on(site).with("install.log", log.to_vec()), ["install.log".into()]);
    request.paths = vec![".".into()];
    Diagnosis::new(&files, request, &logs, super::read(&files, &logs, &mut |_| ()).unwrap()).unwrap()
}

fn diagnose(log: impl AsRef<[u8]>) -> Diagnosis {
    diagnose_beside(&Overlay::default(), Request::default(), log.as_ref())
}

fn ids(log: impl AsRef<[u8]>) -> Vec<&'static str> {
    let files = Overlay::default().with("log", log.as_ref().to_vec());
    let scan = super::read(&files, &["log".into()], &mut |_| ()).unwrap();
    scan.sightings.iter().map(|(_, sighting)| sighting.signature.id.as_str()).collect()
}

fn verdict(log: impl AsRef<[u8]>) -> Vec<&'static str> {
    diagnose(log).verdict.iter().map(|cause| cause.id).collect()
}

fn filled(signature: &Signature, pattern: &Pattern) -> String {
    format!("{}{}", if signature.errors_only { "ERROR " } else { "" }, pattern.text.replace('…', " x "))
}

fn sample(signature: &Signature) -> String {
    signature.sample.clone().unwrap_or_else(|| filled(signature, &signature.lines[0]))
}

#[test]
fn each_signature_fits_its_sample_and_no_other_does() {
    let samples = SIGNATURES.all.iter().map(|signature| (signature.id.as_str(), ids(sample(signature))));
    let misfits: Vec<_> = samples.filter(|(id, found)| *found != [*id]).collect();
    assert!(misfits.is_empty(), "{misfits:?}");
}

#[test]
fn no_pattern_is_hidden_by_another_or_fits_almost_anything() {
    let patterns = SIGNATURES.all.iter().flat_map(|signature| signature.lines.iter().map(move |it| (signature, it)));
    let is_sound = |signature: &'static Signature, pattern| {
        matcher::anchor(pattern).len() >= 5 && ids(filled(signature, pattern)).contains(&&*signature.id)
    };
    let faulty: Vec<_> = patterns.filter(|&(signature, it)| !is_sound(signature, it)).map(|(_, it)| &it.text).collect();
    assert!(faulty.is_empty(), "{faulty:?}");
}

#[test]
fn every_rule_and_cause_exists_and_is_used() {
    for signature in &SIGNATURES.all {
        assert_eq!(SIGNATURES.all.iter().filter(|other| other.id == signature.id).count(), 1, "{}", signature.id);
        let needs_cause = !matches!(signature.weight, Weight::Inconclusive | Weight::Context);
        assert!(!needs_cause || !signature.causes.is_empty(), "{} has no cause", signature.id);
        assert!(signature.lines.iter().flat_map(|it| it.text.split('…')).all(|it| !it.is_empty()), "{}", signature.id);
        for cause in signature.causes.iter().chain(&signature.rules_out) {
            assert!(SIGNATURES.causes.contains_key(cause), "no cause {cause}");
        }
        let detail = signature.detail.as_deref().unwrap_or("host");
        let detail = matcher::constant(SIGNATURES.details.get(detail).map_or(detail, String::as_str));
        assert!(detail.captures_len() > 1, "the detail of {} has no group", signature.id);
    }
    for (id, cause) in &SIGNATURES.causes {
        assert!(SIGNATURES.all.iter().any(|signature| signature.causes.contains(id)), "{id} causes nothing");
        cause.rules.iter().for_each(|rule| assert!(rules::find(rule).is_some(), "no rule {rule}"));
        for kind in &cause.kinds {
            assert!(crate::dialects::all().any(|dialect| dialect.kind == kind), "no kind {kind}");
        }
    }
}

#[test]
fn a_line_is_known_however_it_was_saved() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(REFUSED.as_bytes()).unwrap();
    let coloured = REFUSED.replace("refused", "\x1B[1;31mrefused\x1B[0m");
    for log in [
        coloured.clone().into_bytes(),
        serde_json::to_vec(&serde_json::to_string(&coloured).unwrap()).unwrap(),
        REFUSED.to_uppercase().into_bytes(),
        format!("\u{FEFF}{REFUSED}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [b"\x7fELF\0\xFF\\u\xC3\\".as_slice(), REFUSED.as_bytes(), b"\0\xFE"].concat(),
        gzip.finish().unwrap(),
    ] {
        assert_eq!(ids(&log), ["api-refused"], "{}", String::from_utf8_lossy(&log));
    }
}

#[test]
fn an_overlong_line_is_searched_whole_and_counted_once() {
    // The match lies across the end of the second block.
    let log = format!("first\n{}{REFUSED}{}\nlast", "é ".repeat(87_365), " x".repeat(170_000));
    let diagnosis = diagnose(log);
    let seen = &diagnosis.symptoms[0].evidence;
    assert_eq!((diagnosis.lines_read, seen.line, seen.count), (3, 2, 1));
    assert!(seen.quote.len() < 400 && seen.quote.contains("connection refused"), "{}", seen.quote);
}

#[test]
fn lines_are_numbered_and_counted_across_blocks() {
    let diagnosis = diagnose(format!("{}{}", "quiet\n".repeat(30_000), format!("{REFUSED}\n").repeat(2000)));
    let seen = &diagnosis.symptoms[0].evidence;
    assert_eq!((seen.line, seen.last_line, seen.count), (30_001, 32_000, 2000));
}

#[test]
fn a_line_that_goes_on_outweighs_one_that_stops() {
    let (full, early) = ("Error: found busy partitions\n", "x509: certificate relies on legacy Common Name field\n");
    let quiet = "quiet\n".repeat(100);
    assert_eq!(verdict(format!("{early}{quiet}{full}")), ["disk-in-use", "common-name"]);
    assert_eq!(verdict(format!("{full}{quiet}{early}")), ["common-name", "disk-in-use"]);
}

#[test]
fn a_line_that_healthy_installs_log_is_a_lead_only_while_it_lasts() {
    let slow = "apply request took too long\n";
    assert!(diagnose(slow).verdict[0].inconclusive);
    assert!(verdict(format!("{slow}{}", "quiet\n".repeat(100))).is_empty());
}

#[test]
fn what_the_install_got_past_is_no_cause() {
    let (up, done) = ("level=info msg=API v1.29.6 up\n", "level=info msg=Install complete!\n");
    let failed = "level=fatal msg=x509: certificate relies on legacy Common Name field\n";
    assert_eq!(diagnose(format!("{REFUSED}\n{up}")).symptoms[0].evidence.course, Course::Passed);
    assert_eq!(verdict(format!("{failed}{up}")), ["common-name"]);
    let mended = diagnose(format!("{failed}{up}{done}"));
    assert!(mended.verdict.is_empty() && mended.first_error.is_none());
    // The installer appends each run to the same log.
    assert_eq!(verdict(format!("{done}{failed}")), ["common-name"]);
}

#[test]
fn a_refusal_names_its_fields() {
    let refusal = r#"invalid "install-config.yaml" file: [compute[0].hyperthreading: Unsupported value: "on", publish: Required value]"#;
    let cause = diagnose(refusal).verdict.remove(0);
    assert_eq!((cause.id, cause.detail.as_deref()), ("invalid-config", Some("compute[0].hyperthreading and publish")));
    assert_eq!(diagnose(REFUSED).verdict[0].detail.as_deref(), Some("api.lab.test:6443"));
}

#[test]
fn a_secret_that_the_installer_refuses_is_not_repeated() {
    for field in ["pullSecret", "platform.vsphere.password"] {
        let diagnosis = diagnose(format!(
            r#"level=fatal invalid "install-config.yaml" file: {field}: Invalid value: "hunter": no"#
        ));
        assert_eq!(diagnosis.verdict[0].detail.as_deref(), Some(field));
        assert!(!serde_json::to_string(&diagnosis).unwrap().contains("hunter"), "{diagnosis:#?}");
    }
}

#[test]
fn the_first_fatal_line_is_preferred_to_an_earlier_error() {
    let diagnosis = diagnose("fine\nlevel=error msg=odd\nlevel=fatal msg=odder\nlevel=fatal msg=oddest\n");
    assert_eq!(diagnosis.first_error.map(|error| (error.line, error.quote)), Some((3, "level=fatal msg=odder".into())));
}

#[test]
fn the_first_error_is_not_one_of_an_earlier_run() {
    let log = "level=fatal msg=odd\nWaiting up to 20m0s for the Kubernetes API\nlevel=error msg=odder\n";
    assert_eq!(diagnose(log).first_error.map(|error| error.line), Some(3));
}

#[test]
fn the_installers_last_run_counts_most() {
    let runs =
        |first, second| format!("level=fatal msg={first}\nmsg=OpenShift Installer 4.18.1\nlevel=fatal msg={second}\n");
    assert_eq!(verdict(runs("missing rendezvousIP", "executable file not found in $PATH"))[0], "tool-missing");
    assert_eq!(diagnose(runs("odd", "odder")).first_error.map(|error| error.line), Some(3));
    assert!(verdict("FATAL missing rendezvousIP\nINFO Generated ISO at agent.x86_64.iso.\n").is_empty());
}

#[test]
fn an_unknown_error_is_quoted_down_to_its_reason() {
    let chain = r#"failed to fetch dependency of \"Cluster ID\": "#.repeat(9);
    let line = format!(r#"time="2026-01-15T10:00:00Z" level=fatal msg="failed to fetch Metadata: {chain}odd""#);
    assert_eq!(diagnose(line).first_error.unwrap().quote, r#"level=fatal msg="odd""#);
}

#[test]
fn a_common_phrase_counts_only_in_an_error() {
    let denied = "open /srv/lab/auth: permission denied";
    assert_eq!(verdict(format!("level=fatal msg={denied}")), ["file-permissions"]);
    assert!(verdict(format!("kubelet[900]: rpc error: {denied}")).is_empty());
}

#[test]
fn the_sample_of_each_signature_is_quoted_without_a_mask() {
    let samples = SIGNATURES.all.iter().filter_map(|signature| signature.sample.as_deref());
    for symptom in diagnose(Vec::from_iter(samples).join("\n")).symptoms {
        assert!(!symptom.evidence.quote.contains(MASK), "{}", symptom.evidence.quote);
    }
}

#[test]
fn a_quote_holds_no_secret() {
    for secret in [
        r#"user: "kubeadmin", and password: "hunt3r""#,
        "kubeadmin hunt3-Ab3de-Fg5ij-Kl7no",
        "Authorization: Bearer hunt3r",
        "oc login --token=sha256~hunt3r",
        "https://me:hunt3r@proxy.test",
        "https://images.test/boot.iso?sig=hunt3r",
        r#"{\"auths\":{\"quay.io\":{\"auth\":\"hunt3r\"}}}"#,
        "eyJhbGciOiJSUzI1NiJ9.hunt3r.abc",
    ] {
        for line in [format!("{secret} {REFUSED}"), format!("{REFUSED} {secret}")] {
            let quote = diagnose(line).symptoms.remove(0).evidence.quote;
            assert!(!quote.contains("hunt3") && quote.contains("connection refused"), "{quote}");
        }
    }
}

#[test]
fn the_lines_of_a_good_install_prove_nothing() {
    let log = "level=info msg=Waiting up to 20m0s for the Kubernetes API at https://api.lab.test:6443...\n\
               ignition[712]: GET https://api-int.lab.test:22623/config/master: attempt #1\n\
               TASK [openshift_control_plane : Wait for control plane pods to appear]\nlevel=info msg=Install complete!\n\
               rejected connection from \"127.0.0.1:40512\" (error \"tls: bad certificate\", ServerName \"\")";
    let more = "NodeControllerDegraded: All master nodes are ready\n\
                machine-config-daemon-firstboot.service: Failed with result 'signal'.\nFLAG: --goaway-chance=\"0\"\n\
                Get \"https://10.128.0.9:8443/healthz\": dial tcp 10.128.0.9:8443: connect: connection refused";
    assert!(diagnose(log).symptoms.iter().all(|symptom| symptom.inconclusive));
    assert_eq!(ids(more), [""; 0]);
}

/// Of the causes that ask what a finding is about, those that the files confirm.
fn confirmed(lab: &Lab) -> Vec<&'static str> {
    let log: String = SIGNATURES.all.iter().map(|signature| sample(signature) + "\n").collect();
    let diagnosis = lab.workspace(|workspace| {
        let saved = workspace.sources.iter().filter(|file| file.origin.is_none());
        let site = saved.fold(Overlay::default(), |site, file| site.with(&file.path, file.text.clone().into()));
        let (stated, now) = (workspace.options.stated.clone(), Some(workspace.options.now));
        diagnose_beside(&site, Request { stated, now, ..Request::default() }, log.as_bytes())
    });
    let causes = diagnosis.symptoms.iter().flat_map(|symptom| &symptom.causes);
    let ids = causes.filter(|cause| cause.status == Status::Confirmed).map(|cause| cause.id);
    Vec::from_iter(ids.filter(|id| !SIGNATURES.causes[*id].about.is_empty()).collect::<BTreeSet<_>>())
}

#[test]
fn a_finding_confirms_only_the_causes_of_its_subject() {
    let balancer = |old, new| Lab::dnsmasq().replace("haproxy.cfg", old, new);
    let etcd = |file: &str| {
        Lab::example("okd-3.11")
            .write(&format!("nodes/master1.okd.example.test/etc/etcd/{file}"), leaf(&["old.test"]).self_signed().pem())
    };
    for (lab, causes) in [
        (Lab::dnsmasq(), &[][..]),
        (balancer("10.10.0.9:22623", "10.10.0.9:6443"), &["config-pool"]),
        (balancer("bind :80\n", "bind :8080\n"), &["ingress-pool"]),
        (balancer("10.10.0.11:6443", "10.10.0.111:6443"), &["api-pool"]),
        (Lab::dnsmasq().drop_lines("dnsmasq.conf", "address=/apps"), &["apps-name"]),
        (Lab::dnsmasq().replace("cluster.hosts", "api-int", "other"), &["api-int-name"]),
        (
            Lab::dnsmasq().replace("install-config.yaml", "name: lab", "name: lab2"),
            &["api-int-name", "api-name", "apps-name"],
        ),
        (etcd("peer.crt"), &["etcd-certificates"]),
        (etcd("generated_certs/etcd-master1.okd.example.test/server.crt"), &["etcd-certificates"]),
    ] {
        assert_eq!(confirmed(&lab), causes);
    }
}

#[test]
fn a_cluster_is_named_by_a_url_of_its_api() {
    for (line, domain) in [
        (REFUSED, Some("lab.test")),
        ("GET https://api-int.Lab.test:22623/config/master: attempt #1", Some("lab.test")),
        ("Waiting for the Kubernetes API at https://api.lab.test:6443...", Some("lab.test")),
        ("GET https://api.openshift.com:443/graph", None),
    ] {
        assert_eq!(cluster_named_in(line).as_deref(), domain, "{line}");
    }
}
