// Checking many small sites is mostly allocation, and musl's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    preshift::run(std::env::args_os())
}
