//! The instances of a resource, each as a map of its attributes and nested blocks.

use indexmap::IndexMap;

use super::evaluator::{Evaluator, Repeated, Resource, Scope, VALUE_STEPS};
use super::mapping::{self, MAPPING};
use super::syntax::{Block, Body, Expr};
use super::values::{self, Evaluated, Failure, integer, object, unknown};
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::source::Span;

const META_ARGUMENTS: [&str; 10] = [
    "connection",
    "count",
    "depends_on",
    "for_each",
    "lifecycle",
    "on_failure",
    "provider",
    "providers",
    "provisioner",
    "when",
];
/// The computed attributes by which one resource hands its content to another.
const HANDLES: [&str; 7] = ["content", "content_base64", "id", "path", "rendered", "zone_id", "zones"];

type Entries = Vec<(Traced, Value)>;

impl Evaluator<'_, '_> {
    /// `name` is `type.name` or `data.type.name`.
    pub fn resource(&mut self, instance: usize, name: &str, at: Span) -> Evaluated {
        let Some(block) = self.instances[instance].module.resources.get(name) else { return Ok(unknown(name, at)) };
        let kind = name.rsplit_once('.').map_or(name, |(kind, _)| kind);
        self.once(instance, name.to_owned(), at, |this| {
            let instances = this.repeat(block, &Scope::of(instance))?.map(|scope, index, doubt| {
                let module = &this.instances[instance];
                let (address, doubt) =
                    (format!("{}{name}{index}", module.address), module.doubt.clone().or(doubt.cloned()));
                this.spend(address.len(), block.head)?;
                let mut entries = this.entries(&block.body, &scope, block.head)?;
                let written: Value = entries.iter().cloned().collect();
                this.weigh(&written, 0, block.head)?;
                this.add_computed(kind, &written, &mut entries, block.head)?;
                let values: Value = entries.into_iter().collect();
                let record = |this: &mut Self, kind, head, values| {
                    this.plan.resources.push(Resource {
                        kind,
                        address: address.clone(),
                        head,
                        values,
                        doubt: doubt.clone(),
                    });
                };
                record(this, kind.to_owned(), block.head, values.clone());
                for step in block.body.blocks.iter().filter(|inner| inner.kind == "provisioner") {
                    if step.body.get("when").and_then(Expr::word) != Some("destroy") {
                        let arguments = this
                            .entries(&step.body, &scope.with("self", values.clone()), step.head)?
                            .into_iter()
                            .collect();
                        this.weigh(&arguments, 0, step.head)?;
                        record(this, format!("provisioner.{}", step.label(0)), step.head, arguments);
                    }
                }
                Ok(values)
            });
            instances.map(Value::from)
        })
    }

    /// The scope of each instance of a resource or module.
    pub fn repeat(&mut self, block: &Block, scope: &Scope) -> Evaluated<Repeated<Scope>> {
        let (name, expression) = match (block.body.get("count"), block.body.get("for_each")) {
            (Some(count), _) => ("count", count),
            (_, Some(collection)) => ("each", collection),
            _ => return Ok(Repeated::Once(scope.clone())),
        };
        let (value, at) = (self.evaluate(expression, scope)?, expression.span);
        let known = if name == "count" { self.counted(&value, scope, at) } else { self.keyed(&value, scope, at) };
        known.or_else(|failure| {
            let any = self.recover(Err(failure), at)?;
            Ok(Repeated::Unknown(values::text(&any)?.clone(), scope.with(name, any)))
        })
    }

    fn counted(&mut self, count: &Value, scope: &Scope, at: Span) -> Evaluated<Repeated<Scope>> {
        let count = usize::try_from(values::whole_number(count)?).map_err(|_| Failure::Invalid)?;
        self.room_for_items(count, at)?;
        Ok(Repeated::Count((0..count).map(|index| scope.with("count", object([("index", integer(index))]))).collect()))
    }

    fn keyed(&mut self, collection: &Value, scope: &Scope, at: Span) -> Evaluated<Repeated<Scope>> {
        let pairs = self.pairs(collection, at)?;
        self.room_for_items(pairs.len(), at)?;
        let instance = |(key, value): (Value, Value)| {
            // Terraform takes no list here, so this is a set.
            let key = if matches!(collection, Value::List(_)) { value.clone() } else { key };
            Ok((values::text(&key)?.clone(), scope.with("each", object([("key", key), ("value", value)]))))
        };
        pairs.into_iter().map(instance).collect::<Evaluated<_>>().map(Repeated::Each)
    }

