//! The file that holds the Scrape.do token. Its place and form are those of the vendor's `sdo`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use sdo_host::StagedFile;
use sdo_proto::service::read_json_object;
use serde_json::{Value, json};

use crate::console;
use crate::failure::{FAILED, Failure, Outcome};

#[derive(Debug)]
pub(crate) struct TokenFile {
    pub(crate) path: PathBuf,
    is_default: bool,
}

impl TokenFile {
    /// None for a user without a home.
    pub(crate) fn locate() -> Option<Self> {
        match env::var_os("SDO_CONFIG_FILE").filter(|path| !path.is_empty()) {
            Some(path) => Some(TokenFile { path: path.into(), is_default: false }),
            None => {
                let path = dirs::config_dir()?.join("sdo").join("config.json");
                Some(TokenFile { path, is_default: true })
            }
        }
    }

    pub(crate) fn read(&self) -> Outcome<Option<String>> {
        let refuse = |why: &dyn std::fmt::Display| {
            Failure::new(
                FAILED,
                format!("cannot use the token file {}: {why}", self.path.display()),
            )
        };
        let metadata = match fs::symlink_metadata(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            metadata => metadata.map_err(|error| refuse(&error))?,
        };
        if !metadata.is_file() {
            return Err(refuse(&"it is a link, or not a regular file"));
        }
        if private::is_shared(&metadata) {
            return Err(refuse(&"others have access to it; restrict it with chmod 600"));
        }
        let bytes = fs::read(&self.path).map_err(|error| refuse(&error))?;
        // The parser's own error might quote the token.
        match read_json_object(&bytes).map(|mut object| object["token"].take()) {
            Ok(Value::Null) => Ok(None),
            Ok(Value::String(token)) => {
                console::hide(&token);
                Ok(Some(token))
            }
            _ => Err(refuse(&r#"it is not JSON like {"token": "..."}; run sdo auth login"#)),
        }
    }

    pub(crate) fn write(&self, token: &str) -> Outcome {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        private::create_folder(folder, self.is_default).map_err(|error| {
            Failure::new(FAILED, format!("cannot make the folder {}: {error}", folder.display()))
        })?;
        let mut file = StagedFile::create(&self.path)?;
        io::Write::write_all(&mut file, format!("{:#}\n", json!({ "token": token })).as_bytes())?;
        Ok(file.commit()?)
    }
}

#[cfg(unix)]
mod private {
    use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
    use std::path::Path;
    use std::{fs, io};

    pub(super) fn is_shared(metadata: &fs::Metadata) -> bool {
        metadata.permissions().mode() & 0o077 != 0
    }

    pub(super) fn create_folder(folder: &Path, narrow: bool) -> io::Result<()> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        if narrow && fs::symlink_metadata(folder).is_ok_and(|it| it.is_dir() && is_shared(&it)) {
            // This fails on a folder of someone else's, which is not ours to change.
            let _ = fs::set_permissions(folder, fs::Permissions::from_mode(0o700));
        }
        Ok(())
    }
}

/// Elsewhere the user's profile folder is private already.
#[cfg(not(unix))]
mod private {
    use std::path::Path;
    use std::{fs, io};

    pub(super) fn is_shared(_: &fs::Metadata) -> bool {
        false
    }

    pub(super) fn create_folder(folder: &Path, _narrow: bool) -> io::Result<()> {
        fs::create_dir_all(folder)
    }
}
