//! A delivered reply, read the same way whichever service it came from.

pub(crate) mod dialect;
mod document;
pub(crate) mod json;
pub(crate) mod raw;

use std::borrow::Cow;
use std::fmt;

use http::header::CONTENT_TYPE;
use http::{HeaderMap, StatusCode};
use serde::de::DeserializeOwned;

use self::dialect::Dialect;
use crate::client::error::Refusal;
use crate::client::redact::Secret;
use crate::machine::receive::Delivery;
use crate::wire::text;
use crate::wire::{header_text, integer_header, signed_header};
use crate::{ApiKind, Billing, Error, Response, Result};

/// A page: its status, its headers as they came, and its decompressed body.
///
/// A page can have any status. The target's 404 is a page, and so is every reply that was paid for.
#[derive(Clone)]
pub struct Page {
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
    billing: Billing,
    asked_url: Option<String>,
    fetched_url: Option<String>,
    is_utf8: bool,
    dialect: &'static Dialect,
    secret: Secret,
}

impl Page {
    /// The reply's status.
    pub fn status(&self) -> StatusCode {
        self.status
    }

    /// Whether the status is from 200 to 299.
    pub fn is_success(&self) -> bool {
        self.status.is_success()
    }

    /// Whether the status is 400 or above.
    pub fn is_error(&self) -> bool {
        self.status.as_u16() >= 400
    }

    /// The page, unless it [`is_error`](Page::is_error). The error has the page's billing, and
    /// keeps the page as its [`detail`](Error::detail).
    ///
    /// ```
    /// use sdo_proto::{Page, http};
    ///
    /// let page = Page::from(http::Response::builder().status(404).body("Sold out")?);
    /// let error = page.error_for_status().unwrap_err();
    /// assert_eq!(error.status(), Some(http::StatusCode::NOT_FOUND));
    /// assert_eq!(error.detail::<Page>().unwrap().text(), "Sold out");
    /// # Ok::<(), http::Error>(())
    /// ```
    pub fn error_for_status(self) -> Result<Page> {
        if !self.is_error() {
            return Ok(self);
        }
        let refusal = Refusal {
            status: Some(self.status),
            cost: self.cost(),
            remaining_credits: self.remaining_credits(),
            ..Refusal::default()
        };
        let error =
            Error::refused(ApiKind::Status, format!("the page is a {}", self.status), refusal);
        Err(self.own(error).with_detail(self))
    }

    /// Every header as received, repeats and `Content-Encoding` included.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// A header's first value, unless it is empty.
    pub fn header(&self, name: &str) -> Option<Cow<'_, str>> {
        header_text(&self.headers, name)
    }

    /// The `Content-Type` header.
    pub fn content_type(&self) -> Option<Cow<'_, str>> {
        self.header(CONTENT_TYPE.as_str())
    }

    /// Whether the `Content-Type` speaks of JSON.
    pub fn is_json(&self) -> bool {
        self.content_type().is_some_and(|value| value.to_ascii_lowercase().contains("json"))
    }

    /// The body.
    pub fn bytes(&self) -> &[u8] {
        &self.body
    }

    /// The body, without a copy.
    pub fn into_bytes(self) -> Vec<u8> {
        self.body
    }

    /// The body as text. The encoding comes from a BOM, the `Content-Type` or a `<meta>`, as in a
    /// browser, and is otherwise UTF-8. Invalid bytes become U+FFFD.
    pub fn text(&self) -> Cow<'_, str> {
        if self.is_utf8 { text::utf8(&self.body) } else { text::decode(&self.headers, &self.body) }
    }

    /// The body as JSON. If it is not, the page is still there to be read another way.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        json::read(&self.body).map_err(|error| self.own(error))
    }

    /// The [`document`](Page::document), parsed for selection and decoded as a browser would. A feed
    /// or sitemap is read as XML. Of a page that is past a [`Limit`](crate::html::Limit) it holds
    /// the start, and its [`error`](crate::html::Html::error) says so.
    #[cfg(feature = "html")]
    pub fn html(&self) -> crate::html::Html {
        self.parsed_by(crate::html::Html::lossy)
    }

    /// The records that `fields` make of the page's [`html`](Page::html). This is faster, since it
    /// parses no more of the page than they need.
    #[cfg(feature = "html")]
    pub fn fields(
        &self,
        fields: &crate::html::Fields,
    ) -> Result<Vec<crate::html::Record>, crate::html::Error> {
        self.parsed_by(|body, content_type, url| fields.read(body, content_type, url))
    }

    #[cfg(feature = "html")]
    fn parsed_by<T>(&self, parse: impl FnOnce(&[u8], Option<&str>, Option<&str>) -> T) -> T {
        let page = self.document();
        let recoded = page.recoded_content_type().map(Cow::Owned);
        let content_type = recoded.or_else(|| page.content_type()).unwrap_or_default();
        parse(&page.body, Some(&content_type), page.final_url().as_deref())
    }

    /// The credits that the service says it charged. `None` means unknown, not free.
    pub fn cost(&self) -> Option<u64> {
        self.dialect.cost_in(&self.headers)
    }

    /// Whether the page was charged for, by the service's rules.
    pub fn billing(&self) -> Billing {
        self.billing
    }

    /// The account's balance (Scrape.do).
    pub fn remaining_credits(&self) -> Option<i64> {
        signed_header(&self.headers, self.dialect.remaining_credits?)
    }

    /// The target's first status, before its redirects (Scrape.do).
    pub fn initial_status(&self) -> Option<u64> {
        integer_header(&self.headers, self.dialect.initial_status?)
    }

    /// The URL that was asked for (Scrape.do).
    pub fn target_url(&self) -> Option<Cow<'_, str>> {
        self.header(self.dialect.target_url?)
    }

    /// The URL after the target's redirects.
    pub fn resolved_url(&self) -> Option<Cow<'_, str>> {
        self.fetched_url
            .as_deref()
            .map(Cow::Borrowed)
            .or_else(|| self.header(self.dialect.resolved_url?))
    }

    /// The page's own address, against which its links resolve: the URL after the target's
    /// redirects or, if the service does not tell it, the URL that was asked for.
    pub fn final_url(&self) -> Option<Cow<'_, str>> {
        (self.resolved_url().or_else(|| self.asked_url.as_deref().map(Cow::Borrowed)))
            .or_else(|| self.target_url())
    }

    /// The first value of one of the target's own headers, which ZenRows gives under a prefix.
    pub fn target_header(&self, name: &str) -> Option<Cow<'_, str>> {
        let mut prefixes = self.dialect.target_header_prefixes.iter();
        prefixes
            .find_map(|prefix| self.header(&[prefix, name].concat()))
            .or_else(|| self.header(name))
    }

    /// Where the target redirects to, when redirects are not followed (Scrape.do).
    pub fn redirected_location(&self) -> Option<Cow<'_, str>> {
        self.header(self.dialect.redirected_location?)
    }

    /// The target's cookies as the service reports them: `a=1; b=2`.
    pub fn cookies(&self) -> Option<Cow<'_, str>> {
        self.header(self.dialect.cookies?)
    }

    /// The service's id for the request, which its support asks for.
    pub fn request_id(&self) -> Option<Cow<'_, str>> {
        self.header(self.dialect.request_id?)
    }
}

