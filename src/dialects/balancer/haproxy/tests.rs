use crate::dialects::dns::fixtures::each_mistake;
use crate::site::balancer::{Balancer, Bound, MemberState};
use crate::testing::Lab;

const FILE: &str = "haproxy.cfg";

fn changed(old: &str, new: &str) -> Lab {
    Lab::dnsmasq().replace(FILE, old, new)
}

fn read(text: &str, look: impl FnOnce(&Balancer)) {
    Lab::empty().write(FILE, text).workspace(|workspace| {
        let facts = &workspace.loaded.documents[0].facts;
        assert!(facts.defects.is_empty(), "{:#?}", facts.defects);
        look(&facts.balancers[0]);
    });
}

#[test]
fn a_section_takes_the_nearest_defaults_unless_it_names_others() {
    let text = "defaults web\n mode http\nbackend a\ndefaults\nbackend b\nbackend c from web\ndefaults x from web\nbackend d\n";
    read(text, |balancer| {
        let modes: Vec<bool> = balancer.pools.iter().map(|pool| pool.http_mode.is_some()).collect();
        assert_eq!(modes, [true, false, true, true]);
    });
}

#[test]
fn every_form_of_bind_is_read() {
    read(
        "listen a\n bind :80-81,10.0.0.1:443\n bind :::1\n bind [::]:2 v6only\n bind /run/s\n bind \"${A}:3\"\n",
        |balancer| {
            let any = |ipv4, ipv6| Bound::Any { ipv4, ipv6 };
            let only = Bound::Only(crate::site::Host::new("10.0.0.1"));
            let bound: Vec<Bound> = balancer.listeners.iter().map(|listener| listener.address.clone()).collect();
            assert_eq!(bound, [any(true, false), only, any(true, true), any(false, true), Bound::Unknown]);
            assert!(balancer.listeners[0].takes(81) && !balancer.listeners[0].takes(82));
        },
    );
}

#[test]
fn server_defaults_apply_to_later_lines_and_templates() {
    let text = "backend b\n server a 10.0.0.1\n default-server backup\n server-template t 2 10.0.0.2:+1\n \
        server w 10.0.0.3:1 weight 0\n # server c 10.0.0.4:1\n # server lines end here\n#backend old\n# server d 10.0.0.5:1\n";
    read(text, |balancer| {
        let members: Vec<_> = balancer.pools[0].members.iter().map(|it| (it.state, it.port_for(80).unwrap())).collect();
        use MemberState::*;
        assert_eq!(members, [(Active, 80), (Backup, 81), (Backup, 81), (Disabled, 1), (CommentedOut, 1)]);
    });
}

#[test]
fn each_refusal_is_one_finding() {
    for (old, new, words) in [
        ("listen https", "lisen https", "did you mean `listen`"),
        ("balance source", "balnce source", "did you mean `balance`"),
        ("listen https", "the two routers\nand more\nlisten https", "no keyword `the`"),
        ("bind :443", "bind 443", "no valid port"),
        ("bind :443", "bind\u{A0}:443", "non-breaking space"),
        ("listen https", "frontend https", "not allowed in `frontend https`"),
        ("listen http\n", "listen https\n", "two sections"),
        (" verify none", "", "verify none"),
        ("10.10.0.20:443", "10.10.0.300:443", "neither an address"),
        ("10.10.0.20:443 check", "10.10.0.20:443 chek", "did you mean `check`"),
        ("bind :443", "bind :443\n default_backend routers", "no backend named `routers`"),
        ("defaults", "\u{FEFF}defaults", "byte order mark"),
        ("defaults", "vi /etc/haproxy/haproxy.cfg\n\ndefaults", "before the first section"),
    ] {
        changed(old, new).errs("syntax/refused", &[words]);
        changed(old, new).finds_only(&["syntax/refused"]);
    }
}

#[test]
fn what_some_versions_accept_is_read_as_they_read_it() {
    let inline = changed("listen api\n    bind :6443", "listen api *:6443");
    for lab in [
        inline.replace(FILE, "listen http\n    bind :80", "listen http :80"),
        changed("timeout client 10m", "clitimeout 10m\n srvtimeout 10m"),
        changed("server worker1", "server worker0"),
        changed("balance source", "some-future-keyword on"),
        changed("10.10.0.21:80 check\n", "10.10.0.21:80 check"),
    ] {
        lab.finds_only(&["syntax/version-dependent"]);
    }
}

