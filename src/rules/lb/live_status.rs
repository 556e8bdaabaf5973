use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::grouped::{agreeing, grouped};
use crate::rules::live::{endpoints, is_up, members, outcomes};
use crate::rules::{Check, Checked, Rule};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "lb/live-status",
    severity: Severity::Note,
    summary: "With `--live`, this note says what each service answers, and which of its members are up.",
    explanation: "It shows how far an install has come. At first only bootstrap is up on 6443 and 22623. It gives \
        the workers' config a 500, which is normal until the control plane serves 22623 itself.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for (index, endpoints) in grouped(endpoints(install).into_iter().map(|endpoint| (endpoint.index, endpoint))) {
        let (service, members) = (endpoints[0].service, members(install, index));
        let up: Vec<_> = members.iter().filter(|it| is_up(service, it.contact)).map(|it| &it.name).collect();
        let behind = match (&members[..], &up[..]) {
            ([], _) => String::new(),
            (_, []) => "; no member is up".to_owned(),
            _ => format!("; {} {} up", spelling::and_list(&up), agreeing(&up, "is", "are")),
        };
        let contacts: Vec<_> = endpoints.iter().map(|endpoint| endpoint.contact).collect();
        let span = service.routes.first().map_or(endpoints[0].visit.host.span, |route| route.listener.span);
        findings.push(
            Finding::note(format!("port {} on {}{behind}", service.port, outcomes(&contacts)), span, "this service")
                .labels(members.iter().map(|it| (it.visit.host.span, format!("{}: {}", it.name, it.contact)))),
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn it_says_which_members_are_up() {
        let down = |hosts: &[u8]| {
            Lab::dnsmasq()
                .live(&String::from_iter(hosts.iter().map(|host| format!("10.10.0.{host} -> connection refused\n"))))
        };
        down(&[10, 11, 12]).notes(RULE.id, &["port 6443", "; bootstrap is up", "master0: connection refused"]);
        down(&[20, 21]).notes(RULE.id, &["port 443", "; no member is up"]);
        Lab::dnsmasq().is_quiet(RULE.id);
    }
}
