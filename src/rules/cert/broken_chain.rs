use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::network::verify;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "cert/broken-chain",
    severity: Severity::Error,
    summary: "A chain is out of order, or lacks an intermediate.",
    explanation: "A server presents the first certificate in the file as its own. The server's certificate (the leaf) \
        must therefore come first, and each issuer must follow the certificate that it signed. If a missing \
        intermediate lies in another file, the two may be joined later, so that is a warning.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for served in super::purpose::served(install)? {
        let leaf = served.leaf;
        let chain = &served.bundle.certificates;
        let help = "Clients would fail with `unknown authority`. Put the leaf first, then each intermediate, and the root last.";
        if chain[0].der != leaf.der {
            findings.push(
                Finding::new(
                    Severity::error_if(served.is_sure),
                    format!("the chain for {} is in the wrong order", leaf.name()),
                    chain[0].span,
                    "a CA comes first",
                )
                .label(leaf.span, "the leaf should come first")
                .help(help),
            );
        } else if chain.len() > 1
            && !leaf.is_self_issued()
            && !chain[1..].iter().any(|parent| verify::is_signed_by(leaf, parent))
        {
            findings.push(
                Finding::warning(
                    format!("the chain for {} lacks its issuer, the intermediate {}", leaf.name(), leaf.issuer_name()),
                    leaf.span,
                    "no later certificate in the file signed it",
                )
                .help(help),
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
        let root = ca("Root").self_signed();
        let middle = ca("Middle").signed_by(&root);
        let own = leaf(&[API]).signed_by(&middle).pem();
        let with_chain = |chain: String| crate::testing::Lab::dnsmasq().write("api.crt", chain);
        with_chain(own.clone() + &middle.pem()).is_clean();
        with_chain(middle.pem() + &own).errs(RULE.id, &["order"]);
        with_chain(own + &root.pem()).warns(RULE.id, &["Middle"]);
    }
}
