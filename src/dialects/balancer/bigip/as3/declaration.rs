//! The objects of a declaration, and the pointers between them.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::formats::yaml::{Entry, Node};
use crate::source::{Span, Spanned};

/// A request, its list of declarations, a declaration and a tenant may stand above an application.
const DEEPEST: usize = 5;

/// Tenant, application and name. A declaration of applications alone has no tenant.
pub(super) type Path<'a> = [&'a str; 3];

pub(super) struct Object<'a> {
    pub entry: &'a Entry,
    pub class: Spanned<&'a str>,
    /// The `enable` of its tenant or application, if that is false.
    pub off: Option<Span>,
}

#[derive(Default)]
pub(super) struct Declaration<'a> {
    pub objects: IndexMap<Path<'a>, Object<'a>>,
    pub applications: FxHashSet<[&'a str; 2]>,
}

pub(super) enum Pointee<'a> {
    /// An index into the objects.
    Object(usize),
    /// The name of something that is on the device already.
    Outside(&'a str),
    /// Its application is declared, without it.
    Missing(&'a str),
    Unknown,
}

/// A property with its name, unless it is absent or null.
pub(super) fn place(node: &Node, key: &str) -> Option<Span> {
    let entry = node.entry(key).filter(|entry| !entry.value.is_null())?;
    Some(if entry.value.scalar().is_some() { entry.key.span.to(entry.value.span) } else { entry.key.span })
}

pub(super) fn is_false(node: &Node, key: &str) -> Option<Span> {
    place(node, key).filter(|_| node.get(key).and_then(Node::flag) == Some(false))
}

/// Empty if it is not known.
pub(super) fn text(node: &Node) -> Spanned<&str> {
    node.text().map(Option::unwrap_or_default)
}

impl<'a> Declaration<'a> {
    pub fn add(&mut self, node: &'a Node) {
        self.visit(node, "", "", None, 0);
    }

    fn visit(&mut self, node: &'a Node, key: &'a str, tenant: &'a str, off: Option<Span>, depth: usize) {
        let class = node.text_at("class").map(|class| class.value);
        let off = off.or(is_false(node, "enable"));
        if class == Some("Application") {
            self.applications.insert([tenant, key]);
            for entry in node.entries() {
                let object = entry.value.text_at("class").map(|class| Object { entry, class, off });
                self.objects.extend(object.map(|object| ([tenant, key, entry.key.value.as_str()], object)));
            }
        } else if depth < DEEPEST && matches!(class, None | Some("AS3" | "ADC" | "Tenant")) {
            let tenant = if class == Some("Tenant") { key } else { tenant };
            node.items().iter().for_each(|item| self.visit(item, key, tenant, off, depth + 1));
            node.entries().iter().for_each(|entry| self.visit(&entry.value, &entry.key.value, tenant, off, depth + 1));
        }
    }

    /// A pointer is a name, or an object with `use` or `bigip`. `@` stands for the user's own tenant or application.
    pub fn follow(&self, pointer: &'a Node, [tenant, application, _]: Path<'a>) -> Pointee<'a> {
        if let Some(name) = pointer.text_at("bigip") {
            return Pointee::Outside(name.value);
        }
        let Some(written) = pointer.get("use").unwrap_or(pointer).text().value else { return Pointee::Unknown };
        let or_own = |part: &'a str, own: &'a str| if part == "@" { own } else { part };
        let path = match written.split('/').collect::<Vec<_>>()[..] {
            [name] => [tenant, application, name],
            ["", first, second, name] if tenant.is_empty() && first != "Common" => {
                ["", or_own(second, application), name]
            }
            ["", first, second, name] => [or_own(first, tenant), or_own(second, application), name],
            _ => return Pointee::Unknown,
        };
        match self.objects.get_index_of(&path) {
            Some(index) => Pointee::Object(index),
            None if self.applications.contains(&[path[0], path[1]]) => Pointee::Missing(written),
            None => Pointee::Unknown,
        }
    }

    /// The object that a pointer leads to, if it is declared here.
    pub fn target(&self, pointer: &'a Node, user: Path<'a>) -> Option<&'a Node> {
        if let Pointee::Object(index) = self.follow(pointer, user) {
            Some(&self.objects[index].entry.value)
        } else {
            None
        }
    }
}

pub(super) fn full_name(path: Path<'_>) -> String {
    path.iter().filter(|part| !part.is_empty()).flat_map(|part| ["/", part]).collect()
}
