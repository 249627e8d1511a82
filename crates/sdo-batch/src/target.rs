//! What makes two requests the same page.
//!
//! The hashes here are part of the store's format: a change would have every page paid for again.

use std::collections::BTreeMap;

use sdo_proto::route::Tier;
use sdo_proto::service::Order;
use sdo_proto::{Json, Scrape, Url};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use crate::{Error, Result};

/// Options that say how a page is fetched, and not which.
const ROUTE: [&str; 7] = [
    "render",
    "render_mode",
    "super_proxy",
    "timeout",
    "retry_timeout",
    "disable_retry",
    "session_id",
];

/// Options that say when a browser takes the page. They matter only to someone who asks for them.
const BROWSER: [&str; 4] = ["custom_wait", "wait_selector", "wait_until", "block_resources"];

/// Options that are part of the address.
const MESSAGE: [&str; 4] = ["url", "method", "json", "data"];

/// Options that may hold a password, and so are stored only as a hash.
const PRIVATE: [&str; 6] =
    ["headers", "set_cookies", "play_with_browser", "extra_params", "json", "data"];

/// A hash of the URL, method and body, which all targets for them share.
pub(crate) type Address = [u8; 16];

/// A target's address, and then a hash of all that tells it from the others there.
pub(crate) type Key = [u8; 24];

/// Options by their names in [`Scrape`].
pub(crate) type Options = BTreeMap<String, Box<RawValue>>;

/// All that a request's options, apart from its URL, say about the page that is wanted.
#[derive(Debug, Clone)]
pub(crate) struct Profile {
    /// The options that change what the site shows, as a JSON object.
    pub(crate) view: String,
    /// If a browser is asked for, its options, as a JSON object.
    pub(crate) browser: Option<String>,
    /// The route options in which a row differs from the rest of its input.
    pub(crate) own_route: String,
    /// The method and a hash of the body. Empty for a GET.
    message: Vec<u8>,
}

/// The page that one row, or one caller, wants.
#[derive(Debug, Clone)]
pub(crate) struct Identity {
    pub(crate) key: Key,
    /// The fragment, if only a browser would heed it and one is asked for.
    pub(crate) fragment: String,
    /// The address that the URL would have with no method or body.
    pub(crate) bare_address: Address,
}

impl Profile {
    /// `shared` has the options of the rest of the input.
    pub(crate) fn new(scrape: &Scrape, shared: &Options) -> Result<Self> {
        let all = options(&plainly_spelt(scrape))?;
        let is_in = |names: &[&str], name: &str| names.contains(&name);
        let is_route = |name: &str| is_in(&ROUTE, name) || is_in(&BROWSER, name);
        let object = |wanted: &dyn Fn(&str) -> bool| {
            let shown =
                all.iter().filter(|(name, _)| wanted(name)).map(|(name, value)| {
                    match is_in(&PRIVATE, name) {
                        true => {
                            format!("{name:?}:\"{}\"", hex(&hash::<8>(&[value.get().as_bytes()])))
                        }
                        false => format!("{name:?}:{value}"),
                    }
                });
            format!("{{{}}}", shown.collect::<Vec<_>>().join(","))
        };
        let differs =
            |name: &&str| all.get(*name).map(|it| it.get()) != shared.get(*name).map(|it| it.get());
        let own = ROUTE.into_iter().chain(BROWSER).filter(differs);
        let own = own.map(|name| format!("{name}={};", all.get(name).map_or("", |it| it.get())));

        let json = scrape.json.as_ref().map(Json::text).transpose().map_err(Error::Options)?;
        let body =
            json.filter(|&text| text != "null").map(str::as_bytes).or(scrape.data.as_deref());
        let message = match (scrape.method.to_ascii_uppercase().as_str(), body) {
            ("" | "GET", None) => Vec::new(),
            ("", Some(body)) => hash::<16>(&[b"POST", body]).into(),
            (method, body) => hash::<16>(&[method.as_bytes(), body.unwrap_or_default()]).into(),
        };
        Ok(Profile {
            view: object(&|name| !is_route(name) && !is_in(&MESSAGE, name)),
            browser: Tier::of(scrape).renders().then(|| object(&|name| is_in(&BROWSER, name))),
            own_route: own.collect(),
            message,
        })
    }

