//! Comparisons, defaults and questions about types.

use std::cmp::Ordering;

use super::call::{Call, kind, known, number, truth};
use super::heap::Heap;
use super::versions;
use crate::expand::emit::{self, Keys};
use crate::expand::traced::Traced;
use crate::expand::value::Value;

/// A text that only equal values share. None if a part is unknown.
pub(super) fn fingerprint(heap: &mut Heap, value: &Value) -> Option<String> {
    let json = emit::json(&heap.copy(value, Traced::clone, 0)?, Keys::Sorted, usize::MAX).ok()?;
    (!json.is_unknown()).then(|| json.as_str().to_owned())
}

fn compare(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Value::Number(_), Value::Number(_)) => number::<f64>(a)?.partial_cmp(&number(b)?),
        _ => Some(known(a)?.cmp(known(b)?)),
    }
}

/// None also where Go would refuse to compare them.
fn are_equal(a: &Value, b: &Value) -> Option<bool> {
    match (a, b) {
        (Value::Null, other) | (other, Value::Null) => Some(kind(other)? == "invalid"),
        (Value::Bool(a), Value::Bool(b)) => Some(a.as_str() == b.as_str()),
        _ => compare(a, b).map(Ordering::is_eq),
    }
}

fn type_of(value: &Value) -> Option<&'static str> {
    Some(match kind(value)? {
        "invalid" => "<nil>",
        "slice" => "[]interface {}",
        "map" => "map[string]interface {}",
        other => other,
    })
}

pub(super) fn call(call: &mut Call<'_>, name: &str) -> Option<Value> {
    let is_true = |value: &Value| call.heap.is_true(value);
    let truths = || call.arguments.iter().map(is_true).collect::<Option<Vec<bool>>>();
    Some(truth(match (name, call.arguments) {
        ("default", [fallback]) => return Some(fallback.clone()),
        ("default", [fallback, given, ..]) => {
            return Some(if is_true(given) == Some(false) { fallback } else { given }.clone());
        }
        ("coalesce", all) => {
            return Some(all.iter().find(|it| is_true(it) != Some(false)).cloned().unwrap_or_default());
        }
        ("ternary", [yes, no, test]) => return Some(if is_true(test)? { yes } else { no }.clone()),
        ("kindOf", [value]) => return Some(Traced::plain(kind(value)?).into()),
        ("typeOf", [value]) => return Some(Traced::plain(type_of(value)?).into()),
        ("not" | "empty", [value]) => !is_true(value)?,
        ("all", _) => !truths()?.contains(&false),
        ("any", _) => truths()?.contains(&true),
        ("eq", [a, others @ ..]) => others.iter().try_fold(false, |found, b| Some(found || are_equal(a, b)?))?,
        ("ne", [a, b]) => !are_equal(a, b)?,
        ("lt", [a, b]) => compare(a, b)?.is_lt(),
        ("le", [a, b]) => compare(a, b)?.is_le(),
        ("gt", [a, b]) => compare(a, b)?.is_gt(),
        ("ge", [a, b]) => compare(a, b)?.is_ge(),
        ("kindIs", [wanted, value]) => known(wanted)? == kind(value)?,
        ("typeIs" | "typeIsLike", [wanted, value]) => known(wanted)? == type_of(value)?,
        ("deepEqual", [a, b]) => fingerprint(call.heap, a)? == fingerprint(call.heap, b)?,
        ("semverCompare", [constraint, version]) => versions::satisfies(known(version)?, known(constraint)?)?,
        ("semver", [version]) => return versions::parts(call, known(version)?),
        _ => return None,
    }))
}
