//! Transfers to and from storage, by links that the API has signed.

use sdo_proto::http::header::{ACCEPT_ENCODING, CONTENT_LENGTH};
use sdo_proto::http::{HeaderMap, HeaderValue, Method, Uri};
use sdo_proto::machine::Call;
use sdo_proto::service::{ExchangeBuilder, base_url, parse_target, request};
use sdo_proto::{Error, Result, Secret};

use crate::api::Api;
use crate::classify::{Class, Rules};
use crate::reply::undecodable;

impl Api {
    /// Streams what is stored at `link` to the call's sink, and gives its length.
    pub(crate) fn get_stored(&self, link: &str) -> Call<u64> {
        self.transfer(Method::GET, link, Vec::new(), ExchangeBuilder::streamed)
    }

    pub(crate) fn put_stored(&self, link: &str, content: Vec<u8>) -> Call<()> {
        self.transfer(Method::PUT, link, content, |put| put.idle_timeout().call().map(drop))
    }

    /// The link is all the authority that it has: the API key never goes along.
    fn transfer<T: Send + 'static>(
        &self,
        method: Method,
        link: &str,
        body: Vec<u8>,
        start: fn(ExchangeBuilder) -> Call<T>,
    ) -> Call<T> {
        self.session.call(|| {
            let mut secrets = self.signed_parts(link)?;
            secrets.push(self.session.secret().clone());
            let mut headers = HeaderMap::new();
            headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
            if method == Method::PUT {
                headers.insert(CONTENT_LENGTH, body.len().into());
            }
            let request = request(method, link.to_owned(), headers, body)?;
            let rules = Rules { class: Class::Never, secrets: secrets.clone() };
            Ok(start(self.session.exchange(request, rules).without_slot())
                .map_err(move |error| secrets.iter().fold(error, Error::redacted)))
        })
    }

    /// Checks a link, and gives each piece of its query that storage or a transport may echo.
    fn signed_parts(&self, link: &str) -> Result<Vec<Secret>> {
        // The parsers' own errors would quote the link.
        let (Ok(uri), Ok(url)) = (link.parse::<Uri>(), parse_target(link)) else {
            return Err(undecodable("the service's link to storage is not an http or https URL"));
        };
        // Some HTTP stacks parse it as a browser does, and would send what was not signed.
        if (uri.path(), uri.query()) != (url.path(), url.query()) {
            return Err(undecodable(
                "the service's link to storage has a dot segment or an unescaped character, \
                 and cannot be sent as it was signed",
            ));
        }
        let authority = uri.authority().map_or("", |authority| authority.as_str());
        let origin = format!("{}://{authority}", url.scheme());
        base_url("the link to storage", &origin, self.allow_insecure_http)?;

        let pairs = uri.query().unwrap_or_default().split('&');
        let values = pairs.clone().filter_map(|pair| Some(pair.split_once('=')?.1));
        let decoded = url.query_pairs().map(|(_, value)| Secret::new(value));
        Ok(pairs.chain(values).map(Secret::new).chain(decoded).collect())
    }
}
