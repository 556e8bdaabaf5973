//! Versions and their ranges, as Sprig reads them. Cargo's `semver` reads `4.18` and `=4.18` otherwise, and has no `||`.

use super::call::Call;
use super::heap::record;
use crate::expand::value::Value;

/// The numbers before any wildcard, and whether a pre-release follows.
fn read(text: &str) -> Option<(Vec<u32>, bool)> {
    let text = text.strip_prefix('v').unwrap_or(text).split('+').next()?;
    let (numbers, early) = text.split_once('-').unwrap_or((text, ""));
    let given = numbers.split('.').take_while(|part| !matches!(*part, "x" | "X" | "*"));
    let numbers: Vec<u32> = given.map(|part| part.parse().ok()).collect::<Option<_>>()?;
    (numbers.len() <= 3).then_some((numbers, !early.is_empty()))
}

pub(super) fn parts(call: &Call<'_>, version: &str) -> Option<Value> {
    let numbers = read(version).filter(|(_, is_early)| !is_early)?.0.into_iter().chain([0; 2]);
    Some(record(["Major", "Minor", "Patch"].into_iter().zip(numbers.map(|number| call.integer(number.into())))))
}

/// None if either is malformed, or if the answer turns on the order of two pre-releases.
pub(super) fn satisfies(version: &str, constraint: &str) -> Option<bool> {
    let (mut version, is_early) = read(version)?;
    version.resize(3, 0);
    let all_hold = |alternative: &str| {
        let (mut rest, mut holds, mut allows_early) = (alternative.trim(), true, false);
        while !rest.is_empty() {
            let (sign, after) = rest.split_at(rest.find(|c| !"<>=!~^- ".contains(c))?);
            let (bound, after) = after.split_at(after.find([' ', ',']).unwrap_or(after.len()));
            rest = after.trim_start_matches([' ', ',']);
            // `1.2 - 1.4` is a range.
            let sign = if rest.starts_with("- ") { ">=" } else { sign.trim() };
            let (bound, is_bound_early) = read(bound)?;
            allows_early |= is_bound_early;
            let mut order = version[..bound.len()].cmp(&bound);
            if order.is_eq() && (is_early || is_bound_early) {
                order = (is_early != is_bound_early).then(|| is_bound_early.cmp(&is_early))?;
            }
            let shares = |parts: usize| order.is_ge() && version.starts_with(&bound[..parts.min(bound.len())]);
            holds &= match sign {
                "" | "=" => order.is_eq(),
                "!=" => order.is_ne(),
                ">" => order.is_gt(),
                "<" => order.is_lt(),
                ">=" | "=>" => order.is_ge(),
                "<=" | "=<" | "-" => order.is_le(),
                "~" | "~>" => shares(2),
                "^" => shares(1 + bound.iter().take_while(|&&part| part == 0).count()),
                _ => return None,
            };
        }
        Some(holds && (allows_early || !is_early))
    };
    constraint.split("||").try_fold(false, |found, alternative| Some(found || all_hold(alternative)?))
}
