//! Proxy settings, wherever they are made.

use crate::source::Maybe;

#[derive(Debug)]
pub struct ProxySettings {
    pub scope: ProxyScope,
    /// In the order in which they are set, each under its name as written: `httpsProxy`, `NO_PROXY`.
    pub variables: Vec<Variable>,
}

/// Whose traffic the settings govern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProxyScope {
    /// The cluster-wide proxy, to which the installer adds its own exceptions.
    Cluster,
    /// Programs started from any shell; on the named machine, if the file lies under its folder.
    Shell { machine: Option<String> },
    /// Programs started from a shell that has run this file, or taken this branch of it.
    Script,
    /// One daemon, or a script that has no dealings with the cluster.
    Service { machine: Option<String>, name: String },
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

impl Purpose {
    /// What a variable of the environment is for. Only all upper or all lower case counts.
    pub fn of_variable(name: &str) -> Option<Self> {
        match name {
            "http_proxy" | "HTTP_PROXY" => Some(Self::Http),
            "https_proxy" | "HTTPS_PROXY" => Some(Self::Https),
            "all_proxy" | "ALL_PROXY" => Some(Self::All),
            "no_proxy" | "NO_PROXY" => Some(Self::Exceptions),
            _ => None,
        }
    }
}

impl Variable {
    pub fn is_upper_case(&self) -> bool {
        self.name.starts_with(char::is_uppercase)
    }

    pub fn is_empty(&self) -> bool {
        self.value.value.as_deref() == Some("")
    }
}
