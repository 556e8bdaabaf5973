//! `preshift trace`.

use crate::support::Scratch;

#[test]
fn each_hop_has_its_file_and_line() {
    let run = Scratch::example("upi-dnsmasq").run(&["trace", "api-int.lab.example.test:22623"]);
    assert_eq!(run.status, 0, "{run:#?}");
    for hop in [
        "record api-int.lab.example.test  [cluster.hosts:",
        "address 10.10.0.2",
        "listener listen machine-config  [haproxy.cfg:17]",
        "member 10.10.0.9:22623, bootstrap (bootstrap)  [haproxy.cfg:18]",
    ] {
        assert!(run.stdout.contains(hop), "no {hop} in\n{}", run.stdout);
    }
}

#[test]
fn json_nests_the_hops_and_resolves_members() {
    let trace = Scratch::example("upi-bind").run(&["trace", "x.apps.prod.acme.test:443", "--format", "json"]).json();
    let kinds = std::iter::successors(Some(&trace["hops"][0]), |hop| hop["next"].get(0));
    let last = kinds.last().unwrap();
    assert_eq!((trace["status"].as_str(), last["kind"].as_str()), (Some("passes"), Some("member")));
    assert!(last["subject"].as_str().unwrap().starts_with("10.30.0."), "{last}");
}

#[test]
fn a_dead_end_fails_and_an_unknown_one_does_not() {
    let site = Scratch::example("upi-dnsmasq");
    let run = site.run(&["trace", "api.lab.example.test:6444"]);
    assert!(run.status == 1 && run.stdout.contains("× listener port 6444"), "{run:#?}");
    std::fs::remove_file(site.path().join("haproxy.cfg")).unwrap();
    let run = site.run(&["trace", "api.lab.example.test:6443"]);
    assert!(run.status == 0 && run.stdout.contains("no load balancer files"), "{run:#?}");
    assert_eq!(site.run(&["trace", "api.lab.example.test"]).status, 2);
}

#[test]
fn the_proxy_decision_comes_first_and_shows_no_password() {
    let site = Scratch::example("upi-dnsmasq");
    site.write(
        "profile.d/proxy.sh",
        "export https_proxy=http://me:hunter2@proxy.test:3128\nexport no_proxy=.apps.lab.example.test\n",
    );
    let trace = |destination| site.run(&["trace", destination]).stdout;
    let (api, console) = (trace("api.lab.example.test:6443"), trace("console.apps.lab.example.test:443"));
    assert!(
        api.contains("sent to the proxy in https_proxy  [profile.d/proxy.sh:1]") && !api.contains("hunter2"),
        "{api}"
    );
    assert!(console.contains("direct because of `.apps.lab.example.test`"), "{console}");
}
