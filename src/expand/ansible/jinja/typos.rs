//! What Ansible would stop on: a mistyped tag, or a name that no further variable file is likely to supply.

use std::ops::Range;

use super::tags::{Tag, Tags};
use super::trace::{Lack, Pass, Sought, Traced};
use super::{grammar, words};
use crate::finding::{Defect, Effect};
use crate::source::Span;

/// Those of Jinja and Ansible, whether or not we can apply them.
const FILTERS: &str = "abs attr b64decode b64encode basename batch bool capitalize center checksum cidr_merge \
    combinations combine comment count default dict2items dictsort difference dirname escape expanduser expandvars \
    extract fileglob first flatten float format from_json from_yaml from_yaml_all groupby hash hwaddr indent int \
    intersect ipaddr ipmath ipsubnet ipv4 ipv6 ipwrap items items2dict join json_query last length list log lower \
    macaddr mandatory map max md5 min next_nth_usable nthhost password_hash path_join permutations pow pprint \
    product quote random realpath regex_escape regex_findall regex_replace regex_search reject rejectattr relpath \
    replace reverse root round safe select selectattr sha1 shuffle slaac slice sort split splitext strftime string \
    striptags subelements sum ternary title to_datetime to_json to_nice_json to_nice_yaml to_uuid to_yaml tojson \
    trim truncate union unique unvault upper urldecode urlencode urlize urlsplit vault wordcount wordwrap zip";

pub trait Defined {
    /// The names that the user's files define. Some may be for other hosts.
    fn names_defined(&self) -> impl Iterator<Item = &str>;
}

pub struct Typo {
    /// Bytes of the template.
    pub range: Range<usize>,
    message: String,
    label: String,
    /// The mapping that lacks a key.
    mapping: Option<Span>,
    /// The template does not compile, whatever the variables.
    pub is_syntax: bool,
}

impl Typo {
    pub(super) fn of_name(lack: &Lack, tags: &Tags<'_>, pass: &Pass, variables: &impl Defined) -> Option<Self> {
        // Jinja lets an undefined value be assigned.
        let tag = tags.list.get(lack.tag).filter(|tag| !matches!(tag.keyword, "set" | "with"))?;
        let (name, range) = (lack.name.as_str(), tag.range.clone());
        match &lack.sought {
            Sought::Variable if !tags.locals.contains(name) => {
                let locals = tags.locals.iter().map(|local| &**local);
                let meant = variables.names_defined().chain(locals).filter(|other| is_near(name, other)).min()?;
                let message = format!("the variable {name} is not defined");
                Some(Self {
                    range,
                    message,
                    label: format!("did you mean `{meant}`?"),
                    mapping: None,
                    is_syntax: false,
                })
            }
            Sought::Key(mapping) => {
                let entries = Traced::of(mapping.clone()).entries()?;
                let is_alike = |key: &&String| {
                    let is_clipped = key.len().min(name.len()) > 1 && (name.starts_with(*key) || key.starts_with(name));
                    is_clipped || is_near(name, key)
                };
                let others_have_it = || pass.shown.iter().any(|(tag, value)| *tag == lack.tag && !value.is_unknown());
                let label = match entries.keys().find(is_alike) {
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None if others_have_it() => "the other items have it".to_owned(),
                    None => return None,
                };
                let mapping = entries.values().find_map(|value| value.from.last().copied());
                Some(Self {
                    range,
                    message: format!("a mapping that is used here has no `{name}`"),
                    label,
                    mapping,
                    is_syntax: false,
                })
            }
            Sought::Variable | Sought::Other => None,
        }
    }

    pub(super) fn of_filter(tag: &Tag<'_>) -> Option<Self> {
        let expression = words::translated(tag.rest);
        let applied = expression.split('|').skip(1).filter_map(|rest| words::names(rest).next());
        let mut strangers = applied.filter(|name| FILTERS.split(' ').all(|known| known != *name));
        let (name, meant) =
            strangers.find_map(|name| Some((name, FILTERS.split(' ').find(|known| is_near(name, known))?)))?;
        let (message, label) = (format!("Ansible has no filter called {name}"), format!("did you mean `{meant}`?"));
        Some(Self { range: tag.range.clone(), message, label, mapping: None, is_syntax: false })
    }

    pub(super) fn of_syntax(tag: &Tag<'_>) -> Option<Self> {
        let message = grammar::mistake(tag)?;
        Some(Self { range: tag.range.clone(), message, label: String::new(), mapping: None, is_syntax: true })
    }

    pub fn defect(&self, span: Span) -> Defect {
        if self.is_syntax {
            return super::invalid(&self.message, span, "Correct the tag.").with_effect(Effect::Suspect);
        }
        let defect = Defect::of("jinja/unknown-name", self.message.clone(), span, self.label.clone())
            .help("The task would fail, unless something out of sight supplies the name. Correct it, or define it.");
        self.mapping.into_iter().fold(defect, |defect, span| defect.label(span, "this is the mapping"))
    }
}

/// Names that differ only in their numbers are a series, not a typo.
fn is_near(name: &str, other: &str) -> bool {
    let allowed = match name.len().max(other.len()) {
        0..4 => return false,
        4..10 => 1,
        _ => 2,
    };
    name.len().abs_diff(other.len()) <= allowed
        && name.matches(|c: char| !c.is_ascii_digit()).ne(other.matches(|c: char| !c.is_ascii_digit()))
        && strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase()) <= allowed
}
