//! Proxy settings, wherever they are made.

use crate::source::{Maybe, Span};

#[derive(Debug)]
pub struct ProxySettings {
    pub span: Span,
    pub scope: Scope,
    /// In the order in which they are set, each under its name as written: `httpsProxy`, `NO_PROXY`.
    pub variables: Vec<Variable>,
}

/// Whose traffic the settings govern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The cluster-wide proxy, to which the installer adds its own exceptions.
    Cluster,
    /// Programs started from a shell; on the named machine, if the file lies under its folder.
    Shell { machine: Option<String> },
}

#[derive(Debug)]
pub struct Variable {
    pub name: String,
    pub purpose: Purpose,
    /// The span is that of the value as written, quotes included.
    pub value: Maybe<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Http,
    Https,
    All,
    Exceptions,
}
