//! Work on all cores. rayon's iterators are compiled anew for each call, so they are called here alone.
//!
//! One site is checked sooner than threads can start and share it, so they start only once the work proves large.

use std::sync::{Mutex, OnceLock, PoisonError};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::limits;

const MANY_ITEMS: usize = 64;
const MANY_BYTES: usize = 32 << 10;

/// It holds None if the system gave no threads.
static POOL: OnceLock<Option<ThreadPool>> = OnceLock::new();

/// Says how much input there is, since a few items can be large.
pub fn expect_bytes(bytes: usize) {
    runner(bytes >= MANY_BYTES);
}

/// How many threads share the work at present.
pub fn threads() -> usize {
    match runner(false) {
        Runner::Alone => 1,
        Runner::Worker => rayon::current_num_threads(),
        Runner::Pool(pool) => pool.current_num_threads(),
    }
}

/// Leaves work whose end nobody waits for to another thread, if there is one.
pub fn in_background(work: impl FnOnce() + Send + 'static) {
    match runner(false) {
        Runner::Pool(pool) => pool.spawn(work),
        Runner::Alone | Runner::Worker => work(),
    }
}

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
    let shared = || (0..count).into_par_iter().for_each(work);
    match runner(count >= MANY_ITEMS) {
        Runner::Worker => shared(),
        Runner::Pool(pool) if count > 1 => pool.install(shared),
        Runner::Alone | Runner::Pool(_) => (0..count).for_each(work),
    }
}

enum Runner {
    Alone,
    /// This thread is one of a pool, ours or the language server's.
    Worker,
    Pool(&'static ThreadPool),
}

fn runner(is_large: bool) -> Runner {
    if rayon::current_thread_index().is_some() {
        return Runner::Worker;
    }
    let start = || ThreadPoolBuilder::new().stack_size(limits::STACK_BYTES).build().ok();
    let pool = if is_large { Some(POOL.get_or_init(start)) } else { POOL.get() };
    pool.and_then(Option::as_ref).map_or(Runner::Alone, Runner::Pool)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_items_go_to_the_pool_unless_the_caller_has_its_own() {
        let pool_sizes = || up_to(MANY_ITEMS, |_| rayon::current_thread_index().map(|_| threads()));
        assert_eq!(pool_sizes(), [Some(threads()); MANY_ITEMS]);
        let size = threads() + 1;
        let own = ThreadPoolBuilder::new().num_threads(size).build().unwrap();
        assert_eq!(own.install(pool_sizes), [Some(size); MANY_ITEMS]);
    }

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
