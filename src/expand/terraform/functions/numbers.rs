//! Arithmetic, on numbers and on networks.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnetwork::IpNetwork;

use super::call::{Answer, Call};
use crate::expand::terraform::values::{self, Evaluated, Failure, boolean, computed_number};
use crate::expand::value::Value;
use crate::source::placeholder;

pub fn answer(call: Call<'_>) -> Answer {
    let number = |index| values::number(call.value(index)?);
    let fold = |items: &[Value], step: fn(f64, f64) -> f64| {
        items
            .iter()
            .map(values::number)
            .collect::<Evaluated<Vec<_>>>()?
            .into_iter()
            .reduce(step)
            .ok_or(Failure::Invalid)
    };
    let result = match call.name {
        "abs" => number(0)?.abs(),
        "ceil" => number(0)?.ceil(),
        "floor" => number(0)?.floor(),
        "signum" => f64::from(i8::from(number(0)? > 0.0) - i8::from(number(0)? < 0.0)),
        "pow" => number(0)?.powf(number(1)?),
        "min" => fold(call.arguments, f64::min)?,
        "max" => fold(call.arguments, f64::max)?,
        "sum" => fold(call.list(0)?, |a, b| a + b)?,
        "parseint" => {
            let base =
                u32::try_from(call.size(1)?).ok().filter(|base| (2..=36).contains(base)).ok_or(Failure::Invalid)?;
            i64::from_str_radix(call.known(0)?, base).map_err(|_| Failure::Invalid)? as f64
        }
        _ => return on_networks(call),
    };
    computed_number(result, call.at, call.arguments).map(Some)
}

/// The addresses of a network, as numbers.
#[derive(Clone, Copy)]
struct Network {
    first: u128,
    host_bits: u32,
    is_ipv4: bool,
}

fn on_networks(call: Call<'_>) -> Answer {
    let text = |text: String| Value::from(call.computed(text));
    Ok(Some(match call.name {
        "cidrhost" => {
            let (network, host) = (Network::of(call)?, call.whole_number(1)?);
            let last = low_bits(network.host_bits);
            let offset =
                if host < 0 { last.checked_sub(u128::from(host.unsigned_abs()) - 1) } else { Some(host as u128) };
            let Some(offset) = offset.filter(|&offset| offset <= last) else {
                let place = call.text(0)?.place();
                return Err(Failure::Refused(format!("{} has no host number {host}", call.known(0)?), place));
            };
            text(network.address(network.first + offset).to_string())
        }
        "cidrnetmask" => {
            let network = Some(Network::of(call)?).filter(|network| network.is_ipv4).ok_or(Failure::Invalid)?;
            text(network.address(!low_bits(network.host_bits)).to_string())
        }
        "cidrsubnet" => {
            let (network, number) = (Network::of(call)?, call.size(2)? as u128);
            let host_bits = network.narrowed(call.size(1)?)?;
            if number > low_bits(network.host_bits - host_bits) {
                return Err(Failure::Invalid);
            }
            text(network.subnet(network.first + number.unbounded_shl(host_bits), host_bits))
        }
        "cidrsubnets" => {
            let network = Network::of(call)?;
            let (mut next, last) = (Some(network.first), network.first | low_bits(network.host_bits));
            let subnet = |index| {
                let host_bits = network.narrowed(call.size(index)?)?;
                let aligned =
                    next.and_then(|next| next.checked_add(low_bits(host_bits))).map(|next| next & !low_bits(host_bits));
                let first = aligned.filter(|&first| first <= last).ok_or(Failure::Invalid)?;
                next = (first | low_bits(host_bits)).checked_add(1);
                Ok(text(network.subnet(first, host_bits)))
            };
            (1..call.arguments.len()).map(subnet).collect::<Evaluated>()?
        }
        "cidrcontains" => {
            let [outer, inner] =
                [call.known(0)?, call.known(1)?].map(|text| text.parse::<IpNetwork>().map_err(|_| Failure::Invalid));
            let (outer, inner) = (outer?, inner?);
            boolean(outer.contains(inner.network()) && inner.prefix() >= outer.prefix())
        }
        _ => return Ok(None),
    }))
}

fn low_bits(count: u32) -> u128 {
    u128::MAX.unbounded_shr(128 - count)
}

impl Network {
    fn of(call: Call<'_>) -> Evaluated<Self> {
        let text = call.known(0)?;
        let parsed = text
            .split_once('/')
            .and_then(|(address, length)| IpNetwork::new(address.parse().ok()?, length.parse().ok()?).ok());
        match parsed {
            Some(IpNetwork::V4(network)) => Ok(Self {
                first: network.network().to_bits().into(),
                host_bits: 32 - u32::from(network.prefix()),
                is_ipv4: true,
            }),
            Some(IpNetwork::V6(network)) => Ok(Self {
                first: network.network().to_bits(),
                host_bits: 128 - u32::from(network.prefix()),
                is_ipv4: false,
            }),
            None if placeholder::is_unknown(text) => Err(Failure::Invalid),
            None => Err(Failure::Refused(format!("`{text}` is not a network in CIDR notation"), call.text(0)?.place())),
        }
    }

    fn narrowed(self, bits: usize) -> Evaluated<u32> {
        u32::try_from(bits).ok().and_then(|bits| self.host_bits.checked_sub(bits)).ok_or(Failure::Invalid)
    }

    fn address(self, bits: u128) -> IpAddr {
        if self.is_ipv4 { Ipv4Addr::from_bits(bits as u32).into() } else { Ipv6Addr::from_bits(bits).into() }
    }

    fn subnet(self, first: u128, host_bits: u32) -> String {
        format!("{}/{}", self.address(first), if self.is_ipv4 { 32 } else { 128 } - host_bits)
    }
}
