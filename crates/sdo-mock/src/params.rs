//! A request's query, read as the gateways read it.

use sdo_proto::Request;

/// Names match in any case, and the first of a repeated name counts.
pub(crate) struct Params(pub(crate) Vec<(String, String)>);

impl Params {
    pub(crate) fn of(request: &Request) -> Self {
        let query = request.uri().query().unwrap_or_default();
        Params(url::form_urlencoded::parse(query.as_bytes()).into_owned().collect())
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        let found = self.0.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    pub(crate) fn text(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    pub(crate) fn flag(&self, name: &str) -> bool {
        self.text(name) == "true"
    }

    /// The target, if it is one that a gateway would fetch.
    pub(crate) fn target(&self) -> Option<&str> {
        self.get("url").filter(|url| is_fetchable(url))
    }
}

pub(crate) fn is_fetchable(url: &str) -> bool {
    sdo_proto::service::parse_target(url).is_ok()
}
