//! Whether a client goes to a host directly or through a proxy, and what decides it.

pub mod exceptions;
#[cfg(test)]
mod tests;
mod url;

pub use exceptions::Client;
pub use url::url_fault;

use crate::site::Host;
use crate::site::proxy::{ProxyScope, ProxySettings, Purpose, Variable};

/// The variables that one program sees, perhaps from several files.
#[derive(Debug)]
pub struct Environment<'a> {
    pub scope: &'a ProxyScope,
    /// Each name once.
    pub variables: Vec<&'a Variable>,
    /// Exceptions that are added to the user's, separated by commas.
    pub automatic: String,
}

#[derive(Clone, Copy, Debug)]
pub enum Way<'a> {
    /// With the entry that exempts the host; None if no proxy applies at all.
    Direct(Option<&'a str>),
    Proxied {
        proxy: &'a Variable,
        exceptions: Option<&'a Variable>,
    },
    /// This variable decides, and its value is not known.
    Unknown(&'a Variable),
}

impl<'a> Environment<'a> {
    /// The files of one scope add up, and the later has the last word. Each script stands alone.
    pub fn all(settings: &[&'a ProxySettings]) -> Vec<Self> {
        let mut environments: Vec<Self> = Vec::new();
        for ProxySettings { scope, variables } in settings {
            match environments.iter_mut().find(|other| other.scope == scope && *scope != ProxyScope::Script) {
                Some(earlier) => {
                    earlier.variables.retain(|old| variables.iter().all(|new| new.name != old.name));
                    earlier.variables.extend(variables);
                }
                None => {
                    environments.push(Self { scope, variables: variables.iter().collect(), automatic: String::new() })
                }
            }
        }
        environments
    }

    /// Those that no installer validates.
    pub fn outside_the_cluster(settings: &[&'a ProxySettings]) -> impl Iterator<Item = Self> + use<'a> {
        Self::all(settings).into_iter().filter(|environment| *environment.scope != ProxyScope::Cluster)
    }

    pub fn spelt(&self, purpose: Purpose, upper_case: bool) -> Option<&'a Variable> {
        self.variables.iter().copied().find(|set| set.purpose == purpose && set.is_upper_case() == upper_case)
    }

    pub fn has_proxy(&self) -> bool {
        self.variables.iter().any(|set| set.purpose != Purpose::Exceptions && !set.is_empty())
    }

    /// The variable that a client takes for a purpose.
    pub fn read_by(&self, client: Client, purpose: Purpose) -> Option<&'a Variable> {
        let (upper, lower) = (self.spelt(purpose, true), self.spelt(purpose, false));
        let filled = |set: Option<&'a Variable>| set.filter(|set| !set.is_empty());
        match (client, purpose) {
            (Client::Go | Client::Python, Purpose::All) => None,
            (Client::Go, _) => filled(upper).or(filled(lower)),
            (Client::Curl, Purpose::Http) => filled(lower),
            (Client::Curl, _) => filled(lower).or(filled(upper)),
            (Client::Python, _) => filled(lower.or(upper)),
        }
    }

    /// The way of a request whose scheme is that of `purpose`.
    pub fn way(&self, client: Client, purpose: Purpose, host: &Host, port: u16) -> Way<'_> {
        let Some(proxy) = self.read_by(client, purpose).or_else(|| self.read_by(client, Purpose::All)) else {
            return Way::Direct(None);
        };
        let is_loopback = host.address().is_some_and(|address| address.is_loopback())
            || host.name().is_some_and(|name| &**name == "localhost");
        if client == Client::Go && is_loopback {
            return Way::Direct(None);
        }
        let exceptions = self.read_by(client, Purpose::Exceptions);
        let listed = exceptions.and_then(|set| set.value.value.as_deref());
        let mut lists = listed.into_iter().chain([self.automatic.as_str()]);
        match (lists.find_map(|list| exceptions::exempting(client, list, host, port)), exceptions) {
            (Some(entry), _) => Way::Direct(Some(entry)),
            (None, Some(exceptions)) if listed.is_none() => Way::Unknown(exceptions),
            (None, _) if proxy.value.value.is_none() => Way::Unknown(proxy),
            (None, _) => Way::Proxied { proxy, exceptions },
        }
    }
}
