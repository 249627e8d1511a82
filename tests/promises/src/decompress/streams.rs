//! Compressed bodies, sound and damaged.

use std::io::Write;

use miniz_oxide::deflate::{compress_to_vec, compress_to_vec_zlib};

use crate::Input;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Coding {
    Gzip,
    Deflate,
    Brotli,
    Unknown,
}

impl Coding {
    pub(crate) fn name(self, input: &mut Input<'_>) -> &'static str {
        input.pick(match self {
            Coding::Gzip => &["gzip", "x-gzip", "GZip"],
            Coding::Deflate => &["deflate", "DEFLATE"],
            Coding::Brotli => &["br", "Br"],
            Coding::Unknown => &["zstd", "gzip;q=1", "g zip"],
        })
    }

    pub(crate) fn apply(self, input: &mut Input<'_>, plain: &[u8]) -> Vec<u8> {
        let level = input.pick(&[0, 1, 6]);
        match self {
            Coding::Gzip if input.one_in(4) => {
                let (first, second) = plain.split_at(input.number(0..=plain.len()));
                [gzip_member(input, first, level), gzip_member(input, second, level)].concat()
            }
            Coding::Gzip => gzip_member(input, plain, level),
            Coding::Deflate if input.one_in(2) => compress_to_vec(plain, level),
            Coding::Deflate => compress_to_vec_zlib(plain, level),
            Coding::Brotli => {
                let quality = input.pick(&[0, 1, 2]);
                let mut writer = brotli::CompressorWriter::new(Vec::new(), 4096, quality, 16);
                writer.write_all(plain).expect("writing to memory");
                writer.into_inner()
            }
            Coding::Unknown => plain.to_vec(),
        }
    }
}

/// A body, the codings in the order in which they were applied, and what they made of it.
pub(super) fn body(input: &mut Input<'_>) -> (Vec<u8>, Vec<Coding>, Vec<u8>) {
    use Coding::{Brotli, Deflate, Gzip, Unknown};
    let words = ["<p>", "</p>", "the quick brown fox ", "\0\0\0\0\0\0\0\0", "é", "\n"];
    let mut plain = input.soup(40, &words);
    if input.one_in(8) {
        plain = plain.repeat(input.pick(&[4, 40, 400]));
    }
    let count = if input.one_in(6) { input.number(0..=6) } else { 1 };
    let choices = [Gzip, Deflate, Brotli, Gzip, Deflate, Gzip, Deflate, Unknown];
    let codings: Vec<_> = (0..count).map(|_| input.pick(&choices)).collect();
    let mut wire = plain.clone();
    for coding in &codings {
        // The fuzzer's own bytes reach block types and tables that no encoder here writes.
        wire = if input.one_in(8) { input.bytes(600).to_vec() } else { coding.apply(input, &wire) };
        while input.one_in(4) {
            input.damage(&mut wire);
        }
    }
    (plain, codings, wire)
}

/// The `Content-Encoding` lines that spell `codings`.
pub(super) fn header_lines(input: &mut Input<'_>, codings: &[Coding]) -> Vec<String> {
    let mut list = String::new();
    for coding in codings {
        list += coding.name(input);
        list += input.pick(&["\n", ",", " ,\t", ", identity, ", ",,"]);
    }
    list.lines().map(str::to_owned).collect()
}

fn gzip_member(input: &mut Input<'_>, plain: &[u8], level: u8) -> Vec<u8> {
    let flags = if input.one_in(4) { input.number(0..=31) as u8 } else { 0 };
    let mut member = vec![0x1f, 0x8b, 8, flags, 0, 0, 0, 0, 0, 3];
    for (flag, field) in [(4, &b"\x03\0\0\x1f\x8b"[..]), (8, b"page.html\0"), (16, b"note\0")] {
        member.extend(if flags & flag == 0 { &[] } else { field });
    }
    if flags & 2 != 0 {
        member.extend_from_slice(&crc32fast::hash(&member).to_le_bytes()[..2]);
    }
    member.extend(compress_to_vec(plain, level));
    member.extend(crc32fast::hash(plain).to_le_bytes());
    member.extend((plain.len() as u32).to_le_bytes());
    member
}