    /// The attributes, a list for each kind of nested block, and a hole for whatever the provider adds.
    pub fn entries(&mut self, body: &Body, scope: &Scope, at: Span) -> Evaluated<Entries> {
        self.spend((body.attributes.len() + 2) * VALUE_STEPS, at)?;
        let mut entries = Entries::new();
        for attribute in body.attributes.iter().filter(|attribute| !META_ARGUMENTS.contains(&attribute.name.as_str())) {
            let value = self.evaluate(&attribute.value, scope)?;
            if !matches!(value, Value::Null) {
                entries.push((attribute.name.clone(), value.under_name(attribute.name.as_str())));
            }
        }
        let mut nested = IndexMap::<&str, (Span, Vec<Value>)>::new();
        for block in body.blocks.iter().filter(|block| !META_ARGUMENTS.contains(&block.kind.as_str())) {
            let (kind, made) = match block.kind.as_str() {
                "dynamic" => match self.dynamic(block, scope) {
                    Ok(made) => (block.label(0), made),
                    Err(failure) => (block.label(0), vec![self.recover(Err(failure), block.head)?]),
                },
                kind => (kind, vec![self.entries(&block.body, scope, block.head)?.into_iter().collect()]),
            };
            nested.entry(kind).or_insert((block.head, Vec::new())).1.extend(made);
        }
        entries.extend(
            nested.into_iter().map(|(kind, (head, all))| (Traced::written(kind, head), all.into_iter().collect())),
        );
        entries.push((Traced::hole("computed attributes", at), Value::Null));
        Ok(entries)
    }

    fn dynamic(&mut self, block: &Block, scope: &Scope) -> Evaluated<Vec<Value>> {
        let content = block.body.blocks.iter().find(|inner| inner.kind == "content").ok_or(Failure::Invalid)?;
        let name = block.body.get("iterator").and_then(Expr::word).unwrap_or(block.label(0));
        let collection = self.evaluate(block.body.get("for_each").ok_or(Failure::Invalid)?, scope)?;
        let pairs = self.pairs(&collection, block.head)?;
        let one = |(key, value)| {
            let scope = scope.with(name, object([("key", key), ("value", value)]));
            Ok(self.entries(&content.body, &scope, block.head)?.into_iter().collect())
        };
        pairs.into_iter().map(one).collect()
    }

    fn add_computed(&mut self, kind: &str, written: &Value, entries: &mut Entries, at: Span) -> Evaluated<()> {
        let mut add = |name: &str, value| entries.push((Traced::plain(name), value));
        if let Some(name) = MAPPING.echoes.get(kind) {
            add(name, written.get("input").unwrap_or(written).clone());
        } else if let Some(paths) = MAPPING.carriers.get(kind) {
            let handle = self.wrap(kind.trim_start_matches("data."), mapping::texts(written, paths), at);
            HANDLES.iter().filter(|name| written.get(name).is_none()).for_each(|name| add(name, handle.clone()));
        } else if let Some(template) = written.get("template").filter(|_| kind.ends_with("template_file")) {
            let variables = match written.get("vars") {
                // The provider turns each value into a string.
                Some(Value::Map(given)) => {
                    given.values().map(|entry| (Traced::clone(&entry.key), as_string(&entry.value))).collect()
                }
                Some(_) => unknown("vars", at),
                None => object([]),
            };
            let rendered = self.render_text(template, variables, at);
            add("rendered", self.recover(rendered, at)?);
        } else if let Some(path) = written.get("filename").filter(|_| kind == "data.local_file") {
            let content = self.read_file(path, at);
            let content = self.recover(content, at)?;
            add("content_base64", self.wrap("file", content.text().cloned().into_iter().collect(), at));
            add("content", content);
        }
        Ok(())
    }
}

fn as_string(value: &Value) -> Value {
    match value {
        Value::Number(text) | Value::Bool(text) => Value::Text(text.clone()),
        Value::Null => Traced::default().into(),
        _ => value.clone(),
    }
}