#[test]
fn a_leading_zero_is_octal() {
    changed("10.10.0.20:443", "10.10.0.020:443").errs("syntax/misread", &["10.10.0.16"]);
}

#[test]
fn what_cannot_be_known_is_no_fault() {
    changed("10.10.0.10:6443", "\"${MASTER0}:6443\"").is_clean();
    changed("    server bootstrap 10.10.0.9:6443\n", ".if defined(NEW)\n server bootstrap 10.10.0.9:6443\n.endif\n")
        .is_clean();
    Lab::dnsmasq().replace_all(FILE, "\n", "\r\n").is_clean();
}

#[test]
fn a_folder_of_parts_continues_the_main_file() {
    let whole = Lab::dnsmasq().read(FILE);
    let (main, rest) = whole.split_at(whole.find("listen api").unwrap());
    let lab = Lab::dnsmasq().write("conf.d/cluster.cfg", rest);
    lab.clone().write(FILE, main).is_clean();
    lab.write(FILE, main.replace("tcp", "http")).errs("lb/http-mode", &["6443"]);
}

#[test]
fn passwords_are_secret() {
    let text =
        "userlist u\n user a insecure-password hunter1\nlisten s\n stats auth admin:hunter2\n # stats auth a:hunter3\n";
    Lab::empty().write(FILE, text).workspace(|workspace| {
        let file = workspace.sources.file(workspace.loaded.documents[0].root());
        let secrets: Vec<&str> = file.secrets().into_iter().map(|range| &file.text[range]).collect();
        assert_eq!(secrets, ["hunter1", "admin:hunter2", "a:hunter3"]);
    });
}

#[test]
fn the_words_after_a_keyword_are_checked() {
    let with = |line: &str| changed("listen api\n", &format!("listen api\n    {line}\n"));
    for (line, words) in [
        ("stats enabel", "`enable`"),
        ("stats uri", "needs a value"),
        ("log 127.0.0.1 local", "log facility"),
        ("log 127.0.0.1 local0 inf", "`info`"),
        ("log 127.0.0.1", "a facility"),
        ("http-check expect 200", "status 200"),
        ("http-check expcet status 200", "`expect`"),
        ("tcp-request conection reject", "`connection`"),
    ] {
        with(line).errs("syntax/refused", &[words]);
        with(line).finds_only(&["syntax/refused"]);
    }
    with("http-check expect 200").repaired().is_clean();
    for line in [
        "log global",
        "log stdout len 200 format raw daemon info err",
        "log \"${TARGET}\"",
        "http-check expect ! rstatus ^5",
        "http-check set-var(check.a) int(1)",
    ] {
        with(line).is_quiet("syntax/refused");
    }
}

