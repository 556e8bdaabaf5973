//! What answers on the cluster's ports.

use super::network::{identity, isolated, web};
use super::{API, API_INT, check, deploy, files, install_config_alone};

/// Leaves bootstrap alone behind 6443 and 22623, as health checks would.
const ONLY_BOOTSTRAP: [(&str, &str, &str); 6] = [("haproxy.cfg", "    server master", "#"); 6];

#[test]
fn a_port_that_is_not_bound() {
    isolated(|| {
        let _servers = deploy(&[("haproxy.cfg", "bind :22623", "bind :22624")]);
        let said = "lb/port-closed: port 22623 of 10.10.0.2 cannot be reached: connection refused";
        check(&files(), &[]).are(&[&format!("error {said}")]);
        check(&install_config_alone(), &["--dns-server=10.10.0.2"]).are(&[&format!("warning {said}")]);
    });
}

#[test]
fn one_dead_address_of_three() {
    isolated(|| {
        let three = "10.10.0.3 api.lab.example.test\n10.10.0.4 api.lab.example.test\n10.10.0.9 ";
        let two = "bind 10.10.0.2:6443,10.10.0.4:6443";
        let _servers = deploy(&[("cluster.hosts", "10.10.0.9 ", three), ("haproxy.cfg", "bind :6443", two)]);
        let folder = files();
        folder.replace("cluster.hosts", "10.10.0.9 ", three);
        check(&folder, &[]).are(&["error lb/port-closed: port 6443 of 10.10.0.3 "]);
    });
}

#[test]
fn during_an_install_it_says_what_is_up_and_fetches_no_config() {
    isolated(|| {
        let (_servers, own) = (deploy(&ONLY_BOOTSTRAP), identity(&[API, API_INT]));
        web("10.10.0.9:6443", Some(&own), |_| 200);
        let heard = web("10.10.0.9:22623", Some(&own), |head| if head.contains("worker") { 500 } else { 200 });
        check(&files(), &[]).are(&[]).say("master gives 200, HEAD /config/worker gives 500); bootstrap is up");
        assert!(heard.lock().unwrap().iter().all(|head| head.starts_with("HEAD ")));
        check(&files(), &["--phase=running"]).say("error lb/not-serving: 10.10.0.2:443 does not serve");
    });
}

#[test]
fn a_member_that_the_deployed_pool_lacks() {
    isolated(|| {
        let _servers = deploy(&[("haproxy.cfg", "server bootstrap 10.10.0.9:6443", "")]);
        web("10.10.0.9:6443", Some(&identity(&[API, API_INT])), |_| 200);
        check(&files(), &[]).are(&["warning lb/not-serving: 10.10.0.2:6443"]).say("though bootstrap is up");
    });
}

#[test]
fn a_port_that_was_deployed_in_http_mode() {
    isolated(|| {
        let _servers = deploy(&[("haproxy.cfg", "bind :22623", "bind :22623\n    mode http")]);
        check(&files(), &[]).are(&["error lb/not-serving: 10.10.0.2:22623"]).say("other than TLS");
    });
}

#[test]
fn a_wrong_certificate() {
    isolated(|| {
        let _servers = deploy(&[("haproxy.cfg", "server worker1 10.10.0.21:443", "#")]);
        web("10.10.0.20:443", Some(&identity(&["*.apps.old.example.test"])), |_| 200);
        check(&files(), &[])
            .are(&["error cert/wrongly-served: the certificate served at 10.10.0.2:443 is for *.apps.old"]);
    });
}

#[test]
fn a_certificate_other_than_the_one_in_the_files() {
    isolated(|| {
        let _servers = deploy(&[("haproxy.cfg", "server worker1 10.10.0.21:443", "#")]);
        let ([served, other], folder) = ([(); 2].map(|()| identity(&["*.apps.lab.example.test"])), files());
        web("10.10.0.20:443", Some(&served), |_| 200);
        folder.write("ingress.crt", served.cert.pem());
        check(&folder, &[]).are(&[]);
        folder.write("ingress.crt", other.cert.pem());
        check(&folder, &[]).are(&["warning cert/wrongly-served"]).say("is not the one in the files");
    });
}
