//! The functions that a rewritten template calls around each of its expressions.

use minijinja::value::Rest;
use minijinja::{Environment, Error, ErrorKind, State, Value};

use super::failure::OUTPUT_BYTES;
use super::filters::plain;
use super::trace::{Reading, Sought, Traced, adopt, adopted, recalled, record};
use crate::source::placeholder;

/// Ends an expression: gives its tag, its sources, and the name of what makes it unknown.
fn finish(value: &Value) -> (usize, Traced, Option<String>) {
    if let Some(traced) = recalled(value) {
        traced.read();
    }
    record(|record| {
        record.pass.note_lack();
        let Reading { tag, guards, sources, unknown, undefined } = std::mem::take(&mut record.pass.reading);
        let lacks = undefined.len() > guards || value.is_undefined();
        let lacking = undefined.into_iter().last().filter(|_| lacks && unknown.is_none());
        record.missing.extend(
            lacking.iter().filter(|(_, sought)| matches!(sought, Sought::Variable)).map(|(name, _)| name.clone()),
        );
        (tag, sources, unknown.or(lacking.map(|(name, _)| name)))
    })
}

/// The value, or else nothing, with the tag noted so that the next pass leaves it out.
fn decided(value: Value) -> Option<(Value, Traced)> {
    let (tag, sources, unknown) = finish(&value);
    let Some(name) = unknown.or(value.is_undefined().then(|| "expression".to_owned())) else {
        return Some((value, sources));
    };
    record(|record| record.pass.undecided.insert(tag, name));
    None
}

/// A finished render does not tell what it used, so that is read as each expression begins.
fn pay_for_steps(state: &State<'_, '_>) {
    let steps = state.fuel_levels().map_or(0, |(consumed, _)| consumed);
    record(|record| {
        record.budget.spend(steps.saturating_sub(record.pass.steps) as usize);
        record.pass.steps = steps;
    });
}

pub fn install(environment: &mut Environment<'_>) {
    environment.add_function("_begin", |state: &State<'_, '_>, tag: usize, guards: usize, locals: Rest<Value>| {
        pay_for_steps(state);
        record(|record| record.pass.reading = Reading { tag, guards, ..Reading::default() });
        for local in locals.iter().filter_map(recalled) {
            local.read();
        }
    });
    environment
        .add_function("_decide", |_: Value, value: Value| decided(value).is_some_and(|(value, _)| value.is_true()));
    environment.add_function("_keep", |_: Value, value: Value| -> Result<Value, Error> {
        // A loop may hold no expression at which its rounds would be counted.
        record(|record| record.budget.spend(value.as_object().and(value.len()).unwrap_or(0)));
        let is_adopted = value.as_object().is_some_and(|object| !object.type_name().ends_with("Namespace"));
        let value = if is_adopted { adopted(&value)?.value } else { value };
        let Some((value, sources)) = decided(value) else { return Ok(Traced::list([]).value) };
        Ok(if value.as_str().is_some() { adopt(&value, &sources, &mut 1, 0)?.read() } else { value })
    });
    environment.add_function("_show", |_: Value, value: Value| -> Result<String, Error> {
        let is_as_written = recalled(&value).is_some();
        let value = if value.as_object().is_some() { adopted(&value)?.value } else { value };
        let is_known = record(|record| record.pass.reading.unknown.is_none());
        let mut text = plain(&value)?;
        let (tag, sources, unknown) = finish(&value);
        let mut shown = Traced { value, ..sources };
        // A string that passed through untouched keeps its known parts; so does a collection, as a value.
        if let Some(name) = unknown.as_ref().filter(|_| !(is_as_written && shown.is_unknown())) {
            text = placeholder::unrendered(name);
            if !is_known || shown.value.as_object().is_none() {
                shown.value = Traced::text(&text).value;
            }
        }
        record(|record| {
            record.pass.bytes += text.len();
            if !text.is_empty() {
                record.pass.shown.push((tag, shown));
            }
            if record.pass.bytes > OUTPUT_BYTES { Err(ErrorKind::OutOfFuel.into()) } else { Ok(text) }
        })
    });
}
