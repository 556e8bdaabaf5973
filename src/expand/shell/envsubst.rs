//! `envsubst`, which fills a template from the exported variables.

use super::machine::Machine;
use super::options::Options;
use crate::expand::traced::Traced;
use crate::finding::Defect;
use crate::formats::shell::is_name;

/// Each `$NAME` and `${NAME}`, with the name.
fn references(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.match_indices('$').filter_map(|(at, _)| {
        let braces = usize::from(text[at + 1..].starts_with('{'));
        let rest = &text[at + 1 + braces..];
        let (name, after) =
            rest.split_at(rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len()));
        (is_name(name) && (braces == 0 || after.starts_with('}')))
            .then(|| (&text[at..at + 1 + name.len() + 2 * braces], name))
    })
}

impl Machine<'_, '_> {
    pub fn envsubst(&mut self, arguments: &[Traced]) -> Traced {
        let (options, template) = (Options::read(arguments, ""), self.read_input());
        let listed = options.operands.first().filter(|list| !list.is_unknown());
        let listed: Option<Vec<&str>> = listed.map(|list| references(list.as_str()).map(|(_, name)| name).collect());
        let (mut filled, mut done) = (Traced::default(), 0);
        for (reference, name) in references(template.as_str()) {
            // These are a zone file's own words, and its author will have kept them in some way.
            let is_directive =
                matches!(reference, "$TTL" | "$ORIGIN" | "$INCLUDE" | "$GENERATE") && self.variable(name).is_none();
            if is_directive || listed.as_ref().is_some_and(|listed| !listed.contains(&name)) {
                continue;
            }
            let start = reference.as_ptr() as usize - template.as_str().as_ptr() as usize;
            let place = template.part(reference).place().unwrap_or(self.at);
            let mut value = self.scalar(name);
            if self.variable(name).is_some_and(|variable| !variable.is_exported) {
                if let Some(span) = value.place().filter(|_| !value.is_unknown()) {
                    let message = format!("{name} is not exported, so envsubst leaves its place in the template empty");
                    let defect = Defect::of("shell/not-exported", message, span, "set here, without `export`")
                        .label(place, "this becomes empty")
                        .help(format!("Write `export {name}=…`, or put `set -a` before the settings."));
                    self.record.defects.push(defect);
                }
                value = self.hole(name);
            } else if self.is_unfilled(name, template.as_str(), reference) {
                value = self.hole(name);
            }
            if !self.spend(4 + value.cost() + listed.as_ref().map_or(0, Vec::len) / 16) {
                break;
            }
            filled.push(&template.slice(done..start));
            filled.push(&if value.is_unknown() {
                Traced::written(value.as_str(), place)
            } else {
                value.shown_by(place)
            });
            done = start + reference.len();
        }
        filled.push(&template.slice(done..template.len()));
        filled
    }
}
