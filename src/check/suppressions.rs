//! Inline comments, waivers and the baseline excuse findings; those that excuse nothing are reported.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use rustc_hash::{FxHashMap, FxHashSet};

use super::locate::Locator;
use super::report::Excused;
use super::{ReportedFinding, Workspace};
use crate::finding::{Finding, Severity};
use crate::rules::policy::{expired_waiver, stale_waiver};
use crate::rules::{self, Rule};
use crate::settings::{Selector, Waiver};
use crate::source::{File, Span, spelling};

const MARKER: &str = "preshift:";

/// Takes the excused findings out, and adds findings about the excuses themselves.
pub(super) fn apply(
    workspace: &Workspace<'_>,
    locator: &mut Locator<'_, '_>,
    findings: &mut Vec<ReportedFinding>,
) -> Vec<Excused> {
    let mut suppressions = Suppressions { workspace, findings, excused: Vec::new(), complaints: Vec::new() };
    suppressions.apply_comments();
    workspace.options.settings.waivers.iter().for_each(|waiver| suppressions.apply_waiver(waiver));
    suppressions.apply_baseline();
    let Suppressions { excused, complaints, .. } = suppressions;
    let selected = complaints
        .into_iter()
        .filter(|(rule, _)| workspace.options.settings.rules.is_selected(&rules::names(rule.id, None)));
    findings.extend(selected.map(|(rule, finding)| locator.locate_near(rule, finding)));
    excused
}

/// `preshift: ignore RULE, RULE -- reason`, in a comment of any format.
struct Comment<'a> {
    span: Span,
    rules: Vec<Selector>,
    reason: &'a str,
}

struct Suppressions<'e, 'a> {
    workspace: &'e Workspace<'a>,
    findings: &'e mut Vec<ReportedFinding>,
    excused: Vec<Excused>,
    complaints: Vec<(&'static Rule<'static>, Finding)>,
}

