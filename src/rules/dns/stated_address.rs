//! Names that lead elsewhere than a plan, or the user, says that they should.

use std::net::IpAddr;

use crate::finding::{Finding, Severity, Subject};
use crate::infer::{Install, NeededName};
use crate::network::neighbours::may_be_mistyped;
use crate::policy::needs::Front;
use crate::rules::grouped::{agreeing, grouped};
use crate::site::Host;
use crate::site::balancer::Bound;
use crate::source::{Spanned, spelling};

/// One finding for each pair of a stated address and an actual one.
pub(super) fn departures<'i, 'a: 'i>(
    install: &Install<'a>,
    names: impl Iterator<Item = &'i NeededName<'a>>,
) -> Vec<Finding> {
    let departure = |name: &'i NeededName<'a>| {
        let mut actual: Vec<Spanned<IpAddr>> = name.answer.addresses().collect();
        if actual.is_empty() {
            let cluster = install.cluster?;
            let vips = if name.need.leads_to? == Front::Api { &cluster.api_vips } else { &cluster.ingress_vips };
            actual.extend(vips.iter().filter_map(|vip| vip.into_known()));
        }
        actual.retain(|own| name.stated.iter().all(|stated| stated.value != own.value));
        actual.into_iter().find_map(|own| {
            let stated = *name.stated.iter().find(|stated| stated.value.is_ipv4() == own.value.is_ipv4())?;
            Some(((stated.value, own.value), (name, stated, own)))
        })
    };
    let describe = |departed: Vec<(&NeededName<'_>, Spanned<IpAddr>, Spanned<IpAddr>)>| {
        let (name, stated, actual) = departed[0];
        let names = spelling::and_list(departed.iter().map(|(name, ..)| name));
        let message = format!(
            "{names} {} to {}, and should lead to {}",
            agreeing(&departed, "leads", "lead"),
            actual.value,
            stated.value
        );
        let mut labels: Vec<_> =
            departed.iter().map(|(name, _, own)| (own.span, format!("{name} leads to {}", own.value))).collect();
        // Where another file agrees with the record, it is the plan that stands alone.
        let is_planned = install.plan.iter().any(|row| row.span.file == stated.span.file);
        let is_held = is_planned && is_held(install, actual.value);
        labels.insert(
            if is_held { 0 } else { labels.len() },
            (stated.span, "this is the address that was asked for".to_owned()),
        );
        // A public name on another network may be translated, and a wildcard listener may hold any address.
        let mut routes =
            install.services.iter().filter(|it| Some(it.need.front) == name.need.leads_to).flat_map(|it| &it.routes);
        let is_proven = !is_held
            && may_be_mistyped(stated.value, actual.value)
            && routes.all(|route| matches!(route.listener.address, Bound::Only(Host::Address(_))));
        // A plan may be out of date, but what the user states to preshift is a demand.
        Finding::new(Severity::error_if(is_proven || !is_planned), message, labels[0].0, labels[0].1.clone())
            .labels(labels)
            .about(departed.iter().map(|(name, ..)| Subject::name(name)))
            .help("Whatever is set up for one address would not be reached at the other. Make the two agree.")
    };
    grouped(names.filter(|name| !name.stated.is_empty()).filter_map(departure)).into_values().map(describe).collect()
}

fn is_held(install: &Install<'_>, address: IpAddr) -> bool {
    let mut routes = install.services.iter().flat_map(|service| &service.routes);
    routes.any(|route| route.listener.address == Bound::Only(Host::Address(address)))
        || install.cluster.is_some_and(|cluster| cluster.vips().any(|vip| vip.value == address))
        || install.site.floating_addresses.iter().any(|floating| floating.address.value == Some(address))
        || install.node_at(address).is_some()
}
