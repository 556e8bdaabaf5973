// Checking many small sites is mostly allocation, and musl's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // A release build would abort, and a core dump would hold the secrets of the checked files.
    let tell = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        tell(panic);
        std::process::exit(101)
    }));
    preshift::run(std::env::args_os())
}
