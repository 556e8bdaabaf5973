//! A pull secret: JSON with a login for each registry under `auths`.

use serde_json::Value;

use crate::source::words::lookalike;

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
