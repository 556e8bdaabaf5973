//! Fills strings, here-documents and template files.

use std::rc::Rc;

use super::evaluator::{Evaluator, Scope};
use super::parse;
use super::syntax::Part;
use super::values::{self, Evaluated, Failure, unknown};
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::source::{File, Span};

impl<'a> Evaluator<'_, 'a> {
    pub fn fill(&mut self, parts: &[Part], scope: &Scope, at: Span) -> Evaluated<Traced> {
        let mut text = Traced::default();
        self.write(parts, scope, &mut text, at)?;
        Ok(text)
    }

    fn write(&mut self, parts: &[Part], scope: &Scope, out: &mut Traced, at: Span) -> Evaluated<()> {
        for part in parts {
            match part {
                Part::Text(text) => self.append(out, text, at)?,
                Part::Shown(expression, span) => {
                    let value = self.evaluate(expression, scope)?;
                    let text = match self.shown(&value) {
                        Ok(text) => text.clone(),
                        Err(failure) => values::text(&self.recover(Err(failure), *span)?)?.clone(),
                    };
                    self.append(out, &text.shown_by(*span), *span)?;
                }
                Part::If(condition, then, otherwise) => match values::truth(&self.evaluate(condition, scope)?) {
                    Ok(holds) => self.write(if holds { then } else { otherwise }, scope, out, at)?,
                    Err(failure) => self.undecided(failure, [then, otherwise], out, condition.span)?,
                },
                Part::For(over, body) => match self.turns(over, scope) {
                    Ok(turns) => turns.iter().try_for_each(|turn| self.write(body, turn, out, over.collection.span))?,
                    Err(failure) => self.undecided(failure, [body, &[]], out, over.collection.span)?,
                },
            }
        }
        Ok(())
    }

    fn append(&mut self, out: &mut Traced, text: &Traced, at: Span) -> Evaluated<()> {
        self.room_for_text(out.len() + text.len(), at)?;
        self.spend(text.footprint() / 4 + 1, at)?;
        out.push(text);
        Ok(())
    }

    /// A hole in place of a directive, on a line of its own if the directive may give lines.
    fn undecided(&mut self, failure: Failure, bodies: [&[Part]; 2], out: &mut Traced, at: Span) -> Evaluated<()> {
        let hole = values::text(&self.recover(Err(failure), at)?)?.clone().shown_by(at);
        let gives_lines = bodies.into_iter().any(has_lines);
        let line = out.as_str().rsplit('\n').next().unwrap_or_default();
        out.push_str(if gives_lines && !line.trim().is_empty() { "\n" } else { "" });
        self.append(out, &hole, at)?;
        out.push_str(if gives_lines { "\n" } else { "" });
        Ok(())
    }

    pub fn render_file(&mut self, file: &'a File, variables: Value, at: Span) -> Evaluated {
        if !self.templates.contains_key(&file.id) {
            self.spend(file.text.len(), at)?;
            let parsed = parse::template(&Traced::copied(file, file.span(0..file.text.len())), file.first_line());
            let parsed = parsed.map_err(|defect| self.plan.defects.push(defect)).ok();
            self.templates.insert(file.id, parsed.map(Rc::new));
        }
        let Some(template) = self.templates[&file.id].clone() else { return Ok(unknown(file.name(), at)) };
        let rendered = self.evaluate(&template, &Scope::of_template(variables))?;
        if let Value::Text(text) = &rendered {
            self.plan.rendered.push((file, Traced::clone(text)));
        }
        Ok(rendered)
    }

    /// As `template_file` and `templatestring` do, which are often given the text of a file.
    pub fn render_text(&mut self, template: &Value, variables: Value, at: Span) -> Evaluated {
        let text = values::text(template)?;
        if let Some(file) = self.file_holding(text) {
            return self.render_file(file, variables, at);
        }
        if let Value::Unknown(hole) = template {
            let texts = self.plan.contents.get(hole.as_str()).into_iter().flatten();
            let files: Vec<_> = texts.filter_map(|text| self.file_holding(text)).collect();
            let is_any = !files.is_empty();
            files.into_iter().try_for_each(|file| self.render_file(file, variables.clone(), at).map(drop))?;
            return Ok(if is_any { unknown("template", at) } else { template.clone() });
        }
        self.spend(text.len(), at)?;
        let parsed = parse::template(text, at).map_err(|_| Failure::Invalid)?;
        let rendered = self.evaluate(&parsed, &Scope::of_template(variables))?;
        if let Value::Text(text) = &rendered {
            self.plan.rendered.push((self.sources.file(at.file), Traced::clone(text)));
        }
        Ok(rendered)
    }

    /// The file of which this is the whole text.
    pub fn file_holding(&self, text: &Traced) -> Option<&'a File> {
        Some(self.sources.file(text.place()?.file)).filter(|file| file.text == text.as_str())
    }
}

fn has_lines(parts: &[Part]) -> bool {
    parts.iter().any(|part| match part {
        Part::Text(text) => text.as_str().contains('\n'),
        Part::Shown(..) => false,
        Part::If(_, then, otherwise) => has_lines(then) || has_lines(otherwise),
        Part::For(_, body) => has_lines(body),
    })
}
