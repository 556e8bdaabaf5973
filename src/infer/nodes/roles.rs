//! Gives candidates their roles: from the strongest evidence, corrected by the replica counts.

use std::net::IpAddr;

use rustc_hash::FxHashMap;

use super::candidates::Candidate;
use crate::infer::{Install, RoleSource, Service};
use crate::network::neighbours::are_neighbours;
use crate::policy::needs::Front;
use crate::site::balancer::MemberState;
use crate::site::cluster::{Method, Role};
use crate::site::machine::Witness;
use crate::site::{Host, Name, role_words};
use crate::source::Spanned;

const USUAL_CONTROL_PLANE: usize = 3;

struct Conclusion {
    role: Role,
    source: Spanned<RoleSource>,
}

pub(super) fn assign<'a>(candidates: &mut [Candidate<'a>], install: &Install<'a>) {
    let replicas = install.cluster.and_then(|cluster| cluster.control_plane).map(|replicas| replicas.value as usize);
    let api_services =
        install.services.iter().filter(|service| service.need.front == Front::Api && !service.memberships.is_empty());
    let mut finder = RoleFinder {
        api_services: api_services.count(),
        wanted: replicas.unwrap_or(USUAL_CONTROL_PLANE),
        candidates,
        install,
    };
    finder.candidates.iter_mut().for_each(|candidate| declare(candidate, &install.stated_roles));
    // An inventory lists every host, and a cloud's machines do not exist yet.
    if matches!(install.method, Method::OpenshiftAnsible | Method::Cloud) && install.cluster.is_some() {
        return;
    }
    finder.by_plan();
    finder.by_evidence();
    finder.match_bare_boot_entries();
    finder.fill_listed_hosts();
    finder.overrule_boot_entries();
    finder.drop_surplus();
    finder.by_name();
    finder.keep_namesakes();
    finder.find_commented_bootstrap();
    finder.find_single_node();
}

fn declare(candidate: &mut Candidate<'_>, stated: &[(String, Spanned<Role>)]) {
    let is_meant = |host: &str| match Host::new(host) {
        Host::Address(address) => candidate.node.has_address(address),
        Host::Name(name) => candidate.names.iter().any(|own| *own == name || own.first_label() == &*name),
    };
    let mut declaring = candidate.node.machines.iter().filter(|machine| machine.witness != Witness::BootEntry);
    if let Some((_, role)) = stated.iter().find(|(host, _)| is_meant(host)) {
        conclude(candidate, role.value, role.span.holding(RoleSource::Settings));
    } else if let Some(machine) = declaring.find(|machine| !machine.roles.is_empty()) {
        candidate.node.roles = machine.roles.iter().map(|role| role.value).collect();
        candidate.node.role_source = machine.roles[0].span.holding(RoleSource::Declared);
    }
}

fn conclude(candidate: &mut Candidate<'_>, role: Role, source: Spanned<RoleSource>) {
    candidate.node.roles = vec![role];
    candidate.node.role_source = source;
}

/// Whether the cluster's names lead to it, and only DNS knows it, while a pool holds others. It is then the balancer.
fn is_in_front(candidate: &Candidate<'_>, install: &Install<'_>) -> bool {
    let node = &candidate.node;
    let leads_here = |service: &Service<'_>| {
        !service.memberships.is_empty() && service.addresses.iter().any(|address| node.has_address(address.value))
    };
    candidate.memberships.is_empty()
        && node.reservation.is_none()
        && node.machines.is_empty()
        && install.services.iter().any(leads_here)
}

struct RoleFinder<'j, 'a> {
    candidates: &'j mut [Candidate<'a>],
    install: &'j Install<'a>,
    /// The services of the API front that have members.
    api_services: usize,
    /// Control plane nodes.
    wanted: usize,
}

impl RoleFinder<'_, '_> {
    fn count(&self, role: Role) -> usize {
        self.candidates.iter().filter(|candidate| candidate.node.is(role)).count()
    }

    fn has_bootstrap_machine(&self) -> bool {
        matches!(self.install.method, Method::Upi | Method::Ipi)
    }