/// For services.
impl Page {
    /// The page of an exchange's response.
    pub fn delivered(response: Response, dialect: &'static Dialect, secret: Secret) -> Self {
        let (head, body) = response.into_parts();
        let billing =
            head.extensions.get::<Delivery>().map_or(Billing::No, |delivery| delivery.billing);
        Page {
            status: head.status,
            headers: head.headers,
            body,
            billing,
            asked_url: None,
            fetched_url: None,
            is_utf8: false,
            dialect,
            secret,
        }
    }

    /// A page that was stored, which then reads as it did when it was fresh. `service` is its
    /// provider's [`name`](crate::Provider::name), and the body is decompressed. Its billing is
    /// [`Billing::No`], since reading it again is free; [`cost`](Page::cost) tells what it cost then.
    pub fn stored(service: &str, response: Response, final_url: Option<String>) -> Self {
        let page = Page::delivered(response, Dialect::of(service), Secret::default());
        Page { asked_url: final_url, ..page }
    }

    /// Notes the URL that was asked for, for [`final_url`](Page::final_url).
    #[must_use]
    pub fn asked_for(mut self, url: String) -> Self {
        self.asked_url = Some(url);
        self
    }

    /// The headers in which the page's service reports.
    pub fn dialect(&self) -> &'static Dialect {
        self.dialect
    }

    /// The `Content-Type` that describes the body, if the service has turned it into UTF-8 and left
    /// the site's header as it was. Whoever keeps the body must keep this with it.
    pub fn recoded_content_type(&self) -> Option<String> {
        self.is_utf8.then(|| format!("{}; charset=utf-8", crate::wire::media_type(&self.headers)))
    }

    /// The `Content-Encoding` that the body still has, because this client does not know it.
    pub fn unknown_codings(&self) -> Option<String> {
        crate::wire::body::unknown_codings(&self.headers)
    }

    /// Makes an error about this page fit to leave: redacted, and with the page's billing.
    pub fn own(&self, error: Error) -> Error {
        error.with_billing(self.billing).redacted(&self.secret)
    }

    /// Masks the client's credential, and whatever else looks like one, in text from this page.
    pub fn redact(&self, text: &str) -> String {
        self.secret.redact(text)
    }

    pub(crate) fn known_as_utf8(mut self) -> Self {
        self.is_utf8 = true;
        self
    }

    pub(crate) fn with_billing(mut self, billing: Billing) -> Self {
        self.billing = billing;
        self
    }

    pub(crate) fn fetched_from(mut self, url: String) -> Self {
        self.fetched_url = Some(url);
        self
    }
}

/// A page from elsewhere, such as a store or a test. The body is already decompressed.
impl<B: Into<Vec<u8>>> From<http::Response<B>> for Page {
    fn from(response: http::Response<B>) -> Self {
        Page::delivered(response.map(Into::into), &Dialect::NONE, Secret::default())
    }
}

/// Shows neither headers nor body, in which a server may echo the token.
impl fmt::Debug for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Page")
            .field("status", &self.status)
            .field("bytes", &self.body.len())
            .field("cost", &self.cost())
            .finish_non_exhaustive()
    }
}
