use std::collections::BTreeMap;

use serde_json::Value;

/// Reads fields from a reply without ever failing: what is missing, `null` or of the wrong type is
/// absent or empty. A service that changes one field then costs the user only that field.
#[derive(Debug, Clone, Copy)]
pub struct Lenient<'a>(pub &'a Value);

impl<'a> Lenient<'a> {
    /// A nested object, which reads as empty if it is not one.
    pub fn object(self, key: &str) -> Lenient<'a> {
        Lenient(&self.0[key])
    }

    /// A string, even an empty one.
    pub fn optional_text(self, key: &str) -> Option<String> {
        self.0[key].as_str().map(str::to_owned)
    }

    /// A string, or `""`.
    pub fn text(self, key: &str) -> String {
        self.optional_text(key).unwrap_or_default()
    }

    /// A string that is not empty.
    pub fn filled_text(self, key: &str) -> Option<String> {
        self.optional_text(key).filter(|text| !text.is_empty())
    }

    /// An integer that fits `T`. `5.0` counts, up to 2^53.
    pub fn optional_integer<T: TryFrom<i64>>(self, key: &str) -> Option<T> {
        let whole = |float: f64| {
            (float.fract() == 0.0 && float.abs() <= 2f64.powi(53)).then_some(float as i64)
        };
        let value = &self.0[key];
        value.as_i64().or_else(|| value.as_f64().and_then(whole))?.try_into().ok()
    }

    /// An integer, or 0.
    pub fn integer<T: TryFrom<i64> + Default>(self, key: &str) -> T {
        self.optional_integer(key).unwrap_or_default()
    }

    /// A bool, or false.
    pub fn flag(self, key: &str) -> bool {
        self.0[key].as_bool().unwrap_or_default()
    }

    /// The strings in a list.
    pub fn texts(self, key: &str) -> Vec<String> {
        self.list(key).filter_map(Value::as_str).map(str::to_owned).collect()
    }

    /// The objects in a list, each read by `read`.
    pub fn objects<T>(self, key: &str, read: impl FnMut(Lenient<'a>) -> T) -> Vec<T> {
        self.list(key).filter(|item| item.is_object()).map(Lenient).map(read).collect()
    }

    /// The entries of an object whose values are strings.
    pub fn text_map(self, key: &str) -> BTreeMap<String, String> {
        let entries = self.0[key].as_object().into_iter().flatten();
        entries.filter_map(|(key, value)| Some((key.clone(), value.as_str()?.to_owned()))).collect()
    }

    fn list(self, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
        self.0[key].as_array().into_iter().flatten()
    }
}
