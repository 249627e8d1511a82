//! The second opinion: RFC 1950 and 1952 over miniz_oxide, which shares no code with our inflater.
//!
//! Brotli has one decoder in Rust, so for it this checks only our loop around that decoder.

use std::io::Read;

use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::inflate_flags::{
    TINFL_FLAG_PARSE_ZLIB_HEADER, TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF,
};
use miniz_oxide::inflate::core::{DecompressorOxide, decompress};

use super::Coding;

#[derive(Debug)]
pub(super) enum Failure {
    Over,
    Damaged,
}

pub(super) fn decode(codings: &[Coding], wire: &[u8], cap: usize) -> Result<Vec<u8>, Failure> {
    let within = |bytes: Vec<u8>| if bytes.len() > cap { Err(Failure::Over) } else { Ok(bytes) };
    let mut bytes = within(wire.to_vec())?;
    let known = codings.iter().rev().take_while(|&&coding| coding != Coding::Unknown);
    if known.clone().count() > 5 {
        return Err(Failure::Damaged);
    }
    for coding in known {
        bytes = within(match (coding, bytes.as_slice()) {
            (_, []) => break,
            (Coding::Gzip, stream) => gunzip(stream, cap)?,
            (Coding::Brotli, stream) => unbrotli(stream, cap)?,
            (_, stream) => inflate(stream, has_zlib_header(stream), cap)?.0,
        })?;
    }
    Ok(bytes)
}

fn has_zlib_header(stream: &[u8]) -> bool {
    let Some(&[cmf, flg]) = stream.first_chunk() else { return false };
    cmf % 16 == 8 && cmf / 16 < 8 && (usize::from(cmf) * 256 + usize::from(flg)).is_multiple_of(31)
}

/// The output, and the input that is left.
fn inflate(mut stream: &[u8], zlib: bool, cap: usize) -> Result<(Vec<u8>, &[u8]), Failure> {
    let header = if zlib { TINFL_FLAG_PARSE_ZLIB_HEADER } else { 0 };
    let flags = TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF | header;
    let (mut state, mut out, mut filled) = (DecompressorOxide::new(), vec![0; 1024], 0);
    loop {
        let (status, read, written) = decompress(&mut state, stream, &mut out, filled, flags);
        (stream, filled) = (&stream[read..], filled + written);
        match status {
            // Built for fuzzing, miniz_oxide lets a wrong checksum pass.
            TINFLStatus::Done if state.adler32() != state.adler32_header() => {
                return Err(Failure::Damaged);
            }
            TINFLStatus::Done => return Ok((out[..filled].to_vec(), stream)),
            TINFLStatus::HasMoreOutput if filled > cap => return Err(Failure::Over),
            TINFLStatus::HasMoreOutput => out.extend_from_within(..),
            _ => return Err(Failure::Damaged),
        }
    }
}

fn gunzip(mut stream: &[u8], cap: usize) -> Result<Vec<u8>, Failure> {
    let mut out = Vec::new();
    loop {
        let (member, rest) = inflate(past_header(stream).ok_or(Failure::Damaged)?, false, cap)?;
        let trailer =
            [crc32fast::hash(&member), member.len() as u32].map(u32::to_le_bytes).concat();
        stream = rest.strip_prefix(trailer.as_slice()).ok_or(Failure::Damaged)?;
        out.extend(member);
        if !stream.starts_with(b"\x1f\x8b") {
            return Ok(out);
        }
    }
}

fn past_header(member: &[u8]) -> Option<&[u8]> {
    let (&[0x1f, 0x8b, 8, flags @ 0..32, ..], mut rest) = member.split_first_chunk::<10>()? else {
        return None;
    };
    if flags & 4 != 0 {
        let (&length, extra) = rest.split_first_chunk()?;
        rest = extra.get(u16::from_le_bytes(length).into()..)?;
    }
    for _ in 0..(flags & (8 | 16)).count_ones() {
        rest = &rest[rest.iter().position(|&byte| byte == 0)? + 1..];
    }
    let checksum = crc32fast::hash(&member[..member.len() - rest.len()]).to_le_bytes();
    if flags & 2 == 0 { Some(rest) } else { rest.strip_prefix(&checksum[..2]) }
}

fn unbrotli(stream: &[u8], cap: usize) -> Result<Vec<u8>, Failure> {
    // The large-window extension is not HTTP's `br`, and the library's reader would take it.
    if stream[0] & 0x7f == 0x11 {
        return Err(Failure::Damaged);
    }
    let (mut reader, mut out) = (brotli::Decompressor::new(stream, 4096), Vec::new());
    let mut buffer = [0; 4096];
    while out.len() <= cap {
        match reader.read(&mut buffer) {
            Ok(0) => break,
            Ok(count) => out.extend_from_slice(&buffer[..count]),
            Err(_) => return Err(Failure::Damaged),
        }
    }
    Ok(out)
}
