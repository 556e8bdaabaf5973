//! The mirror registry, the proxy, BMCs and time sources.

use super::network::{Identity, identity, isolated, time_server, web};
use super::{check, deploy, files};
use crate::support::Scratch;

const MIRROR: &str = "bastion.lab.example.test";

fn mirrored(trusted: &Identity, more: &str) -> Scratch {
    let folder = files();
    let source =
        |name| format!("- source: quay.io/openshift-release-dev/{name}\n  mirrors: ['{MIRROR}:5000/{name}']\n");
    let config = folder.read("install-config.yaml").replace("registry.redhat.io", &format!("{MIRROR}:5000"));
    let (release, content) = (source("ocp-release"), source("ocp-v4.0-art-dev"));
    let bundle = trusted.cert.pem().trim_end().replace('\n', "\n  ");
    let config = format!("{config}imageDigestSources:\n{release}{content}additionalTrustBundle: |\n  {bundle}\n{more}");
    folder.write("install-config.yaml", config);
    folder
}

const LIVE_RULES: &str = "--select=host,cert/wrongly-served,proxy/unusable";

#[test]
fn the_mirror_must_answer_and_be_trusted() {
    isolated(|| {
        let (_servers, own) = (deploy(&[]), identity(&[MIRROR]));
        check(&mirrored(&own, ""), &[LIVE_RULES]).are(&["error host/unreachable: the mirror registry"]);
        let heard = web("10.10.0.2:5000", Some(&own), |_| 401);
        check(&mirrored(&own, ""), &[LIVE_RULES]).are(&[]);
        check(&mirrored(&identity(&[MIRROR]), ""), &[LIVE_RULES])
            .are(&["error cert/wrongly-served"])
            .say("not trusted");
        assert!(heard.lock().unwrap().iter().all(|head| head.starts_with("GET /v2/") && !head.contains("Auth")));
    });
}

#[test]
fn the_proxy_is_tried_without_its_login() {
    isolated(|| {
        let (_servers, own) = (deploy(&[]), identity(&[MIRROR]));
        let through = |login| mirrored(&own, &format!("proxy:\n  httpsProxy: http://{login}10.10.0.3:3128\n"));
        check(&through(""), &[LIVE_RULES]).are(&["error proxy/unusable"]).say("connection refused");
        let heard = web("10.10.0.3:3128", None, |_| 407);
        check(&through(""), &[LIVE_RULES]).are(&["error proxy/unusable"]).say("test:5000 with 407");
        check(&through("ops:hunter2@"), &[LIVE_RULES]).are(&[]);
        assert!(!through("ops:hunter2@").run(&["check", "--live", "--dry-run"]).stdout.contains("hunter2"));
        assert!(heard.lock().unwrap().iter().all(|head| head.starts_with("CONNECT ") && !head.contains("Auth")));
    });
}

#[test]
fn a_bmc_is_asked_for_its_certificate_and_nothing_else() {
    isolated(|| {
        let _servers = deploy(&[]);
        let with_bmc = |is_lax: bool| {
            let bmc = format!(
                "{{address: 'redfish://10.10.0.40:8443/x', username: a, password: b, disableCertificateVerification: {is_lax}}}"
            );
            let folder = files();
            folder.replace(
                "install-config.yaml",
                "none: {}",
                &format!("baremetal: {{hosts: [{{name: a, bmc: {bmc}}}]}}"),
            );
            check(&folder, &[LIVE_RULES])
        };
        with_bmc(true).are(&["error host/unreachable: the BMC 10.10.0.40"]);
        let heard = web("10.10.0.40:8443", Some(&identity(&["idrac.test"])), |_| 200);
        with_bmc(true).are(&[]);
        with_bmc(false).are(&["is for idrac.test, not 10.10.0.40"]);
        assert!(heard.lock().unwrap().iter().all(String::is_empty));
    });
}

#[test]
fn each_time_source_is_asked_for_its_offset() {
    isolated(|| {
        let (_servers, folder) = (deploy(&[]), files());
        let sources = "dhcp-option=option:ntp-server,10.10.0.3,10.10.0.4,10.10.0.5\n";
        folder.write("dnsmasq.conf", folder.read("dnsmasq.conf") + sources);
        time_server("10.10.0.3:123", 60);
        time_server("10.10.0.4:123", 605);
        check(&folder, &[])
            .are(&["warning host/time-source: the time source 10.10.0.4 is 60", "10.10.0.5 does not answer"])
            .say("note host/time-source: the time source 10.10.0.3 is ");
    });
}
