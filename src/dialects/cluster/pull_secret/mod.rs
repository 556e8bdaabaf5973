//! A pull secret outside install-config: in a Secret that an install names, in a file of its own, or in a variable.

use super::installer;
use crate::dialects::{Dialect, Document, Inputs};
use crate::finding::{Defect, Effect};
use crate::formats::head::{FileHead, Recognition};
use crate::formats::values::pull_secret::{self, BadLogin, LOGIN_REMEDY};
use crate::site::inventory::Inventory;
use crate::source::{File, Span};

const KIND: &str = "pull-secret";
const LABEL: &str = "its value is not shown";

pub const DIALECTS: &[Dialect] =
    &[Dialect { kind: KIND, recognise, load: |files, _| Document::of_each(files, load), ..Dialect::DEFAULT }];

fn recognise(head: &FileHead<'_>) -> Recognition {
    let first_key = head.file.text.trim_start().strip_prefix('{').map(str::trim_start);
    let is_own_file = first_key.is_some_and(|rest| rest.starts_with("\"auths\""));
    if is_in_a_secret(head.file) || is_own_file { Recognition::Certain } else { Recognition::No }
}

fn is_in_a_secret(file: &File) -> bool {
    file.origin.is_some() && file.name().ends_with("-.dockerconfigjson")
}

/// A sound one says nothing of any site.
fn load(file: &File) -> Option<Document> {
    let secret = Some(file.text.trim()).filter(|secret| !installer::is_for_pull_secret(secret))?;
    let defect = match pull_secret::fault(secret) {
        // A container tool's own list of logins may have any shape.
        Some(_) if !is_in_a_secret(file) && !file.name().contains("pull") => return None,
        Some(fault) => {
            let defect =
                Defect::of("pull-secret/malformed", format!("the pull secret {fault}"), file.first_line(), LABEL).help(
                    "No image can be pulled with it, so the install does not start. Put the whole secret in again.",
                );
            // Outside a Secret, nothing shows that an install uses the file.
            if is_in_a_secret(file) { defect } else { defect.with_effect(Effect::Suspect) }
        }
        None => invalid_login(&pull_secret::bad_login(secret)?, file.first_line()),
    };
    file.mark_secret(file.span_of(secret));
    Some(Document::faulty(file, KIND, vec![defect]))
}

/// A secret that an inventory hands to a role. Where a template shows its use, it is judged there.
pub(super) fn in_variables(inventory: &Inventory, inputs: &Inputs<'_>) -> Option<Defect> {
    let defect = inventory.definitions().find_map(|set| {
        let mut logins = set.written.get("auths").into_iter().flat_map(|auths| auths.entries());
        let of_map =
            logins.find_map(|(registry, login)| pull_secret::judge(&registry.value, login.get("auth")?.as_str()?));
        let text = set.written.as_str().filter(|text| text.starts_with('{'));
        Some(invalid_login(&of_map.or_else(|| pull_secret::bad_login(text?))?, set.name.span))
    })?;
    let is_rendered = |file: &&File| file.origin.is_some() && file.holds("pullSecret") && file.holds("auths");
    (!inputs.under("").iter().any(is_rendered)).then_some(defect)
}

fn invalid_login(login: &BadLogin, span: Span) -> Defect {
    Defect::of("pull-secret/invalid-login", format!("the pull secret {}", login.fault), span, LABEL)
        .help(format!("Pulls fail with it, and a hub refuses it. {LOGIN_REMEDY}"))
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    #[test]
    fn a_variable_is_judged_as_text_and_as_a_map() {
        const CODE: &str = "pull-secret/invalid-login";
        let lab = |secret: &str| {
            let inventory = "[masters]\nm1 ansible_host=10.0.0.1\n[workers]\nw1 ansible_host=10.0.0.2\n";
            Lab::empty().write("inventory", inventory).write("group_vars/all.yml", format!("pull_secret: {secret}\n"))
        };
        lab(r#"'{"auths":{"r.test":{"auth":"abc"}}}'"#).warns(CODE, &["not base64"]);
        lab("{auths: {r.test: {auth: abc}}}").warns(CODE, &["not base64"]);
        lab("{auths: {r.test: {auth: bWU6cHc=}}}").is_quiet(CODE);
    }

    #[test]
    fn a_file_of_its_own_is_judged_and_never_quoted() {
        let lab = |text: &str| Lab::dnsmasq().write("pull-secret.txt", text);
        for (text, code) in [
            (r#"{"auths":{"r.test":{"auth":"me:hunter2"}}}"#, "pull-secret/invalid-login"),
            (r#"{"auths":{"r.test":{"auth":"hunter2"#, "pull-secret/malformed"),
        ] {
            assert!(!format!("{:?}", lab(text).warns(code, &[])).contains("hunter2"));
        }
        lab(r#"{"auths":{"r.test":{"auth":"bWU6cHc="}}}"#).is_clean();
        lab(r#"{"auths":{"r.test":{"auth":"<login>"}}}"#).is_clean();
    }
}
