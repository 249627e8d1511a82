//! Microdata, in the shape of JSON-LD.

use serde_json::{Map, Value};

use crate::select::Search;
use crate::tree::{Edge, NodeId, Tag, Tree};
use crate::{Limit, Result};

/// Deeper items are passed over, so that nothing recurses far.
const DEEPEST: usize = 32;

/// An item or a property takes about as much memory as this many nodes.
const NODES_PER_VALUE: usize = 16;

struct Item<'a> {
    element: NodeId,
    /// The properties of the enclosing item that this one is the value of.
    names: &'a str,
    properties: Map<String, Value>,
}

/// The items that are no other item's property. Only properties that are `wanted` are read, since
/// some hold the whole page's text.
pub(crate) fn values(tree: &Tree, wanted: &[&str]) -> Result<Vec<Value>> {
    let search = Search::new(tree);
    let is_wanted =
        |name: &&str| wanted.iter().any(|it| super::term(name).eq_ignore_ascii_case(it));
    let (mut roots, mut open, mut count) = (Vec::new(), Vec::<Item<'_>>::new(), 0);
    let mut walk = tree.walk(NodeId::ROOT);
    while let Some(edge) = walk.next() {
        let (names, value) = match edge {
            Edge::Open(id) => {
                let Some(tag) = tree.tag(id) else { continue };
                let names = tree.attribute(tag, "itemprop").unwrap_or_default();
                if tree.attribute(tag, "itemscope").or(tree.attribute(tag, "itemtype")).is_some() {
                    match open.len() {
                        DEEPEST => walk.pass_over(id),
                        _ => open.push(Item { element: id, names, properties: head(tree, tag) }),
                    }
                    continue;
                }
                if open.is_empty() || !names.split_ascii_whitespace().any(|it| is_wanted(&it)) {
                    continue;
                }
                let text =
                    || Some(search.text(id)).filter(|it| !hides_point(&search, tree, id, it));
                let Some(value) = property(tree, tag).map(str::to_owned).or_else(text) else {
                    continue;
                };
                (names, value.into())
            }
            Edge::Close(id) => match open.pop_if(|item| item.element == id) {
                Some(item) => (item.names, Value::Object(item.properties)),
                None => continue,
            },
        };
        count += 1;
        search.spend(value.as_str().map_or(0, str::len));
        search.check().and(Limit::Nodes.check(count * NODES_PER_VALUE))?;
        let Some(parent) = open.last_mut().filter(|_| !names.trim().is_empty()) else {
            roots.push(value);
            continue;
        };
        // An item goes under one name only, since copies of copies would multiply.
        let copies = if value.is_object() { 1 } else { wanted.len() };
        let names: Vec<_> = names.split_ascii_whitespace().filter(is_wanted).take(copies).collect();
        for (name, value) in names.iter().zip(std::iter::repeat_n(value, names.len())) {
            let values = parent.properties.entry(super::term(name).to_ascii_lowercase());
            if let Value::Array(values) = values.or_insert(Value::Array(Vec::new())) {
                values.push(value);
            }
        }
    }
    Ok(roots)
}

/// Whether the text of an amount such as `$19<sup>99</sup>` would read as a hundred times as much.
fn hides_point(search: &Search<'_>, tree: &Tree, element: NodeId, text: &str) -> bool {
    let is_amount = text.len() < 24 && text.matches(char::is_alphabetic).count() <= 3;
    let mut raised = tree.elements(element).filter(|(_, tag)| &*tag.name == "sup");
    is_amount
        && !text.contains(['.', ','])
        && raised.any(|(id, _)| search.text(id).contains(|c: char| c.is_ascii_digit()))
}

fn head(tree: &Tree, tag: &Tag) -> Map<String, Value> {
    let types = tree.attribute(tag, "itemtype").unwrap_or_default().split_ascii_whitespace();
    let id = tree.attribute(tag, "itemid").map(|id| ("@id".into(), id.into()));
    [("@type".into(), types.take(DEEPEST).collect())].into_iter().chain(id).collect()
}

/// The value, unless it is the element's text. Search engines take `content` on any element.
fn property<'a>(tree: &'a Tree, tag: &Tag) -> Option<&'a str> {
    let name = match &*tag.name {
        "a" | "area" | "link" => "href",
        "audio" | "embed" | "iframe" | "img" | "source" | "track" | "video" => "src",
        "data" | "meter" | "input" => "value",
        "object" => "data",
        "time" => "datetime",
        _ => "content",
    };
    let is_named_link = name == "href"
        && &*tag.name == "a"
        && matches!(tree.attribute(tag, "itemprop"), Some("name" | "brand" | "author"));
    let content = tree.attribute(tag, "content").filter(|content| !content.trim().is_empty());
    content.or_else(|| tree.attribute(tag, name).filter(|it| !it.is_empty() && !is_named_link))
}
