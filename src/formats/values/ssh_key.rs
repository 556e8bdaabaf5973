//! A line of an authorized_keys file.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ssh_key::{Certificate, PublicKey};

/// Whether sshd would pass over a line that holds a key, since no word of it is the key's type.
pub fn is_mislabelled(line: &str) -> bool {
    let names = |kind: &str, word: &str| word == kind || word.starts_with("rsa-sha2-");
    algorithm(line).is_some_and(|kind| !line.split([' ', '\t']).any(|word| names(&kind, word)))
}

/// The type of the key on a line, as its data states it. Options may come before it.
pub fn algorithm(line: &str) -> Option<String> {
    let of_data = |word: &[u8]| {
        let data = STANDARD.decode(word).ok()?;
        let algorithm = PublicKey::from_bytes(&data).map(|key| key.algorithm().to_string());
        algorithm
            .or_else(|_| Certificate::from_bytes(&data).map(|signed| signed.algorithm().to_certificate_type()))
            .ok()
    };
    line.as_bytes()
        .split(|byte| matches!(byte, b' ' | b'\t'))
        .skip(1)
        .filter(|_| !line.starts_with('#'))
        .find_map(of_data)
}
