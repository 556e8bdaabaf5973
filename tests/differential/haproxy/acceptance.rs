//! Whether HAProxy accepts a file.

use std::process::Command;

use fastrand::Rng;

use crate::support::servers::{program, say};
use crate::support::{Run, Scratch};

const FILES: u64 = 240;

const SOUND: &str = "global\n maxconn 50\ndefaults\n timeout connect 1s\n timeout client 1m\n timeout server 1m\n\
    frontend f\n bind :7001\n default_backend b\nbackend b\n server a 127.0.0.2:7001\nlisten l\n bind :7002\n server a 127.0.0.3:7002";

/// Each is put at a random line of the sound file, so it also lands where it does not belong.
const INSERTIONS: &str = "mode http|mode tcp|mode TCP|mode health|mode tcp x|balance source|balance sorce|balance hdr(host)|\
    option httplog|option forwardfor|option httpchk|option httpchk GET /readyz|option tcplg|option forceclose|\
    no option redispatch|no option httpchk|no balance|nbproc 2|daemon|clitimeout 10s|reqadd X:y|some words here|\
    timeout server 300|timeout server 1.5s|timeout server 1 m|timeout server 30d|timeout sever 1s|timeout tunnel 1h|\
    bind :7003-7005,127.0.0.1:7006|bind 7003|bind :7003, :7004|bind :::7003 v4v6|bind [::]:7003 v6only|bind :0|bind :70000|\
    bind :7001|bind :7003 ssl|bind :7003 accept-proxy|bind :7003 acept-proxy|bind 127.9.9.9:7003 transparent|\
    server x 127.0.0.4|server x 127.0.0.4:+1|server x 127.0.0.4 check|server x 127.0.0.4 check port 1|server x|\
    server x 127.0.0.4:1 check check-ssl|server x 127.0.0.4:1 check check-ssl verify none|server x 127.0.0.4:1 ssl|\
    server x 127.0.0.4:1 chek|server x 127.0.0.4:1 weight 300|server x 127.0.0.4:1 weight 0 backup disabled|\
    server x 127.0.0.4:1 inter|server x 127.0.0.4:1 check fall 0|server x 127.0.0.4:99999|server x/y 127.0.0.4:1|\
    server a 127.0.0.4:1|server a 127.0.0.4:1 id 9|server x ::1:80 send-proxy|server x 127.0.0.4:1 resolvers none|\
    server-template t 1-3 127.0.0.4:1|server-template t 0 127.0.0.4:1|default-server check inter 1s|default-server check-ssl|\
    ssl-server-verify none|default_backend b|default_backend l|default_backend nowhere|use_backend b|use_backend b if n|\
    acl n dst_port 1\n use_backend b if n|use_backend b if { dst_port 1|use_backend b when|use_backend nowhere if TRUE|\
    tcp-request inspect-delay 1s|defaults|defaults d|defaults d\n mode http|backend c from d|backend b|listen l|listen f|\
    frontend b|frontend g *:7009|listen m 127.0.0.1:7009|backend|disabled|description word#comment|description \"open|\
    .if 0\nnonsense\n.endif|.if 1\n mode tcp\n.else\nnonsense\n.endif|.if 1|.endif|# server x";

fn generate(random: &mut Rng) -> String {
    let insertions: Vec<&str> = INSERTIONS.split('|').collect();
    let mut lines: Vec<&str> = SOUND.lines().collect();
    for _ in 0..random.usize(1..=2) {
        // Most insertions belong to proxies, and would nearly always be refused above them.
        let first = if random.u8(..4) == 0 { 1 } else { 7 };
        lines.insert(random.usize(first..=lines.len()), insertions[random.usize(..insertions.len())]);
    }
    let text = lines.join("\n");
    match random.u8(..30) {
        0 => text,
        1 => format!("\u{FEFF}{text}\n"),
        2..=5 => (text + "\n").replace('\n', "\r\n"),
        _ => text + "\n",
    }
}

#[test]
fn refusals_agree() {
    let Some(haproxy) = program("haproxy") else { return };
    let (mut refused, mut by_version, mut disagreements) = (0, 0, Vec::new());
    for seed in 0..FILES {
        let (scratch, text) = (Scratch::new(), generate(&mut Rng::with_seed(seed)));
        let real = Run::of(Command::new(&haproxy).args(["-c", "-f"]).arg(scratch.write("haproxy.cfg", &text)));
        let report = scratch.run(&["check", "--format", "json"]).json();
        let finds = |rule: &str| report["findings"].as_array().unwrap().iter().any(|finding| finding["rule"] == rule);
        // Status 2 says that the file is valid and binds nothing.
        let is_refused = real.status == 1;
        let depends = finds("syntax/version-dependent") && !finds("syntax/refused");
        refused += usize::from(is_refused);
        by_version += usize::from(depends);
        if is_refused != finds("syntax/refused") && !depends {
            disagreements.push(format!("seed {seed}:\n{text}\n{}{}", real.stderr, report["findings"]));
        }
    }
    say(&format!(
        "haproxy: {FILES} files, {refused} refused, {by_version} left to the version, {} disagreements",
        disagreements.len()
    ));
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n\n"));
}
