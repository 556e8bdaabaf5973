//! A configuration as it is evaluated, whether it was written in HCL or in JSON.

use hcl_edit::expr::BinaryOperator;

use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::source::Span;

#[derive(Debug, Default)]
pub struct Body {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
}

#[derive(Debug)]
pub struct Attribute {
    pub name: Traced,
    pub value: Expr,
}

#[derive(Debug)]
pub struct Block {
    pub kind: String,
    pub labels: Vec<String>,
    /// Its kind and labels.
    pub head: Span,
    pub body: Body,
}

#[derive(Debug)]
pub struct Expr {
    pub span: Span,
    pub kind: Kind,
}

#[derive(Debug)]
pub enum Kind {
    Literal(Value),
    List(Vec<Expr>),
    Object(Vec<(Expr, Expr)>),
    Template(Vec<Part>),
    Name(String),
    Path(Box<Expr>, Vec<Step>),
    Call { name: String, arguments: Vec<Expr>, spreads_last: bool },
    Not(Box<Expr>),
    Negative(Box<Expr>),
    Binary(BinaryOperator, Box<[Expr; 2]>),
    Conditional(Box<[Expr; 3]>),
    For(Box<For>),
}

#[derive(Debug)]
pub enum Step {
    Attribute(String),
    Index(Expr),
    /// `[*]` applies all later steps to each item, and `.*` only those that are written with a dot.
    Splat {
        is_full: bool,
    },
    /// `.0`
    DottedIndex(u64),
}

#[derive(Debug)]
pub struct Loop {
    pub key_name: Option<String>,
    pub value_name: String,
    pub collection: Expr,
}

#[derive(Debug)]
pub struct For {
    pub over: Loop,
    pub key: Option<Expr>,
    pub value: Expr,
    pub groups: bool,
    pub condition: Option<Expr>,
}

#[derive(Debug)]
pub enum Part {
    Text(Traced),
    /// The span is that of the whole `${…}`.
    Shown(Expr, Span),
    If(Expr, Vec<Part>, Vec<Part>),
    For(Loop, Vec<Part>),
}

impl Body {
    pub fn get(&self, name: &str) -> Option<&Expr> {
        self.attributes.iter().rfind(|attribute| attribute.name.as_str() == name).map(|attribute| &attribute.value)
    }
}

impl Block {
    pub fn label(&self, index: usize) -> &str {
        self.labels.get(index).map_or("", String::as_str)
    }
}

impl Expr {
    /// The text of a literal or of a bare name.
    pub fn word(&self) -> Option<&str> {
        match &self.kind {
            Kind::Literal(value) => value.as_str(),
            Kind::Name(name) => Some(name),
            _ => None,
        }
    }
}