#[test]
fn each_mistake_has_its_code() {
    let rows = [
        ("haproxy/address-after-name", "listen b« |\n bind »:81"),
        ("haproxy/alert", ".if «1|0»\n.alert stop\n.endif"),
        ("haproxy/backend-loop", "default_backend «a|pool»"),
        ("haproxy/cannot-be-negated", "no option «httpchk|redispatch»"),
        ("haproxy/cannot-be-negated", "no «maxconn|log»"),
        ("haproxy/check-without-port", "server s 10.0.0.1«|:80» check"),
        ("haproxy/duplicate-section", "backend «pool|other»"),
        ("haproxy/duplicate-server", "server s 10.0.0.1:80\n server «s|t» 10.0.0.2:80"),
        ("haproxy/expect-without-status", "option httpchk\n http-check expect «|status »200"),
        ("haproxy/extra-value", "mode tcp «|# »only"),
        ("haproxy/header-in-version", "option httpchk GET / HTTP/1.1«\\r\\nHost:\\ a|»"),
        ("haproxy/missing-value", "retries« | 3»"),
        ("haproxy/missing-value", "stick-table «|type ip »size 1k"),
        ("haproxy/no-stick-table", "«|stick-table type ip size 1k\n »stick on src"),
        ("haproxy/no-stick-table", "stick-table type ip size 1k\n stick on src table «pool|a»"),
        ("haproxy/removed-keyword", "global\n tune.«chksize|bufsize» 32768"),
        ("haproxy/shared-name", "frontend «pool|other»\n bind :81"),
        ("haproxy/undefined-acl", "acl web dst_port 80\n http-request deny if «wbe|web»"),
        ("haproxy/undefined-server", "use-server «t|s» if TRUE\n server s 10.0.0.1:80"),
        ("haproxy/unknown-fetch", "acl tls «req.ssl_helo_type|req.ssl_hello_type» 1"),
        ("haproxy/unknown-fetch", "http-request deny if !{ «hrd|hdr»(host),lower a }"),
        ("haproxy/unknown-keyword", "global\n «tune.bufsise|tune.bufsize» 32768"),
        ("haproxy/unknown-keyword", "«|# »all the masters"),
        ("haproxy/unlisted-keyword", "server s 10.0.0.1:80 «novelty on|check»"),
        ("haproxy/unlisted-keyword", "«\nnovelty a\n  bind here\n  more there|»"),
        ("haproxy/incomplete-server", "server s« | 10.0.0.1:80»"),
        ("haproxy/incomplete-server", "server «|s »10.0.0.1:80 check"),
        ("haproxy/invalid-address", "bind 10.0.0.«300|30»:81"),
        ("haproxy/invalid-address", "server s 10.0.0.«300|30»:80"),
        ("haproxy/invalid-condition", "use_backend pool «when|if» TRUE"),
        ("haproxy/invalid-condition", "use_backend pool if { dst_port 80«| »}"),
        ("haproxy/invalid-name", "server s«/|-»1 10.0.0.1:80"),
        ("haproxy/invalid-port", "bind «|:»81"),
        ("haproxy/invalid-port", "server s 10.0.0.1:«65536|65535»"),
        ("haproxy/invalid-template-range", "server-template s «3-1|1-3» 10.0.0.1:80"),
        ("haproxy/invalid-time", "timeout client «5x|5s»"),
        ("haproxy/long-time-unit", "timeout client «5sec|5s»"),
        ("haproxy/misread-address", "server s 10.0.0.«020|20»:80"),
        ("haproxy/missing-value", "default_backend« | pool»"),
        ("haproxy/missing-value", "log 127.0.0.1« | local0»"),
        ("haproxy/mode-mismatch", "mode «http|tcp»\n default_backend pool"),
        ("haproxy/nothing-to-verify-with", "server s 10.0.0.1:80 ssl«| verify none»"),
        ("haproxy/out-of-range", "server s 10.0.0.1:80 weight «257|256»"),
        ("haproxy/out-of-range", "server s 10.0.0.1:80 inter «0|1s»"),
        ("haproxy/recent-keyword", "«traces|backend b»"),
        ("haproxy/removed-keyword", "«clitimeout|timeout client» 5s"),
        ("haproxy/space-in-address-list", "bind :81,« |»:82"),
        ("haproxy/ssl-without-certificate", "bind :81 ssl«| crt /etc/a.pem»"),
        ("haproxy/unbalanced-if", ".if 1«|\n.endif»"),
        ("haproxy/unbalanced-if", "«|.if 1\n».endif"),
        ("haproxy/unclosed-quote", "description 'a«|'»"),
        ("haproxy/undefined-acl", "acl web dst_port 80\n use_backend pool if «wbe|web»"),
        ("haproxy/undefined-backend", "default_backend «poll|pool»"),
        ("haproxy/undefined-defaults", "defaults base\nbackend b from «bass|base»"),
        (
            "haproxy/undefined-resolvers",
            "server s 10.0.0.1:80 resolvers «dsn|dns»\nresolvers dns\n nameserver n 10.0.0.2:53",
        ),
        ("haproxy/unknown-directive", "«.note|.notice» hello"),
        ("haproxy/unknown-keyword", "«balnce|balance» source"),
        ("haproxy/unknown-option", "server s 10.0.0.1:80 «chek|check»"),
        ("haproxy/unknown-value", "balance «sorce|source»"),
        ("haproxy/unknown-value", "server s 10.0.0.1:80 ssl verify «no|none»"),
        ("haproxy/unlisted-keyword", "«|# »some-future-keyword on"),
        ("haproxy/wrong-section", "«|global\n »daemon"),
        ("haproxy/wrong-section", "«global|defaults»\n mode tcp"),
        ("haproxy/wrong-section", "«defaults|frontend f»\n bind :81"),
        ("haproxy/wrong-section", "«defaults|frontend f\n bind :81»\n acl web dst_port 80"),
        ("haproxy/wrong-section", "«frontend|backend» b\n server s 10.0.0.1:80"),
    ];
    each_mistake(
        |text| Lab::empty().write(FILE, format!("global\nbackend pool\nlisten a\n bind :80\n {text}\n")),
        &rows,
    );
}

