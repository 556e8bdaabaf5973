//! The HAProxy package. Its settings are written out as the firewall would write them, and read as any haproxy.cfg.

mod opnsense;
mod pfsense;
mod text;

use super::backup::{Backup, Product};
use super::written::{MOST_BYTES, UNKNOWN};
use crate::dialects::Document;
use crate::dialects::balancer::{applications, haproxy};
use crate::dialects::repair::{Plan, endpoint};
use crate::finding::{Defect, Effect};
use crate::formats::programs::Versions;
use crate::source::{File, Hole, Span};
use text::Text;

/// Free text may rely on parts that are not written out here.
const UNPROVEN: [&str; 3] = ["haproxy/undefined-resolvers", "haproxy/no-stick-table", "haproxy/undefined-server"];

pub(super) fn read(backup: Backup<'_>, document: &mut Document) {
    let (path, advice, write): (_, _, for<'a> fn(Backup<'a>, _, &mut Text)) = match backup.product {
        Product::PfSense => ("installedpackages/haproxy", &pfsense::ADVICE, pfsense::write),
        Product::OpnSense => ("OPNsense/HAProxy", &opnsense::ADVICE, opnsense::write),
    };
    let Some(package) = backup.root.at(path) else { return };
    let mut text = Text::default();
    text.out.line("global", package.span()).line("ssl-server-verify none", package.span());
    write(backup, package, &mut text);
    let mut holes = package.file.origin.iter().flat_map(|origin| &origin.holes);
    let has_unknown_lines = holes.any(|hole| !matches!(hole, Hole::Value(_)));
    if text.out.is_full() {
        let defect = Defect::over_limit("MiB of HAProxy settings", MOST_BYTES >> 20, package.span());
        return document.facts.defects.push(defect);
    } else if has_unknown_lines {
        text.out.line("global", package.span()).line(UNKNOWN, package.span());
    }
    let Text { out, switched_off, mut defects, is_stopped } = text;
    let file = out.finish(backup.sources, package.span());
    let mut facts = haproxy::read(&[file], &Versions::default()).facts;
    let Some(mut balancer) = facts.balancers.pop().filter(|balancer| !balancer.frontends.is_empty()) else { return };
    document.include(file, document.kind());
    balancer.advice = advice;
    for listener in &mut balancer.listeners {
        // The address and the port may be elements of their own.
        let colon = file.slice(listener.span).rfind(':').unwrap_or_default();
        listener.address_span = listener.span.part(0..colon);
        listener.span = listener.span.part(colon..listener.span.range().len());
    }
    if has_unknown_lines {
        balancer.pools.iter_mut().for_each(|pool| pool.gaps.extend(balancer.gaps.first().cloned()));
    }
    let off = balancer.frontends.iter().map(|frontend| switched_off.get(&frontend.title).copied());
    let notes = off.map(|off| applications::Notes { off, defects: Vec::new() }).collect();
    document.facts.balancers = applications::split(balancer, notes);
    let is_proven = |defect: &Defect| {
        matches!(defect.effect, Effect::Refused | Effect::Misread) && !UNPROVEN.contains(&defect.code)
    };
    defects.extend(facts.defects.into_iter().filter(is_proven));
    document.facts.defects.extend(defects.into_iter().filter(|_| !is_stopped));
}

pub(super) fn add_server(file: &File, pool: Span, label: &str, host: &str, port: Option<u16>) -> Plan {
    let name = file.slice(pool).rsplit(' ').next().unwrap_or_default();
    let address = port.map_or_else(|| host.to_owned(), |port| endpoint(host, port));
    Plan {
        instruction: format!("Under Services > HAProxy, add to the servers of `{name}`:"),
        lines: vec![format!("{label} at {address}")],
        edits: Vec::new(),
    }
}
