//! What a name stands for. Each variable, local, output and resource is worked out once, when it is first needed.

use super::evaluator::{Evaluator, Instance, Repeated, Scope, Setting};
use super::expressions::member;
use super::modules::{Module, local_source};
use super::parse;
use super::syntax::{Block, Expr, Kind, Step};
use super::values::{self, Evaluated, Failure, unknown};
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::finding::Defect;
use crate::source::{Span, limits, paths};

impl<'m, 'a> Evaluator<'m, 'a> {
    /// Evaluates a root module and all that it calls.
    pub fn run(&mut self, root: &'m Module<'a>) -> Evaluated<()> {
        self.instances.push(Instance {
            module: root,
            address: String::new(),
            path: ".".to_owned(),
            call: None,
            doubt: None,
        });
        for (name, declaration) in &root.variables {
            let value = self.variable(0, name, declaration.head)?;
            self.plan.variables.push((Traced::written(name, declaration.head), value));
        }
        for (name, local) in &root.locals {
            let value = self.local(0, name, local.span)?;
            self.plan.locals.push((Traced::written(name, local.span), value));
        }
        let mut instance = 0;
        while let Some(&Instance { module, .. }) = self.instances.get(instance) {
            if module.is_partial {
                self.plan.unseen.push(Traced::hole("blocks that do not parse", module.main_file().first_line()));
            }
            module.locals.iter().try_for_each(|(name, local)| self.local(instance, name, local.span).map(drop))?;
            module
                .resources
                .iter()
                .try_for_each(|(name, block)| self.resource(instance, name, block.head).map(drop))?;
            module.calls.iter().try_for_each(|(name, call)| self.called(instance, name, call).map(drop))?;
            module.outputs.iter().try_for_each(|(name, block)| self.output(instance, name, block.head).map(drop))?;
            instance += 1;
        }
        Ok(())
    }

    pub fn reference(&mut self, name: &str, steps: &[Step], scope: &Scope, at: Span) -> Evaluated {
        let (instance, word) = (scope.instance, |index: usize| match steps.get(index) {
            Some(Step::Attribute(name)) => Ok(name.as_str()),
            Some(Step::Index(Expr { kind: Kind::Literal(key), .. })) => values::known(key),
            _ => Err(Failure::Unknown(Traced::hole(name, at))),
        });
        let (value, used) = match (scope.get(name), &scope.template_variables, name) {
            (Some(value), ..) => (value.clone(), 0),
            (_, Some(Value::Unknown(_)), _) => (unknown(name, at), 0),
            (_, Some(variables), _) => {
                let lacking = |_| Failure::Refused(format!("the template is given no variable `{name}`"), Some(at));
                (member(variables, name, at).map_err(lacking)?, 0)
            }
            (.., "var") => (self.variable(instance, word(0)?, at)?, 1),
            (.., "local") => (self.local(instance, word(0)?, at)?, 1),
            (.., "module") => (self.module(instance, word(0)?, &steps[1..], at)?, 1),
            (.., "data") => (self.resource(instance, &format!("data.{}.{}", word(0)?, word(1)?), at)?, 2),
            (.., "path") => {
                let path = if word(0)? == "module" { &self.instances[instance].path } else { "." };
                (Traced::written(path, at).into(), 1)
            }
            _ => (self.resource(instance, &format!("{name}.{}", word(0)?), at)?, 1),
        };
        self.follow(value, &steps[used..], scope, at)
    }

    pub fn once(
        &mut self,
        instance: usize,
        name: String,
        at: Span,
        work: impl FnOnce(&mut Self) -> Evaluated,
    ) -> Evaluated {
        let key = (instance, name);
        match self.memo.get(&key) {
            Some(Some(known)) => return Ok(known.clone()),
            Some(None) if key.1.starts_with("local.") => {
                let defect = Defect::of(
                    "terraform/cycle",
                    format!("{} depends on itself", key.1),
                    at,
                    "it is needed again here",
                );
                return Err(self.stop(defect.help("Terraform stops with a cycle error. Remove one of the references.")));
            }
            Some(None) => return Ok(unknown(&key.1, at)),
            None => self.memo.insert(key.clone(), None),
        };
        let was_trying = std::mem::take(&mut self.is_trying);
        let result = work(self);
        let value = self.recover(result, at)?;
        self.is_trying = was_trying;
        self.weigh(&value, 0, at)?;
        self.memo.insert(key, Some(value.clone()));
        Ok(value)
    }

