//! One writer at a time.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use super::file::beside;
use crate::{Error, Result};

/// One run's claim on a store. It is on a file beside it, so that exports can still read, and the
/// system ends it with the process.
pub(super) struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    pub(super) fn take(store: &Path) -> Result<Lock> {
        let path = beside(store, "-lock");
        let failed = Error::file("lock", store);
        let mut options = File::options();
        let file = options.write(true).create(true).truncate(false).open(&path).map_err(&failed)?;
        match file.try_lock() {
            Ok(()) if file.metadata()?.len() == 0 => Ok(Lock { file, path }),
            Ok(()) | Err(TryLockError::WouldBlock) => Err(Error::InUse(store.into())),
            Err(TryLockError::Error(why)) => Err(failed(why)),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A run that opened the file just before its removal must not take it for the lock.
        if fs::remove_file(&self.path).is_ok() {
            let _ = self.file.set_len(1);
        }
    }
}
