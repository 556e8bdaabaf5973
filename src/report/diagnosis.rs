//! The verdict on a failed install, for people. It fits one screen, and the JSON has the rest.

use std::io::{self, Write};

use super::text::inert;
use crate::policy::signatures::Milestone;
use crate::query::diagnose::{Course, Diagnosis, Evidence, RankedCause, Status};
use crate::source::spelling::{self, count};
use crate::source::{sorted, words};

/// Lines of logs and findings together.
const PROOFS_SHOWN: usize = 2;
const RUNNERS_UP: usize = 2;

pub fn write(diagnosis: &Diagnosis, width: usize, out: &mut dyn Write) -> io::Result<()> {
    let mut page = Page { width, out };
    match diagnosis.verdict.split_first() {
        Some((first, others)) => page.verdict(first, others)?,
        None => page.no_verdict(diagnosis)?,
    }
    writeln!(page.out)?;
    if let Some((first, others)) = diagnosis.unread.split_first() {
        let others = match others.len() {
            0 => String::new(),
            more => format!(" The JSON report names {} like it.", count(more, "more file")),
        };
        page.say("", &format!("Could not read all of {}: {}.{others}", first.path, first.reason))?;
    }
    page.say("", &summary(diagnosis))
}

fn summary(diagnosis: &Diagnosis) -> String {
    let [lines, files] = [diagnosis.lines_read, diagnosis.files_read].map(|it| it.try_into().unwrap_or(usize::MAX));
    let read = match files {
        1 => format!("Read {}.", count(lines, "line")),
        _ => format!("Read {} in {}.", count(lines, "line"), count(files, "file")),
    };
    let causes = diagnosis.open_symptoms().flat_map(|symptom| &symptom.causes);
    let ruled_out = sorted(causes.filter(|it| it.status == Status::RuledOut).map(|it| it.id));
    let sites = words::clipped(spelling::and_list(&diagnosis.sites), 60);
    let files = match (&diagnosis.other_cluster, diagnosis.verdict.first()) {
        (Some(other), _) => format!(" The log is about {other}, and these files are not: are they the right ones?"),
        (_, Some(first)) if !diagnosis.has_own_files && !first.proven => {
            " To test these causes against the site's files, give their folder with -C.".to_owned()
        }
        _ if ruled_out.is_empty() => String::new(),
        _ if diagnosis.has_own_files => format!(" The files of {sites} rule out {}.", count(ruled_out.len(), "cause")),
        _ => format!(" The bundle rules out {}.", count(ruled_out.len(), "cause")),
    };
    read + &files
}

struct Page<'o> {
    width: usize,
    out: &'o mut dyn Write,
}

