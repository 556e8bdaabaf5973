//! Work on all cores. rayon's iterators are compiled anew for each call, so they are called here alone.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// The result for each item, in their order.
pub fn map<'i, T: Sync, R: Send>(items: &'i [T], work: impl Fn(&'i T) -> R + Sync) -> Vec<R> {
    up_to(items.len(), |index| work(&items[index]))
}

/// As [`map`], for work that uses its item up.
pub fn map_owned<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let items: Vec<Slot<T>> = items.into_iter().map(|item| Mutex::new(Some(item))).collect();
    map(&items, |item| work(swap(item, None).expect("each item is taken once")))
}

/// The items that fit, in their order.
pub fn filter<T: Sync + Copy>(items: &[T], fits: impl Fn(T) -> bool + Sync) -> Vec<T> {
    items.iter().zip(map(items, |&item| fits(item))).filter_map(|(&item, fits)| fits.then_some(item)).collect()
}

/// The result for each index below `count`.
pub fn up_to<R: Send>(count: usize, work: impl Fn(usize) -> R + Sync) -> Vec<R> {
    let mut slots: Vec<Slot<R>> = Vec::new();
    slots.resize_with(count, Mutex::default);
    each_index(count, &|index| _ = swap(&slots[index], Some(work(index))));
    slots.into_iter().map(|slot| swap(&slot, None).expect("each index has had its turn")).collect()
}

type Slot<T> = Mutex<Option<T>>;

fn swap<T>(slot: &Slot<T>, new: Option<T>) -> Option<T> {
    std::mem::replace(&mut slot.lock().unwrap_or_else(PoisonError::into_inner), new)
}

fn each_index(count: usize, work: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().for_each(work);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_the_order_of_the_items() {
        for count in [0, 1, 5000] {
            let items: Vec<usize> = (0..count).collect();
            let texts: Vec<String> = items.iter().map(usize::to_string).collect();
            assert_eq!(map(&items, usize::to_string), texts);
            assert_eq!(map_owned(texts, |text| text.parse::<usize>().unwrap()), items);
            assert_eq!(filter(&items, |item| item % 3 == 0), Vec::from_iter((0..count).step_by(3)));
        }
    }
}
