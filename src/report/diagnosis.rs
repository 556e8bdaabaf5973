//! What a log shows, for people.

use std::io::{self, Write};

use super::text::inert;
use crate::query::diagnose::{Diagnosis, JudgedCause, Status, Symptom};
use crate::source::spelling;

const FINDINGS_SHOWN: usize = 5;

pub fn write(diagnosis: &Diagnosis, width: usize, out: &mut dyn Write) -> io::Result<()> {
    let mut page = Page { width, out };
    let read = spelling::count(usize::try_from(diagnosis.lines_read).unwrap_or(usize::MAX), "line");
    if diagnosis.symptoms.is_empty() {
        return page.say(
            "",
            &format!(
                "Read {read}, and none is one that preshift knows. That does not mean that all is well: try the \
                 journal of the bootstrap machine or of a node, or `preshift check` on the site's files."
            ),
        );
    }
    for symptom in &diagnosis.symptoms {
        page.symptom(symptom)?;
    }
    if let Some(other) = &diagnosis.other_cluster {
        page.say("", &format!("The log is about {other}, and these files are not: are they the right ones?"))?;
    }
    page.say("", &format!("Read {read}. {}", conclusion(diagnosis)))
}

fn conclusion(diagnosis: &Diagnosis) -> String {
    let causes = diagnosis.symptoms.iter().flat_map(|symptom| &symptom.causes);
    let mut confirmed: Vec<_> =
        causes.filter(|cause| cause.status == Status::Confirmed).map(|cause| cause.id).collect();
    confirmed.sort_unstable();
    confirmed.dedup();
    let sites = spelling::and_list(&diagnosis.sites);
    if !confirmed.is_empty() {
        let causes = spelling::count(confirmed.len(), "cause");
        format!("The files of {sites} confirm {causes}; `preshift check` shows the details.")
    } else if diagnosis.symptoms.iter().all(|symptom| symptom.inconclusive) {
        "None of them proves a fault.".to_owned()
    } else if diagnosis.sites.is_empty() {
        "No files of a site were found; give their folder with -C, to test these causes.".to_owned()
    } else {
        format!("The files of {sites} confirm no cause. What is deployed may differ: try `preshift check --live`.")
    }
}

struct Page<'o> {
    width: usize,
    out: &'o mut dyn Write,
}

impl Page<'_> {
    fn symptom(&mut self, symptom: &Symptom) -> io::Result<()> {
        self.say("", symptom.meaning)?;
        let again = match symptom.count {
            1 => String::new(),
            count => format!(" (first of {count}, last at {})", symptom.last_line),
        };
        writeln!(self.out, "  line {}{again}: {}", symptom.line, inert(&symptom.quote))?;
        if symptom.inconclusive {
            self.say("  ", "This proves nothing alone: healthy installs log it for a while too.")?;
        }
        for (number, cause) in (1..).zip(&symptom.causes) {
            self.cause(number, cause)?;
        }
        writeln!(self.out)
    }

    fn cause(&mut self, number: usize, cause: &JudgedCause) -> io::Result<()> {
        const INDENT: &str = "        ";
        let status = match cause.status {
            Status::Confirmed => "confirmed",
            Status::Unknown => "cannot tell",
            Status::RuledOut => "ruled out",
        };
        let reason = cause.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
        self.say(&format!("  {number:>2}. "), &format!("{status}: {}{reason}", cause.text))?;
        for proof in cause.findings.iter().take(FINDINGS_SHOWN) {
            let place = format!("{}:{}:{}", proof.path, proof.line, proof.column);
            let line = format!("{place}: {}[{}]: {}", proof.severity.name(), proof.rule, proof.message);
            writeln!(self.out, "{INDENT}{}", inert(&line))?;
        }
        if let more @ 1.. = cause.findings.len().saturating_sub(FINDINGS_SHOWN) {
            writeln!(self.out, "{INDENT}and {more} more")?;
        }
        if cause.status == Status::RuledOut { Ok(()) } else { self.say(INDENT, cause.advice) }
    }

    /// Wraps a text, with its later lines aligned under the end of `lead`.
    fn say(&mut self, lead: &str, text: &str) -> io::Result<()> {
        let hanging = " ".repeat(lead.len());
        let options = textwrap::Options::new(self.width).initial_indent(lead).subsequent_indent(&hanging);
        let options = options.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
        let options = options.word_separator(textwrap::WordSeparator::AsciiSpace);
        writeln!(self.out, "{}", textwrap::fill(&inert(text), options))
    }
}
