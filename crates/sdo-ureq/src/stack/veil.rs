//! With trace logging on, ureq prints every body, and a body may hold a credential. So it then
//! gets the body scrambled with a throwaway key, all but the chunk framing.

use std::io::{self, Read};

use fastrand::Rng;
use sdo_proto::http::header::TRANSFER_ENCODING;
use sdo_proto::http::response::Parts;

use crate::Body;

pub(super) fn key() -> Option<Rng> {
    (log::max_level() == log::LevelFilter::Trace).then(Rng::new)
}

pub(super) struct Veil {
    key: Rng,
    data_left: u64,
    framing_line: Vec<u8>,
}

impl Veil {
    pub(super) fn new(key: Rng, head: &Parts) -> Self {
        // ureq refuses every transfer coding but chunked.
        let data_left = if head.headers.contains_key(TRANSFER_ENCODING) { 0 } else { u64::MAX };
        Veil { key, data_left, framing_line: Vec::new() }
    }

    /// Copies as much as fits, and returns how much that is.
    pub(super) fn cover(&mut self, wire: &[u8], shown: &mut [u8]) -> usize {
        for (&byte, shown) in wire.iter().zip(&mut *shown) {
            *shown = byte;
            if self.data_left > 0 {
                *shown ^= self.key.u8(..);
                self.data_left -= 1;
            } else if byte != b'\n' {
                self.framing_line.push(byte);
            } else {
                let line = String::from_utf8_lossy(&self.framing_line);
                let size = line.split(';').next().unwrap_or_default().trim();
                self.data_left = u64::from_str_radix(size, 16).unwrap_or(0);
                self.framing_line.clear();
            }
        }
        wire.len().min(shown.len())
    }
}

pub(super) fn lift(body: impl Read + Send + 'static, key: Option<Rng>) -> Body {
    match key {
        Some(key) => Box::new(Lifted { body, key }),
        None => Box::new(body),
    }
}

struct Lifted<R> {
    body: R,
    key: Rng,
}

impl<R: Read> Read for Lifted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.body.read(buffer)?;
        buffer[..count].iter_mut().for_each(|byte| *byte ^= self.key.u8(..));
        Ok(count)
    }
}
