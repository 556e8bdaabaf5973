//! A filter or a name that is likely to be mistyped, since no further variable file would supply it.

use super::value::{Lack, Sought};
use crate::expand::traced::Traced;
use crate::finding::Defect;
use crate::source::{Span, spelling};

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

/// `is_filled` says that the same tag found what it needed for another item.
pub fn of_name<'n>(lack: &Lack, at: Span, is_filled: bool, defined: impl FnOnce() -> Vec<&'n str>) -> Option<Defect> {
    let name = lack.name.as_str();
    match &lack.sought {
        Sought::Variable => {
            let defined = defined();
            let meant = defined.iter().filter(|other| is_near(name, other) && !defined.contains(&name)).min()?;
            Some(unknown_name(format!("the variable {name} is not defined"), at, format!("did you mean `{meant}`?")))
        }
        Sought::Key(mapping) => {
            let entries = mapping.0.borrow();
            let is_alike = |key: &&String| {
                let is_clipped = key.len().min(name.len()) > 1 && (name.starts_with(*key) || key.starts_with(name));
                is_clipped || is_near(name, key)
            };
            let label = match entries.keys().find(is_alike) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => is_filled.then(|| "the other items have it".to_owned())?,
            };
            let defect = unknown_name(format!("a mapping that is used here has no `{name}`"), at, label);
            let place = entries.values().find_map(|(key, _)| key.origin().and_then(Traced::place));
            Some(place.into_iter().fold(defect, |defect, span| defect.label(span, "this is the mapping")))
        }
        Sought::Other | Sought::Nothing => None,
    }
}

pub fn of_filter(name: &str, at: Span) -> Option<Defect> {
    let known = || FILTERS.split_ascii_whitespace();
    let meant = known().find(|other| is_near(name, other)).filter(|_| known().all(|other| other != name))?;
    Some(unknown_name(format!("Ansible has no filter called {name}"), at, format!("did you mean `{meant}`?")))
}

fn unknown_name(message: String, at: Span, label: String) -> Defect {
    Defect::of("jinja/unknown-name", message, at, label).help(
        "The task would fail, unless something out of preshift's sight supplies the name. Correct it, or define \
             it.",
    )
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
        && spelling::is_within(allowed, name, other)
}
