//! How fields of a config are spelt in serde, for `#[serde(with = "...")]`.

/// A `Duration` as whole milliseconds.
pub mod millis {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serializer};

    /// Writes the milliseconds.
    pub fn serialize<S: Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(duration.as_millis().try_into().unwrap_or(u64::MAX))
    }

    /// Reads the milliseconds.
    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
        u64::deserialize(deserializer).map(Duration::from_millis)
    }
}

/// An optional word, of which `""` means none.
pub mod word {
    use std::fmt::Display;
    use std::str::FromStr;

    use serde::{Deserialize, Deserializer, Serializer};

    /// Writes the word, or `""`.
    pub fn serialize<S: Serializer>(
        word: &Option<impl Display>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&word.as_ref().map(ToString::to_string).unwrap_or_default())
    }

    /// Reads the word.
    pub fn deserialize<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
    where
        D: Deserializer<'de>,
        T: FromStr<Err: Display>,
    {
        let word = Option::<String>::deserialize(deserializer)?.filter(|word| !word.is_empty());
        word.map(|word| word.parse().map_err(serde::de::Error::custom)).transpose()
    }
}

/// An optional body: a string if it is UTF-8, and otherwise a list of bytes.
pub mod body {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    /// Writes the body.
    pub fn serialize<S: Serializer>(
        body: &Option<Vec<u8>>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        match body.as_deref().map(str::from_utf8) {
            Some(Ok(text)) => serializer.serialize_some(text),
            _ => body.serialize(serializer),
        }
    }

    /// Reads the body.
    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<Vec<u8>>, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a string or a list of bytes")]
        enum Body {
            Text(String),
            Bytes(Vec<u8>),
        }
        Ok(Option::deserialize(deserializer)?.map(|body| match body {
            Body::Text(text) => text.into_bytes(),
            Body::Bytes(bytes) => bytes,
        }))
    }
}
