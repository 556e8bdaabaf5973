//! What a word of a file stands for in a site.

use crate::infer::Install;
use crate::site::balancer::{Pool, Target};
use crate::site::dns::RecordData;
use crate::site::{Host, Mac, Name};
use crate::source::{File, Span};

pub(super) enum Subject<'a> {
    Host(Host),
    Pool(&'a Pool),
}

/// The name, address or MAC around an offset, with its port.
pub(super) fn word_at(file: &File, offset: usize) -> Span {
    let is_part = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_' | ':' | '*');
    let (near, offset) = (file.vicinity(offset), file.text.floor_char_boundary(offset));
    let before = file.text.get(near.start()..offset).unwrap_or_default().trim_end_matches(is_part);
    let after = file.text.get(offset..near.end()).unwrap_or_default().trim_start_matches(is_part);
    let word = file.span(near.start() + before.len()..near.end() - after.len());
    let text = file.slice(word);
    if Host::with_port(text).0.address().is_some() || text.parse::<Mac>().is_ok() {
        return word;
    }
    // Colons also part the fields of a kernel argument, and end a key.
    let mut fields = text.split(':').map(|field| file.span_of(field));
    fields.find(|field| offset <= field.end()).unwrap_or(word)
}

/// The model is asked before the word's own spelling, which may be relative to a zone, or only a label.
pub(super) fn at<'a>(install: &Install<'a>, word: Span) -> Option<Subject<'a>> {
    let text = install.sources.text(word);
    let (host, _) = Host::with_port(text);
    if host.address().is_some() {
        return Some(Subject::Host(host));
    } else if let Ok(mac) = text.parse::<Mac>() {
        let node = install.nodes.iter().find(|node| node.macs.iter().any(|own| own.value == mac))?;
        return Some(Subject::Host(Host::Address(node.address?.value)));
    }
    in_balancer(install, word).or_else(|| {
        let host = in_record(install, word).or_else(|| by_spelling(install, host.name()?))?;
        Some(Subject::Host(host))
    })
}

fn in_balancer<'a>(install: &Install<'a>, word: Span) -> Option<Subject<'a>> {
    install.site.balancers.iter().find_map(|&balancer| {
        let mut members = balancer.pools.iter().flat_map(|pool| &pool.members);
        if let Some(member) = members.find(|member| member.span.to(member.host.span).overlaps(word)) {
            return member.host.value.clone().map(Subject::Host);
        } else if let Some(pool) = balancer.pools.iter().find(|pool| pool.span.overlaps(word)) {
            return Some(Subject::Pool(pool));
        }
        let defaults = balancer.frontends.iter().filter_map(|frontend| frontend.default);
        let switches = balancer.frontends.iter().flat_map(|frontend| &frontend.switches);
        let mut choices = switches.map(|switch| switch.span.holding(switch.target)).chain(defaults);
        match choices.find(|choice| choice.span.overlaps(word))?.value {
            Target::Pool(index) => balancer.pools.get(index).map(Subject::Pool),
            Target::Itself | Target::Unknown => None,
        }
    })
}

fn in_record(install: &Install<'_>, word: Span) -> Option<Host> {
    let label = Name::new(install.sources.text(word));
    let records = install.site.records().filter(|record| record.data != RecordData::Other);
    let names = records.filter_map(|record| match record.target() {
        Some(target) if record.data_span.overlaps(word) => Some(target.clone()),
        _ => record.span.overlaps(word).then(|| record.owner()),
    });
    // One line may hold several records.
    let name = names.min_by_key(|name| (*name != label, !name.starts_with(&*label)))?;
    Some(name.reversed_address().map_or(Host::Name(name), Host::Address))
}

/// A name that the site knows, or that lies in its domain. Any other word is not taken for a name.
fn by_spelling(install: &Install<'_>, name: &Name) -> Option<Host> {
    let domain = install.domain.as_ref().map(|domain| &domain.value);
    let is_own = domain.is_some_and(|domain| name.is_within(domain) && name != domain);
    if is_own || (name.contains('.') && install.dns.addresses(name).is_found()) {
        return Some(Host::Name(name.clone()));
    }
    let node = install.nodes.iter().find(|node| node.name.eq_ignore_ascii_case(name));
    let server = || install.servers.iter().find(|server| server.name() == Some(&**name))?.addresses.first().copied();
    node.and_then(|node| Some(node.address?.value)).or_else(server).map(Host::Address)
}
