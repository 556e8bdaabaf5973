//! Pools as a whole haproxy.cfg.

use crate::site::request::{Address, Family, Monitor, PLACEHOLDER, Pool, unless};

const OPENING: &str = "\
global
    log /dev/log local0
    maxconn 4000

defaults
    mode tcp
    log global
    option tcplog
    timeout connect 10s
    timeout client 5m
    timeout server 5m";

pub fn lines(pools: &[Pool]) -> Vec<String> {
    let mut lines: Vec<String> = OPENING.lines().map(str::to_owned).collect();
    for pool in pools {
        lines.extend([String::new(), format!("listen {}", identifier(&pool.id))]);
        let shares_port = pools.iter().filter(|other| other.port == pool.port).count() > 1;
        lines.extend(settings(pool, shares_port).into_iter().map(|line| format!("    {line}")));
    }
    lines
}

fn settings(pool: &Pool, shares_port: bool) -> Vec<String> {
    let (port, Monitor { path, tls, interval_seconds, failures, passes }) = (pool.port, &pool.monitor);
    let mut lines = Vec::new();
    if pool.is_internal {
        lines.push("# Only the nodes may reach this port.".to_owned());
    }
    for address in &pool.addresses {
        match (address, address.family()) {
            (Address::Known(_), _) => lines.push(format!("bind {}", address.with_port(port))),
            // Two listeners on every address would each get a share of the other's connections.
            (Address::Unknown { .. }, _) if shares_port => {
                lines.push(unless(Some(PLACEHOLDER), '#', format!("bind {}", address.with_port(port))));
            }
            (Address::Unknown { .. }, family) => lines.extend([
                format!("# {PLACEHOLDER}: {address} is not known, so this takes every address."),
                if family == Family::V4 { format!("bind *:{port}") } else { format!("bind [::]:{port} v6only") },
            ]),
        }
    }
    lines.push(format!("balance {}", if pool.is_sticky { "source" } else { "roundrobin" }));
    lines.extend(path.iter().map(|path| format!("option httpchk GET {}", path.replace(' ', "%20"))));
    let over_tls = if *tls && path.is_some() { " check-ssl verify none" } else { "" };
    lines.push(format!("default-server inter {interval_seconds}s fall {failures} rise {passes}{over_tls}"));
    for member in &pool.members {
        if member.is_temporary {
            lines.push("# Remove the next server when the bootstrap is complete.".to_owned());
        }
        let line = format!("server {} {} check", identifier(&member.name), member.address.with_port(port));
        lines.push(unless(member.address.known().is_none().then_some(PLACEHOLDER), '#', line));
    }
    lines
}

fn identifier(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_' | '.'), "-")
}