impl Page<'_> {
    fn verdict(&mut self, first: &RankedCause, others: &[RankedCause]) -> io::Result<()> {
        let lead = match first {
            RankedCause { proven: true, .. } => "Confirmed cause: ",
            RankedCause { inconclusive: true, .. } => "Possible cause: ",
            _ => "Likeliest cause: ",
        };
        self.say(lead, &named(first))?;
        writeln!(self.out)?;
        let caveat = match first.inconclusive && !first.proven {
            true => " This proves nothing alone: healthy installs log it for a while too.",
            false => "",
        };
        self.say("  ", &format!("{}{caveat}", first.meaning))?;
        let finding = first.findings.first();
        for evidence in first.evidence.iter().take(PROOFS_SHOWN - finding.iter().len()) {
            self.evidence(evidence)?;
        }
        if let Some(proof) = finding {
            let more = if first.findings.len() > 1 {
                format!(" (and {} more)", first.findings.len() - 1)
            } else {
                String::new()
            };
            let (path, severity) = (inert(&proof.short_path), proof.severity.name());
            writeln!(self.out, "  {path}:{}:{}: {severity}[{}]{more}", proof.line, proof.column, proof.rule)?;
            self.quote(&proof.message)?;
        }
        writeln!(self.out)?;
        self.say("  To fix:     ", first.advice)?;
        writeln!(self.out, "  To confirm: {}", inert(&first.confirm))?;
        if !others.is_empty() {
            writeln!(self.out, "\nOtherwise:")?;
        }
        for (number, cause) in (2..).zip(others.iter().take(RUNNERS_UP)) {
            let proven = if cause.proven { " (confirmed too)" } else { "" };
            self.say(&format!("  {number}. "), &format!("{}{proven}", cause.text))?;
        }
        Ok(())
    }

    fn no_verdict(&mut self, diagnosis: &Diagnosis) -> io::Result<()> {
        let disproved = diagnosis.open_symptoms().find(|symptom| !symptom.inconclusive && !symptom.causes.is_empty());
        if let Some(symptom) = disproved {
            self.say("", "No cause found: the files rule out the usual causes of what the log shows.")?;
            writeln!(self.out)?;
            self.say("  ", symptom.meaning)?;
            self.evidence(&symptom.evidence)?;
            return self
                .say("  ", "What is deployed may differ from the files. `preshift check --live` compares them.");
        }
        if let Some(error) = &diagnosis.first_error {
            self.say("", "No cause found: preshift does not know this failure. This is the first error:")?;
            writeln!(self.out)?;
            return self.evidence(error);
        }
        self.say(
            "",
            match diagnosis.reached {
                Some(Milestone::Installed) => "No cause found: the install completed.",
                Some(Milestone::Bootstrapped) => {
                    "No cause found: the bootstrap completed. If the install failed later, explain the installer's \
                     log, or what `oc adm must-gather` collects."
                }
                _ => {
                    "No cause found: no line shows a fault that preshift knows, and none is marked as an error. That \
                     does not mean that all is well. Try the bundle of `openshift-install gather bootstrap`, or \
                     `preshift check` on the site's files."
                }
            },
        )
    }

    fn evidence(&mut self, evidence: &Evidence) -> io::Result<()> {
        let again = match (evidence.count, evidence.course) {
            (1, _) => String::new(),
            (count, Course::Lasting) => format!(" ({count} times, to the end of the log)"),
            (count, _) => format!(" ({count} times, last at line {})", evidence.last_line),
        };
        let place = match (inert(&evidence.short_path), evidence.line) {
            (path, 0) => path.into_owned(),
            (path, line) if path == "-" => format!("line {line}"),
            (path, line) => format!("{path}:{line}"),
        };
        writeln!(self.out, "  {place}{again}")?;
        self.quote(&evidence.quote)
    }

    fn quote(&mut self, text: &str) -> io::Result<()> {
        const MOST_LINES: usize = 3;
        const LEAD: &str = "    | ";
        let text = inert(text);
        let lines =
            textwrap::wrap(&text, self.options().break_words(true).initial_indent(LEAD).subsequent_indent(LEAD));
        let cut = if lines.len() > MOST_LINES { "…" } else { "" };
        writeln!(self.out, "{}{cut}", lines[..lines.len().min(MOST_LINES)].join("\n"))
    }

    /// Wraps a text, with its later lines aligned under the end of `lead`.
    fn say(&mut self, lead: &str, text: &str) -> io::Result<()> {
        let hanging = " ".repeat(lead.len());
        let options = self.options().initial_indent(lead).subsequent_indent(&hanging);
        writeln!(self.out, "{}", textwrap::fill(&inert(text), options))
    }

    fn options<'i>(&self) -> textwrap::Options<'i> {
        let options = textwrap::Options::new(self.width).break_words(false);
        options.word_splitter(textwrap::WordSplitter::NoHyphenation).word_separator(textwrap::WordSeparator::AsciiSpace)
    }
}

fn named(cause: &RankedCause) -> String {
    cause.detail.as_ref().map_or_else(|| cause.text.to_owned(), |detail| format!("{} ({detail})", cause.text))
}