    /// The options of a whole input, for [`new`](Profile::new).
    pub(crate) fn shared(scrape: &Scrape) -> Result<Options> {
        options(&plainly_spelt(scrape))
    }

    /// The profile of a request that is not one of an input's rows.
    pub(crate) fn alone(scrape: &Scrape) -> Result<Self> {
        Ok(Profile { own_route: String::new(), ..Profile::new(scrape, &Options::new())? })
    }

    /// The [`browser`](Profile::browser) of these options, were one asked for.
    pub(crate) fn browser_of(scrape: &Scrape) -> String {
        let profile = Profile::alone(&Tier::Render.raise(scrape));
        profile.ok().and_then(|profile| profile.browser).unwrap_or_default()
    }

    /// Equal for two rows of one input that have the same options.
    pub(crate) fn digest(&self) -> [u8; 8] {
        hash(&[self.view.as_bytes(), self.own_route.as_bytes()])
    }

    pub(crate) fn is_get(&self) -> bool {
        self.message.is_empty()
    }

    /// Whether a page that was taken by this browser, or by none, will do.
    pub(crate) fn accepts(&self, browser: Option<&str>) -> bool {
        match (self.browser.as_deref(), browser) {
            (None, _) | (Some("{}"), Some(_)) => true,
            (asked, used) => asked == used,
        }
    }

    pub(crate) fn identify(&self, url: &str, sandbox: bool) -> Identity {
        let (url, fragment) = canonical(url);
        let fragment = if self.browser.is_some() { fragment } else { String::new() };
        let bare_address = hash(&[&[sandbox.into()], url.as_bytes()]);
        let address =
            if self.is_get() { bare_address } else { hash(&[&bare_address, &self.message]) };
        let parts =
            [&address, self.view.as_bytes(), self.own_route.as_bytes(), fragment.as_bytes()];
        Identity { key: key(address, &hash::<8>(&parts)), fragment, bare_address }
    }
}

/// The options that differ from the default.
pub(crate) fn options(scrape: &Scrape) -> Result<Options> {
    static DEFAULTS: std::sync::OnceLock<Options> = std::sync::OnceLock::new();
    let all = |scrape: &Scrape| serde_json::from_str::<Options>(&serde_json::to_string(scrape)?);
    let defaults = DEFAULTS.get_or_init(|| all(&Scrape::default()).unwrap_or_default());
    let mut options = all(scrape).map_err(Error::invalid)?;
    options.retain(|name, value| defaults.get(name).is_none_or(|same| same.get() != value.get()));
    Ok(options)
}

/// A row's own options as an export shows them.
pub(crate) fn shown_options(config: &str) -> Result<String> {
    let mut options: Options = serde_json::from_str(config).map_err(Error::invalid)?;
    options.remove("url");
    for (_, value) in options.iter_mut().filter(|(name, _)| PRIVATE.contains(&name.as_str())) {
        *value = serde_json::value::to_raw_value("***").map_err(Error::invalid)?;
    }
    serde_json::to_string(&options).map_err(Error::invalid)
}

/// The names of the options in which two views, or two browsers, differ.
pub(crate) fn differences(stored: &str, asked: &str) -> Vec<String> {
    let [stored, asked] =
        [stored, asked].map(|it| serde_json::from_str::<Options>(it).unwrap_or_default());
    let names: std::collections::BTreeSet<_> = stored.keys().chain(asked.keys()).collect();
    let describe = |name: &String| {
        let [was, is] = [&stored, &asked].map(|it| it.get(name).map_or("unset", |it| it.get()));
        (was != is).then(|| match PRIVATE.contains(&name.as_str()) {
            true => format!("`{name}` has changed"),
            false => format!("`{name}` was {was} and is now {is}"),
        })
    };
    names.into_iter().filter_map(describe).collect()
}

