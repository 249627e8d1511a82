//! Undoing content codings, without ever holding more than the cap.

use std::borrow::Cow;

use brotli_decompressor::{
    BrotliDecoderHasMoreOutput, BrotliDecoderTakeOutput, BrotliDecompressStream, BrotliResult,
    BrotliState, StandardAlloc,
};
use flate2::bufread::GzDecoder;
use flate2::{Crc, Decompress, FlushDecompress, Status};
use http::HeaderMap;
use http::header::CONTENT_ENCODING;

const MOST_CODINGS: usize = 5;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// No deflate stream grows by more than this factor.
const DEFLATE_RATIO: usize = 1032;

/// About how much HTML shrinks.
const USUAL_RATIO: usize = 8;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Undecodable {
    /// A stage passed its cap. Holds the output up to the cap if that stage was the last.
    Over(Vec<u8>),
    Damaged(String),
}

#[derive(Debug, Clone, Copy)]
enum Coding {
    Gzip,
    Deflate,
    Brotli,
}

enum Stopped {
    Over,
    Damaged,
}

pub(crate) fn is_encoded(headers: &HeaderMap) -> bool {
    codings(headers).next().is_some()
}

/// A guess at the decoded size: gzip's own word, or else the usual ratio.
pub(crate) fn expected_size(encoded: &[u8]) -> usize {
    match encoded.last_chunk() {
        Some(&size) if encoded.starts_with(&GZIP_MAGIC) => {
            (u32::from_le_bytes(size) as usize).min(encoded.len().saturating_mul(DEFLATE_RATIO))
        }
        _ => encoded.len().saturating_mul(USUAL_RATIO),
    }
}

/// Undoes the codings that `headers` name. `cap` bounds each stage's output, `last_cap` the last's.
pub(crate) fn decode(
    headers: &HeaderMap,
    wire: &[u8],
    cap: usize,
    last_cap: usize,
) -> Result<Vec<u8>, Undecodable> {
    let stages = codings(headers).count();
    if stages > MOST_CODINGS {
        return Err(Undecodable::Damaged(format!(
            "the body has more than {MOST_CODINGS} content codings"
        )));
    }
    let mut bytes = Cow::Borrowed(wire);
    for (stage, coding) in codings(headers).enumerate() {
        if bytes.is_empty() {
            break;
        }
        let is_last = stage + 1 == stages;
        let mut output = Output { cap: if is_last { last_cap } else { cap }, ..Output::default() };
        let (outcome, name) = match coding {
            Coding::Gzip => (gunzip(&bytes, &mut output), "gzip"),
            Coding::Deflate => (inflate(&bytes, is_zlib(&bytes), &mut output).map(drop), "deflate"),
            Coding::Brotli => (unbrotli(&bytes, &mut output), "brotli"),
        };
        bytes = match outcome {
            Ok(()) => output.into_bytes().into(),
            Err(Stopped::Over) if is_last => return Err(Undecodable::Over(output.into_bytes())),
            Err(Stopped::Over) => return Err(Undecodable::Over(Vec::new())),
            Err(Stopped::Damaged) => {
                return Err(Undecodable::Damaged(format!(
                    "the {name} body is corrupt or unfinished"
                )));
            }
        };
    }
    Ok(bytes.into_owned())
}

/// The codings that are not undone, as the value of a `Content-Encoding`.
pub(crate) fn unknown_codings(headers: &HeaderMap) -> Option<String> {
    let left = coding_names(headers).skip(codings(headers).count());
    let mut names: Vec<_> = left.map(String::from_utf8_lossy).collect();
    names.reverse();
    (!names.is_empty()).then(|| names.join(", "))
}

/// Outermost first.
fn coding_names(headers: &HeaderMap) -> impl Iterator<Item = &[u8]> {
    let lines = headers.get_all(CONTENT_ENCODING).into_iter().rev();
    lines
        .flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b','))
        .map(<[u8]>::trim_ascii)
        .filter(|name| !name.is_empty() && !name.eq_ignore_ascii_case(b"identity"))
}

/// The codings to undo, outermost first, up to the first unknown one.
fn codings(headers: &HeaderMap) -> impl Iterator<Item = Coding> {
    coding_names(headers).map_while(|name| {
        let known = [
            ("gzip", Coding::Gzip),
            ("br", Coding::Brotli),
            ("deflate", Coding::Deflate),
            ("x-gzip", Coding::Gzip),
        ];
        known
            .into_iter()
            .find(|(word, _)| name.eq_ignore_ascii_case(word.as_bytes()))
            .map(|(_, coding)| coding)
    })
}

/// A buffer that grows to one byte past the cap, which is how an excess is noticed.
#[derive(Default)]
struct Output {
    bytes: Vec<u8>,
    filled: usize,
    cap: usize,
}

