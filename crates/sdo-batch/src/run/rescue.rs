//! Keeping the pages in flight when the store cannot be written.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::Result;
use crate::export::write_page;
use crate::store::{Change, Store};

/// Room for a large packed page, in the log and again in the main file.
const RESERVE_PER_SLOT: u64 = 256 << 10;
const MOST_RESERVE: u64 = 64 << 20;

/// Takes up room on the store's disk, which dropping the file gives back.
pub(super) fn reserve(store: &Path, slots: usize) -> io::Result<File> {
    let mut file = tempfile::tempfile_in(std::path::absolute(store)?.with_file_name(""))?;
    let size = (slots as u64 * RESERVE_PER_SLOT).min(MOST_RESERVE);
    io::copy(&mut io::repeat(0xff).take(size), &mut file)?;
    Ok(file)
}

/// Stores as many of the changes as fit. The pages of the others go to a new folder in the
/// system's temporary one, which is returned.
pub(super) fn salvage(store: &mut Store, changes: Vec<Change>) -> Option<PathBuf> {
    store.fold_log();
    if store.commit(&changes).is_ok() {
        return None;
    }
    let mut folder = None;
    for change in changes {
        store.fold_log();
        if store.commit(std::slice::from_ref(&change)).is_err() {
            // The row stays uncertain, which is all that can be said if this fails too.
            let _ = set_aside(store, &change, &mut folder);
        }
    }
    folder
}

fn set_aside(store: &Store, change: &Change, folder: &mut Option<PathBuf>) -> Result<()> {
    let Some(packed) = &change.page else { return Ok(()) };
    let folder = match folder {
        Some(folder) => folder,
        None => folder.insert(tempfile::Builder::new().prefix("sdo-rescued-").tempdir()?.keep()),
    };
    let (url, key) = store.url_and_key(change.request)?;
    write_page(folder, &url, &key, &packed.unpack(change.entry.status)?).map(drop)
}
