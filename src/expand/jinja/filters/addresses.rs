//! The `ipaddr` family. A query that is not here makes its expression unknown.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnetwork::IpNetwork;

use super::call::Call;
use crate::expand::jinja::failure::{OrUnknown, Outcome, Stop, beyond_us};
use crate::expand::jinja::value::Value;

pub fn apply(call: Call<'_>) -> Outcome<Value> {
    let Call { name, value, arguments, .. } = call;
    let number = |index| call.required(index, "")?.key()?.parse::<i64>().map_err(beyond_us);
    let own = || network(value.str()?);
    Ok(match name {
        "ipaddr" | "ipv4" | "ipv6" | "ipwrap" if matches!(value, Value::List(_)) => {
            let answers = value.items()?.into_iter().map(|item| apply(Call { value: &item, ..call }));
            let answers = answers.collect::<Outcome<Vec<_>>>()?;
            Value::list(answers.into_iter().filter(|answer| !matches!(answer, Value::Bool(false, _) | Value::None)))
        }
        "ipaddr" | "ipv4" | "ipv6" => {
            let fits = |network: &IpNetwork| name == "ipaddr" || network.is_ipv4() == (name == "ipv4");
            match network(&value.key()?).ok().filter(fits) {
                Some(network) => {
                    query(call, network, &arguments.get(0, "query").map(Value::key).transpose()?.unwrap_or_default())?
                }
                None if value.key()?.parse::<u128>().is_ok() => return Err(beyond_us(())),
                None => false.into(),
            }
        }
        "ipwrap" | "ipv6_wrap" if value.str()?.parse::<Ipv6Addr>().is_ok() => {
            call.gives_text(format!("[{}]", value.str()?))
        }
        "ipwrap" | "ipv6_wrap" => value.clone(),
        "ipmath" => call.gives_text(shifted(own()?.ip(), number(0)?)?),
        "nthhost" | "network_ip" if arguments.positional.len() == 1 => call.gives_text(nth(own()?, number(0)?)?),
        "next_nth_usable" | "previous_nth_usable" => {
            let by = if name == "next_nth_usable" { number(0)? } else { number(0)?.saturating_neg() };
            let network = own()?;
            call.gives_text(Some(shifted(network.ip(), by)?).filter(|&next| network.contains(next)).or_unknown()?)
        }
        "network_in_network" | "network_in_usable" => {
            let (outer, inner) = (own()?, network(call.required(0, "test")?.str()?)?);
            (outer.contains(inner.network()) && outer.contains(inner.broadcast())).into()
        }
        "ipsubnet" => {
            let (own, prefix) = (own()?, || u8::try_from(number(0)?).map_err(beyond_us));
            let (address, prefix) = match arguments.positional.len() {
                0 => (own.ip(), own.prefix()),
                1 if own.network() == own.broadcast() => (own.ip(), prefix()?),
                2 if own.is_ipv4()
                    && (own.prefix()..=32).contains(&prefix()?)
                    && (0..1 << 30).contains(&number(1)?) =>
                {
                    (nth(own, number(1)? << (32 - prefix()?))?, prefix()?)
                }
                _ => return Err(beyond_us(())),
            };
            call.gives_text(subnet(IpNetwork::new(address, prefix).map_err(beyond_us)?))
        }
        _ => return Err(Stop::NoSuchFilter),
    })
}

fn network(text: &str) -> Outcome<IpNetwork> {
    text.parse().map_err(beyond_us)
}

fn subnet(network: IpNetwork) -> String {
    format!("{}/{}", network.network(), network.prefix())
}

fn shifted(address: IpAddr, by: i64) -> Outcome<IpAddr> {
    let shifted = match address {
        IpAddr::V4(address) => i64::from(address.to_bits())
            .checked_add(by)
            .and_then(|bits| u32::try_from(bits).ok())
            .map(|bits| Ipv4Addr::from_bits(bits).into()),
        IpAddr::V6(address) => {
            address.to_bits().checked_add_signed(by.into()).map(|bits| Ipv6Addr::from_bits(bits).into())
        }
    };
    shifted.or_unknown()
}

fn nth(network: IpNetwork, index: i64) -> Outcome<IpAddr> {
    let address = if index < 0 { shifted(network.broadcast(), index + 1) } else { shifted(network.network(), index) }?;
    Some(address).filter(|&address| network.contains(address)).or_unknown()
}

fn query(call: Call<'_>, network: IpNetwork, query: &str) -> Outcome<Value> {
    let text = match (query, network.ip()) {
        ("", _) => return Ok(call.value.clone()),
        ("bool", _) => return Ok(true.into()),
        ("prefix", _) => return Ok(Value::count(network.prefix().into()).made_of(call.at, [call.value])),
        ("version", address) => return Ok(Value::count(if address.is_ipv4() { 4 } else { 6 })),
        ("size", IpAddr::V4(_)) => return Ok(Value::Integer(1 << (32 - network.prefix()), None)),
        ("int", IpAddr::V4(address)) if network.prefix() == 32 => {
            return Ok(Value::Integer(address.to_bits().into(), None).made_of(call.at, [call.value]));
        }
        ("address" | "ip", address) => address.to_string(),
        ("host" | "host/prefix" | "address/prefix", address) if address != network.network() => network.to_string(),
        ("network" | "network_id", _) => network.network().to_string(),
        ("netmask", _) => network.mask().to_string(),
        ("broadcast", _) => network.broadcast().to_string(),
        ("subnet" | "network/prefix" | "net", _) => subnet(network),
        ("first_usable", _) => nth(network, 1)?.to_string(),
        ("last_usable", _) => nth(network, -2)?.to_string(),
        ("revdns", IpAddr::V4(address)) => {
            format!("{}.in-addr.arpa.", Ipv4Addr::from_bits(address.to_bits().swap_bytes()))
        }
        (index, _) => {
            let address = nth(network, index.parse().map_err(beyond_us)?)?;
            return Ok(call.gives_text(format!("{address}/{}", network.prefix())));
        }
    };
    Ok(Value::plain(&text).made_of(call.at, [call.value]))
}
