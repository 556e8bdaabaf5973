//! Counting what an archive unpacks to, so that one without end is stopped.

use std::cell::Cell;
use std::io::{self, Read};

use crate::source::limits;

#[derive(Debug)]
pub(super) struct Budget {
    packed: Cell<u64>,
    unpacked: Cell<u64>,
    /// What any archive may unpack to, however small.
    floor: u64,
}

impl Budget {
    pub fn new(floor: u64) -> Self {
        Self { packed: Cell::new(0), unpacked: Cell::new(0), floor }
    }

    pub fn is_spent(&self) -> bool {
        self.unpacked.get() > self.floor.saturating_add(self.packed.get().saturating_mul(limits::UNPACKED_RATIO))
    }

    /// For the input itself.
    pub fn earning<R: Read>(&self, reader: R) -> impl Read {
        Watched::new(reader, |read| {
            self.packed.update(|sum| sum + read);
            Ok(())
        })
    }

    /// For what comes out of a decoder.
    pub fn spending<R: Read>(&self, reader: R) -> impl Read {
        Watched::new(reader, |read| {
            self.unpacked.update(|sum| sum + read);
            if self.is_spent() { Err(io::Error::other("it unpacks without end")) } else { Ok(()) }
        })
    }
}

/// Tells `watch` the size of each read. Its first error is final: a decoder that is asked again may claim to have ended.
pub(super) struct Watched<R, W> {
    reader: R,
    watch: W,
    failure: Option<(io::ErrorKind, String)>,
}

impl<R: Read, W: FnMut(u64) -> io::Result<()>> Watched<R, W> {
    pub fn new(reader: R, watch: W) -> Self {
        Self { reader, watch, failure: None }
    }
}

impl<R: Read, W: FnMut(u64) -> io::Result<()>> Read for Watched<R, W> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some((kind, message)) = &self.failure {
            return Err(io::Error::new(*kind, message.clone()));
        }
        let read = self.reader.read(buffer).and_then(|read| (self.watch)(read as u64).map(|()| read));
        let failure = read.as_ref().err().filter(|error| error.kind() != io::ErrorKind::Interrupted);
        self.failure = failure.map(|error| (error.kind(), error.to_string()));
        read
    }
}
