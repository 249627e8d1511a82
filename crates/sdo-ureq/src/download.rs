//! A body that goes to a file or a writer.

use std::io::Write;
use std::path::Path;

use sdo_host::StagedFile;
use sdo_proto::Result;
use sdo_proto::machine::Call;

use crate::Blocking;

/// A download that starts when it is given a destination. Both ways return the number of bytes.
#[derive(Debug)]
#[must_use = "a download does nothing until it has a destination"]
pub struct Download {
    driver: Blocking,
    call: Call<u64>,
}

// The names say where the bytes go; nothing is converted.
#[allow(clippy::wrong_self_convention)]
impl Download {
    pub(crate) fn new(driver: Blocking, call: Call<u64>) -> Self {
        Download { driver, call }
    }

    /// Streams the body into `writer`, which holds a part of it after an error.
    pub fn to_writer(self, mut writer: impl Write) -> Result<u64> {
        self.driver.drive(self.call, &mut writer, &mut |_| Ok(()))
    }

    /// Streams the body into a file that only its owner may read. It appears when it is whole:
    /// after an error, an older file of that name is untouched.
    pub fn to_file(self, path: impl AsRef<Path>) -> Result<u64> {
        let mut file = StagedFile::create(path)?;
        let length = self.to_writer(&mut file)?;
        file.commit()?;
        Ok(length)
    }
}
