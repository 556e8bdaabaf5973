use crate::dialects::dns::fixtures::each_mistake;
use crate::testing::Lab;

const FILE: &str = "nginx.conf";

fn blocks() -> String {
    let pools = [("api", 6443, 9..=12), ("mcs", 22623, 9..=12), ("https", 443, 20..=21), ("plain", 80, 20..=21)];
    let block = |(name, port, hosts): (&str, u16, std::ops::RangeInclusive<u8>)| {
        let servers: String = hosts.map(|host| format!("    server 10.10.0.{host}:{port} max_fails=2;\n")).collect();
        format!("  upstream {name} {{\n{servers}  }}\n  server {{\n    listen {port};\n    proxy_pass {name};\n  }}\n")
    };
    pools.map(block).concat()
}

fn lab() -> Lab {
    Lab::dnsmasq().remove("haproxy.cfg").write(FILE, format!("events {{}}\nstream {{\n{}}}\n", blocks()))
}

fn changed(old: &str, new: &str) -> Lab {
    lab().replace(FILE, old, new)
}

#[test]
fn the_same_rules_judge_it_and_repairs_are_in_its_words() {
    lab().is_clean();
    let lacking = lab().drop_lines(FILE, "10.10.0.9:22623");
    lacking.errs("lb/missing-member", &["bootstrap", "server 10.10.0.9:22623 max_fails=2;"]);
    lacking.repaired().is_clean();
    changed("server 10.10.0.9:6443", "# server 10.10.0.9:6443").warns("lb/missing-member", &["commented out"]);
    changed("listen 6443", "listen 6443 ssl").errs("lb/tls-not-passed", &["nginx"]);
    changed("listen 6443;", "listen 6443; proxy_protocol on;").errs("lb/proxy-protocol", &["6443"]);
    changed("listen 6443", "listen [::]:6443").warns("lb/address-not-held", &["IPv6 only"]);
    changed("listen 6443;", "listen 6443; proxy_timeout 3;").warns("lb/short-timeout", &["3s"]);
    changed("listen 6443;", "listen 6443; proxy_timeout 300;").is_clean();
}

#[test]
fn each_refusal_is_one_finding() {
    for (old, new, words) in [
        ("stream {", "stream {}\nstream {", "second `stream`"),
        ("10.10.0.10:6443", "10.10.0.10", "no port"),
        ("10.10.0.10:6443", "10.10.0.10:6443 check", "`check`"),
        ("10.10.0.10:6443 max_fails=2;", "10.10.0.10:6443", "`;` is missing"),
        ("upstream api {", "upstream api { ip_hash;", "belongs to `http`"),
        ("upstream api {", "upstream api { hash $remote_addr; server 10.10.0.9:6443 backup;", "`backup`"),
        ("proxy_pass api", "proxy_pass https://api", "no URL"),
        ("proxy_pass api", "proxy_pass apis", "no upstream named"),
        ("proxy_pass api", "proxy_pas api", "did you mean"),
    ] {
        changed(old, new).errs("syntax/refused", &[words]);
        changed(old, new).finds_only(&["syntax/refused"]);
    }
}

#[test]
fn includes_are_read_where_they_stand() {
    let with = |main: &str, part: String| lab().write(FILE, main).write("conf.d/cluster.conf", part);
    with("stream { include /etc/nginx/conf.d/*.conf; }\n", blocks()).is_clean();
    with("http { include conf.d/*.conf; }\n", format!("stream {{\n{}}}\n", blocks()))
        .errs("syntax/refused", &["inside"]);
    with("stream { include /etc/nginx/other.d/*; }\n", String::new()).skips("lb/port-not-bound", "other.d");
    lab().write(FILE, blocks()).drop_lines(FILE, "10.10.0.9:").errs("lb/missing-member", &["bootstrap"]);
}

#[test]
fn a_web_server_is_no_balancer_and_cannot_share_a_port() {
    let web = "http { server { listen 80; root /srv; } }\n";
    Lab::dnsmasq().write(FILE, web).install(|install| assert_eq!(install.site.balancers.len(), 1));
    lab().append(FILE, web).errs("lb/bound-twice", &["port 80"]);
}

#[test]
fn a_map_needs_preread_and_hostnames() {
    let with = |map: &str, server: &str| {
        changed("proxy_pass https;", &format!("proxy_pass $pool; {server}")).replace(
            FILE,
            "stream {",
            &format!("stream {{ map $ssl_preread_server_name $pool {{ {map} *.apps.lab.example.test https; }}"),
        )
    };
    with("hostnames;", "ssl_preread on;").is_clean();
    with("", "ssl_preread on;").errs("lb/no-pool", &["hostnames"]);
    with("hostnames;", "").errs("lb/no-pool", &["ssl_preread"]);
}

#[test]
fn a_web_server_without_listen_takes_port_80() {
    lab().append(FILE, "http { server { root /srv; } }\n").errs("lb/bound-twice", &["port 80"]);
    lab().append(FILE, "http { server { listen 8080; root /srv; } }\n").is_clean();
    lab().append(FILE, "http { server { include listen.conf; } }\n").is_clean();
}

