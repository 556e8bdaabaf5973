//! What each certificate is for: by what refers to it, else its file's name, else the nearest name.

use std::path::Path;

use super::hosts::{full_name, mirrors, node_of};
use crate::finding::Subject;
use crate::formats::url::Url;
use crate::infer::Install;
use crate::network::verify;
use crate::policy::certificates::{CertificateNeed, POLICY, Server};
use crate::rules::{NotChecked, reasons};
use crate::site::certificate::{Bundle, Certificate, Reference};
use crate::site::{Host, Name};
use crate::source::{SortOn, Spanned};

pub(super) struct Served<'a> {
    pub bundle: &'a Bundle,
    pub leaf: &'a Certificate,
    pub purpose: &'a str,
    pub need: Option<&'a CertificateNeed>,
    pub reference: Option<&'a Reference>,
    pub names: Vec<Spanned<Host>>,
    /// The purpose is more than a guess from a similar name.
    pub is_sure: bool,
    /// It is only asked for, and the CA may yet add names.
    pub is_request: bool,
}

impl Served<'_> {
    /// What messages call it: "the api certificate".
    pub fn title(&self) -> String {
        format!("the {} certificate{}", self.purpose, if self.is_request { " request" } else { "" })
    }

    /// How to get one that is right.
    pub fn remake(&self) -> &'static str {
        if self.is_request { "Before a CA signs it, make the request again" } else { "Reissue it" }
    }

    pub fn subject(&self) -> Subject {
        Subject::Certificate(self.purpose.to_owned())
    }
}

/// Certificates that have no purpose in this site are left out.
pub(super) fn served<'a>(install: &Install<'a>) -> Result<Vec<Served<'a>>, NotChecked> {
    if install.site.bundles.is_empty() {
        return Err(reasons::NO_CERTIFICATES.into());
    }
    let mut served = Vec::new();
    for &bundle in &install.site.bundles {
        let Some(leaf) = leaf(bundle) else { continue };
        let before = served.len();
        for &reference in
            install.site.certificate_references.iter().filter(|reference| reference.file == bundle.span.file)
        {
            let need = needs(install).find(|need| need.id == reference.purpose);
            let mut names = need.map(|need| wanted(install, need, leaf)).unwrap_or_default();
            names.extend(reference.names.iter().cloned());
            let node = reference.machine.as_ref().and_then(|machine| node_of(install, &Name::new(machine)));
            names.extend(node.and_then(|node| Some(node.span.holding(Host::Name(full_name(node)?)))));
            served.push(Served {
                bundle,
                leaf,
                purpose: &reference.purpose,
                need,
                reference: Some(reference),
                names,
                is_sure: true,
                is_request: false,
            });
        }
        if served.len() == before && !POLICY.own_issuers.iter().any(|part| leaf.issuer_name().contains(part)) {
            served.extend(guessed(install, bundle, leaf));
        }
    }
    Ok(served)
}

/// The same, with the requests that no certificate of the site has answered yet.
pub(super) fn served_or_requested<'a>(install: &Install<'a>) -> Result<Vec<Served<'a>>, NotChecked> {
    let issued = || install.site.bundles.iter().flat_map(|bundle| &bundle.certificates);
    let open = install.site.signing_requests.iter().filter_map(|&request| {
        let asked = leaf(request).filter(|asked| issued().all(|certificate| certificate.key != asked.key))?;
        Some(Served { is_request: true, ..guessed(install, request, asked)? })
    });
    let open: Vec<Served<'a>> = open.collect();
    if open.is_empty() { served(install) } else { Ok(served(install).into_iter().flatten().chain(open).collect()) }
}

/// The built-in ones, then the team's.
fn needs<'a>(install: &Install<'a>) -> impl DoubleEndedIterator<Item = &'a CertificateNeed> {
    let further = install.needs.iter().copied().flat_map(|needs| &needs.certificates);
    POLICY.certificates.iter().chain(further.filter(|need| install.holds(&need.when).always()))
}

/// `openssl req -x509` marks even a server's own certificate as a CA.
fn leaf(bundle: &Bundle) -> Option<&Certificate> {
    let is_server =
        |only: &&Certificate| bundle.certificates.len() == 1 && only.is_self_issued() && !only.dns_names.is_empty();
    let is_old_root = |one: &Certificate| one.version < 3 && one.is_self_issued() && bundle.certificates.len() > 1;
    bundle
        .certificates
        .iter()
        .find(|one| !one.is_ca && !is_old_root(one))
        .or(bundle.certificates.first().filter(is_server))
}

