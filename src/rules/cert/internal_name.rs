use crate::finding::{Finding, Severity, Subject};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "cert/internal-name",
    severity: Severity::Warning,
    summary: "A custom certificate covers `api-int`, which only the cluster's own certificate may serve.",
    explanation: "The nodes trust only the cluster's own CA for `api-int`. If this certificate is ever configured \
                  for that name, the cluster degrades. Leave the name out.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for served in super::purpose::served_or_requested(install)? {
        let leaf = served.leaf;
        let never = served.need.iter().flat_map(|need| &need.never).filter_map(|pattern| install.expand(pattern));
        for name in never.filter(|name| leaf.dns_names.iter().any(|own| own.eq_ignore_ascii_case(&name.value))) {
            findings.push(
                Finding::warning(
                    format!("{} is made for {}", served.title(), name.value),
                    leaf.span,
                    "it lists that name",
                )
                .about([Subject::name(&name.value)])
                .help(format!(
                    "Served under that name, it would cut the nodes off from the API. {} without the name.",
                    served.remake()
                )),
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::cert::samples::*;

    #[test]
    fn it_tells_the_fault_from_the_nearest_correct_site() {
        with("api.crt", leaf(&[API, "api-int.lab.example.test"])).warns(RULE.id, &["api-int"]);
        with("api.crt", leaf(&[API])).is_quiet(RULE.id);
    }
}
