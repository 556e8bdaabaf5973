//! Where a load balancer sends a connection.

use crate::site::balancer::{Balancer, Listener, Pool};

#[derive(Clone, Copy, Debug)]
pub struct Route<'a> {
    pub balancer: &'a Balancer,
    pub listener: &'a Listener,
    /// None if the connection leads nowhere, or if the files cannot tell where.
    pub pool: Option<&'a Pool>,
}

/// One route for each listener on a port, for a client that asks for `server_name`.
pub fn routes<'a>(balancer: &'a Balancer, port: u16, _server_name: Option<&str>) -> Vec<Route<'a>> {
    let listeners = balancer.listeners.iter().filter(|listener| listener.port == Some(port));
    listeners
        .map(|listener| Route { balancer, listener, pool: listener.default_pool.map(|index| &balancer.pools[index]) })
        .collect()
}