impl Suppressions<'_, '_> {
    /// Takes out each finding for which there is a reason.
    fn excuse<'r>(&mut self, mut reason_for: impl FnMut(&ReportedFinding) -> Option<&'r str>) {
        self.findings.retain(|finding| {
            let reason = reason_for(finding);
            self.excused.extend(reason.map(|reason| Excused::new(finding, reason)));
            reason.is_none()
        });
    }

    fn apply_comments(&mut self) {
        let sources = self.workspace.sources;
        let marked: Vec<&File> = sources.iter().filter(|file| file.origin.is_none() && file.holds(MARKER)).collect();
        if marked.is_empty() {
            return;
        }
        let read = self.workspace.loaded.documents.iter().flat_map(|document| &document.files);
        let read: FxHashSet<&str> = read.map(|&(file, _)| sources.file(file).path.as_str()).collect();
        let labelled: FxHashSet<String> =
            self.findings.iter().flat_map(|finding| &finding.labels).map(|label| label.path.clone()).collect();
        let files =
            marked.into_iter().filter(|file| read.contains(file.path.as_str()) || labelled.contains(&file.path));
        let mut by_line = FxHashMap::<&str, FxHashMap<usize, Vec<Comment<'_>>>>::default();
        for file in files {
            comments(file).for_each(|(line, comment)| {
                by_line.entry(&file.path).or_default().entry(line).or_default().push(comment)
            });
        }
        if by_line.is_empty() {
            return;
        }
        let mut used = FxHashSet::default();
        self.excuse(|finding| {
            let near =
                finding.labels.iter().filter_map(|label| by_line.get(label.path.as_str())?.get(&label.line)).flatten();
            let fitting: Vec<_> =
                near.filter(|comment| comment.rules.iter().any(|rule| rule.selects(&finding.names()))).collect();
            used.extend(fitting.iter().map(|comment| comment.span));
            fitting.first().map(|comment| comment.reason)
        });
        let unused =
            by_line.values().flat_map(|lines| lines.values().flatten()).filter(|comment| !used.contains(&comment.span));
        for comment in unused {
            // The policy that a comment speaks of may be given only on some runs.
            let is_known = |selector: &&Selector| {
                self.workspace.selectable().any(|names| selector.selects(&names))
                    || (selector.text.starts_with("policy/") && self.workspace.options.policies.assertions.is_empty())
            };
            let help = match comment.rules.iter().find(|selector| !is_known(selector)) {
                _ if comment.rules.is_empty() => "Name the rule: `preshift: ignore family/rule -- reason`.".to_owned(),
                Some(unknown) => {
                    format!("Note that {}", rules::unknown(&unknown.text, self.workspace.selectable().flatten()))
                }
                None if !self.workspace.options.is_whole || !comment.rules.iter().any(|rule| self.ran(rule)) => {
                    continue;
                }
                None => "It covers its own line, or the next if it stands alone. Move it, or remove it.".to_owned(),
            };
            self.complaints.push((
                &stale_waiver::RULE,
                Finding::warning("this comment excuses nothing", comment.span, "no such finding is reported here")
                    .help(help),
            ));
        }
    }

    fn apply_waiver(&mut self, waiver: &Waiver) {
        if let Some(expires) = waiver.expires.filter(|expires| expires.value < self.workspace.options.now.date()) {
            let finding = Finding::warning(
                format!("the waiver for {} expired on {}", waiver.rule.text, expires.value),
                expires.span,
                "it no longer holds",
            );
            self.complaints.push((
                &expired_waiver::RULE,
                finding.help("Mend the fault and remove the waiver, or set a new date."),
            ));
            return;
        }
        let before = self.excused.len();
        self.excuse(|finding| {
            let fits = waiver.rule.selects(&finding.names())
                && waiver.site.as_ref().is_none_or(|site| site.eq_ignore_ascii_case(&finding.site))
                && waiver.message.as_ref().is_none_or(|text| finding.message.contains(text))
                && waiver
                    .path
                    .as_ref()
                    .is_none_or(|path| finding.labels.iter().any(|label| path.fits(&label.path, false)));
            fits.then_some(waiver.reason.as_str())
        });
        if self.excused.len() == before && self.workspace.options.is_whole && self.ran(&waiver.rule) {
            let finding = Finding::warning(
                format!("the waiver for {} excuses nothing", waiver.rule.text),
                waiver.span,
                "no finding fits this",
            );
            self.complaints
                .push((&stale_waiver::RULE, finding.help("Remove it, so that it cannot hide the next real fault.")));
        }
    }

    fn apply_baseline(&mut self) {
        let options = &self.workspace.options;
        let Some(baseline) = &options.baseline else { return };
        let (accepted, left_over) = baseline.accepts(self.findings);
        let mut accepted = accepted.into_iter();
        self.excuse(|_| accepted.next()?.then_some("in the baseline"));
        if left_over > 0 && options.is_whole && options.settings.rules.select.is_empty() {
            let message =
                format!("the baseline holds {} that no longer occurred", spelling::count(left_over, "finding"));
            self.complaints.push((
                &stale_waiver::RULE,
                Finding::new(Severity::Note, message, baseline.span, "in this file")
                    .help("Run `--write-baseline` again to drop them."),
            ));
        }
    }

    /// Whether a finding of this rule or family could have been reported.
    fn ran(&self, selector: &Selector) -> bool {
        let chosen = &self.workspace.options.settings.rules;
        self.workspace.selectable().any(|names| selector.selects(&names) && chosen.is_selected(&names))
    }
}

