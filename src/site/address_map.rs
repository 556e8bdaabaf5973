//! Which of many ranges of addresses holds one address, found without reading them all.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::ops::RangeInclusive;

use ipnetwork::IpNetwork;

/// Each range has a value. Where ranges overlap, the one that was given first counts.
#[derive(Debug)]
pub struct AddressMap<T> {
    /// The value from each point up to the next, in order.
    steps: Vec<((IpAddr, Side), Option<T>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    Before,
    After,
}

impl<T: Copy> AddressMap<T> {
    pub fn of_networks(networks: impl IntoIterator<Item = (IpNetwork, T)>) -> Self {
        networks.into_iter().map(|(network, value)| (network.network()..=network.broadcast(), value)).collect()
    }

    pub fn get(&self, address: IpAddr) -> Option<T> {
        let passed = self.steps.partition_point(|(point, _)| *point <= (address, Side::Before));
        self.steps[..passed].last()?.1
    }
}

impl<T: Copy> FromIterator<(RangeInclusive<IpAddr>, T)> for AddressMap<T> {
    fn from_iter<I: IntoIterator<Item = (RangeInclusive<IpAddr>, T)>>(ranges: I) -> Self {
        let (mut edges, mut values) = (Vec::new(), Vec::new());
        for (range, value) in ranges.into_iter().filter(|(range, _)| !range.is_empty()) {
            edges.extend([(*range.start(), Side::Before), (*range.end(), Side::After)].map(|at| (at, values.len())));
            values.push(value);
        }
        edges.sort_unstable();
        let mut open = BTreeSet::new();
        let step = |(point, order): ((IpAddr, Side), usize)| {
            match point.1 {
                Side::Before => open.insert(order),
                Side::After => open.remove(&order),
            };
            (point, open.first().map(|&first| values[first]))
        };
        Self { steps: edges.into_iter().map(step).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_reading_every_range_would() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut address = || match random.u8(..24) {
            last @ ..20 => IpAddr::from([10, 0, 0, last]),
            last => IpAddr::from([last; 16]),
        };
        for count in (0..200).map(|round| round % 10) {
            let ranges: Vec<_> = (0..count).map(|_| address()..=address()).collect();
            let map: AddressMap<usize> = ranges.iter().cloned().zip(0..).collect();
            for asked in (0..20).map(|_| address()) {
                assert_eq!(
                    map.get(asked),
                    ranges.iter().position(|range| range.contains(&asked)),
                    "{asked} {ranges:?}"
                );
            }
        }
    }
}
