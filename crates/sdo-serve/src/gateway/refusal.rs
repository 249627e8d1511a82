//! A failure as the caller's vendor would have reported it.

use std::time::Duration;

use sdo_proto::http::header::{CONTENT_TYPE, RETRY_AFTER};
use sdo_proto::http::{HeaderValue, StatusCode};
use sdo_proto::{ApiKind, Billing, Error, ErrorKind, Response};
use serde_json::{Value, json};

use super::vendor::Vendor;

/// Why a caller gets no page.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    NoKey,
    WrongKey,
    NoSuchPath,
    BadRequest,
    SlowRequest,
    LargeRequest,
    OutOfCredits,
    Busy,
    /// The fetch failed for free.
    NoPage,
    /// The fetch may have been billed, and brought no page.
    Lost,
    LargePage,
    /// The gateway is stopping, or its store has failed.
    Unavailable,
}

#[derive(Debug)]
pub(super) struct Refusal {
    cause: Cause,
    message: String,
    /// What the service said, if it is the one that refused.
    error: Option<Error>,
}

impl Cause {
    /// Scrape.do's status, then ZenRows' status and code.
    fn on_the_wire(self) -> (u16, u16, &'static str) {
        match self {
            Cause::NoKey => (401, 401, "AUTH001"),
            Cause::WrongKey => (401, 401, "AUTH003"),
            // Both vendors' clients take a 404 for the target's, and for paid.
            Cause::NoSuchPath | Cause::BadRequest => (400, 400, "REQS004"),
            Cause::SlowRequest => (408, 408, "REQS004"),
            Cause::LargeRequest => (413, 413, "REQS004"),
            Cause::OutOfCredits => (401, 402, "AUTH004"),
            Cause::Busy => (429, 429, "AUTH006"),
            Cause::NoPage => (502, 422, "RESP001"),
            // Each is a status that the vendor's own policy does not retry.
            Cause::Lost => (500, 504, "CTX0002"),
            Cause::LargePage => (500, 413, "RESP005"),
            Cause::Unavailable => (503, 503, "RESP009"),
        }
    }
}

impl Refusal {
    pub(super) fn new(cause: Cause, message: impl Into<String>) -> Self {
        Refusal { cause, message: message.into(), error: None }
    }

    pub(super) fn response(self, vendor: Vendor) -> Response {
        let Refusal { cause, message, error } = self;
        let message = vendor.naming_params(&message);
        let (scrapedo, zenrows, code) = cause.on_the_wire();
        let status = |number| StatusCode::from_u16(number).unwrap_or(StatusCode::BAD_GATEWAY);
        let told = error.as_ref().and_then(|error| error.status().zip(error.code()));
        let mut response = match vendor {
            Vendor::ScrapeDo => {
                let causes = error.as_ref().map_or(&[][..], Error::possible_causes);
                let body =
                    json!({"StatusCode": scrapedo, "Message": [message], "PossibleCauses": causes});
                json_response(status(scrapedo), "application/json", &body)
            }
            Vendor::ZenRows => {
                // ZenRows' callers branch on its codes, so one that it sent stays.
                let own = told.filter(|(_, code)| is_zenrows_code(code));
                let (status, code) = own.unwrap_or((status(zenrows), code));
                let body = json!({
                    "code": code,
                    "title": status.canonical_reason(),
                    "detail": message,
                    "status": status.as_u16(),
                    "instance": "/v1",
                });
                json_response(status, "application/problem+json", &body)
            }
        };
        // The first steps of a climb may have been paid for. With a cost, Scrape.do's clients take
        // any reply for a page, so it has a header of its own.
        if let Some(&Billing::Yes(credits)) = error.as_ref().and_then(Error::detail) {
            response.headers_mut().insert("sdo-credits-spent", credits.into());
        }
        if let Some(cost) = vendor.dialect().cost.filter(|_| cause == Cause::NoPage) {
            response.headers_mut().insert(cost, 0.into());
        }
        if matches!(cause, Cause::Busy | Cause::Unavailable) {
            let pause =
                error.and_then(|error| error.retry_after()).unwrap_or(Duration::from_secs(1));
            response.headers_mut().insert(RETRY_AFTER, pause.as_secs().into());
        }
        response
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        use ApiKind::{Auth, Concurrency, InsufficientCredits, RateLimited, Validation};
        let (cause, lead) = match error.kind() {
            ErrorKind::TooLarge => (Cause::LargePage, ""),
            _ if error.billing() != Billing::No => (Cause::Lost, ""),
            ErrorKind::Config(_) | ErrorKind::Api(Validation) => (Cause::BadRequest, ""),
            ErrorKind::Budget => (
                Cause::OutOfCredits,
                "no credits are left under the cap of sdo serve, which is not your plan's limit; \
                 start it again with a higher --max-credits: ",
            ),
            ErrorKind::Api(InsufficientCredits) => {
                (Cause::OutOfCredits, "the credits of the account behind sdo serve are spent: ")
            }
            ErrorKind::Api(Auth) => {
                (Cause::WrongKey, "the service refuses the token that sdo serve holds: ")
            }
            ErrorKind::Api(Concurrency | RateLimited) => (Cause::Busy, ""),
            ErrorKind::Cancelled => {
                (Cause::Unavailable, "sdo serve is stopping, and sent nothing: ")
            }
            ErrorKind::Io => (Cause::Unavailable, ""),
            _ => (Cause::NoPage, ""),
        };
        let message = format!("{lead}{error}").replace("`max_credits`", "--max-credits");
        Refusal { cause, message, error: Some(error) }
    }
}

pub(super) fn json_response(
    status: StatusCode,
    media_type: &'static str,
    body: &Value,
) -> Response {
    let mut response = Response::new(body.to_string().into_bytes());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

fn is_zenrows_code(code: &str) -> bool {
    ["AUTH", "BLK", "CTX", "REQS", "RESP", "no_data_extracted"]
        .iter()
        .any(|start| code.starts_with(start))
}