    fn by_plan(&mut self) {
        let site = &self.install.site;
        let is_only_a_plan = site.balancers.is_empty() && site.name_servers.is_empty();
        let has_bootstrap = self.has_bootstrap_machine();
        for candidate in self.candidates.iter_mut().filter(|candidate| candidate.node.roles.is_empty()) {
            let Some(role) = candidate.node.planned_role() else { continue };
            let is_router = candidate.live_memberships(Front::Ingress).next().is_some();
            let is_master = |role| role == Role::ControlPlane;
            let is_named_otherwise = candidate.named_role.is_some_and(|own| is_master(own) != is_master(role.value));
            let fits = match role.value {
                // The name and the pools then decide, and the cell is compared with what they say.
                _ if is_named_otherwise && !candidate.memberships.is_empty() => false,
                Role::Bootstrap => has_bootstrap,
                Role::ControlPlane => self.install.method != Method::Hosted,
                // People also call the servers around a cluster its infrastructure.
                Role::Infra => is_router || (site.balancers.is_empty() && candidate.named_role.is_some()),
                _ => true,
            };
            // A row whose address is still open is no reason to miss the machine in the other files.
            if fits && (candidate.node.address.is_some() || !candidate.node.machines.is_empty() || is_only_a_plan) {
                conclude(candidate, role.value, role.span.holding(RoleSource::Declared));
            }
        }
    }

    fn by_evidence(&mut self) {
        for index in 0..self.candidates.len() {
            let candidate = &self.candidates[index];
            let booted = candidate.node.machine(Witness::BootEntry).and_then(|machine| machine.roles.first());
            let booted =
                booted.map(|role| Conclusion { role: role.value, source: role.span.holding(RoleSource::Ignition) });
            if let Some(Conclusion { role, source }) =
                booted.or_else(|| self.by_network(candidate)).filter(|_| candidate.node.roles.is_empty())
            {
                conclude(&mut self.candidates[index], role, source);
            }
        }
    }

    /// What the pools and the numbered records say, with the name to break a tie.
    fn by_network(&self, candidate: &Candidate<'_>) -> Option<Conclusion> {
        let named = candidate.named_role;
        let (api, ingress) =
            (candidate.live_memberships(Front::Api).last(), candidate.live_memberships(Front::Ingress).next());
        let pool =
            api.or(ingress).map(|membership| membership.span.holding(RoleSource::Pool { port: membership.port }));
        let by_name = candidate.node.span.holding(RoleSource::Name);
        let mut services: Vec<usize> =
            candidate.live_memberships(Front::Api).map(|membership| membership.service).collect();
        services.dedup();
        let as_router = if named == Some(Role::Infra) && ingress.is_some() { Role::Infra } else { Role::Worker };
        // A mistyped numbered record leads to an address that nothing else knows.
        let is_known = pool.is_some()
            || !candidate.is_only_a_member()
            || self.api_services == 0 && self.install.site.dhcp_servers.is_empty();
        let (role, source) = match (named, candidate.numbered_record.filter(|_| is_known), pool) {
            (Some(Role::Bootstrap), ..) if !candidate.memberships.is_empty() || candidate.numbered_record.is_some() => {
                (Role::Bootstrap, by_name)
            }
            (Some(Role::Worker | Role::Infra), Some(_), _) if api.is_none() => (as_router, pool.unwrap_or(by_name)),
            (_, Some(record), _) if api.is_some() || self.api_services == 0 || named == Some(Role::ControlPlane) => {
                (Role::ControlPlane, record.holding(RoleSource::NumberedRecord))
            }
            (_, _, None) => return None,
            (Some(role @ (Role::ControlPlane | Role::Arbiter)), _, Some(pool)) => {
                (role, if api.is_some() { pool } else { by_name })
            }
            (_, _, Some(pool))
                if api.is_some() && (services.len() == self.api_services || (named.is_none() && ingress.is_none())) =>
            {
                (Role::ControlPlane, pool)
            }
            (_, _, Some(_)) => (
                as_router,
                ingress
                    .map_or(by_name, |membership| membership.span.holding(RoleSource::Pool { port: membership.port })),
            ),
        };
        Some(Conclusion { role, source })
    }