fn guessed<'a>(install: &Install<'a>, bundle: &'a Bundle, leaf: &'a Certificate) -> Option<Served<'a>> {
    let file = install.sources.file(bundle.span.file).name().to_ascii_lowercase();
    let has_word = |word: &str| file.split(|c: char| !c.is_ascii_alphanumeric()).any(|part| part == word);
    let is_aside = ["ca", "client", "old", "bak", "orig", "expired"].into_iter().any(has_word);
    let own = || leaf.dns_names.iter().chain(&leaf.common_name);
    let is_far =
        is_far(install.sources.file(bundle.span.file).folder(), install.sources.file(install.span.file).folder());
    let needs = needs(install).filter(|need| !is_aside && install.holds(&need.when).ever());
    let ranked = needs.filter_map(|need| {
        let names = wanted(install, need, leaf);
        let is_related =
            !is_far || own().any(|own| names.iter().any(|name| share_domain(own, &name.value.to_string())));
        let is_named = is_related && need.files.iter().any(|word| has_word(word));
        let fits = names.iter().any(|name| is_meant_for(leaf, &name.value));
        let likeness = |name: &Spanned<Host>| {
            own().map(|own| strsim::normalized_levenshtein(own, &name.value.to_string())).fold(0.0, f64::max)
        };
        let is_alike = names.iter().any(|name| likeness(name) > 0.88);
        let served = Served {
            bundle,
            leaf,
            purpose: &need.id,
            need: Some(need),
            reference: None,
            names,
            is_sure: is_named || fits,
            is_request: false,
        };
        (!served.names.is_empty() && (served.is_sure || is_alike)).then_some(((is_named, fits), served))
    });
    ranked.rev().max_by_key(|(rank, _)| *rank).map(|(_, served)| served)
}

/// Whether a folder is neither within the site's nor next to it.
fn is_far(folder: &str, site: &str) -> bool {
    let shared =
        Path::new(site).ancestors().find_map(|above| Some((above, Path::new(folder).strip_prefix(above).ok()?)));
    shared.is_some_and(|(above, rest)| above != Path::new(site) && rest.components().count() > 1)
}

fn share_domain(a: &str, b: &str) -> bool {
    a.rsplit('.').take(2).eq(b.rsplit('.').take(2))
}

fn is_meant_for(leaf: &Certificate, host: &Host) -> bool {
    let name = Name::new(&host.to_string());
    verify::covers(leaf, host) || leaf.dns_names.iter().chain(&leaf.common_name).any(|own| verify::matches(own, &name))
}

fn wanted(install: &Install<'_>, need: &CertificateNeed, leaf: &Certificate) -> Vec<Spanned<Host>> {
    let mut servers: Vec<Spanned<Host>> = match need.serves {
        None => Vec::new(),
        Some(Server::Mirror) => mirrors(install).into_iter().map(|mirror| mirror.span.holding(mirror.host)).collect(),
        Some(Server::Proxy) => {
            let urls = install.site.proxies.iter().flat_map(|set| &set.variables).filter_map(|set| set.value.known());
            urls.filter(|url| Url::new(url.value).scheme_is("https"))
                .map(|url| url.map(|url| Host::of_url(url).0))
                .collect()
        }
    };
    // Of several servers it needs to fit only one.
    servers.sort_on(|server| !is_meant_for(leaf, &server.value));
    servers.truncate(1);
    let patterns = needs(install).filter(|other| other.id == need.id).flat_map(|need| &need.names);
    patterns.filter_map(|pattern| Some(install.expand(pattern)?.map(Host::Name))).chain(servers).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::cert::samples::{API, ca, leaf, with};
    use crate::testing::Lab;

    #[test]
    fn a_reference_gives_a_purpose_to_an_otherwise_unrelated_certificate() {
        with("peer.crt", leaf(&["10.10.0.10"])).workspace(|workspace| {
            let mut install = workspace.installs(&workspace.grouping()).remove(0);
            assert!(served(&install).unwrap().is_empty());
            let span = install.site.bundles[0].span;
            install.site.certificate_references.push(Box::leak(Box::new(Reference {
                span,
                file: span.file,
                key_file: None,
                purpose: "etcd peer".to_owned(),
                names: Vec::new(),
                machine: Some("master0".to_owned()),
                server_auth: true,
                client_auth: true,
                trusted_file: None,
            })));
            assert_eq!(served(&install).unwrap()[0].names[0].value, Host::new("master0.lab.example.test"));
        });
    }

    #[test]
    fn the_installers_own_certificates_are_not_judged() {
        let issued_by = |issuer: &str| {
            let signer = ca(issuer).self_signed();
            let file = |name: &str| leaf(&[name]).valid_hours(-48, -24).signed_by(&signer).pem();
            Lab::dnsmasq()
                .write("tls/kube-apiserver-lb-server.crt", file(API))
                .write("tls/kube-apiserver-internal-lb-server.crt", file("api-int.lab.example.test"))
                .write("tls/kube-apiserver-lb-signer.crt", signer.pem())
        };
        issued_by("kube-apiserver-lb-signer").is_clean();
        issued_by("Corporate CA").errs("cert/name-mismatch", &[API]);
    }

    #[test]
    fn nor_are_those_that_its_root_signs() {
        let root = ca("root-ca").self_signed();
        let own = leaf(&["api-int.lab.example.test"]).signed_by(&root);
        Lab::dnsmasq()
            .write("tls/root-ca.crt", root.pem())
            .write("tls/machine-config-server.crt", own.pem())
            .write("tls/machine-config-server.key", own.key_pem())
            .write("tls/journal-gatewayd.crt", leaf(&[]).common_name("journal-gatewayd").signed_by(&root).pem())
            .is_clean();
    }

    #[test]
    fn a_file_name_says_nothing_of_a_distant_certificate_for_another_domain() {
        let at = |path| {
            Lab::empty().with("prod", Lab::dnsmasq()).write(path, leaf(&["api.school.invalid"]).self_signed().pem())
        };
        at("course/lesson2/api.pem").is_quiet("cert/name-mismatch");
        at("certs/api.pem").errs("cert/name-mismatch", &[API]);
    }
}
