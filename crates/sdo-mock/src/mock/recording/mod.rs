//! Real replies, written down once and played back offline.

mod format;
mod replay;
mod scrub;
mod tape;

use std::fmt;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};

use sdo_proto::{Request, Secret};
use serde::Serialize;

pub(super) use self::format::Asked;
pub(super) use self::replay::Replay;
pub(super) use self::tape::Tape;

use self::format::Header;
use crate::lock;

/// Writes what a real transport is asked and answers to a file, for
/// [`Mock::replay`](crate::Mock::replay). Clones share the file.
///
/// The file is JSON Lines, with bodies decompressed. Each reply is written as it ends, so a run
/// that crashes keeps what it paid for.
///
/// It holds no request header, only a digest of a request's body, and no reply header that names
/// a cookie or a credential. Values under such names in a query or in JSON become `***`, and so
/// does a reply's echo of the credentials and cookies that came with its request.
#[derive(Clone)]
pub struct Recorder {
    output: Arc<Mutex<Output>>,
    hidden: Vec<Secret>,
}

struct Output {
    file: File,
    first_failure: Option<io::Error>,
}

impl Recorder {
    /// Starts a new file. One that exists is refused, since its pages were paid for.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let mut file = File::create_new(path).map_err(|why| naming("record to", path, why))?;
        write_line(&mut file, &Header::current())?;
        let output = Arc::new(Mutex::new(Output { file, first_failure: None }));
        Ok(Recorder { output, hidden: Vec::new() })
    }

    /// Masks `secret` too, wherever it occurs, in transports that are wrapped from now on. In the
    /// replay, give the client `***` in its place.
    ///
    /// # Errors
    ///
    /// It must have eight characters or more, since a shorter one would match ordinary words.
    pub fn hide(mut self, secret: &str) -> io::Result<Self> {
        let masker = Secret::new(secret);
        if masker.mask(secret) == secret {
            let why = "a secret to hide needs eight characters or more";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, why));
        }
        self.hidden.push(masker);
        Ok(self)
    }

    /// `transport`, with all that passes through it recorded. Give it to a driver's
    /// `with_transport`.
    pub fn wrap<T>(&self, transport: T) -> Recording<T> {
        Recording { recorder: self.clone(), transport }
    }

    /// Tells whether every reply so far was written. A failure to record never fails a call,
    /// which would lose its page, so it shows only here.
    pub fn finish(self) -> io::Result<()> {
        let output = &mut *lock(&self.output);
        output.first_failure.take().map_or_else(|| output.file.sync_data(), Err)
    }

    fn write(&self, entry: io::Result<impl Serialize>) {
        let output = &mut *lock(&self.output);
        if let Err(why) = entry.and_then(|entry| write_line(&mut output.file, &entry)) {
            output.first_failure.get_or_insert(why);
        }
    }
}

/// A transport whose replies a [`Recorder`] writes down. The caller gets them unchanged.
pub struct Recording<T> {
    recorder: Recorder,
    pub(super) transport: T,
}

impl<T> Recording<T> {
    pub(super) fn tape(&self, request: &Request) -> Tape {
        Tape::new(self.recorder.clone(), request)
    }
}

fn write_line(file: &mut File, value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    file.write_all(&line)
}

fn naming(action: &str, path: &Path, why: io::Error) -> io::Error {
    io::Error::new(why.kind(), format!("cannot {action} {}: {why}", path.display()))
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for Recording<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").finish_non_exhaustive()
    }
}