#[test]
fn a_comment_without_its_marker_is_named_and_not_repaired() {
    for line in ["listen 6443;", "proxy_pass api;"] {
        let lab = changed(line, &format!("{line} the api"));
        lab.errs("syntax/refused", &["no directive `the`"]);
        lab.finds_only(&["syntax/refused"]);
        assert_eq!(lab.repaired().read(FILE), lab.read(FILE));
    }
    changed("listen 6443;", "listen 6443; bogus words;").warns("syntax/version-dependent", &["`bogus`"]);
    changed("listen 6443;", "listen 6443; js_access a.b;").is_clean();
    changed("proxy_pass api;", "proxy_pass api").repaired().is_clean();
}

#[test]
fn allow_and_deny_must_admit_the_nodes() {
    let with = |rules: &str| changed("listen 22623;", &format!("listen 22623; {rules}"));
    with("allow 10.9.0.0/16; deny all;").errs("lb/refuses-nodes", &["22623"]);
    with("allow 10.10.0.0/24; deny all;").is_clean();
    with("allow 10.9.0.0/16;").is_clean();
    with("allow all;").replace(FILE, "stream {", "stream { deny all;").errs("lb/refuses-nodes", &["port 6443"]);
}

#[test]
fn each_mistake_has_its_code() {
    let rows = [
        ("nginx/backup-not-allowed", "upstream v { «random;|» server 10.0.0.1:80; server 10.0.0.2:80 backup; }"),
        ("nginx/duplicate-directive", "proxy_timeout 1m; «proxy_timeout|proxy_connect_timeout» 2m;"),
        ("nginx/invalid-value", "proxy_timeout «10min|10m»;"),
        ("nginx/invalid-value", "ssl_preread «yes|on»;"),
        ("nginx/invalid-value", "server { listen 80; proxy_pass u« u|»; }"),
        ("nginx/invalid-value", "upstream v { server 10.0.0.1:80 weight=«0|1»; }"),
        ("nginx/no-events", "} worker_processes 1; «|events {}» http {"),
        ("nginx/no-listen", "server { «|listen 80;» proxy_pass u; }"),
        ("nginx/recent-directive", "server { listen 80; «server_name a;|» proxy_pass u; }"),
        ("nginx/unknown-directive", "} «worker_proceses|worker_priority» 1; http {"),
        ("nginx/unknown-parameter", "server { listen 80 «reusport|reuseport»; proxy_pass u; }"),
        ("nginx/wrong-block", "«least_conn|tcp_nodelay on»;"),
        ("nginx/wrong-block", "«} ssl_preread on;|ssl_preread on; }» http {"),
        ("nginx/duplicate-stream", "} «stream|http» {"),
        ("nginx/duplicate-upstream", "upstream «u|v» { server 10.0.0.1:80; }"),
        ("nginx/invalid-address", "upstream v { server 10.0.0.«300|30»:80; }"),
        ("nginx/invalid-port", "server { listen «65536|65535»; proxy_pass u; }"),
        ("nginx/no-primary-server", "upstream v { server 10.0.0.1:80« backup|»; }"),
        ("nginx/no-proxy-pass", "server { listen 80; «|proxy_pass u;» }"),
        ("nginx/plus-only", "server { listen 80; proxy_pass u; «health_check;|» }"),
        ("nginx/server-without-port", "upstream v { server 10.0.0.1«|:80»; }"),
        ("nginx/undefined-upstream", "server { listen 80; proxy_pass «v|u»; }"),
        ("nginx/unknown-directive", "«proxy_timout|proxy_timeout» 1m;"),
        ("nginx/unknown-directive", "server { listen 80; «|# »the api\n proxy_pass u; }"),
        ("nginx/unknown-parameter", "upstream v { server 10.0.0.1:80 «check|max_fails=2»; }"),
        ("nginx/unlisted-directive", "«|# »bogus words;"),
        ("nginx/url-in-stream", "server { listen 80; proxy_pass «https://|»u; }"),
        ("nginx/wrong-block", "upstream v { «ip_hash|least_conn»; server 10.0.0.1:80; }"),
        ("nginx/wrong-block", "«} upstream v { server 10.0.0.1:80;|upstream v { server 10.0.0.1:80; }»"),
        ("blocks/missing-semicolon", "server { listen 80«|;»\n proxy_pass u; }"),
    ];
    each_mistake(
        |text| Lab::empty().write(FILE, format!("stream {{ upstream u {{ server 10.0.0.1:80; }}\n{text}\n}}\n")),
        &rows,
    );
}

#[test]
fn a_placeholder_among_the_members_hides_the_pool() {
    changed("server 10.10.0.9:22623 max_fails=2;", "{{ members }}").abstains("lb/missing-member", "placeholder");
}

#[test]
fn one_slip_does_not_hide_the_balancer() {
    changed("stream {", "stream\u{A0}{").errs("nginx/pasted-character", &["non-breaking"]);
    changed("stream {", "\u{A0}\u{A0}\u{A0}\u{A0}stream {").errs("nginx/pasted-character", &["non-breaking"]);
    changed(":6443", "\u{200B}:6443").errs("nginx/pasted-character", &["invisible"]);
    changed("stream {", "steram {").errs("nginx/unknown-directive", &["`stream`?"]);
    changed("stream {", "stream { # a\u{A0}b\n log_format plain a–b;").is_quiet("syntax/refused");
}
