//! One stable sort for every key. The standard one is compiled anew for each call, at about 6 KB.

use std::cmp::Ordering;

pub trait SortOn<T> {
    /// As `sort_by_cached_key`.
    fn sort_on<K: Ord>(&mut self, key: impl FnMut(&T) -> K);

    /// As `sort_by`.
    fn sort_with(&mut self, compare: impl Fn(&T, &T) -> Ordering);
}

impl<T> SortOn<T> for [T] {
    fn sort_on<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        if self.len() > 1 {
            let keys: Vec<K> = self.iter().map(key).collect();
            rearrange(swaps(keys.len(), &|a, b| keys[a].cmp(&keys[b])), self);
        }
    }

    fn sort_with(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        rearrange(swaps(self.len(), &|a, b| compare(&self[a], &self[b])), self);
    }
}

/// In order, and each once.
pub fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort_with(Ord::cmp);
    items.dedup();
    items
}

fn rearrange<T>(swaps: Vec<usize>, items: &mut [T]) {
    for (place, other) in swaps.into_iter().enumerate() {
        items.swap(place, other);
    }
}

/// For each place in turn, where the item that belongs there lies by then. Empty if all are in order.
fn swaps(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    if (1..count).all(|place| compare(place - 1, place).is_le()) {
        return Vec::new();
    }
    let mut from: Vec<usize> = (0..count).collect();
    from.sort_by(|&a, &b| compare(a, b));
    for place in 0..count {
        while from[place] < place {
            from[place] = from[from[place]];
        }
    }
    from
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_is_that_of_the_standard_stable_sort() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in 0..200 {
            let mut ours: Vec<(u8, usize)> = (0..count).map(|index| (random.u8(..9), index)).collect();
            let mut standard = ours.clone();
            let mut compared = ours.clone();
            compared.sort_with(|a, b| a.0.cmp(&b.0));
            standard.sort();
            assert_eq!(compared, standard);
            ours.sort_on(|&(key, _)| key);
            assert_eq!(ours, standard);
        }
    }
}
