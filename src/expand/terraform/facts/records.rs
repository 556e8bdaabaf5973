//! The DNS records of a plan.

use crate::expand::terraform::evaluator::{Plan, Resource};
use crate::expand::terraform::mapping::{self, MAPPING};
use crate::expand::terraform::values::object;
use crate::expand::traced::Traced;
use crate::expand::value::Value;

/// A name with fewer labels may be relative to a zone that is known only by its id.
const LABELS_OF_A_WHOLE_NAME: usize = 4;

/// None unless they hold names of a cluster. A hole stands for each record whose name is not known.
pub fn all(plan: &Plan<'_>) -> Option<Vec<Value>> {
    let record = |resource: &Resource| {
        let (row, fixed) = MAPPING.record.iter().find_map(|row| Some((row, row.types.get(&resource.kind)?)))?;
        let name = resource.doubt.clone().unwrap_or_else(|| whole_name(resource, row, plan));
        let kind = Some(Traced::written(fixed, resource.head)).filter(|fixed| !fixed.is_empty());
        let kind = kind.or_else(|| mapping::first_text(&resource.values, "type"))?;
        let data = mapping::texts(&resource.values, &row.values).into_iter().map(Value::from).collect();
        Some(object([("name", name.into()), ("type", kind.into()), ("values", data)]))
    };
    let records: Vec<Value> = plan.resources.iter().filter_map(record).collect();
    let mut names = records.iter().filter_map(|record| record.get("name")?.as_str());
    names.any(|name| name.starts_with("api-int.") || name.starts_with("*.apps.")).then_some(records)
}

fn whole_name(resource: &Resource, row: &mapping::Record, plan: &Plan<'_>) -> Traced {
    let first = |paths| mapping::texts(&resource.values, paths).into_iter().next();
    let name = first(&row.name).filter(|name| name.as_str() != "@");
    let zone = first(&row.zone).and_then(|zone| plan.unwrapped(&zone).pop());
    let zone = zone.filter(|zone| zone.as_str().contains('.') && !zone.as_str().contains('/'));
    let is_within = |name: &Traced, zone: &Traced| name.as_str().ends_with(zone.as_str().trim_end_matches('.'));
    match (name, zone) {
        (None, zone) => zone.unwrap_or_else(|| Traced::hole("zone", resource.head)),
        (Some(name), _) if name.as_str().ends_with('.') => name,
        (Some(name), Some(zone)) if !row.always_appends_zone && is_within(&name, &zone) => name,
        (Some(name), None)
            if !row.always_appends_zone
                && name.as_str().trim_start_matches("*.").split('.').count() >= LABELS_OF_A_WHOLE_NAME =>
        {
            name
        }
        (Some(name), zone) => {
            Traced::join([&name, &zone.unwrap_or_else(|| Traced::hole("zone", resource.head))], &Traced::plain("."))
        }
    }
}
