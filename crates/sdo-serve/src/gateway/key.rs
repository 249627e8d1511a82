//! The local key, which callers send in place of a token.

use std::io;

use sdo_proto::{Error, Result, Secret};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

/// A shorter key could be guessed, and would turn up in URLs by chance.
const SHORTEST: usize = 8;

/// What a caller of a [`Gateway`](crate::Gateway) must know. It prints as `***`.
#[derive(Debug, Clone)]
pub struct Key(Secret);

impl Key {
    /// A key of the user's choice: at least eight visible ASCII characters.
    pub fn new(key: &str) -> Result<Self> {
        if key.len() < SHORTEST || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::invalid(format!(
                "a local key has at least {SHORTEST} characters, all ASCII and none a space"
            )));
        }
        Ok(Key(Secret::new(key)))
    }

    /// A new key of 128 random bits.
    pub fn random() -> io::Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|why| io::Error::other(why.to_string()))?;
        Ok(Key(Secret::new(format!("local_{:032x}", u128::from_le_bytes(bytes)))))
    }

    /// The key itself, to be handed to callers.
    pub fn expose(&self) -> &str {
        self.0.expose()
    }

    /// Hashes are compared, so that the time tells nothing of the key, not even its length.
    pub(super) fn matches(&self, offered: &str) -> bool {
        Sha256::digest(offered)[..].ct_eq(&Sha256::digest(self.expose())[..]).into()
    }

    /// Whether `bytes` hold the key, plain or escaped.
    pub(super) fn is_in(&self, bytes: impl AsRef<[u8]>) -> bool {
        matches!(self.0.mask_bytes(bytes.as_ref()), std::borrow::Cow::Owned(_))
    }
}
