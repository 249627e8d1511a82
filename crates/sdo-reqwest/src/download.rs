//! A body that goes to a file or a writer.

use std::path::Path;

use sdo_host::StagedFile;
use sdo_proto::Result;
use sdo_proto::machine::Call;
use tokio::io::{AsyncWrite, BufWriter};

use crate::Async;
use crate::run::{interrupted, runtime};

/// Each write to a file is a trip to another thread.
const WRITE_SIZE: usize = 1 << 20;

/// A download that starts when it is given a destination. Both ways give the number of bytes.
#[derive(Debug)]
#[must_use = "a download does nothing until it has a destination"]
pub struct Download {
    driver: Async,
    call: Call<u64>,
}

// The names say where the bytes go; nothing is converted.
#[allow(clippy::wrong_self_convention)]
impl Download {
    pub(crate) fn new(driver: Async, call: Call<u64>) -> Self {
        Download { driver, call }
    }

    /// Streams the body into `writer`, which holds a part of it after an error.
    pub async fn to_writer(self, mut writer: impl AsyncWrite + Send + Unpin) -> Result<u64> {
        runtime()?;
        self.driver.drive(self.call, &mut writer).await
    }

    /// Streams the body into a file that only its owner may read. It appears when it is whole:
    /// after an error, an older file of that name is untouched.
    pub async fn to_file(self, path: impl AsRef<Path>) -> Result<u64> {
        let (runtime, path) = (runtime()?, path.as_ref().to_owned());
        let staged =
            runtime.spawn_blocking(|| StagedFile::create(path)).await.map_err(interrupted)??;
        let file = tokio::fs::File::from_std(staged.as_file().try_clone()?);
        let length = self.to_writer(BufWriter::with_capacity(WRITE_SIZE, file)).await?;
        runtime.spawn_blocking(|| staged.commit()).await.map_err(interrupted)??;
        Ok(length)
    }
}
