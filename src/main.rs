// Checking many small sites is mostly allocation, and musl's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    #[cfg(target_os = "linux")]
    delay_huge_pages();
    // A release build would abort, and a core dump would hold the secrets of the checked files.
    let tell = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        tell(panic);
        std::process::exit(101)
    }));
    preshift::run(std::env::args_os())
}

/// The allocator asks for huge pages, which speed a long run up. A short run uses little of each, and clearing them
/// would take a quarter of its time.
#[cfg(target_os = "linux")]
fn delay_huge_pages() {
    use rustix::thread::{disable_transparent_huge_pages, transparent_huge_pages_are_disabled};

    const SHORT_RUN: std::time::Duration = std::time::Duration::from_millis(5);
    if transparent_huge_pages_are_disabled() == Ok(false) && disable_transparent_huge_pages(true).is_ok() {
        // The setting is the whole process's, and without it a run is only slower.
        let _ = std::thread::Builder::new().spawn(|| {
            std::thread::sleep(SHORT_RUN);
            disable_transparent_huge_pages(false)
        });
    }
}
