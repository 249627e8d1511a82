//! Pages that a script has yet to fill.

use memchr::memmem;
use serde_json::Value;

use super::outline::Outline;
use crate::page::json;

/// Beside its empty mount node, a shell has at most a menu, a footer and a word such as "Loading".
const MOST_TEXT: usize = 300;
const MOST_MAIN_TEXT: usize = 100;

/// The schema.org types with which a site describes itself, the same on each of its pages.
#[rustfmt::skip]
const ABOUT_THE_SITE: &[&str] = &[
    "Organization", "Corporation", "OnlineStore", "WebSite", "WebPage", "WebApplication", "SearchAction",
    "EntryPoint", "PropertyValueSpecification", "BreadcrumbList", "ListItem", "SiteNavigationElement",
    "ImageObject", "ContactPoint", "PostalAddress",
];

pub(super) fn is_shell(outline: &Outline<'_>) -> bool {
    let is_empty = if outline.has_empty_mount {
        outline.length < MOST_TEXT
            && outline.main_length < MOST_MAIN_TEXT
            && !(outline.has_main_heading || outline.shows_price())
    } else {
        outline.length == 0 && !(outline.has_media || outline.has_fields)
    };
    outline.has_program
        && is_empty
        && !outline.linked_data.iter().any(|data| describes_content(data))
        && !outline.next_data.is_some_and(has_props)
}

/// JSON-LD is often not quite JSON, so its types are searched for and not parsed.
fn describes_content(linked_data: &[u8]) -> bool {
    const KEY: &[u8] = b"\"@type\"";
    memmem::find_iter(linked_data, KEY).any(|at| {
        let kind = linked_data[at + KEY.len()..].split(|&byte| byte == b'"').nth(1);
        kind.is_some_and(|kind| !ABOUT_THE_SITE.iter().any(|known| kind == known.as_bytes()))
    })
}

/// Whether Next.js sent the page's data along. Its own flags among the props are booleans.
fn has_props(next_data: &[u8]) -> bool {
    fn holds_data(value: &Value) -> bool {
        match value {
            Value::Object(members) => members.values().any(holds_data),
            Value::Array(items) => items.iter().any(holds_data),
            Value::String(_) | Value::Number(_) => true,
            Value::Bool(_) | Value::Null => false,
        }
    }
    json::read_object(next_data).is_ok_and(|data| holds_data(&data["props"]))
}
