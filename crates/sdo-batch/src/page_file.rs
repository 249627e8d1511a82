//! Bodies as files, under names that are safe on any system.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use sdo_ureq::Page;
use sdo_ureq::service::media_type;

use crate::target::{Key, hex};
use crate::{Error, Result};

const LONGEST_STEM: usize = 80;

/// Writes the body into `folder`, and gives the file's name, which is the same in every export.
/// With an `attempt`, it is one of several of that target.
pub(crate) fn write_page(
    folder: &Path,
    url: &str,
    key: &Key,
    attempt: Option<i64>,
    page: &Page,
) -> Result<String> {
    let attempt = attempt.map(|id| format!("-{id}")).unwrap_or_default();
    let name = format!("{}-{}{attempt}.{}", stem(url), hex(&key[16..]), extension(page));
    let path = folder.join(&name);
    // Removed first, so that a link of that name is not followed.
    let _ = fs::remove_file(&path);
    File::create_new(&path)
        .and_then(|mut file| file.write_all(page.bytes()))
        .map_err(Error::file("write", &path))?;
    Ok(name)
}

/// The URL's ASCII letters and digits, without its scheme, user name or password.
fn stem(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let rest = &rest[authority.rfind('@').unwrap_or(0)..];
    let words = rest.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut stem = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    stem.truncate(LONGEST_STEM);
    if stem.is_empty() { "page".into() } else { stem }
}

/// From a fixed list, so that a server cannot name a file that the system would run.
fn extension(page: &Page) -> &'static str {
    match media_type(page.headers()).as_str() {
        "" | "text/html" | "application/xhtml+xml" => "html",
        "text/markdown" => "md",
        "application/pdf" => "pdf",
        "image/png" => "png",
        "image/jpeg" => "jpg",
        "image/gif" => "gif",
        "image/webp" => "webp",
        other if other.ends_with("json") => "json",
        other if other.ends_with("xml") => "xml",
        other if other.starts_with("text/") => "txt",
        _ => "bin",
    }
}
