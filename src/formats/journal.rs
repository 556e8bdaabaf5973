//! journald's export format, as `journalctl -o export` writes it.

use std::io::{self, BufRead, Read};

/// What is kept of one field.
const FIELD_BYTES: u64 = 64 << 10;

pub fn is_export(opening: &[u8]) -> bool {
    opening.starts_with(b"__CURSOR=") || opening.starts_with(b"__REALTIME_TIMESTAMP=")
}

/// The messages of an export as `host program: message`. Every other line is left empty, so that a message keeps the
/// number of its line.
pub struct Messages<R> {
    export: R,
    /// The text of the entry that is being given out: empty lines, the message, and empty lines again.
    before: u64,
    message: io::Cursor<Vec<u8>>,
    after: u64,
    /// It is reported once the entry before it has been given out.
    failure: Option<io::Error>,
}

#[derive(Default)]
struct Entry {
    host: Vec<u8>,
    program: Vec<u8>,
    /// With the number of lines before it.
    message: Option<(u64, Vec<u8>)>,
    lines: u64,
}

impl<R: BufRead> Messages<R> {
    pub fn new(export: R) -> Self {
        Self { export, before: 0, message: io::Cursor::default(), after: 0, failure: None }
    }

    /// Says whether there was another entry.
    fn advance(&mut self) -> io::Result<bool> {
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        let mut entry = Entry::default();
        self.failure = self.read_fields(&mut entry).err();
        let (before, text) = match entry.message {
            Some((before, message)) if entry.program.is_empty() => (before, message),
            Some((before, message)) => (before, [&entry.host, &b" "[..], &entry.program, b": ", &message].concat()),
            None => (0, Vec::new()),
        };
        self.after = entry.lines.saturating_sub(before + line_ends(&text));
        let is_entry = entry.lines > 0 || !text.is_empty() || self.failure.is_some();
        (self.before, self.message) = (before, io::Cursor::new(text));
        Ok(is_entry)
    }

    fn read_fields(&mut self, entry: &mut Entry) -> io::Result<()> {
        let (mut line, mut data) = (Vec::new(), Vec::new());
        loop {
            line.clear();
            self.export.by_ref().take(FIELD_BYTES).read_until(b'\n', &mut line)?;
            let is_ended = line.pop_if(|last| *last == b'\n').is_some() || self.export.skip_until(b'\n')? > 0;
            line.pop_if(|last| *last == b'\r');
            let before = entry.lines;
            entry.lines += u64::from(is_ended);
            let (name, value) = match memchr::memchr(b'=', &line) {
                _ if line.is_empty() => return Ok(()),
                Some(at) => (&line[..at], &line[at + 1..]),
                None => {
                    entry.lines += self.read_sized(&mut data)?;
                    (&line[..], &data[..])
                }
            };
            match name {
                b"MESSAGE" => entry.message = Some((before, value.to_vec())),
                b"_HOSTNAME" if !value.contains(&b'\n') => entry.host = value.to_vec(),
                b"SYSLOG_IDENTIFIER" if !value.contains(&b'\n') => entry.program = value.to_vec(),
                _ => {}
            }
        }
    }

    /// Reads a value that has its length in front, and counts the line ends in all of that.
    fn read_sized(&mut self, data: &mut Vec<u8>) -> io::Result<u64> {
        let mut length = [0; 8];
        self.export.read_exact(&mut length)?;
        let (mut left, mut lines) = (u64::from_le_bytes(length), line_ends(&length));
        data.clear();
        while left > 0 {
            let ready = self.export.fill_buf()?;
            let piece = &ready[..ready.len().min(usize::try_from(left).unwrap_or(usize::MAX))];
            if piece.is_empty() {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            piece.take(FIELD_BYTES - data.len() as u64).read_to_end(data)?;
            let read = piece.len();
            (left, lines) = (left - read as u64, lines + line_ends(piece));
            self.export.consume(read);
        }
        Ok(lines + u64::from(self.export.skip_until(b'\n')? > 0))
    }
}

fn line_ends(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

impl<R: BufRead> Read for Messages<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let empty_lines = |left: &mut u64, buffer: &mut [u8]| {
            io::repeat(b'\n').take(*left).read(buffer).inspect(|&given| *left -= given as u64)
        };
        loop {
            let mut given = empty_lines(&mut self.before, buffer)?;
            given += self.message.read(&mut buffer[given..])?;
            given += empty_lines(&mut self.after, &mut buffer[given..])?;
            if given > 0 || buffer.is_empty() || !self.advance()? {
                return Ok(given);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sized(name: &str, value: &str) -> Vec<u8> {
        [name.as_bytes(), b"\n", &(value.len() as u64).to_le_bytes(), value.as_bytes(), b"\n"].concat()
    }

    fn export() -> Vec<u8> {
        let first = b"__CURSOR=s=1\nMESSAGE=a=b\n_HOSTNAME=cp1\nSYSLOG_IDENTIFIER=agent\n_CMDLINE=x -p hunter2\n\n";
        // A length of ten is written as a line end.
        let (other, message) = (sized("OTHER", "\nMESSAGE=c"), sized("MESSAGE", "one\ntwo"));
        [&first[..], b"__CURSOR=s=2\n", &other, &message, b"\n"].concat()
    }

    fn messages(export: &[u8]) -> (Vec<u8>, io::Result<usize>) {
        let mut text = Vec::new();
        let result = Messages::new(export).read_to_end(&mut text);
        (text, result)
    }

    #[test]
    fn a_message_keeps_its_line_and_other_fields_are_left_out() {
        let text = String::from_utf8(messages(&export()).0).unwrap();
        let said: Vec<_> = (1..).zip(text.lines()).filter(|(_, line)| !line.is_empty()).collect();
        assert_eq!(said, [(2, "cp1 agent: a=b"), (12, "one"), (13, "two")]);
        assert_eq!(line_ends(text.as_bytes()), line_ends(&export()));
    }

    #[test]
    fn an_export_that_is_cut_short_gives_what_it_has_and_then_an_error() {
        let (text, result) = messages(&export()[..export().len() - 5]);
        assert!(String::from_utf8_lossy(&text).contains("a=b"));
        assert_eq!(result.unwrap_err().kind(), io::ErrorKind::UnexpectedEof);
    }

    #[test]
    fn a_damaged_export_never_gives_much_more_than_it_holds() {
        let mut random = fastrand::Rng::with_seed(17);
        for _ in 0..3000 {
            let mut bytes = export();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..bytes.len());
                bytes[at] = [b'\n', b'=', 0xFF, random.u8(..)][random.usize(..4)];
            }
            bytes.truncate(random.usize(bytes.len() / 2..=bytes.len()));
            assert!(messages(&bytes).0.len() <= bytes.len(), "{bytes:?}");
        }
    }
}
