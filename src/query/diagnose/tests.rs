use std::collections::BTreeSet;
use std::io::Write;

use super::{Diagnosis, Scan, Status};
use crate::policy::signatures::SIGNATURES;
use crate::rules;
use crate::testing::Lab;
use crate::testing::certificates::leaf;

const REFUSED: &str = r#"Get "https://api.lab.test:6443/version": dial tcp 10.0.0.2:6443: connect: connection refused"#;

fn ids(log: impl AsRef<[u8]>) -> Vec<&'static str> {
    Scan::of(log.as_ref()).unwrap().sightings.iter().map(|sighting| sighting.signature.id.as_str()).collect()
}

#[test]
fn each_signature_fits_its_sample_and_no_other_does() {
    let samples = SIGNATURES.all.iter().map(|signature| (signature.id.as_str(), ids(&signature.sample)));
    let misfits: Vec<_> = samples.filter(|(id, found)| *found != [*id]).collect();
    assert!(misfits.is_empty(), "{misfits:#?}");
}

#[test]
fn every_rule_and_cause_exists_and_is_used() {
    for signature in &SIGNATURES.all {
        assert_eq!(SIGNATURES.all.iter().filter(|other| other.id == signature.id).count(), 1, "{}", signature.id);
        assert!(signature.inconclusive || !signature.causes.is_empty(), "{} has no cause", signature.id);
        assert!(signature.lines.iter().flat_map(|it| &it.fragments).all(|it| !it.is_empty()), "{}", signature.id);
        signature.causes.iter().for_each(|cause| assert!(SIGNATURES.causes.contains_key(cause), "no cause {cause}"));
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
    let log = format!("first\n{}{REFUSED}{}\nlast", "é ".repeat(21_820), " x".repeat(70_000));
    let scan = Scan::of(log.as_bytes()).unwrap();
    let sighting = &scan.sightings[0];
    assert_eq!((scan.lines, sighting.first_line, sighting.count), (3, 2, 1));
    assert!(sighting.quote.len() < 400 && sighting.quote.contains("connection refused"), "{}", sighting.quote);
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
            let quote = Scan::of(line.as_bytes()).unwrap().sightings.remove(0).quote;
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
    let sightings = Scan::of(log.as_bytes()).unwrap().sightings;
    assert!(sightings.iter().all(|sighting| sighting.signature.inconclusive), "{sightings:#?}");
}

/// Of the causes that ask what a finding is about, those that the files confirm.
fn confirmed(lab: &Lab) -> Vec<&'static str> {
    let log: String = SIGNATURES.all.iter().map(|signature| format!("{}\n", signature.sample)).collect();
    let diagnosis = lab.workspace(|workspace| Diagnosis::new(Scan::of(log.as_bytes()).unwrap(), workspace));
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
        assert_eq!(super::cluster_named_in(line).as_deref(), domain, "{line}");
    }
}
