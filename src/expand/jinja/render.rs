//! The ways into the language: a file, the value of a variable, and a condition.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::failure::{self, BYTES_PER_STEP, Flaw, Outcome, Stop};
use super::machine::{Machine, or_unknown};
use super::syntax::{self, Action, Expression, Style, Template};
use super::typos;
use super::value::{Frame, Names, Sought, Value};
use super::work::Work;
use crate::expand::traced::Traced;
use crate::finding::{Defect, Effect};
use crate::formats::inventory::{self as data, Data, is_secret_name};
use crate::source::{File, Span};

/// Variables that hold `{{ }}` with other such variables in it.
const DEPTH: usize = 24;
/// What compiling costs, in steps, besides reading the text.
const STEPS_OF_A_TEMPLATE: usize = 20;

/// None if nothing can be said of the output. The notes have the reason, if there is a fault.
pub fn render(file: &File, names: Rc<dyn Names>, style: Style, work: &mut Work<'_, '_>) -> Option<Traced> {
    let (source, style) = syntax::with_header(file, style);
    work.folders.push(file.folder().to_owned());
    let text = run(source, file.first_line(), names, style, work, |machine| machine.whole());
    work.folders.pop();
    text.ok()
}

/// A value with every `{{ }}` in it filled in. `name` is what to call the parts that cannot be.
pub fn work_out(data: &Data, name: &str, names: &Rc<dyn Names>, work: &mut Work<'_, '_>) -> Outcome<Value> {
    filled(data, name, is_secret_name(name), Some(names), work)
}

/// A value in which `{{ }}` means nothing.
pub fn as_written(data: &Data, name: &str, work: &mut Work<'_, '_>) -> Outcome<Value> {
    filled(data, name, is_secret_name(name), None, work)
}

/// The text of a task's argument, such as the content of a file, which is not made a list or a mapping.
pub fn text_of(data: &Data, is_yaml: bool, names: &Rc<dyn Names>, work: &mut Work<'_, '_>) -> Option<Traced> {
    match data.as_str().filter(|_| data.is_templated()) {
        Some(text) => {
            let style = Style { is_yaml, has_raw_strings: true, ..Style::default() };
            run(work.written(text, data.span), data.span, names.clone(), style, work, |it| it.whole()).ok()
        }
        None => Some(work_out(data, "", names, work).ok()?.string(data.span)),
    }
}

/// Whether a `when` holds, if that can be known.
pub fn holds(condition: &Data, names: &Rc<dyn Names>, work: &mut Work<'_, '_>) -> Option<bool> {
    let Some(text) = condition.as_str() else { return condition.as_bool() };
    let text = text.trim().strip_prefix("{{").and_then(|text| text.strip_suffix("}}")).unwrap_or(text);
    let source = Traced::written(format!("{{% if {text} %}}yes{{% else %}}no{{% endif %}}"), condition.span);
    let (answer, mut notes) =
        work.noting(|work| run(source, condition.span, names.clone(), Style::default(), work, |it| it.whole()));
    // A task that is skipped for an earlier reason never tries its condition.
    notes.defects.retain(|defect| !defect.code.starts_with("jinja/"));
    work.notes.defects.extend(notes.defects);
    answer.ok().filter(|answer| !answer.is_unknown()).map(|answer| answer.as_str() == "yes")
}

fn filled(
    data: &Data,
    name: &str,
    is_secret: bool,
    names: Option<&Rc<dyn Names>>,
    work: &mut Work<'_, '_>,
) -> Outcome<Value> {
    work.budget.spend(1);
    let value = match (&data.value, names) {
        (data::Value::List(items), _) => {
            let items = items.iter().map(|item| filled(item, name, is_secret, names, work));
            return items.collect::<Outcome<Vec<_>>>().map(Value::list);
        }
        (data::Value::Map(entries), _) => {
            let entry = |(key, value): &data::Assignment| {
                let is_secret = is_secret || is_secret_name(&key.value);
                let own = Value::from(Traced::written(&key.value, key.span));
                Ok((key.value.clone(), (own, filled(value, &key.value, is_secret, names, work)?)))
            };
            return entries.iter().map(entry).collect::<Outcome<_>>().map(Value::of_entries);
        }
        (data::Value::Text(text, _), Some(names)) if data.is_templated() => expand(text, data.span, name, names, work)?,
        (data::Value::Unknown, _) => Value::unknown(name),
        _ => Value::of_data(data, &mut |data, text| work.written(text, data.span))?,
    };
    Ok(if is_secret { value.rebuilt(&|scalar| scalar.retraced(|text| text.secret_if(true))) } else { value })
}

