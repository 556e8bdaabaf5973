//! A pull secret: JSON with a login for each registry under `auths`.

use base64::Engine;
use base64::alphabet;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use serde_json::Value;

use crate::source::placeholder;
use crate::source::words::lookalike;

/// As Go decodes: padding is needed, and spare bits may be set.
const BASE64: GeneralPurpose =
    GeneralPurpose::new(&alphabet::STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));

pub const LOGIN_REMEDY: &str = "Write the output of `printf 'USER:PASSWORD' | base64 -w0`. OKD without a Red Hat \
    account takes any such pair.";

/// An `auth` that is not the base64 of `user:password`.
pub struct BadLogin {
    /// A predicate that never quotes the login.
    pub fault: String,
    pub is_base64: bool,
    /// It is no real login that was mangled before it was published: it is a dummy's, or was never encoded.
    pub is_as_used: bool,
}

/// The first, leaving out those that were blanked.
pub fn bad_login(secret: &str) -> Option<BadLogin> {
    let json: Value = serde_json::from_str(secret).ok()?;
    json.get("auths")?.as_object()?.iter().find_map(|(registry, login)| judge(registry, login.get("auth")?.as_str()?))
}

pub fn judge(registry: &str, auth: &str) -> Option<BadLogin> {
    let (written, auth) = (auth, auth.replace(['\r', '\n'], ""));
    let decoded = BASE64.decode(&auth).ok();
    let is_plain = auth.contains(':');
    let what = match &decoded {
        Some(pair) if pair.contains(&b':') => return None,
        _ if is_blanked(written) => return None,
        Some(inner) if BASE64.decode(inner.trim_ascii()).is_ok_and(|pair| pair.contains(&b':')) => "is encoded twice",
        Some(_) => "is base64, but not of `user:password`",
        None if is_plain => "is a plain login, not base64",
        None => "is not base64",
    };
    // A key may be a URL with a login of its own.
    let name = registry.rsplit('@').next().unwrap_or_default();
    Some(BadLogin {
        fault: format!("has an `auth` for `{name}` that {what}"),
        is_base64: decoded.is_some(),
        is_as_used: !registry.contains(['.', ':']) || (is_plain && !auth.ends_with("password")),
    })
}

fn is_blanked(auth: &str) -> bool {
    const WORDS: [&str; 12] = [
        "xxxx", "redacted", "removed", "hidden", "secret", "token", "base64", "your", "change", "replace", "here",
        "snip",
    ];
    let lower = auth.to_ascii_lowercase();
    let is_phrase =
        auth.split(' ').count() > 2 || (!auth.contains(':') && WORDS.iter().any(|word| lower.contains(word)));
    !auth.contains(char::is_alphanumeric) || auth.contains("..") || is_phrase || placeholder::is_unknown(auth)
}

/// What is wrong with it, as a predicate that never quotes the secret.
pub fn fault(secret: &str) -> Option<String> {
    let json: Value = match (serde_json::from_str(secret), lookalike(secret)) {
        (Ok(json), _) => json,
        (Err(_), Some(character)) => return Some(format!("is not JSON: it holds {character}")),
        (Err(_), None) if secret.starts_with("eyJ") => return Some("is base64, not JSON".to_owned()),
        (Err(error), None) if error.is_eof() => return Some("is not JSON: it is cut short".to_owned()),
        (Err(error), None) => return Some(format!("is not JSON: it breaks at character {}", error.column())),
    };
    let auths = json.as_object().and_then(|keys| keys.iter().find(|(key, _)| key.eq_ignore_ascii_case("auths")));
    let Some(auths) = auths.and_then(|(_, auths)| auths.as_object()).filter(|auths| !auths.is_empty()) else {
        return Some("has no registries under `auths`".to_owned());
    };
    let lacks_login = |login: &Value| login.get("auth").is_none() && login.get("credsStore").is_none();
    auths.values().any(lacks_login).then(|| "has an entry that is no object with `auth` or `credsStore`".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fault_of(auth: &str) -> Option<String> {
        bad_login(&serde_json::json!({"auths": {"r.test": {"auth": auth}}}).to_string()).map(|login| login.fault)
    }

    #[test]
    fn a_login_is_the_base64_of_a_pair() {
        for (auth, words) in [
            ("abc", "is not base64"),
            ("bWU6cHc", "is not base64"),
            ("bWU6 cHc=", "is not base64"),
            ("me:pw", "plain login"),
            ("bWU=", "not of `user:password`"),
            ("YldVNmNIYz0K", "twice"),
        ] {
            assert!(fault_of(auth).is_some_and(|fault| fault.contains(words)), "{auth}");
        }
        for auth in ["bWU6cHc=", "bWU6cHd=", "bWU6\ncHc=", "", "==", "bWU6...", "xxxxxx", "<login>", "AUTH_HERE", "$A"]
        {
            assert_eq!(fault_of(auth), None, "{auth}");
        }
    }

    #[test]
    fn each_fault_is_named() {
        for (secret, words) in [
            ("{“auths”:{}}", "it holds"),
            ("eyJhdXRocyI6e319", "is base64"),
            (r#"{"auths":{"#, "cut short"),
            (r#"{"auths";{}}"#, "at character 9"),
            (r#"{"auths":{}}"#, "no registries"),
            (r#"{"auths":{"a":{"token":"b"}}}"#, "`auth` or `credsStore`"),
        ] {
            assert!(fault(secret).is_some_and(|fault| fault.contains(words)), "{secret}");
        }
        assert_eq!(fault(r#"{"Auths":{"a":{"auth":"b"}}}"#), None);
    }
}
