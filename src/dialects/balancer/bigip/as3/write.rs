//! Pools as an AS3 declaration.

use serde_json::{Value, json};

use crate::site::request::{Address, Monitor, PLACEHOLDER, Pool};

/// The longest `remark` that the schema takes.
const LONGEST_REMARK: usize = 64;

/// AS3 replaces all that a tenant has, so the cluster gets one of its own.
pub fn declaration(cluster: &str, pools: &[Pool]) -> Value {
    let mut application = json!({ "class": "Application" });
    for pool in pools {
        let name = identifier(&pool.id);
        let monitor = monitor(&pool.monitor);
        application[&name] = service(pool, &format!("{name}_pool"));
        application[format!("{name}_pool")] = json!({
            "class": "Pool",
            "monitors": [{ "use": format!("{name}_monitor") }],
            "members": members(pool),
        });
        application[format!("{name}_monitor")] = monitor;
    }
    let mut declaration = json!({ "class": "ADC", "schemaVersion": "3.46.0" });
    declaration[identifier(&format!("openshift_{cluster}"))] = json!({ "class": "Tenant", "cluster": application });
    json!({ "class": "AS3", "action": "deploy", "declaration": declaration })
}

fn service(pool: &Pool, pool_name: &str) -> Value {
    let mut service = json!({
        "class": "Service_TCP",
        "virtualAddresses": pool.addresses.iter().map(Address::to_string).collect::<Vec<_>>(),
        "virtualPort": pool.port,
        "snat": "auto",
        "persistenceMethods": Vec::from_iter(pool.is_sticky.then_some("source-address")),
        "pool": pool_name,
    });
    if pool.addresses.iter().any(|address| address.known().is_none()) {
        service["remark"] = remark(&format!("{PLACEHOLDER}: fill in the virtual address"));
    } else if pool.is_internal {
        service["remark"] = remark("Only the nodes may reach this port");
    }
    service
}

fn members(pool: &Pool) -> Vec<Value> {
    let members = pool.members.iter().map(|member| {
        let unknown = if member.address.known().is_none() { format!("{PLACEHOLDER}: ") } else { String::new() };
        let temporary = if member.is_temporary { ", until the bootstrap is complete" } else { "" };
        json!({
            "remark": remark(&format!("{unknown}{}{temporary}", identifier(member.name.first_label()))),
            "servicePort": pool.port,
            "serverAddresses": [member.address.to_string()],
        })
    });
    members.collect()
}

fn monitor(Monitor { path, tls, interval_seconds, failures, .. }: &Monitor) -> Value {
    let kind = match (path, tls) {
        (None, _) => "tcp",
        (_, true) => "https",
        (_, false) => "http",
    };
    let request = |path: &String| format!("GET {} HTTP/1.0\\r\\n\\r\\n", path.replace(' ', "%20"));
    json!({
        "class": "Monitor",
        "monitorType": kind,
        "send": path.as_ref().map(request).unwrap_or_default(),
        "receive": if path.is_some() { "200 OK" } else { "" },
        "interval": interval_seconds,
        "timeout": interval_seconds * failures + 1,
    })
}

fn remark(text: &str) -> Value {
    text[..text.floor_char_boundary(LONGEST_REMARK)].into()
}

/// AS3 takes a letter, and then letters, digits and underscores.
fn identifier(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("n{name}") }
}
