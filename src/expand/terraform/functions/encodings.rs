//! Functions that read files, and those that encode or decode text.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;

use super::call::{Answer, Call};
use crate::expand::draft::Draft;
use crate::expand::emit::{self, Keys};
use crate::expand::terraform::evaluator::{Evaluator, MOST_TEXT_BYTES};
use crate::expand::terraform::values::{self, Evaluated, Failure, boolean, unknown};
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::formats::yaml;
use crate::source::{Encoding, File, Span, paths, placeholder};

impl<'a> Evaluator<'_, 'a> {
    pub(super) fn on_encodings(&mut self, call: Call<'_>) -> Answer {
        let at = call.at;
        Ok(Some(match call.name {
            "file" => self.read_file(call.value(0)?, at)?,
            "filebase64" => {
                let content = self.read_file(call.value(0)?, at)?;
                self.encoded(values::text(&content)?, at)
            }
            // One that is not among the inputs may be on its owner's disk.
            "fileexists" => {
                self.find_file(call.text(0)?.as_str()).map_or_else(|| unknown(call.name, at), |_| boolean(true))
            }
            "templatefile" => {
                let variables = call.value(1)?.clone();
                match self.find_file(call.text(0)?.as_str()) {
                    Some(file) => self.render_file(file, variables, at)?,
                    None => self.read_file(call.value(0)?, at).and_then(|any| self.render_text(&any, variables, at))?,
                }
            }
            "templatestring" => self.render_text(call.value(0)?, call.value(1)?.clone(), at)?,
            "base64encode" => self.encoded(call.text(0)?, at),
            "base64gzip" | "textencodebase64" | "urlencode" => self.wrap(call.name, vec![call.text(0)?.clone()], at),
            "base64decode" => match self.plan.contents.get(call.text(0)?.as_str()).map(Vec::as_slice) {
                Some([plain]) => plain.clone().into(),
                _ => {
                    let bytes = BASE64_STANDARD.decode(call.known(0)?).ok();
                    call.computed(bytes.and_then(|bytes| String::from_utf8(bytes).ok()).ok_or(Failure::Invalid)?).into()
                }
            },
            "jsonencode" | "yamlencode" => {
                let write = if call.name == "jsonencode" { emit::json } else { emit::yaml };
                match write(call.value(0)?, Keys::Sorted, MOST_TEXT_BYTES) {
                    Ok(text) => text.into(),
                    Err(emit::TooLong) => return self.room_for_text(usize::MAX, at).map(|()| None),
                }
            }
            "jsondecode" | "yamldecode" => self.decoded(call)?,
            "csvdecode" => self.table(call)?,
            _ => return Ok(None),
        }))
    }

    /// Paths begin at the root module.
    fn find_file(&self, path: &str) -> Option<&'a File> {
        let file = self.tree.file(&paths::join(self.instances.first()?.module.folder, path))?;
        Some(file).filter(|file| is_readable(file) && !path.starts_with(['/', '~']))
    }

    pub fn read_file(&mut self, path: &Value, at: Span) -> Evaluated {
        let path = values::text(path)?.as_str();
        let Some(file) = self.find_file(path) else { return self.any_of(path, at) };
        self.spend(file.text.len() / 4, at)?;
        self.plan.read.push(file);
        Ok(Traced::copied(file, file.span(0..file.text.len())).into())
    }

    /// A hole for a file that is not known. Where only a folder of its path is unknown, it stands for each that fits.
    fn any_of(&mut self, path: &str, at: Span) -> Evaluated {
        const MOST: usize = 8;
        let name = path.rsplit('/').next().unwrap_or(path);
        let whole = paths::join(self.instances.first().map_or("", |root| root.module.folder), path);
        let Some((start, _)) = whole.split_once(placeholder::MARKS[0]).filter(|_| !placeholder::is_unrendered(name))
        else {
            return Ok(unknown(name, at));
        };
        let near = self.tree.under(start.rsplit_once('/').map_or("", |(folder, _)| folder));
        self.spend(near.len(), at)?;
        let fits = |file: &&&File| {
            let mut parts = whole.split('/').zip(file.path.split('/'));
            file.name() == name
                && is_readable(file)
                && parts.all(|(wanted, own)| wanted == own || placeholder::is_unrendered(wanted))
        };
        let texts: Vec<_> = near
            .iter()
            .filter(fits)
            .take(MOST)
            .map(|file| Traced::copied(file, file.span(0..file.text.len())))
            .collect();
        self.spend(texts.iter().map(Traced::len).sum(), at)?;
        Ok(if texts.is_empty() { unknown(name, at) } else { self.wrap(name, texts, at) })
    }

    fn encoded(&mut self, text: &Traced, at: Span) -> Value {
        if text.is_unknown() {
            return self.wrap("base64encode", vec![text.clone()], at);
        }
        let encoded = BASE64_STANDARD.encode(text.as_str());
        // A short one could be taken for any word.
        if encoded.len() > 16 {
            self.plan.contents.insert(encoded.clone(), vec![text.clone()]);
        }
        Traced::computed(encoded, at, [text]).into()
    }

    fn decoded(&mut self, call: Call<'_>) -> Evaluated {
        let text = call.text(0)?;
        if text.as_str().lines().any(|line| placeholder::hole(line.trim()).is_some()) {
            call.known(0)?;
        }
        self.spend(4 * text.len(), call.at)?;
        let file = self.file_holding(text).unwrap_or_else(|| {
            Draft::of(self.sources.file(call.at.file), text.clone(), call.name.to_owned(), None).finish(self.sources)
        });
        match yaml::parse(file) {
            yaml::Parsed { documents, defect: None } => {
                let value = documents.first().map_or(Value::Null, |root| Value::of_yaml(file, root));
                self.weigh(&value, 0, call.at)?;
                Ok(if text.is_secret() { values::secret(&value) } else { value })
            }
            _ => call.known(0).and(Err(Failure::Invalid)),
        }
    }

    /// Fields in quotes are not read.
    fn table(&mut self, call: Call<'_>) -> Evaluated {
        let text = call.text(0)?;
        if call.known(0)?.contains('"') {
            return Ok(unknown(call.name, call.at));
        }
        let mut rows = text.as_str().lines().filter(|line| !line.is_empty());
        let names = rows.next().ok_or(Failure::Invalid)?;
        let row = |row: &str| {
            self.room_for_items(row.split(',').count(), call.at)?;
            self.spend(names.len(), call.at)?;
            Ok(names
                .split(',')
                .zip(row.split(','))
                .map(|(name, cell)| (text.part(name), text.part(cell).into()))
                .collect::<Value>())
        };
        rows.map(row).collect()
    }
}

/// State is secret, and the Ignition file of a role matters only by its name.
fn is_readable(file: &File) -> bool {
    let is_closed = file.path.contains(".tfstate") || (file.path.ends_with(".ign") && !file.holds("${"));
    !is_closed && file.unread.is_none() && file.encoding != Encoding::Binary && file.text.len() <= MOST_TEXT_BYTES
}
