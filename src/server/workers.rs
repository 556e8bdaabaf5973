//! Threads for the server's checks, such that a bug in a check does not end the server.
//!
//! A release build does not unwind, and ends when the panic hook returns. So on these threads the hook never returns,
//! and the next check gets new ones. Every run has a session of its own, so nothing half made outlasts it.

use std::cell::OnceCell;
use std::io::Write;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, Once};
use std::{io, panic, thread};

use rayon::ThreadPool;

use crate::source::limits;

/// For what the editor waits for. It has a thread for each core.
pub static FOREGROUND: Workers = Workers::new(0);
/// A pool of its own, so that an edit never waits for it.
pub static BACKGROUND: Workers = Workers::new(1);

thread_local! {
    static ENDINGS: OnceCell<Sender<Ending>> = const { OnceCell::new() };
}

pub struct Workers {
    threads: usize,
    idle: Mutex<Option<Pool>>,
}

struct Pool {
    threads: ThreadPool,
    endings: Receiver<Ending>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Returned,
    Panicked,
}

impl Workers {
    const fn new(threads: usize) -> Self {
        Self { threads, idle: Mutex::new(None) }
    }

    /// None after a panic, or if no thread can be started.
    pub fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
        let mut idle = self.idle.lock().ok()?;
        let pool = idle.take().or_else(|| Pool::new(self.threads))?;
        let (sender, result) = mpsc::channel();
        pool.threads.spawn(move || {
            let _ = sender.send(work());
            end(Ending::Returned);
        });
        pool.endings.recv().ok().filter(|&ending| ending == Ending::Returned)?;
        *idle = Some(pool);
        result.recv().ok()
    }
}

impl Pool {
    fn new(threads: usize) -> Option<Self> {
        static HOOK: Once = Once::new();
        HOOK.call_once(sleep_on_panic);
        let (sender, endings) = mpsc::channel();
        let start = move |_| ENDINGS.with(|own| _ = own.set(sender.clone()));
        let builder = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(limits::STACK_BYTES);
        Some(Self { threads: builder.start_handler(start).build().ok()?, endings })
    }
}

/// Whether this is a worker's thread.
fn end(ending: Ending) -> bool {
    ENDINGS.with(|own| own.get().map(|sender| sender.send(ending)).is_some())
}

fn sleep_on_panic() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !end(Ending::Panicked) {
            return usual(panic);
        }
        // The message may quote a secret, and editors keep what a server writes here.
        let _ = panic.location().map(|place| writeln!(io::stderr(), "preshift: panicked at {place}"));
        loop {
            thread::park();
        }
    }));
}

#[cfg(test)]
mod tests {
    use std::process::{self, Command};

    use rayon::prelude::*;

    use super::*;

    /// The test harness takes the panic hook back when it ends, and would wait for ever for a thread that sleeps in it.
    /// So this test runs in a process of its own, which it ends itself.
    #[test]
    fn work_goes_on_after_a_panic_on_any_thread() {
        const IS_ALONE: &str = "PRESHIFT_TEST_IS_ALONE";
        const WENT_ON: i32 = 7;
        if std::env::var_os(IS_ALONE).is_none() {
            let mut alone = Command::new(std::env::current_exe().unwrap());
            let ended = alone.arg(thread::current().name().unwrap()).env(IS_ALONE, "1").output().unwrap();
            return assert_eq!(ended.status.code(), Some(WENT_ON), "{ended:?}");
        }
        let workers = Workers::new(2);
        let sum = |bad: u32| move || (0..1000).into_par_iter().inspect(|&it| assert_ne!(it, bad)).sum::<u32>();
        let results = [0, 1000, 999, 1000].map(|bad| workers.run(sum(bad)));
        process::exit(if results == [None, Some(499_500), None, Some(499_500)] { WENT_ON } else { 1 });
    }
}
