//! A page as it is stored: without secrets, and compressed.

use std::borrow::Cow;
use std::cell::RefCell;
use std::io;
use std::sync::{Mutex, PoisonError};

use rusqlite::{Connection, OptionalExtension};
use sdo_proto::http::header::CONTENT_TYPE;
use sdo_proto::http::{HeaderName, HeaderValue, StatusCode};
use sdo_proto::{Page, Response, Scrape, Secret};
use zstd::bulk::Compressor;
use zstd::zstd_safe::DCtx;

use crate::{Error, Result};

/// On real pages the fastest standard level packs about as well as gzip's default.
const PACKING_LEVEL: i32 = 1;

/// A cookie or header with a shorter value is a preference, such as a language, and masking it
/// wherever it turns up would damage the page.
const SHORTEST_PRIVATE_VALUE: usize = 16;

thread_local! {
    /// Making one costs more than unpacking a small page.
    static UNPACKER: RefCell<DCtx<'static>> = DCtx::create().into();
}

pub(crate) struct Packed {
    pub(crate) headers: Vec<u8>,
    pub(crate) body: Vec<u8>,
}

/// What must not reach the store, if a service or a site echoes it.
pub(crate) struct Masks {
    secrets: Vec<Secret>,
    cookie_names: Vec<String>,
}

impl Masks {
    pub(crate) fn new(credentials: impl Iterator<Item = Secret>, scrape: &Scrape) -> Self {
        let named = |words: &'static [&str]| {
            let has_word =
                move |name: &str| words.iter().any(|it| name.to_ascii_lowercase().contains(it));
            scrape.headers.iter().filter(move |(name, _)| has_word(name)).map(|(_, value)| value)
        };
        let lists = named(&["cookie"]).chain([scrape.set_cookies.as_str()]);
        let cookies: Vec<_> =
            lists.flat_map(|list| list.split(';')).filter_map(|it| it.split_once('=')).collect();
        let keys = named(&["authorization", "token", "key"])
            .filter_map(|value| value.split(' ').next_back());
        let private = cookies.iter().map(|(_, value)| value.trim()).chain(keys);
        let private =
            private.filter(|value| value.len() >= SHORTEST_PRIVATE_VALUE).map(Secret::new);
        Masks {
            secrets: credentials.chain(private).collect(),
            cookie_names: cookies.iter().map(|(name, _)| name.trim().to_owned()).collect(),
        }
    }

    pub(crate) fn text(&self, text: &str) -> String {
        self.secrets.iter().fold(text.to_owned(), |text, secret| secret.mask(&text))
    }

    fn bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        self.secrets.iter().fold(Cow::Borrowed(bytes), |bytes, secret| {
            match secret.mask_bytes(&bytes) {
                Cow::Owned(masked) => masked.into(),
                Cow::Borrowed(_) => bytes,
            }
        })
    }

    /// By name, since a site may have renewed the value of the user's session.
    fn cookies<'a>(&self, name: &HeaderName, value: &'a [u8]) -> Cow<'a, [u8]> {
        if self.cookie_names.is_empty() || !name.as_str().contains("cookie") {
            return value.into();
        }
        let list = String::from_utf8_lossy(value);
        let cookies = list.split(';').map(|cookie| match cookie.split_once('=') {
            Some((name, _)) if self.cookie_names.iter().any(|it| it == name.trim()) => {
                format!("{name}=***")
            }
            _ => cookie.to_owned(),
        });
        cookies.collect::<Vec<_>>().join(";").into_bytes().into()
    }
}

/// Packs pages on any thread. It keeps its compressors, since making one costs more than a small page.
#[derive(Default)]
pub(crate) struct Packer(Mutex<Vec<Compressor<'static>>>);

impl Packer {
    pub(crate) fn pack(&self, page: &Page, masks: &Masks) -> io::Result<Packed> {
        let (mut headers, recoded) = (Vec::new(), page.recoded_content_type());
        let received = page.headers().iter().map(|(name, value)| (name, value.as_bytes()));
        let kept = received.filter(|(name, _)| recoded.is_none() || *name != CONTENT_TYPE);
        for (name, value) in kept.chain(recoded.as_ref().map(|it| (&CONTENT_TYPE, it.as_bytes()))) {
            for part in [name.as_ref(), &b": "[..], &masks.cookies(name, value), b"\n"] {
                headers.extend_from_slice(part);
            }
        }
        let idle = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = idle().pop();
        let mut compressor = reused.map_or_else(|| Compressor::new(PACKING_LEVEL), Ok)?;
        let mut body = compressor.compress(&masks.bytes(page.bytes()))?;
        idle().push(compressor);
        body.shrink_to_fit();
        Ok(Packed { headers: masks.bytes(&headers).into_owned(), body })
    }
}

impl Packed {
    pub(crate) fn unpack(
        &self,
        service: &str,
        status: Option<u16>,
        final_url: Option<&str>,
    ) -> io::Result<Page> {
        let size = zstd::zstd_safe::get_frame_content_size(&self.body).ok().flatten().unwrap_or(0);
        // The size is only a hint, since a damaged frame may state any.
        let mut body = Vec::with_capacity(size.min(64 << 20) as usize);
        if UNPACKER.with_borrow_mut(|it| it.decompress(&mut body, &self.body)).is_err() {
            body = zstd::decode_all(&self.body[..])?;
        }
        let mut response = Response::new(body);
        *response.status_mut() =
            status.and_then(|status| StatusCode::from_u16(status).ok()).unwrap_or_default();
        for line in self.headers.split(|&byte| byte == b'\n') {
            let Some(colon) = memchr::memchr(b':', line) else { continue };
            let name = HeaderName::from_bytes(&line[..colon]);
            let value = HeaderValue::from_bytes(line[colon + 1..].trim_ascii_start());
            if let (Ok(name), Ok(value)) = (name, value) {
                response.headers_mut().try_append(name, value).map_err(io::Error::other)?;
            }
        }
        Ok(Page::stored(service, response, final_url.map(Into::into)))
    }
}

/// A page that has been read from the store, and can be unpacked on any thread.
pub(crate) struct StoredPage {
    packed: Packed,
    url: String,
    service: String,
    status: Option<u16>,
    final_url: Option<String>,
    /// Why it is not good, if it is not.
    pub(crate) rejection: Option<String>,
}

impl StoredPage {
    /// `None` if the attempt brought no page, or it has been pruned.
    pub(crate) fn read(db: &Connection, attempt: i64) -> Result<Option<Self>> {
        let mut select = db.prepare_cached(
            "SELECT headers, body, service, status, final_url, attempts.error, url FROM attempts
             CROSS JOIN pages ON attempt = attempts.id CROSS JOIN targets ON targets.id = target
             WHERE attempts.id = ?",
        )?;
        let page = select.query_row([attempt], |row| {
            let (headers, body, service, status, final_url, rejection, url) = row.try_into()?;
            Ok(StoredPage {
                packed: Packed { headers, body },
                url,
                service,
                status,
                final_url,
                rejection,
            })
        });
        Ok(page.optional()?)
    }

    pub(crate) fn unpack(&self) -> Result<Page> {
        let page = self.packed.unpack(
            &self.service,
            self.status,
            self.final_url.as_deref().or(Some(&self.url)),
        );
        page.map_err(|why| {
            Error::Database(format!("the page of {} is damaged: {why}", self.url).into())
        })
    }
}