impl Output {
    /// Makes room at once for what `input` is likely to hold, unless there is a buffer already.
    fn prepare_for(&mut self, input: &[u8]) {
        if self.bytes.is_empty() {
            // The slack lets a decoder stay in its fast loop to the very end.
            let size = expected_size(input).saturating_add(512);
            self.bytes = vec![0; size.min(self.cap.saturating_add(1))];
        }
    }

    /// For a decoder with a buffer of its own, which needs no guess and no zeroing.
    fn append(&mut self, decoded: &[u8]) -> Result<(), Stopped> {
        let fitting = decoded.len().min(self.cap - self.filled);
        self.bytes.extend_from_slice(&decoded[..fitting]);
        self.advance(decoded.len())
    }

    /// Free space, never empty.
    fn spare(&mut self) -> &mut [u8] {
        if self.filled == self.bytes.len() {
            let size = self.filled.saturating_mul(2).min(self.cap.saturating_add(1));
            self.bytes.reserve_exact(size - self.filled);
            self.bytes.resize(size, 0);
        }
        &mut self.bytes[self.filled..]
    }

    fn advance(&mut self, count: usize) -> Result<(), Stopped> {
        self.filled += count;
        if self.filled > self.cap { Err(Stopped::Over) } else { Ok(()) }
    }

    fn into_bytes(mut self) -> Vec<u8> {
        self.bytes.truncate(self.filled.min(self.cap));
        // A wrong guess must not stay allocated for as long as the page lives.
        if self.bytes.capacity() / 2 > self.bytes.len() + 512 {
            self.bytes.shrink_to_fit();
        }
        self.bytes
    }
}

fn gunzip(mut input: &[u8], output: &mut Output) -> Result<(), Stopped> {
    output.prepare_for(input);
    loop {
        // flate2 reads the header. The rest is inflated in one shot, which its reader cannot do.
        let member = GzDecoder::new(input);
        member.header().ok_or(Stopped::Damaged)?;
        let start = output.filled;
        let rest = inflate(member.into_inner(), false, output)?;
        let mut crc = Crc::new();
        crc.update(&output.bytes[start..output.filled]);
        let trailer = [crc.sum().to_le_bytes(), crc.amount().to_le_bytes()];
        input = rest.strip_prefix(trailer.as_flattened()).ok_or(Stopped::Damaged)?;
        if !input.starts_with(&GZIP_MAGIC) {
            return Ok(());
        }
    }
}

fn is_zlib(input: &[u8]) -> bool {
    matches!(input, &[first, second, ..]
        if first & 0x0f == 8 && first >> 4 <= 7 && u16::from_be_bytes([first, second]) % 31 == 0)
}

/// Inflates one stream, and returns the input that follows it.
fn inflate<'a>(input: &'a [u8], zlib: bool, output: &mut Output) -> Result<&'a [u8], Stopped> {
    output.prepare_for(input);
    let mut inflater = Decompress::new(zlib);
    // `Finish` skips the decoder's window, but some backends cannot go on if the room runs out.
    if let Ok(Status::StreamEnd) =
        inflater.decompress(input, output.spare(), FlushDecompress::Finish)
    {
        output.advance(inflater.total_out() as usize)?;
        return Ok(&input[inflater.total_in() as usize..]);
    }
    inflater.reset(zlib);
    loop {
        let (read, written) = (inflater.total_in(), inflater.total_out());
        let status =
            inflater.decompress(&input[read as usize..], output.spare(), FlushDecompress::None);
        output.advance((inflater.total_out() - written) as usize)?;
        match status {
            Ok(Status::StreamEnd) => return Ok(&input[inflater.total_in() as usize..]),
            Ok(_) if (inflater.total_in(), inflater.total_out()) != (read, written) => {}
            _ => return Err(Stopped::Damaged),
        }
    }
}

fn unbrotli(input: &[u8], output: &mut Output) -> Result<(), Stopped> {
    // Strict: the large-window extension would let a reply claim a gigabyte of memory.
    let alloc = StandardAlloc::default;
    let mut state = BrotliState::new_strict(alloc(), alloc(), alloc());
    let (mut unread, mut read, mut total) = (input.len(), 0, 0);
    loop {
        // With no room to write to, it decodes until its window is full or the stream ends.
        let (room, written) = (&mut 0, &mut 0);
        let result = BrotliDecompressStream(
            &mut unread,
            &mut read,
            input,
            room,
            written,
            &mut [],
            &mut total,
            &mut state,
        );
        while BrotliDecoderHasMoreOutput(&state) {
            output.append(BrotliDecoderTakeOutput(&mut state, &mut 0))?;
        }
        match result {
            BrotliResult::ResultSuccess => return Ok(()),
            BrotliResult::NeedsMoreOutput => {}
            BrotliResult::NeedsMoreInput | BrotliResult::ResultFailure => {
                return Err(Stopped::Damaged);
            }
        }
    }
}
