//! A file that is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A temporary file beside its destination, which only its owner may read. Dropping it without
/// [`commit`](StagedFile::commit) leaves the destination as it was.
#[derive(Debug)]
pub struct StagedFile {
    staged: NamedTempFile,
    destination: PathBuf,
}

impl StagedFile {
    /// Starts the file. This fails where the commit would, so call it before anything is paid for.
    /// A destination that exists must be a regular file, and not a link.
    pub fn create(destination: impl AsRef<Path>) -> io::Result<Self> {
        let destination = destination.as_ref();
        let stage = || {
            // A final slash is in the text alone, and would fail only the rename.
            let names_a_file = destination.file_name().is_some_and(|name| {
                destination.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes())
            });
            let is_usable = match fs::symlink_metadata(destination) {
                Ok(existing) => existing.is_file(),
                Err(error) if error.kind() == io::ErrorKind::NotFound => names_a_file,
                Err(error) => return Err(error),
            };
            if !is_usable {
                return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"));
            }
            let folder = std::path::absolute(destination)?.with_file_name("");
            // Said here, since the temporary file's own error would show its random name.
            fs::metadata(&folder)?;
            tempfile::Builder::new().prefix(".sdo-").tempfile_in(folder)
        };
        let staged = stage().map_err(|error| naming(destination, &error))?;
        Ok(StagedFile { staged, destination: destination.to_owned() })
    }

    /// The open file.
    pub fn as_file(&self) -> &File {
        self.staged.as_file()
    }

    /// Puts the bytes on the disk, and the file in its place. If only the rename fails, the
    /// temporary file stays and the error names it.
    pub fn commit(self) -> io::Result<()> {
        let StagedFile { staged, destination } = self;
        staged.as_file().sync_all().map_err(|error| naming(&destination, &error))?;
        staged.persist(&destination).map(drop).map_err(|mut failed| {
            failed.file.disable_cleanup(true);
            let error = naming(&destination, &failed.error);
            let kept = failed.file.path().display();
            io::Error::new(error.kind(), format!("{error}; the data is in {kept}"))
        })
    }
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.as_file().write(bytes).map_err(|error| naming(&self.destination, &error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.as_file().flush()
    }
}

fn naming(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_old_file_stays_until_the_commit() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("page.html");
        fs::write(&path, "old").unwrap();

        StagedFile::create(&path).unwrap().write_all(b"half").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);

        let mut file = StagedFile::create(&path).unwrap();
        file.write_all(b"new").unwrap();
        file.commit().unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
    }

    #[test]
    fn a_destination_that_cannot_work_is_refused_at_once() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["", "missing/page.html", "new/", "new/.", &"n".repeat(300)] {
            let error = StagedFile::create(folder.path().join(name)).unwrap_err();
            assert!(error.to_string().starts_with("cannot write"), "{name}: {error}");
        }
    }

    #[test]
    fn the_data_is_kept_when_the_rename_fails() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("page.html");
        let mut file = StagedFile::create(&path).unwrap();
        file.write_all(b"paid for").unwrap();
        fs::create_dir(&path).unwrap();

        let error = file.commit().unwrap_err().to_string();
        let (_, kept) = error.split_once("the data is in ").unwrap();
        assert_eq!(fs::read_to_string(kept).unwrap(), "paid for");
    }
}
