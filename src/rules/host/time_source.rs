use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::live::POLICY;
use crate::rules::{Check, Checked, Rule};
use crate::site::observed::{Failure, Reading};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "host/time-source",
    severity: Severity::Warning,
    summary: "With `--live`, an NTP server does not answer, is not synchronised, or is minutes away from this \
        machine's clock.",
    explanation: "The nodes set their clocks from this server. If their clocks are behind that of the machine that \
        made their Ignition files, they see certificates that are not yet valid. The agent installer stops at `Hosts' \
        clocks are not synchronized`. For a server that works, a note says how far its clock is from this machine's.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for clock in install.site.clocks().filter(|clock| !clock.readings.is_empty()) {
        let offsets = clock.readings.iter().filter_map(|(_, reading)| match reading {
            Ok(Reading::Offset(offset)) => Some(offset.abs().whole_seconds()),
            _ => None,
        });
        let (severity, help) = match offsets.max() {
            None => (
                Severity::Warning,
                "The nodes could not set their clocks. Check the time server's `allow` lines, and that UDP port \
                     123 is open.",
            ),
            Some(most) if most > POLICY.most_clock_offset_seconds => (
                Severity::Warning,
                "Nodes may fail with `certificate has expired or is not yet valid`. Set whichever clock is wrong.",
            ),
            Some(_) => (Severity::Note, "Offsets are from this machine's clock, and this one is small enough."),
        };
        let readings = clock.readings.iter().map(|(address, reading)| match clock.host.value.name() {
            Some(_) => format!("{} at {address}", said_of(reading)),
            None => said_of(reading),
        });
        let message = format!("the time source {} {}", clock.host.value, spelling::and_list(readings));
        findings.push(Finding::new(severity, message, clock.host.span, "the nodes take their time from it").help(help));
    }
    let untried = install.site.clocks().find(|clock| clock.readings.is_empty());
    untried.map_or(Ok(()), |clock| Err(format!("no address was found for {}", clock.host.value).into()))
}

fn said_of(reading: &Result<Reading, Failure>) -> String {
    match reading {
        Ok(Reading::Offset(offset)) => {
            let side = if offset.is_negative() { "behind" } else { "ahead of" };
            format!("is {:.2} s {side} this machine", offset.abs().as_seconds_f64())
        }
        Ok(Reading::Unsynchronised) => "is not synchronised".to_owned(),
        Err(failure) => format!("does not answer ({failure})"),
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    fn live(line: &str) -> Lab {
        Lab::example("disconnected").release("4.18").live(line)
    }

    #[test]
    fn a_source_must_answer_and_agree_with_this_machine() {
        live("10.70.0.4:123 -> timed out").warns(RULE.id, &["does not answer (timed out)", "UDP port 123"]);
        live("10.70.0.4:123 -> unsynchronised").warns(RULE.id, &["is not synchronised"]);
        live("10.70.0.4:123 -> 600 s behind").warns(RULE.id, &["600.00 s behind", "whichever clock is wrong"]);
        live("10.70.0.4:123 -> 1 s ahead").notes(RULE.id, &["1.00 s ahead of", "Offsets are from"]);
    }
}
