//! An inventory in the shape of `ansible-inventory --list`.

use std::path::Path;

use serde_json::{Map, Value as Json, json};

use crate::check::Session;
use crate::expand::ansible::inventory;
use crate::formats::inventory::is_secret_name;
use crate::load::discover;
use crate::site::inventory::{Data, Inventory, TextKind, Value};
use crate::source::files::Kind;
use crate::source::secrets::{self, Hidden};
use crate::source::{Error, placeholder};

/// One inventory with the variable files beside it, or why Ansible refuses it.
pub fn read(session: &Session<'_>, path: &Path) -> Result<Inventory, Error> {
    let file = session.read(path)?;
    let beside = ["group_vars", "host_vars"].map(|name| Path::new(file.folder()).join(name));
    let folders: Vec<_> = beside.into_iter().filter(|folder| session.files.is(folder, Kind::Folder)).collect();
    let variable_files = discover::read_all(session.files, &session.sources, &folders, &Default::default())?;
    inventory::read_alone(file, &variable_files).map_err(|defect| {
        let hidden = Hidden::of(session.sources.file(defect.span().file));
        session.sources.error(defect.span(), hidden.scrub(&defect.message))
    })
}

impl Inventory {
    /// `{{ }}` is left as written, and secrets are masked.
    pub fn listing(&self) -> Json {
        let mut by_host = Map::new();
        for (name, host) in &self.hosts {
            let variables = self
                .variables(host)
                .map(|variable| (variable.name.value.to_owned(), shown(variable.name.value, variable.written)));
            let mut variables: Map<_, _> = variables.collect();
            variables.sort_keys();
            if !variables.is_empty() {
                by_host.insert(name.clone(), variables.into());
            }
        }
        let mut listing = Map::from_iter([("_meta".to_owned(), json!({ "hostvars": by_host }))]);
        for (name, group) in &self.groups {
            let children: Vec<_> = group.children.iter().map(|child| &*self.groups[child.value].name.value).collect();
            let hosts =
                group.own_hosts.iter().filter(|_| name != "all").map(|host| &*self.hosts[host.value].name.value);
            let members =
                [("children", children), ("hosts", hosts.collect())].into_iter().filter(|(_, names)| !names.is_empty());
            let members: Map<_, _> = members.map(|(key, names)| (key.to_owned(), names.into())).collect();
            if !members.is_empty() {
                listing.insert(name.clone(), members.into());
            }
        }
        listing.into()
    }
}

fn shown(name: &str, data: &Data) -> Json {
    match &data.value {
        Value::Null => Json::Null,
        Value::Bool(truth) => (*truth).into(),
        Value::Unknown => placeholder::unrendered(name).into(),
        _ if data.is_secret_under(name) => secrets::MASK.into(),
        Value::Text(text, _) if text.split(['\'', '"']).skip(1).any(is_secret_name) => secrets::MASK.into(),
        Value::Integer(number) => (*number).into(),
        Value::Float(number) => (*number).into(),
        Value::Text(text, TextKind::Unsafe) => json!({ "__ansible_unsafe": secrets::masked(text) }),
        Value::Text(text, _) => secrets::masked(text).into(),
        Value::List(items) => shown_list(items),
        Value::Map(entries) => entries
            .iter()
            .map(|(key, value)| (secrets::scrub(&key.value), shown(meant(data, &key.value), value)))
            .collect(),
    }
}

/// The name that an entry of a mapping goes by: `{name: TOKEN, value: x}` calls `x` a token.
fn meant<'a>(map: &'a Data, key: &'a str) -> &'a str {
    let text = |key| map.get(key).and_then(Data::as_str);
    match key {
        "value" => text("name"),
        "data" => text("kind"),
        _ => None,
    }
    .unwrap_or(key)
}

/// A list may be the arguments of a command, where one item makes the next a secret.
fn shown_list(items: &[Data]) -> Json {
    let lines =
        items.iter().map(|item| format!("- {}\n", item.as_str().unwrap_or_default().replace(['\n', '\r'], " ")));
    let masked = secrets::masked(&lines.collect::<String>());
    let is_masked = |text: &Json| text.as_str().is_some_and(|text| text.contains(secrets::MASK));
    let item = |(item, line): (&Data, &str)| match shown("", item) {
        alone if line.contains(secrets::MASK) && alone.is_string() && !is_masked(&alone) => secrets::MASK.into(),
        alone => alone,
    };
    items.iter().zip(masked.lines()).map(item).collect()
}
