//! `$TTL`, `$ORIGIN`, `$INCLUDE` and `$GENERATE`.

use super::{FileState, Reader, cname_conflict, find, record};
use crate::dialects::dns::bind::rdata::{self, BadData};
use crate::dialects::dns::bind::typos;
use crate::finding::Defect;
use crate::formats::zone::{self, Entry, Fields, generate, is_stand_in};
use crate::source::limits;

impl<'a> Reader<'_, 'a> {
    /// None if the first word is a placeholder such as `$HOST`.
    pub(super) fn read_directive(
        &mut self,
        entry: &Entry<'a>,
        state: &mut FileState<'a>,
    ) -> Option<Result<(), BadData<'a>>> {
        let directive = entry.words[0];
        Some(match (directive.to_ascii_uppercase().as_str(), &entry.words[1..]) {
            ("$TTL", [time]) if zone::is_duration(time) || is_stand_in(time) => Ok(()),
            ("$ORIGIN", &[word]) => self.set_origin(word, state),
            ("$INCLUDE", &[path, ref origin @ ..]) if origin.len() < 2 => self.include(path, origin.first(), state),
            ("$GENERATE", &[.., last]) if state.file.span_of(last).end() == state.file.text.len() => {
                let message = "the file ends in a `$GENERATE` line without a newline".to_owned();
                let advice = "It logs `extra input text`. Add a final newline.";
                Err(BadData::new("zone/no-final-newline", directive, message, advice))
            }
            ("$GENERATE", &[range, ref template @ ..]) => self.generate(range, template, state),
            (_, arguments) if zone::is_directive(directive) => {
                let (word, message) = (arguments.last().unwrap_or(&directive), format!("`{directive}` is malformed"));
                let advice = "It takes one value, and only `;` begins a comment.";
                Err(BadData::new("zone/invalid-directive", word, message, advice))
            }
            _ => return None,
        })
    }

    fn set_origin(&mut self, word: &'a str, state: &mut FileState<'a>) -> Result<(), BadData<'a>> {
        state.origin = rdata::name(word, state.origin.as_ref())?;
        state.undotted_origin =
            typos::lacks_dot(word, &self.zone.origin).then(|| state.file.span_of(word).holding(word));
        Ok(())
    }

    fn include(&mut self, path: &'a str, origin: Option<&&'a str>, state: &FileState<'a>) -> Result<(), BadData<'a>> {
        let (span, path) = (state.file.span_of(path), path.trim_matches('"'));
        let Some(file) = find(self.options.inputs, self.options.directory, path, state.file) else {
            if super::means_itself(path, state.file) {
                let message = format!("{} includes itself", state.file.name());
                return Err(BadData::new("zone/include-loop", path, message, "Remove this `$INCLUDE`."));
            }
            self.hide(span, || format!("{path} is not among the files"));
            return Ok(());
        };
        if let Err(defect) = self.includes.follow(file, state.depth, span) {
            self.pass_limit(defect);
        } else if self.over_limit.is_none() {
            let mut inner = state.clone();
            origin.map_or(Ok(()), |word| self.set_origin(word, &mut inner))?;
            self.read_text(&file.text, FileState { file, depth: state.depth + 1, ..inner });
        }
        Ok(())
    }

    fn pass_limit(&mut self, defect: Defect) {
        self.hide(defect.span(), || format!("the zone has {}", defect.message));
        self.over_limit.get_or_insert(defect);
    }

    /// named does not apply check-names to these records.
    fn generate(&mut self, range: &'a str, template: &[&'a str], state: &FileState<'a>) -> Result<(), BadData<'a>> {
        let file = state.file;
        let malformed = |word: &'a str| {
            let advice = "Write `$GENERATE 1-3 name-$ A 10.0.0.${10}`, and quote data that holds spaces.";
            BadData::new("zone/invalid-generate", word, format!("`$GENERATE` cannot use `{word}`"), advice)
        };
        let is_open = |word: &&str| is_stand_in(&word.replace("${", "").replace('$', "0"));
        let (values, fields) = (generate::range(range), Fields::of(template, true));
        if is_open(&range) || template.iter().any(is_open) {
            self.hide(file.span_of(range), || format!("a `$GENERATE` in {} holds a placeholder", file.path));
            return Ok(());
        }
        let (values, fields) =
            (values.ok_or_else(|| malformed(range))?, fields.map_err(|w| malformed(w.unwrap_or(range)))?);
        let (Some(left), &[right]) = (fields.owner, fields.data) else {
            return Err(malformed(fields.data.last().unwrap_or(&range)));
        };
        // A long record counts as several.
        let length: usize =
            [left, right].iter().filter_map(|pattern| generate::substitute(pattern, 0)).map(|text| text.len()).sum();
        self.generated += values.len() * (1 + length / 256);
        if self.generated > limits::GENERATED_ENTRIES {
            self.pass_limit(Defect::over_limit("generated records", limits::GENERATED_ENTRIES, file.span_of(range)));
            return Ok(());
        }
        let (span, data_span) = (file.span_of(left), file.span_of(right));
        for value in values {
            let owner = generate::substitute(left, value).ok_or_else(|| malformed(left))?;
            let data = generate::substitute(right.trim_matches('"'), value).ok_or_else(|| malformed(right))?;
            let words: Vec<&str> = data.split_ascii_whitespace().collect();
            let at = |word: &'a str| move |bad: BadData<'_>| BadData::new(bad.code, word, bad.message, bad.advice);
            let parsed = rdata::parse(&Fields { data: &words, ..fields }, state.origin.as_ref()).map_err(at(right))?;
            let Some(name) = rdata::name(&owner, state.origin.as_ref()).map_err(at(left))? else {
                self.hide(span, || format!("a name in {} is a placeholder", file.path));
                return Ok(());
            };
            let mut record = record(&name, parsed.data, span, data_span);
            let origin = &self.zone.origin;
            let typo = typos::of_owner(span.holding(&owner), &name, origin, state.undotted_origin).or_else(|| {
                let (word, target) = parsed.target.as_ref()?;
                typos::of_target(data_span.holding(word), target, origin)
            });
            record.typo =
                typo.map(|typo| Box::new(typos::in_pattern(typo, [span.holding(left), data_span.holding(right)])));
            self.place_special(&fields, &name, parsed.target.map(|(_, target)| target), &record)?;
            self.insert(&name, record, fields.record_type)
                .map_or(Ok(()), |message| Err(cname_conflict(left, message)))?;
        }
        Ok(())
    }
}