    fn local(&mut self, instance: usize, name: &str, at: Span) -> Evaluated {
        let Some(expression) = self.instances[instance].module.locals.get(name) else { return Ok(unknown(name, at)) };
        self.once(instance, format!("local.{name}"), at, |this| {
            Ok(this.evaluate(expression, &Scope::of(instance))?.under_name(name))
        })
    }

    fn output(&mut self, instance: usize, name: &str, at: Span) -> Evaluated {
        let output = self.instances[instance].module.outputs.get(name);
        let Some(expression) = output.and_then(|output| output.body.get("value")) else { return Ok(unknown(name, at)) };
        self.once(instance, format!("output.{name}"), at, |this| this.evaluate(expression, &Scope::of(instance)))
    }

    fn variable(&mut self, instance: usize, name: &str, at: Span) -> Evaluated {
        let Some(declaration) = self.instances[instance].module.variables.get(name) else {
            return Ok(unknown(name, at));
        };
        self.once(instance, format!("var.{name}"), at, |this| {
            let (body, scope) = (&declaration.body, Scope::of(instance));
            let is = |attribute, word| body.get(attribute).and_then(Expr::word) == Some(word);
            let given = this.given(instance, name, declaration)?;
            let given = given.filter(|value| !(matches!(value, Value::Null) && is("nullable", "false")));
            let is_default = given.is_none();
            let value = match (given, body.get("default")) {
                (Some(value), _) => value,
                (None, Some(default)) => this.evaluate(default, &scope)?,
                (None, None) => unknown(name, declaration.head),
            };
            this.weigh(&value, 0, at)?;
            let value = match body.get("type") {
                Some(of_type) => this.convert(&value, of_type)?,
                None => value,
            };
            let value = if is("sensitive", "true") { this.hide(&value) } else { value.under_name(name) };
            Ok(if instance == 0 {
                this.unless_left_for_later(value, name, declaration.head, is_default)
            } else {
                value
            })
        })
    }

    /// What the call or the variable files set it to.
    fn given(&mut self, instance: usize, name: &str, declaration: &Block) -> Evaluated<Option<Value>> {
        if let Some((call, scope)) = self.instances[instance].call.clone() {
            return call.body.get(name).map(|argument| self.evaluate(argument, &scope)).transpose();
        }
        let is_collection =
            declaration.body.get("type").is_some_and(|of_type| matches!(of_type.kind, Kind::Call { .. }));
        let scope = Scope::of_template(unknown(name, declaration.head));
        match self.settings.get(name).copied() {
            Some(Setting::Written(expression)) => self.evaluate(expression, &scope).map(Some),
            Some(Setting::Argument(text)) if is_collection => match parse::expression(text, declaration.head) {
                Some(expression) => self.evaluate(&expression, &scope).map(Some),
                None => Ok(Some(unknown(name, declaration.head))),
            },
            Some(Setting::Argument(text)) => Ok(Some(text.clone().into())),
            Some(Setting::Elsewhere) => Ok(Some(unknown(name, declaration.head))),
            None => Ok(None),
        }
    }

    /// People commit empty values for what they set elsewhere, often in a variable file that git ignores.
    fn unless_left_for_later(&mut self, value: Value, name: &str, at: Span, is_default: bool) -> Value {
        let is_empty = value.text().is_none() && value.items().is_empty() && value.entries().next().is_none();
        let value = match value {
            Value::Unknown(_) => unknown(name, at),
            Value::Text(text) if text.is_empty() => self.blank(Traced::hole(name, at)),
            Value::List(_) | Value::Map(_)
                if is_empty
                    && is_default
                    && self.settings.values().all(|setting| matches!(setting, Setting::Elsewhere)) =>
            {
                unknown(name, at)
            }
            value => return value,
        };
        self.plan.missing.push(name.to_owned());
        value
    }