    /// A boot entry that gives only a MAC is for one of the machines that have no entry, if there are
    /// any. Where only one fits, it is that one's.
    fn match_bare_boot_entries(&mut self) {
        let is_bare = |candidate: &Candidate<'_>| {
            candidate.is_only_seen_by(Witness::BootEntry) && candidate.memberships.is_empty()
        };
        for role in [Role::Bootstrap, Role::ControlPlane, Role::Worker] {
            let may_be = |candidate: &Candidate<'_>| match candidate.node.roles.first() {
                Some(&own) => own == role,
                None => !candidate.node.records.is_empty() && candidate.named_role == Some(role),
            };
            let of_role = || (0..self.candidates.len()).filter(|&index| may_be(&self.candidates[index]));
            let bare: Vec<usize> = of_role().filter(|&index| is_bare(&self.candidates[index])).collect();
            let is_unbooted = |&index: &usize| {
                let node = &self.candidates[index].node;
                node.address.is_some() && node.macs.is_empty() && node.machine(Witness::BootEntry).is_none()
            };
            let unbooted: Vec<usize> = of_role().filter(is_unbooted).collect();
            if let ([entry], [machine]) = (&bare[..], &unbooted[..]) {
                let entry = &mut self.candidates[*entry].node;
                let (machines, macs) = (std::mem::take(&mut entry.machines), std::mem::take(&mut entry.macs));
                let source = entry.role_source;
                let machine = &mut self.candidates[*machine];
                machine.node.machines.extend(machines);
                machine.node.macs = macs;
                conclude(machine, role, source);
            }
            bare.iter().take(unbooted.len()).for_each(|&index| self.candidates[index].node.roles.clear());
        }
    }

    /// Hosts listed for the installer without a role fill the control plane, then the other pools.
    fn fill_listed_hosts(&mut self) {
        let arbiters =
            self.install.cluster.and_then(|cluster| cluster.arbiters).map_or(0, |replicas| replicas.value as usize);
        let open = |role, wanted: usize| std::iter::repeat_n(role, wanted.saturating_sub(self.count(role)));
        let mut vacancies = open(Role::ControlPlane, self.wanted).chain(open(Role::Arbiter, arbiters));
        let is_listed = |candidate: &&mut Candidate<'_>| {
            candidate.node.roles.is_empty() && candidate.node.machine(Witness::Installer).is_some()
        };
        for candidate in self.candidates.iter_mut().filter(is_listed) {
            conclude(
                candidate,
                vacancies.next().unwrap_or(Role::Worker),
                candidate.node.span.holding(RoleSource::Count),
            );
        }
    }

    /// A boot entry that contradicts both the other evidence and the counts names the wrong file.
    fn overrule_boot_entries(&mut self) {
        for index in 0..self.candidates.len() {
            let candidate = &self.candidates[index];
            if candidate.node.role_source.value != RoleSource::Ignition {
                continue;
            }
            // A name that another machine has too was copied from that one.
            let is_own =
                |name: &Name| self.candidates.iter().filter(|other| other.names.contains(name)).nth(1).is_none();
            let by_name = || {
                candidate
                    .names
                    .first()
                    .filter(|name| candidate.named_role != Some(candidate.node.role()) && is_own(name))?;
                Some(Conclusion { role: candidate.named_role?, source: candidate.node.span.holding(RoleSource::Name) })
            };
            let Some(other) = self.by_network(candidate).or_else(by_name) else { continue };
            let is_short = |role| match role {
                Role::ControlPlane => self.count(role) < self.wanted,
                Role::Bootstrap => self.count(role) == 0,
                _ => false,
            };
            // A mistyped member is no machine, and so no reason to doubt a boot entry.
            let machines =
                |role| self.candidates.iter().filter(move |other| other.node.is(role) && !other.is_only_a_member());
            let is_over = |role| match role {
                Role::ControlPlane => machines(role).count() > self.wanted,
                Role::Bootstrap => machines(role).count() > 1,
                _ => false,
            };
            let booted = candidate.node.role();
            let is_sole_bootstrap = booted == Role::Bootstrap && !is_over(booted);
            let is_infra = booted == Role::Worker && other.role == Role::Infra;
            if is_infra || (other.role != booted && !is_sole_bootstrap && (is_short(other.role) || is_over(booted))) {
                conclude(&mut self.candidates[index], other.role, other.source);
            }
        }
    }

    /// The API pools may hold more than the control plane: workers by mistake, and the bootstrap machine.
    fn drop_surplus(&mut self) {
        let is_guess = |candidate: &Candidate<'_>| {
            candidate.node.is(Role::ControlPlane)
                && matches!(candidate.node.role_source.value, RoleSource::Pool { .. } | RoleSource::Name)
        };
        let mut surplus = self.count(Role::ControlPlane).saturating_sub(self.wanted);
        for candidate in self.candidates.iter_mut().filter(|candidate| is_guess(candidate)) {
            if surplus > 0 && matches!(candidate.named_role, Some(Role::Worker | Role::Infra)) {
                conclude(candidate, Role::Worker, candidate.node.span.holding(RoleSource::Name));
                surplus -= 1;
            }
        }
        // With every place taken, an address that only some of the pools hold is a typo.
        let is_full = !self.has_bootstrap_machine() || self.count(Role::Bootstrap) > 0;
        let is_typo = |candidate: &&mut Candidate<'_>| {
            is_guess(candidate)
                && candidate.is_only_a_member()
                && candidate.live_memberships(Front::Api).count() < self.api_services
        };
        self.candidates
            .iter_mut()
            .filter(is_typo)
            .take(if is_full { surplus } else { 0 })
            .for_each(|typo| typo.node.roles.clear());
        if surplus != 1 || !self.has_bootstrap_machine() || self.count(Role::Bootstrap) > 0 {
            return;
        }
        let stem = |candidate: &Candidate<'_>| {
            candidate.names.first().map(|name| name.first_label().replace(|c: char| c.is_ascii_digit(), ""))
        };
        let guesses: Vec<&Candidate<'_>> = self.candidates.iter().filter(|candidate| is_guess(candidate)).collect();
        let stems: Vec<_> = guesses.iter().map(|candidate| stem(candidate)).collect();
        let oddness = |candidate: &Candidate<'_>| {
            let is_backup = candidate.memberships.iter().any(|membership| membership.state == MemberState::Backup);
            let own_stem = stem(candidate);
            let is_alone = stems.iter().filter(|other| **other == own_stem).count() == 1;
            let first_listed = candidate.memberships.first().map(|membership| std::cmp::Reverse(membership.member));
            (
                is_backup,
                candidate.named_role.is_none(),
                candidate.live_memberships(Front::Ingress).next().is_none(),
                is_alone,
                first_listed,
            )
        };
        let odd = (0..self.candidates.len())
            .filter(|&index| is_guess(&self.candidates[index]))
            .max_by_key(|&index| oddness(&self.candidates[index]));
        if let Some(odd) = odd.map(|index| &mut self.candidates[index]).filter(|odd| odd.named_role.is_none()) {
            conclude(odd, Role::Bootstrap, odd.node.span.holding(RoleSource::Count));
        }
    }

    /// Machines that nothing but their names places in this cluster. Those under its domain come
    /// first; others count only where the site has no other cluster and no node of that role.
    fn by_name(&mut self) {
        let domain = self.install.domain.as_ref().map(|domain| &domain.value);
        let is_inside = |name: &Name| domain.is_some_and(|domain| name.is_within(domain));
        let has_listed_hosts = self.install.site.machines.iter().any(|machine| machine.is_listed_for_install());
        let is_shared = self.install.site.own_records.is_some()
            || self.install.site.records().any(|record| record.name.first_label() == "api" && !is_inside(&record.name));
        for inside in [true, false].into_iter().filter(|&inside| !has_listed_hosts && (inside || !is_shared)) {
            let added = self.install.site.machines.iter().filter(|machine| machine.joins_later).count();
            let workers = (self.count(Role::Worker) + self.count(Role::Infra)).saturating_sub(added);
            let takes_workers = self.install.method != Method::SingleNode && (inside || workers == 0);
            let mut room = [
                (Role::Bootstrap, usize::from(self.has_bootstrap_machine() && self.count(Role::Bootstrap) == 0)),
                (Role::ControlPlane, self.wanted.saturating_sub(self.count(Role::ControlPlane))),
                (Role::Worker, if takes_workers { usize::MAX } else { 0 }),
            ];
            for candidate in self.candidates.iter_mut().filter(|candidate| candidate.node.roles.is_empty()) {
                let role = candidate.named_role.map(|role| if role == Role::Infra { Role::Worker } else { role });
                let Some((role, room)) = room.iter_mut().find(|(open, room)| Some(*open) == role && *room > 0) else {
                    continue;
                };
                // A folder that is named like a node proves no machine.
                let is_real = !candidate.is_only_a_member()
                    && !candidate.is_only_seen_by(Witness::OwnFiles)
                    && candidate.memberships.iter().all(|membership| membership.front == Front::Api);
                let is_balancer = *role != Role::Bootstrap && is_in_front(candidate, self.install);
                if is_real && !is_balancer && candidate.names.iter().any(is_inside) == inside {
                    conclude(candidate, *role, candidate.node.span.holding(RoleSource::Name));
                    *room -= 1;
                }
            }
        }
    }

    /// A machine that will take a node's host name is a node too, though the counts have no place for it.
    fn keep_namesakes(&mut self) {
        let hostname = |candidate: &Candidate<'_>| {
            Some(Name::new(candidate.node.reservation?.1.hostname.as_ref()?.value.as_deref()?))
        };
        let nodes = self.candidates.iter().filter(|candidate| !candidate.node.roles.is_empty());
        let taken: FxHashMap<Name, _> =
            nodes.filter_map(|own| Some((hostname(own)?, (own.node.role(), own.node.address?.value)))).collect();
        for candidate in self.candidates.iter_mut().filter(|candidate| candidate.node.roles.is_empty()) {
            let Some(&(role, address)) = hostname(candidate).and_then(|name| taken.get(&name)) else { continue };
            // On another network it is the same machine's second card.
            if candidate.node.address.is_some_and(|own| own.value != address && are_neighbours(own.value, address)) {
                let other = candidate.names.iter().filter_map(role_words::role_of).find(|&own| own != role);
                conclude(candidate, other.unwrap_or(role), candidate.node.span.holding(RoleSource::Name));
            }
        }
    }

    /// A single node is the machine that the API's name leads to.
    fn find_single_node(&mut self) {
        if self.install.method != Method::SingleNode || self.count(Role::ControlPlane) > 0 {
            return;
        }
        let is_known =
            |address: &Spanned<IpAddr>| self.candidates.iter().any(|own| own.node.has_address(address.value));
        let Some(api) = self.install.names_of(Front::Api).flat_map(|name| name.answer.addresses()).find(is_known)
        else {
            return;
        };
        if let Some(only) = self.candidates.iter_mut().find(|candidate| candidate.node.has_address(api.value)) {
            conclude(only, Role::ControlPlane, api.span.holding(RoleSource::Count));
        }
    }

    /// After an install, the one member of the API pools that is commented out was the bootstrap machine.
    fn find_commented_bootstrap(&mut self) {
        if !self.has_bootstrap_machine()
            || self.count(Role::Bootstrap) > 0
            || self.count(Role::ControlPlane) < self.wanted
        {
            return;
        }
        let mut commented = self.candidates.iter_mut().filter(|candidate| {
            candidate.node.roles.is_empty()
                && candidate.named_role.is_none()
                && candidate.memberships.iter().any(|membership| membership.front == Front::Api)
        });
        if let (Some(only), None) = (commented.next(), commented.next()) {
            conclude(only, Role::Bootstrap, only.node.span.holding(RoleSource::Count));
        }
    }
}
