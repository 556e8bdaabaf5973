//! The `ipaddr` family. A query that is not here makes its expression unknown.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnetwork::IpNetwork;
use minijinja::{Environment, Error, Value};

use super::filters::beyond_us;

pub fn install(environment: &mut Environment<'_>) {
    environment.add_filter("ipaddr", |value: Value, query: Option<Value>| ipaddr(&value, query.as_ref(), |_| true));
    environment
        .add_filter("ipv4", |value: Value, query: Option<Value>| ipaddr(&value, query.as_ref(), IpNetwork::is_ipv4));
    environment
        .add_filter("ipv6", |value: Value, query: Option<Value>| ipaddr(&value, query.as_ref(), IpNetwork::is_ipv6));
    environment.add_filter("ipwrap", |text: &str| {
        if text.parse::<Ipv6Addr>().is_ok() { format!("[{text}]") } else { text.to_owned() }
    });
    environment.add_filter("ipmath", |text: &str, by: i64| {
        shifted(network(text)?.ip(), by).map(|address| address.to_string())
    });
    environment
        .add_filter("nthhost", |text: &str, index: i64| nth(network(text)?, index).map(|address| address.to_string()));
    environment.add_filter("next_nth_usable", |text: &str, by: i64| -> Result<String, Error> {
        let network = network(text)?;
        Some(shifted(network.ip(), by)?)
            .filter(|&next| network.contains(next))
            .map(|next| next.to_string())
            .ok_or(beyond_us(()))
    });
    environment.add_filter("ipsubnet", |text: &str| network(text).map(subnet));
}

fn network(text: &str) -> Result<IpNetwork, Error> {
    text.parse().map_err(beyond_us)
}

fn subnet(network: IpNetwork) -> String {
    format!("{}/{}", network.network(), network.prefix())
}

fn shifted(address: IpAddr, by: i64) -> Result<IpAddr, Error> {
    let shifted = match address {
        IpAddr::V4(address) => i64::from(address.to_bits())
            .checked_add(by)
            .and_then(|bits| u32::try_from(bits).ok())
            .map(|bits| Ipv4Addr::from_bits(bits).into()),
        IpAddr::V6(address) => {
            address.to_bits().checked_add_signed(by.into()).map(|bits| Ipv6Addr::from_bits(bits).into())
        }
    };
    shifted.ok_or(beyond_us(()))
}

fn nth(network: IpNetwork, index: i64) -> Result<IpAddr, Error> {
    let address = if index < 0 { shifted(network.broadcast(), index + 1) } else { shifted(network.network(), index) }?;
    Some(address).filter(|&address| network.contains(address)).ok_or(beyond_us(()))
}

fn ipaddr(value: &Value, query: Option<&Value>, fits: fn(&IpNetwork) -> bool) -> Result<Value, Error> {
    let Some(text) = value.as_str() else {
        let answers: Result<Vec<_>, _> = value.try_iter()?.map(|item| ipaddr(&item, query, fits)).collect();
        return Ok(answers?.into_iter().filter(Value::is_true).collect::<Vec<_>>().into());
    };
    let Some(network) = network(text).ok().filter(fits) else { return Ok(false.into()) };
    let query = query.map(Value::to_string).unwrap_or_default();
    Ok(match (query.as_str(), network.ip()) {
        ("", _) => value.clone(),
        ("bool", _) => true.into(),
        ("address" | "ip", address) => address.to_string().into(),
        ("network", _) => network.network().to_string().into(),
        ("netmask", _) => network.mask().to_string().into(),
        ("broadcast", _) => network.broadcast().to_string().into(),
        ("prefix", _) => network.prefix().into(),
        ("subnet" | "network/prefix" | "net", _) => subnet(network).into(),
        ("first_usable", _) => nth(network, 1)?.to_string().into(),
        ("last_usable", _) => nth(network, -2)?.to_string().into(),
        ("revdns", IpAddr::V4(address)) => {
            format!("{}.in-addr.arpa.", Ipv4Addr::from_bits(address.to_bits().swap_bytes())).into()
        }
        (index, _) => format!("{}/{}", nth(network, index.parse().map_err(beyond_us)?)?, network.prefix()).into(),
    })
}