    /// Keeps a value out of every output, and also out of quotations of the place where it is written.
    pub fn hide(&self, value: &Value) -> Value {
        values::scalars(value, &mut |text| {
            let places =
                text.as_str().lines().filter(|_| !text.is_unknown()).filter_map(|line| text.part(line).place());
            places.for_each(|place| self.sources.file(place.file).mark_secret(place));
        });
        values::secret(value)
    }

    /// Two modules may use each other's outputs, so only the output that `steps` name is worked out.
    fn module(&mut self, instance: usize, name: &str, steps: &[Step], at: Span) -> Evaluated {
        let Some((name, call)) = self.instances[instance].module.calls.get_key_value(name) else {
            return Ok(unknown(name, at));
        };
        let Some(children) = self.called(instance, name, call)? else {
            return Ok(unknown(&format!("module.{name}"), at));
        };
        let wanted = match steps.get(usize::from(!matches!(children, Repeated::Once(_)))) {
            Some(Step::Attribute(wanted)) => Some(wanted),
            _ => None,
        };
        let key = format!("module.{name}.{}", wanted.map_or("", String::as_str));
        self.once(instance, key, at, |this| {
            let outputs = children.map(|child, _, _| {
                let module = this.instances[child].module;
                let names = wanted.map_or_else(|| module.outputs.keys().collect(), |wanted| vec![wanted]);
                names.into_iter().map(|name| Ok((Traced::plain(name), this.output(child, name, at)?))).collect()
            });
            outputs.map(Value::from)
        })
    }

    fn note_arguments(&mut self, parent: usize, call: &Block) -> Evaluated<()> {
        let was_trying = std::mem::take(&mut self.is_trying);
        let instances = self
            .repeat(call, &Scope::of(parent))?
            .map(|scope, _, _| self.entries(&call.body, &scope, call.head).map(Value::from_iter))?;
        self.is_trying = was_trying;
        let arguments = Value::from(instances);
        self.weigh(&arguments, 0, call.head)?;
        self.plan.arguments.push((Traced::written(call.label(0), call.head), arguments));
        Ok(())
    }

    /// The instances of a module that is among the inputs.
    fn called(&mut self, parent: usize, name: &'m str, call: &'m Block) -> Evaluated<Option<Repeated<usize>>> {
        if let Some(known) = self.calls.get(&(parent, name)) {
            return Ok(known.clone());
        }
        self.calls.insert((parent, name), None);
        let Some(module) = self.modules.called(self.instances[parent].module, call) else {
            self.plan.unseen.push(Traced::hole(&format!("module.{name}"), call.head));
            return self.note_arguments(parent, call).map(|()| None);
        };
        let caller = |&instance: &usize| Some(self.instances[instance].call.as_ref()?.1.instance);
        let callers: Vec<usize> = std::iter::successors(Some(parent), caller).collect();
        if callers.iter().any(|&caller| self.instances[caller].module.folder == module.folder) {
            let defect = Defect::of(
                "terraform/cycle",
                format!("the module `{name}` calls itself"),
                call.head,
                "it is called again here",
            );
            return Err(self.stop(defect.help("`terraform init` would fail. Correct the module's `source`.")));
        }
        self.at_most(callers.len(), limits::INCLUDE_DEPTH, "modules within modules", call.head)?;
        let was_trying = std::mem::take(&mut self.is_trying);
        let children = self.repeat(call, &Scope::of(parent))?.map(|scope, index, doubt| {
            self.at_most(self.instances.len(), limits::INCLUDES, "instances of modules", call.head)?;
            let outer = &self.instances[parent];
            let path = paths::join(&outer.path, local_source(call).unwrap_or_default());
            self.instances.push(Instance {
                module,
                address: format!("{}module.{name}{index}.", outer.address),
                path: if path.is_empty() { ".".to_owned() } else { path },
                call: Some((call, scope)),
                doubt: outer.doubt.clone().or(doubt.cloned()),
            });
            Ok(self.instances.len() - 1)
        })?;
        self.is_trying = was_trying;
        self.calls.insert((parent, name), Some(children.clone()));
        Ok(Some(children))
    }
}