fn expand(text: &str, span: Span, name: &str, names: &Rc<dyn Names>, work: &mut Work<'_, '_>) -> Outcome<Value> {
    if work.variables >= DEPTH {
        work.notes.defects.push(Defect::over_limit("variables defined by one another", DEPTH, span));
        return Ok(Value::unknown(name));
    }
    work.variables += 1;
    let (style, first) = (Style { has_raw_strings: true, ..Style::default() }, work.notes.defects.len());
    let value = run(work.written(text, span), span, names.clone(), style, work, |machine| machine.typed(span));
    work.variables -= 1;
    // Ansible compiles a variable only when it is read, which may be never.
    for defect in work.notes.defects[first..].iter_mut().filter(|defect| defect.code == "jinja/invalid") {
        defect.effect = Effect::Suspect;
    }
    match value {
        Err(Stop::Unknown(_)) => Ok(Value::unknown(name)),
        Err(_) if work.depth == 0 => Ok(Value::unknown(name)),
        other => other,
    }
}

/// Compiles a template, does something with it, and notes what was wrong.
fn run<T>(
    source: Traced,
    whole: Span,
    names: Rc<dyn Names>,
    style: Style,
    work: &mut Work<'_, '_>,
    act: impl FnOnce(&mut Machine<'_, '_, '_>) -> Outcome<T>,
) -> Outcome<T> {
    work.spend(STEPS_OF_A_TEMPLATE + source.len() / BYTES_PER_STEP)?;
    let place = |range| source.written_at(range).unwrap_or(whole);
    let template: Rc<Template> = match syntax::parse(source.clone(), style) {
        Ok(template) => Rc::new(template),
        Err(flaw) => {
            work.notes.defects.extend(match flaw {
                Flaw::Malformed(..) if style.has_own_marks || work.variables > 0 => None,
                Flaw::Malformed(range, why) => Some(failure::invalid(&why, place(range), "Close each tag and block.")),
                Flaw::OverLimit(range, what, limit) => Some(Defect::over_limit(what, limit, place(range))),
            });
            return Err(failure::beyond_us(()));
        }
    };
    let mistakes = template.mistakes.iter();
    work.notes.defects.extend(mistakes.map(|(tag, why)| failure::invalid(why, place(tag.clone()), "Correct the tag.")));
    let mut machine = Machine {
        work,
        names: names.clone(),
        style,
        template: template.clone(),
        frames: vec![Frame::default()],
        floor: 0,
        module: None,
        at: whole,
        out: Traced::default(),
        printed: Vec::new(),
        lacks: Vec::new(),
        filled: FxHashSet::default(),
    };
    let result = machine.within(template, act);
    let Machine { work, lacks, filled, frames, at, .. } = machine;
    let defined = || names.defined().into_iter().chain(frames[0].keys().map(String::as_str)).collect();
    let typos = lacks.iter().filter(|_| !style.is_lenient);
    work.notes.defects.extend(typos.filter_map(|(at, lack)| typos::of_name(lack, *at, filled.contains(at), defined)));
    if matches!(result, Err(Stop::TooMuch)) && work.depth == 0 {
        work.notes.defects.push(failure::too_much(at));
    }
    result
}

impl Machine<'_, '_, '_> {
    /// The output, which ends with a line feed if the template does.
    pub fn whole(&mut self) -> Outcome<Traced> {
        let template = self.template.clone();
        let mut text = self.captured(|machine| machine.run(&template.body))?;
        if template.source.as_str().ends_with('\n') && !text.as_str().ends_with('\n') {
            text.push_str("\n");
        }
        Ok(text)
    }

    /// The output as Ansible types it: a text, unless it is a collection, a truth, or another variable as it is.
    fn typed(&mut self, span: Span) -> Outcome<Value> {
        let template = self.template.clone();
        let text = match &template.body[..] {
            [syntax::Statement { range, action: Action::Show(expression) }] => {
                self.enter(range);
                let value = self.need(expression)?;
                self.weigh(&value)?;
                match value {
                    Value::Integer(..) | Value::Float(..) if !matches!(expression, Expression::Name(_)) => {
                        value.string(span)
                    }
                    Value::Undefined(lack) if matches!(lack.sought, Sought::Nothing) => Traced::default(),
                    Value::Text(text) => Traced::clone(&text),
                    Value::List(_) | Value::Map(_) | Value::Macro(_) => return value.copy(self.work),
                    _ => return Ok(value.retraced(|text| text.also_from(span))),
                }
            }
            _ => self.whole()?,
        };
        if let [only] = &self.printed[..]
            && only.string(span).as_str() == text.as_str().trim()
        {
            return only.clone().copy(self.work);
        }
        let looks_literal = text.as_str().starts_with(['[', '{']) || matches!(text.as_str(), "True" | "False");
        let stays_text = ["json", "yaml", "string"].iter().any(|filter| {
            template
                .source
                .as_str()
                .rsplit_once('|')
                .is_some_and(|(_, last)| last.contains(filter) && !last.contains("from_"))
        });
        match (looks_literal && !stays_text).then(|| or_unknown(Value::of_literal(&text, span))).transpose()? {
            Some(Value::Unknown(_)) | None if text.as_str().trim().contains('\n') => Ok(text.into()),
            Some(Value::Unknown(_)) | None => Ok(Value::of_text(text.also_from(span))),
            Some(value) => Ok(value),
        }
    }
}
