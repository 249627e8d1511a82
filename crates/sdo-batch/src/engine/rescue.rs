//! Keeping the pages in flight when the store cannot be written.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::Result;
use crate::page_file::write_page;
use crate::store::{Attempt, Change, JobChange, Store};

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
pub(super) fn salvage(store: &mut Store, changes: &[Change]) -> Option<PathBuf> {
    let mut folder = None;
    // No request went out on a mark that could not be written.
    for change in changes
        .iter()
        .filter(|change| !matches!(change, Change::Mark(..) | Change::Job(JobChange::Mark(..))))
    {
        let _ = store.checkpoint();
        if let (Err(_), Change::Attempt(attempt)) = (store.commit(|it| it.write(change)), change) {
            // The row stays uncertain, which is all that can be said if this fails too.
            let _ = set_aside(attempt, &mut folder);
        }
    }
    folder
}

/// A store that has lost its name is still open, so it can be copied whole. The pages of `changes`
/// go beside the copy as files, in case it fails. The first `written` are in the store already.
pub(super) fn copy_out(store: &mut Store, changes: &[Change], written: usize) -> Option<PathBuf> {
    let mut folder = None;
    for (place, change) in changes.iter().enumerate() {
        if let Change::Attempt(attempt) = change {
            let _ = set_aside(attempt, &mut folder);
        }
        if place >= written {
            let _ = store.commit(|it| it.write(change));
        }
    }
    let copy = made(&mut folder).ok()?.join(store.path().file_name()?);
    let _ = store.db.execute("VACUUM INTO ?", [copy.to_string_lossy()]);
    folder
}

fn set_aside(attempt: &Attempt, folder: &mut Option<PathBuf>) -> Result<()> {
    let Some(packed) = &attempt.page else { return Ok(()) };
    let page = packed.unpack(attempt.entry.offer.route.service, attempt.status, None)?;
    write_page(made(folder)?, &attempt.url, &attempt.key, None, &page).map(drop)
}

fn made(folder: &mut Option<PathBuf>) -> io::Result<&Path> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    Ok(match folder {
        Some(folder) => folder,
        None => folder.insert(builder.prefix("sdo-rescued-").tempdir()?.keep()),
    })
}

#[cfg(test)]
mod tests {
    use sdo_mock::{Reply, Sandbox};
    use sdo_proto::ScrapeDo;
    use sdo_ureq::Blocking;
    use sha2::{Digest, Sha256};

    use crate::{Batch, Halt};

    #[test]
    fn a_full_disk_stops_the_spending_and_the_pages_in_flight_are_kept() {
        let noise: Vec<u8> = (0..1000_u32).flat_map(|n| Sha256::digest(n.to_le_bytes())).collect();
        let page = Reply::new(200).body(noise.clone());
        let sandbox =
            Sandbox::builder().slots(4).pages(move |_| Some(page.clone())).start().unwrap();
        let client = ScrapeDo::new(Blocking::new(), sandbox.settings()).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let urls = (0..500).map(|n| format!("https://shop.example/{n}"));
        let batch = Batch::new(&client, Blocking::new());
        let prepared = batch.prepare_items(urls, folder.path().join("run.db")).unwrap();
        prepared.store.limit_growth(100);

        let summary = prepared.run().unwrap();
        let Some(Halt::Local { cause, rescued: Some(rescued) }) = summary.halt else {
            panic!("{summary:?}")
        };
        let files = std::fs::read_dir(&rescued).unwrap();
        let bodies: Vec<_> =
            files.map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
        std::fs::remove_dir_all(rescued).unwrap();

        assert!(cause.to_string().contains("full"), "{cause}");
        assert!(bodies.iter().all(|body| *body == noise));
        assert_eq!(summary.rows.uncertain, bodies.len() as u64);
        assert_eq!(sandbox.books().pages_charged, summary.rows.done + summary.rows.uncertain);
        assert!(summary.rows.done > 0 && summary.rows.pending > 450, "{:?}", summary.rows);
    }
}