/// Each comment, with the line that it covers: its own, or the next if it stands alone.
fn comments(file: &File) -> impl Iterator<Item = (usize, Comment<'_>)> {
    const OPENERS: [&str; 5] = ["#", ";", "//", "/*", "<!--"];
    static FINDER: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(MARKER));
    FINDER.find_iter(file.text.as_bytes()).filter_map(|at| {
        let line = file.line_at(at);
        let (before, marked) = line.text.split_at_checked(at - line.span.start())?;
        let code = OPENERS.iter().find_map(|opener| before.trim_end().strip_suffix(opener))?;
        let rest = marked[MARKER.len()..].trim_start().strip_prefix("ignore")?;
        let rest = ["-->", "*/", "#}"].iter().fold(rest.trim_end(), |rest, closer| rest.trim_end_matches(closer));
        let (ids, reason) = rest.split_once("--").unwrap_or((rest, "an inline comment"));
        let ids = ids.split([',', ' ', '\t', '[', ']']).filter(|id| !id.is_empty());
        let rules = ids.map(Selector::given).collect();
        let stands_alone = code.trim_matches(|c: char| c.is_whitespace() || matches!(c, '{' | '#' | ';')).is_empty();
        let following =
            file.text[line.span.end()..].lines().skip(1).take_while(|next| next.contains(MARKER)).take(8).count();
        let covered = file.position(at).line + if stands_alone { 1 + following } else { 0 };
        Some((covered, Comment { span: file.span_of(marked.trim_end()), rules, reason: reason.trim() }))
    })
}

#[cfg(test)]
mod tests {
    use crate::finding::Severity;
    use crate::testing::Lab;

    const FAULT: &str = "address/no-reservation";
    const STALE: &str = "policy/stale-waiver";
    const LINE: &str = "10.10.0.11  master1.lab.example.test";

    fn faulty() -> Lab {
        Lab::dnsmasq().drop_lines("dnsmasq.conf", "master1")
    }

    fn with_settings(lab: Lab, text: &str) -> Lab {
        lab.write("preshift.toml", format!("version = 1\n{text}\n"))
    }

    fn waived(lab: Lab, more: &str) -> Lab {
        with_settings(lab, &format!("[[waiver]]\nrule = '{FAULT}'\nreason = 'set in the firmware'\n{more}"))
    }

    #[test]
    fn a_comment_covers_its_own_line_or_the_next() {
        let after = faulty().replace("cluster.hosts", LINE, &format!("{LINE} # preshift: ignore {FAULT} -- static"));
        after.is_clean();
        assert_eq!(after.check().excused[0].reason, "static");
        faulty().replace("cluster.hosts", LINE, &format!("# preshift: ignore[address]\n{LINE}")).is_clean();
        faulty()
            .replace("cluster.hosts", LINE, &format!("# preshift: ignore {FAULT}\n\n{LINE}"))
            .finds_only(&[FAULT, STALE]);
    }

    #[test]
    fn a_comment_must_name_a_real_rule() {
        let with =
            |comment: &str| faulty().replace("cluster.hosts", LINE, &format!("{LINE} # preshift: ignore{comment}"));
        with("").warns(STALE, &["Name the rule"]);
        with(" address/no-reservaton").warns(STALE, &["did you mean `address/no-reservation`"]);
        with("").warns(FAULT, &[]);
    }

    #[test]
    fn a_waiver_holds_where_all_its_conditions_do() {
        waived(faulty(), "path = '*.hosts'\nsite = 'lab.example.test'\nmessage = 'master1'").is_clean();
        for other in ["path = 'haproxy.cfg'", "site = 'other.test'", "message = 'master2'"] {
            waived(faulty(), other).finds_only(&[FAULT, STALE]);
        }
        waived(Lab::dnsmasq(), "").warns(STALE, &["preshift.toml:2"]);
    }

    #[test]
    fn a_waiver_lasts_through_its_last_day() {
        waived(faulty(), "expires = 2027-01-15").is_clean();
        waived(faulty(), "expires = 2027-01-14").finds_only(&[FAULT, "policy/expired-waiver"]);
    }

    #[test]
    fn rules_can_be_chosen_and_their_severity_changed() {
        with_settings(faulty(), "[rules]\nignore = ['address']").is_clean();
        with_settings(faulty(), "[rules]\nselect = ['dns/*']").is_clean();
        let report =
            with_settings(faulty(), &format!("[rules.severity]\naddress = 'note'\n'{FAULT}' = 'error'")).check();
        assert!(report.fails(Severity::Error));
    }
}
