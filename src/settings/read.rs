//! From the text of `preshift.toml` to settings.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;
use time::Date;
use time::macros::format_description;
use toml::Spanned;

use super::{Area, Patterns, Phase, RuleSettings, Selector, Settings, SiteSettings, Stated, Waiver};
use crate::finding::Severity;
use crate::formats::programs::Versions;
use crate::formats::toml::{OwnSchema, read};
use crate::site::cluster::{Method, Role};
use crate::site::plan::Entrance;
use crate::site::release::Release;
use crate::source::paths::WorkingFolder;
use crate::source::{self, Error, File, embedded};

const FORMAT_VERSION: i64 = 1;
static SCHEMA: LazyLock<OwnSchema> = LazyLock::new(|| OwnSchema::built_in(embedded!("schemas/settings.schema.json")));

type Roles = BTreeMap<String, Spanned<Role>>;
/// Separated by commas, as the flags take them.
type Addresses = Option<Spanned<String>>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Written {
    openshift_version: Option<Release>,
    phase: Option<Phase>,
    method: Option<Method>,
    roles: Roles,
    api_address: Addresses,
    ingress_address: Addresses,
    programs: Versions,
    fail_on: Option<Severity>,
    require: Vec<Area>,
    exclude: Option<Spanned<Vec<String>>>,
    extra_vars: Vec<String>,
    policies: Vec<String>,
    baseline: Option<String>,
    rules: WrittenRules,
    site: Vec<Spanned<WrittenSite>>,
    waiver: Vec<Spanned<WrittenWaiver>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WrittenRules {
    select: Vec<Spanned<String>>,
    ignore: Vec<Spanned<String>>,
    severity: BTreeMap<Spanned<String>, Severity>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct WrittenSite {
    name: Option<String>,
    files: Option<Spanned<Vec<String>>>,
    openshift_version: Option<Release>,
    phase: Option<Phase>,
    method: Option<Method>,
    roles: Roles,
    api_address: Addresses,
    ingress_address: Addresses,
}

#[derive(Deserialize)]
struct WrittenWaiver {
    rule: Spanned<String>,
    reason: String,
    path: Option<Spanned<String>>,
    site: Option<String>,
    message: Option<String>,
    /// A TOML date, or one in quotes.
    expires: Option<Spanned<toml::Value>>,
}

impl Settings {
    pub fn read(file: &File, here: &WorkingFolder) -> Result<Self, Error> {
        let written: Written = read(file, &SCHEMA, FORMAT_VERSION)?;
        let reader = Reader { file, here, folder: Path::new(file.folder()) };
        let from_here = |argument: String| match argument.strip_prefix('@') {
            Some(path) => format!("@{}", here.relative(reader.folder.join(path))),
            None => argument,
        };
        let selectors = |texts: Vec<Spanned<String>>| texts.into_iter().map(|text| reader.selector(text)).collect();
        Ok(Self {
            stated: Stated {
                addresses: reader.addresses(written.api_address, written.ingress_address)?,
                ..reader.stated(written.openshift_version, written.phase, written.method, written.roles)
            },
            sites: written.site.into_iter().map(|site| reader.site(site)).collect::<Result<_, _>>()?,
            programs: written.programs,
            fail_on: written.fail_on,
            require: written.require,
            exclude: written.exclude.map(|list| reader.patterns(&list)).transpose()?.unwrap_or_default(),
            variables: written.extra_vars.into_iter().map(from_here).collect(),
            policies: written.policies.iter().map(|path| reader.folder.join(path)).collect(),
            baseline: written.baseline.map(|path| reader.folder.join(path)),
            rules: RuleSettings {
                select: selectors(written.rules.select),
                ignore: selectors(written.rules.ignore),
                severity: written
                    .rules
                    .severity
                    .into_iter()
                    .map(|(text, severity)| (reader.selector(text), severity))
                    .collect(),
            },
            waivers: written.waiver.into_iter().map(|waiver| reader.waiver(waiver)).collect::<Result<_, _>>()?,
        })
    }
}

struct Reader<'a> {
    file: &'a File,
    here: &'a WorkingFolder,
    folder: &'a Path,
}

impl Reader<'_> {
    fn stated(&self, release: Option<Release>, phase: Option<Phase>, method: Option<Method>, roles: Roles) -> Stated {
        let roles =
            roles.into_iter().map(|(host, role)| (host, self.file.span(role.span()).holding(role.into_inner())));
        Stated { release, phase, method, roles: roles.collect(), addresses: Vec::new() }
    }

    fn addresses(&self, api: Addresses, ingress: Addresses) -> Result<Vec<(Entrance, source::Spanned<IpAddr>)>, Error> {
        let mut addresses = Vec::new();
        for (entrance, list) in [(Entrance::Api, api), (Entrance::Ingress, ingress)] {
            let Some(list) = list else { continue };
            let span = self.file.span(list.span());
            for text in list.get_ref().split(',').map(str::trim) {
                let address =
                    text.parse().map_err(|_| Error::at(self.file, span, format!("`{text}` is not an address")))?;
                addresses.push((entrance, span.holding(address)));
            }
        }
        Ok(addresses)
    }

    fn selector(&self, text: Spanned<String>) -> Selector {
        Selector { span: Some(self.file.span(text.span())), text: text.into_inner() }
    }

    fn patterns(&self, list: &Spanned<Vec<String>>) -> Result<Patterns, Error> {
        let patterns = Patterns::new(self.here, self.folder, list.get_ref().iter().map(String::as_str));
        patterns.map_err(|error| Error::at(self.file, self.file.span(list.span()), error.to_string()))
    }

    fn site(&self, site: Spanned<WrittenSite>) -> Result<SiteSettings, Error> {
        let span = self.file.line_at(site.span().start).span;
        let site = site.into_inner();
        if site.name.is_none() && site.files.is_none() {
            return Err(Error::at(self.file, span, "a site needs `name` or `files`"));
        }
        let files = site.files.map(|list| self.patterns(&list)).transpose()?;
        Ok(SiteSettings {
            span,
            name: site.name,
            files,
            stated: Stated {
                addresses: self.addresses(site.api_address, site.ingress_address)?,
                ..self.stated(site.openshift_version, site.phase, site.method, site.roles)
            },
        })
    }

    fn waiver(&self, waiver: Spanned<WrittenWaiver>) -> Result<Waiver, Error> {
        let span = self.file.line_at(waiver.span().start).span;
        let WrittenWaiver { rule, reason, path, site, message, expires } = waiver.into_inner();
        let date = |date: Spanned<toml::Value>| {
            let span = self.file.span(date.span());
            let parsed = Date::parse(
                self.file.slice(span).trim_matches(['"', '\'']),
                format_description!("[year]-[month]-[day]"),
            );
            parsed.map(|date| span.holding(date)).map_err(|_| Error::at(self.file, span, "there is no such day"))
        };
        let path = path.map(|path| self.patterns(&Spanned::new(path.span(), vec![path.into_inner()]))).transpose()?;
        Ok(Waiver {
            span,
            rule: self.selector(rule),
            reason,
            path,
            site,
            message,
            expires: expires.map(date).transpose()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    fn read(text: &str) -> Result<Settings, String> {
        let sources = Sources::default();
        Settings::read(sources.add("conf/preshift.toml".into(), text.into()), &WorkingFolder::default())
            .map_err(|error| error.to_string())
    }

    #[test]
    fn faults_are_located_and_suggest_what_was_meant() {
        for (text, fault) in [
            ("version = 1\nphsae = 'running'", "conf/preshift.toml:2:1: unknown key `phsae`; did you mean `phase`?"),
            (
                "version = 1\n[[waiver]]\nrule = 'dns'\nreason = 'x'\nwho = 'x'",
                "unknown key `who`; expected `expires`, ",
            ),
            ("version = 1\nphase = 'runing'", "2:9: \"runing\" is not a value of this key; did you mean `running`?"),
            ("version = 1\n[[waiver]]\nrule = 'dns'\nreasn = 'x'", "4:1: unknown key `reasn`; did you mean `reason`?"),
            ("version = 1\nphase = “running”", "the line holds a typographic (smart) quote"),
            ("version = 1\nopenshift-version = 4.10", "2:21: this value must be a string, and is a number"),
            ("version = 0", "1:11: \"0\" is not a value of this key"),
            ("version = 1\n[[waiver]]\nrule = 'dns'\nreason = ''", "4:10: this value is too short"),
            (
                "version = 1\n[[waiver]]\nrule = 'dns'\nreason = 'x'\nexpires = 'June'",
                "5:11: this value does not match",
            ),
            ("version = 1\nopenshift-version = 'new'", "2:21: `new` is not a release"),
            (
                "version = 1\n[[waiver]]\nrule = 'dns'\nreason = 'x'\nexpires = '2027-02-30'",
                "5:11: there is no such day",
            ),
            ("version = 1\n[programs]\nhaproxy = 'new'", "3:11: `new` is not a version"),
            ("version = 1\n[programs]\nhaprxy = '2.4'", "did you mean `haproxy`?"),
            ("phase = 'running'", "1:1: the key `version` is missing"),
            ("version = 2\nnovelty = 1", "1:11: format version 2 is newer"),
            ("version = 1\nphase = ", "2:9:"),
        ] {
            let found = read(text).unwrap_err();
            assert!(found.contains(fault), "{found}");
        }
    }

    #[test]
    fn paths_start_at_the_settings_file() {
        let settings = read("version = 1\nexclude = ['old/']\nextra-vars = ['@vars.yml', 'a=b']").unwrap();
        assert!(settings.exclude.fits("conf/x/old/haproxy.cfg", false));
        assert!(!settings.exclude.fits("old/haproxy.cfg", false));
        assert_eq!(settings.variables, ["@conf/vars.yml", "a=b"]);
    }
}
