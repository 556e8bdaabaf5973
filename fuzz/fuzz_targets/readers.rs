//! The first line of an input is a file's path, which helps to choose the reader; the rest is the file.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some(end) = input.iter().position(|&byte| byte == b'\n') {
        preshift::check_one_file(&String::from_utf8_lossy(&input[..end]), &input[end + 1..]);
    }
});