/// The key of a target of format 1, whose options are unknown.
pub(crate) fn migrated_key(url: &str, sandbox: bool, old_key: &[u8]) -> Key {
    key(hash(&[&[sandbox.into()], canonical(url).0.as_bytes()]), old_key)
}

/// What [`migrated_key`] would end in, had format 1 stored this request.
pub(crate) fn format_1_hash(service: &str, sandbox: bool, order: &Order) -> [u8; 8] {
    // Format 1 spelt this parameter so, and put it before any that the user added.
    let target = match service {
        "scrapedo" => order.target.replacen("&zipcode=", "&zipCode=", 1),
        _ => order.target.clone(),
    };
    let service = if sandbox { &format!("sandbox:{service}") } else { service };
    let mut parts =
        vec![service.as_bytes(), order.method.as_ref().as_bytes(), target.as_bytes(), &order.body];
    let mut headers: Vec<_> = order.headers.iter().collect();
    headers.sort_by_key(|(name, _)| name.as_str());
    parts.extend(headers.into_iter().flat_map(|(name, value)| [name.as_ref(), value.as_bytes()]));
    hash(&parts)
}

/// The URL's fragment, unless it is part of the address.
pub(crate) fn fragment(url: &str) -> String {
    canonical(url).1
}

pub(crate) fn address_of(key: &Key) -> Address {
    std::array::from_fn(|index| key[index])
}

pub(crate) fn key(address: Address, variant: &[u8]) -> Key {
    let mut bytes = address.iter().chain(variant).copied();
    std::array::from_fn(|_| bytes.next().unwrap_or(0))
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The start of a SHA-256 of the parts.
pub(crate) fn hash<const N: usize>(parts: &[&[u8]]) -> [u8; N] {
    let mut hash = Sha256::new();
    parts.iter().for_each(|part| absorb(&mut hash, part));
    let hash = hash.finalize();
    std::array::from_fn(|index| hash[index])
}

/// With its length, so that no two lists of parts give the same bytes.
pub(crate) fn absorb(hash: &mut Sha256, part: &[u8]) {
    hash.update((part.len() as u64).to_le_bytes());
    hash.update(part);
}

/// The URL as the URL Standard writes it, and apart from it a fragment that only names a place
/// in the page. One that starts with `/` or `!` names a page of an application, and stays.
fn canonical(url: &str) -> (String, String) {
    let Ok(mut url) = Url::parse(url) else { return (url.to_owned(), String::new()) };
    let place = url.fragment().filter(|it| !it.starts_with(['/', '!'])).map(str::to_owned);
    if place.is_some() {
        url.set_fragment(None);
    }
    (url.into(), place.unwrap_or_default())
}

/// The same options, in one of the several ways in which some can be written.
fn plainly_spelt(scrape: &Scrape) -> Scrape {
    use sdo_proto::scrapedo::{Device, Output};
    let mut plain = scrape.clone();
    (plain.render, plain.render_mode) = (Tier::of(scrape).renders(), None);
    plain.geo_code.make_ascii_lowercase();
    plain.regional_geo_code.make_ascii_lowercase();
    plain.output.take_if(|output| *output == Output::Raw);
    plain.device.take_if(|device| *device == Device::Desktop);
    // ZenRows' way to choose the tier itself.
    plain.extra_params.remove("mode");
    let headers = scrape.headers.iter().map(|(name, value)| (name.to_ascii_lowercase(), value));
    plain.headers = Default::default();
    for (name, value) in headers.collect::<BTreeMap<_, _>>() {
        plain.headers.set(name, value);
    }
    plain
}
