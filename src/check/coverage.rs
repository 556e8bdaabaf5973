//! How much of each area of a site the rules could judge.

use super::Workspace;
use super::report::{Coverage, Covered, Extent, NotCheckedRule};
use crate::finding::{Effect, Finding};
use crate::infer::Install;
use crate::load::unread::ends_the_reading;
use crate::settings::Area;
use crate::site::Gap;
use crate::site::cluster::{Method, Role};
use crate::source::spelling::count;
use crate::source::{Span, sorted};

/// What the files show of one area.
struct Shown {
    is_needed: bool,
    spans: Vec<Span>,
    /// Why it is shown only in part.
    doubt: Option<String>,
}

/// Whether the files describe an install, as a lone certificate or MachineConfig does not.
pub(super) fn is_install(install: &Install<'_>) -> bool {
    install.cluster.is_some() || install.domain.is_some() || !install.nodes.is_empty()
}

/// `skipped` are the rules that could not decide for this site.
pub(super) fn of(workspace: &Workspace<'_>, install: &Install<'_>, skipped: &[NotCheckedRule]) -> Coverage {
    let path = |span: &Span| install.sources.file(span.file).path.clone();
    let covered = |(area, Shown { is_needed, spans, doubt }): (Area, Shown)| {
        let files: Vec<String> = sorted(spans.iter().map(path));
        let is_unread = |span: &Span| {
            let mut own = install.site.defects.iter().filter(|defect| defect.span().file == span.file);
            own.any(|defect| defect.effect == Effect::Refused || ends_the_reading(defect))
        };
        let refused =
            || spans.iter().find(|span| is_unread(span)).map(|span| format!("{} was not read in full", path(span)));
        let is_sample = |span: &Span| workspace.is_sample(install.sources.file(install.sources.written_at(*span).file));
        let sample = || {
            spans
                .first()
                .filter(|_| spans.iter().all(is_sample) && !is_sample(&install.span))
                .map(|span| format!("{} looks like a sample or a backup", path(span)))
        };
        let (extent, lack) = match doubt.or_else(refused).or_else(sample) {
            _ if files.is_empty() && !is_needed => (Extent::NotNeeded, None),
            _ if files.is_empty() => (Extent::None, Some("no file shows it".to_owned())),
            Some(doubt) => (Extent::Partial, Some(doubt)),
            None => (Extent::Full, None),
        };
        (area, Covered { extent, files, lack })
    };
    shown(install, skipped).into_iter().map(covered).collect()
}

fn shown(install: &Install<'_>, skipped: &[NotCheckedRule]) -> [(Area, Shown); 6] {
    let (site, nodes) = (&install.site, || install.present_nodes());
    let undecided = |rules: &[&str]| {
        skipped
            .iter()
            .find(|skipped| rules.iter().any(|rule| skipped.rule.starts_with(rule)))
            .map(|skipped| skipped.reason.clone())
    };
    let reason = |gap: &Gap| gap.reason.clone();
    let is_hosted = install.method == Method::Hosted;
    let is_own_network = install.method != Method::Cloud && !(is_hosted && install.names.is_empty());
    // Except on bare metal, the installer makes the machines of such a cluster.
    let platform = install.cluster.and_then(|cluster| cluster.platform.as_ref());
    let brings_machines = match install.method {
        Method::Ipi => platform.is_some_and(|own| own.value == "baremetal"),
        Method::Hosted => platform.is_none_or(|own| matches!(&*own.value, "agent" | "none")),
        _ => is_own_network,
    };

    let declared_gaps = site.inventories.iter().flat_map(|own| own.gaps.iter().chain(&own.variable_gaps));
    let mut declared_gaps = declared_gaps.chain(site.fleet_clusters.iter().flat_map(|own| &own.gap));
    let nameless = || install.domain.is_none() && install.method != Method::OpenshiftAnsible;
    let cluster = Shown {
        is_needed: true,
        spans: install.cluster.iter().map(|cluster| cluster.span).collect(),
        doubt: declared_gaps.next().map(reason).or_else(|| nameless().then(|| "its domain is not known".to_owned())),
    };

    let masters = install.nodes_in(Role::ControlPlane).count();
    let wanted = install.cluster.and_then(|cluster| cluster.control_plane).map(|replicas| replicas.value as usize);
    let machines = Shown {
        is_needed: brings_machines,
        spans: nodes().map(|node| node.span).collect(),
        doubt: (masters < wanted.unwrap_or(1) || wanted.is_some_and(|wanted| masters > wanted)).then(|| {
            let declared = wanted.map(|wanted| format!(", for {}", count(wanted, "replica"))).unwrap_or_default();
            format!("the files show {}{declared}", count(masters, "control plane node"))
        }),
    };

    let dns = Shown {
        is_needed: is_own_network,
        spans: site.name_servers.iter().filter(|_| install.dns.has_servers()).map(|server| server.span).collect(),
        doubt: site
            .name_servers
            .iter()
            .flat_map(|server| &server.gaps)
            .next()
            .map(reason)
            .or_else(|| undecided(&["dns/missing-name"])),
    };

    let lb = Shown {
        is_needed: install.needs_balancer(),
        spans: site
            .balancers
            .iter()
            .filter(|balancer| !balancer.listeners.is_empty())
            .map(|balancer| balancer.span)
            .collect(),
        doubt: undecided(&["lb/missing-member", "lb/port-not-bound", "lb/no-pool"])
            .filter(|_| install.needs_balancer()),
    };

    let lacking = nodes().filter(|node| node.assigned.is_empty()).count();
    let address = Shown {
        is_needed: brings_machines,
        spans: nodes().flat_map(|node| &node.assigned).map(|address| address.span).collect(),
        doubt: (lacking > 0).then(|| format!("no file gives {lacking} of {} nodes an address", nodes().count())),
    };

    let cert = Shown {
        is_needed: !site.certificate_references.is_empty(),
        spans: site.bundles.iter().map(|bundle| bundle.span).collect(),
        doubt: undecided(&["cert/"]),
    };
    [
        (Area::Cluster, cluster),
        (Area::Nodes, machines),
        (Area::Dns, dns),
        (Area::Lb, lb),
        (Area::Address, address),
        (Area::Cert, cert),
    ]
}

/// A finding for each required area that falls short.
pub(super) fn shortfalls(install: &Install<'_>, coverage: &Coverage, required: &[Area]) -> Vec<Finding> {
    let shortfall = |(area, covered): (&Area, &Covered)| {
        let lack = covered.lack.as_ref().filter(|_| required.contains(area))?;
        let extent = if covered.extent == Extent::Partial { "covered only in part" } else { "not covered" };
        let message = format!("a required area of {} is {extent}: {}", install.name, area.in_words());
        Some(
            Finding::error(message, install.span, lack)
                .help("Add the files that show it, or take it out of `--require`."),
        )
    };
    coverage.iter().filter_map(shortfall).collect()
}