#[test]
fn so_has_each_mistake_of_the_whole_file() {
    let rows = [
        ("haproxy/no-final-newline", "listen a\n bind :80«|\n»"),
        ("haproxy/outside-section", "«|# »vi haproxy.cfg\nglobal\nlisten a\n bind :80\n"),
        ("file/over-limit", "backend b\n server-template s «2000000000|2» 10.0.0.1:80\n"),
    ];
    each_mistake(|text| Lab::empty().write(FILE, text), &rows);
}

#[test]
fn conditions_nest_only_so_deep() {
    let nested = |depth| Lab::dnsmasq().append(FILE, &(".if 1\n".repeat(depth) + &".endif\n".repeat(depth)));
    nested(1000).errs("syntax/over-limit", &["nested `.if` blocks"]);
    nested(3).is_clean();
}

#[test]
fn a_repeated_mistake_is_one_finding_and_is_repaired_everywhere() {
    let lab = Lab::dnsmasq().replace_all(FILE, ":443 check", ":443 chek");
    lab.finds_only(&["syntax/refused"]);
    assert_eq!(lab.errs("syntax/refused", &["`check`"]).labels.len(), 2);
    lab.repaired().is_clean();
}

#[test]
fn a_bind_in_a_backend_opens_no_port() {
    changed("listen https", "backend https").errs("lb/port-not-bound", &["serves nobody"]);
}

#[test]
fn a_rule_that_picks_the_server_hides_the_pool() {
    read("backend a\n use-server s if TRUE\n server s 10.0.0.1:80\nbackend b\n", |balancer| {
        assert_eq!(balancer.pools.iter().map(|pool| pool.gaps.len()).collect::<Vec<_>>(), [1, 0]);
    });
}

#[test]
fn what_1_5_lets_pass_is_no_error_in_a_file_for_it() {
    let twice = |head: &str| Lab::empty().write("haproxy.cfg", format!("defaults\n{head}\n{head}\n"));
    twice("frontend web\n bind :81").errs("haproxy/duplicate-section", &[]);
    twice("frontend web :81").warns("haproxy/duplicate-section", &["1.6"]);
}

#[test]
fn a_member_is_commented_out_whatever_stands_before_it() {
    let with = |remark: &str| {
        Lab::dnsmasq().replace_all("haproxy.cfg", "server bootstrap", &format!("{remark}server bootstrap"))
    };
    assert_eq!(with("# this server is gone: ").check().findings.len(), with("# ").check().findings.len());
    with("# gone #").warns("lb/missing-member", &["bootstrap"]);
}

#[test]
fn the_directives_of_terraform_are_unknown_lines() {
    let looped = Lab::dnsmasq().replace("haproxy.cfg", "server bootstrap", "%{ if a == b ~}\n server bootstrap");
    looped.append("haproxy.cfg", "%{ endif ~}\n").is_clean();
}

#[test]
fn a_copy_of_a_fragment_is_not_read() {
    let stale = "backend old\n  server a 10.9.0.1:6443 chek\n";
    let lab = Lab::dnsmasq().write("conf.d/more.cfg", "backend spare\n  server a 10.9.0.1:81\n");
    lab.clone().write("conf.d/more.cfg.bak", stale).is_clean();
    lab.write("conf.d/old.cfg", stale).errs("syntax/refused", &["chek"]);
}

#[test]
fn a_stated_version_decides() {
    let on = |version: &str, text: &str| {
        let settings = format!("version = 1\n[programs]\nhaproxy = '{version}'\n");
        Lab::empty().write("preshift.toml", settings).write(FILE, format!("global\n{text}\n"))
    };
    let shared = "frontend a\n bind :80\n default_backend a\nbackend a";
    on("3.3", shared).errs("haproxy/shared-name", &["`a`"]);
    on("3.2", shared).is_quiet("syntax/refused");
    on("2.6.12", " nbproc 2").errs("haproxy/removed-keyword", &["2.6", "`nbproc`"]);
    on("2.4", " nbproc 2").is_quiet("syntax/version-dependent");
    on("2.4", "listen a\n bind :80 shards 2").warns("haproxy/recent-keyword", &["`shards`"]);
    on("3.4", "listen a\n bind :80 cc cubic tcp-ss 1").is_quiet("syntax/version-dependent");
    on("3.4", "backend a\n server s 10.0.0.1:80 set-proxy-v2-tlv-fmt(0xE5)").is_quiet("syntax/refused");
}
