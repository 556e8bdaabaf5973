use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Rule};
use crate::settings::SiteSettings;
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "policy/unknown-site",
    severity: Severity::Warning,
    summary: "A `[[site]]` table in preshift.toml matches none of the sites that were found.",
    explanation: "Its cluster was removed or renamed, or its name or its `files` are misspelt. The release, method and \
        roles that it states are then not used, and the other sites are checked without them.",
    follows_from: &[],
    check: Check::ByPipeline,
};

pub fn finding(lost: &SiteSettings, installs: &[Install<'_>]) -> Finding {
    let message = match (&lost.files, &lost.name) {
        (None, Some(name)) => {
            let others = spelling::and_list(installs.iter().map(|install| &install.name));
            format!("no site is called {name}; there is {others}")
        }
        _ => "no recognised file fits this site's `files`".to_owned(),
    };
    Finding::warning(message, lost.span, "these settings are not used")
        .help("Correct the table, or remove it if its cluster is gone.")
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn a_site_that_is_gone_is_a_warning_and_the_rest_is_checked() {
        let with = |line: &str| Lab::dnsmasq().write("preshift.toml", format!("version = 1\n[[site]]\n{line}\n"));
        with("name = 'prod'").warns(RULE.id, &["preshift.toml:2", "there is lab.example.test"]);
        with("files = ['prod/']").drop_lines("haproxy.cfg", "bootstrap").finds_only(&[RULE.id, "lb/missing-member"]);
        with("name = 'lab.example.test'").is_clean();
    }
}
