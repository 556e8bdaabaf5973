//! Streaming logs, folders and archives to the scan. One thread unpacks while another searches.

use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, SyncSender};

use super::layout::{Part, Place};
use super::scan::Scan;
use crate::formats::journal;
use crate::source::files::FileSystem;
use crate::source::files::archive::{Member, Unpacker, Visitor};
use crate::source::{Error, limits, spelling};

/// A log is searched in blocks of whole lines, of about this size. A longer line is searched in pieces.
const BLOCK_BYTES: usize = 128 << 10;
/// What one piece of a line shares with the next, so that no match falls between them.
const OVERLAP_BYTES: usize = 2 << 10;
/// Blocks on their way from one thread to the other. A whole state file counts as one.
const QUEUED: usize = 4;

enum Piece {
    Lines(Vec<u8>),
    /// The end of the log that those lines were of.
    End(Place),
    State(Place, Part, Vec<u8>),
    Folder(Place),
}

/// Reads each path, of which `-` is standard input. `progress` is told how many bytes have been searched.
pub fn read(files: &dyn FileSystem, paths: &[PathBuf], progress: &mut dyn FnMut(u64)) -> Result<Scan, Error> {
    let (sender, pieces) = mpsc::sync_channel(QUEUED);
    let mut scan = Scan::default();
    let mut problems = std::thread::scope(|threads| {
        threads.spawn(|| pieces.into_iter().for_each(|piece| take(&mut scan, piece)));
        let mut feeder = Feeder { sender, bytes: 0, progress };
        let mut unpacker = Unpacker::new(&mut feeder);
        for path in paths {
            match path == Path::new("-") {
                true => unpacker.stream(&Member::named("-"), &mut io::stdin().lock()),
                false => unpacker.path(files, path)?,
            }
        }
        Ok::<_, Error>(unpacker.problems)
    })?;
    problems.append(&mut scan.problems);
    match problems.first() {
        Some(problem) if scan.lines == 0 && scan.states == 0 => {
            Err(Error::cannot("read", &problem.path, &problem.reason))
        }
        None if scan.logs + scan.states == 0 => {
            let places = spelling::or_list(paths.iter().map(|path| format!("`{}`", path.display())));
            Err(format!("there is no log in {places}. A file that is named outright is read whatever its name.").into())
        }
        _ => {
            scan.problems = problems;
            Ok(scan.finished())
        }
    }
}

fn take(scan: &mut Scan, piece: Piece) {
    match piece {
        Piece::Lines(block) => scan.search(&block),
        Piece::End(place) => scan.end_log(place),
        Piece::State(place, part, bytes) => scan.read_state(place, part, bytes),
        Piece::Folder(place) => scan.note_member(&place, false),
    }
}

struct Feeder<'p> {
    sender: SyncSender<Piece>,
    bytes: u64,
    progress: &'p mut dyn FnMut(u64),
}

impl Visitor for Feeder<'_> {
    fn wants(&self, member: &Member) -> bool {
        Place::of(member).part().is_some()
    }

    fn file(&mut self, member: &Member, content: &mut dyn Read) -> io::Result<()> {
        let place = Place::of(member);
        match place.part() {
            // It is named like an archive, and is none.
            None => Err(io::ErrorKind::InvalidData.into()),
            Some(Part::Log) => {
                let mut opening = Vec::new();
                let _ = content.take(32).read_to_end(&mut opening);
                let mut content = opening.as_slice().chain(content);
                let read = match journal::is_export(&opening) {
                    true => self.lines(&mut journal::Messages::new(BufReader::new(content))),
                    false => self.lines(&mut content),
                };
                self.send(Piece::End(place));
                read
            }
            Some(part) => {
                let mut bytes = Vec::new();
                if content.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > limits::FILE_BYTES {
                    let reason = format!("it is larger than {} MiB", limits::FILE_BYTES >> 20);
                    return Err(io::Error::new(io::ErrorKind::Unsupported, reason));
                }
                self.send(Piece::State(place, part, bytes));
                Ok(())
            }
        }
    }

    fn folder(&mut self, member: &Member) {
        self.send(Piece::Folder(Place::of(member)));
    }
}

impl Feeder<'_> {
    fn lines(&mut self, log: &mut dyn Read) -> io::Result<()> {
        let mut rest = Vec::new();
        loop {
            let mut block = std::mem::take(&mut rest);
            let carried = block.len();
            block.reserve(BLOCK_BYTES);
            let read = log.take(BLOCK_BYTES as u64).read_to_end(&mut block);
            let is_last = !matches!(read, Ok(BLOCK_BYTES));
            self.bytes += (block.len() - carried) as u64;
            (self.progress)(self.bytes);
            if !is_last {
                rest = match memchr::memrchr(b'\n', &block) {
                    Some(end) => block.split_off(end + 1),
                    None => block[block.len() - OVERLAP_BYTES..].to_vec(),
                };
            }
            self.send(Piece::Lines(block));
            if is_last {
                return read.map(drop);
            }
        }
    }

    fn send(&self, piece: Piece) {
        // It fails only if the other thread has panicked, which its scope passes on.
        let _ = self.sender.send(piece);
    }
}
