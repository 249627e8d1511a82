//! What a page says of itself to machines: JSON-LD, microdata and `<meta>` tags. The first two
//! come out in one shape, so each rule about products is written once.

pub(crate) mod json_ld;
pub(crate) mod microdata;

use std::collections::BTreeMap;

use html_escape::decode_html_entities;
use html5ever::local_name;
use serde_json::{Map, Value};

use crate::text::collapsed;
use crate::tree::{NodeId, Tree};

type Object = Map<String, Value>;

/// A page's things, which may point at each other by `@id`.
pub(crate) struct Graph<'a> {
    roots: Vec<&'a Object>,
    by_id: BTreeMap<&'a str, &'a Object>,
}

/// An object of schema.org's vocabulary.
#[derive(Clone, Copy)]
pub(crate) struct Thing<'a> {
    graph: &'a Graph<'a>,
    own: &'a Object,
    /// The fullest object of the same `@id`.
    shared: Option<&'a Object>,
}

impl<'a> Graph<'a> {
    pub(crate) fn new(blocks: &'a [Value]) -> Self {
        let mut graph = Graph { roots: Vec::new(), by_id: BTreeMap::new() };
        blocks.iter().for_each(|block| graph.add(block, true));
        graph
    }

    /// Both sources bound their depth.
    fn add(&mut self, value: &'a Value, is_root: bool) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.add(item, is_root)),
            Value::Object(object) => {
                self.roots.extend(is_root.then_some(object));
                if let Some(Value::String(id)) = object.get("@id").filter(|id| *id != "") {
                    let known = self.by_id.entry(id).or_insert(object);
                    if object.len() > known.len() {
                        *known = object;
                    }
                }
                object.iter().for_each(|(key, value)| self.add(value, is_root && key == "@graph"));
            }
            _ => {}
        }
    }

    /// The things that are not inside another.
    pub(crate) fn roots(&'a self) -> impl Iterator<Item = Thing<'a>> {
        self.roots.iter().map(|object| self.thing(object))
    }

    /// Sites reuse one `@id` for things that differ, so only a mere reference is followed.
    fn thing(&'a self, own: &'a Object) -> Thing<'a> {
        let is_reference =
            own.len() <= 3 && own.keys().all(|key| key.starts_with('@') || key == "name");
        let id = own.get("@id").and_then(Value::as_str).filter(|_| is_reference);
        Thing { graph: self, own, shared: id.and_then(|id| self.by_id.get(id).copied()) }
    }
}

impl<'a> Thing<'a> {
    /// The same for two references to one thing.
    pub(crate) fn identity(self) -> usize {
        std::ptr::from_ref(self.shared.unwrap_or(self.own)).addr()
    }

    /// Each value of a property. Pages get the case of its name wrong, and give it prefixes.
    pub(crate) fn values(self, name: &str) -> &'a [Value] {
        let find = |object: &'a Object| {
            object.iter().find(|(key, _)| term(key).eq_ignore_ascii_case(name)).map(|(_, it)| it)
        };
        match find(self.own).or_else(|| find(self.shared?)) {
            Some(Value::Array(items)) => items,
            Some(value) => std::slice::from_ref(value),
            None => &[],
        }
    }

    /// Each value that is a thing, or the `@id` of one.
    pub(crate) fn things(self, name: &str) -> impl Iterator<Item = Thing<'a>> + use<'a> {
        let unnested =
            |value: &'a Value| value.as_array().map_or(std::slice::from_ref(value), |it| it);
        self.values(name).iter().flat_map(unnested).filter_map(move |value| self.resolve(value))
    }

    fn resolve(self, value: &'a Value) -> Option<Thing<'a>> {
        let object = value.as_object().or_else(|| self.graph.by_id.get(value.as_str()?).copied());
        object.map(|object| self.graph.thing(object))
    }

    /// Each value as it is written. Of a value that is a thing, the first of the `inner`
    /// properties that it has.
    pub(crate) fn literals(
        self,
        name: &str,
        inner: &'static [&str],
    ) -> impl Iterator<Item = String> + use<'a> {
        self.values(name).iter().filter_map(move |value| {
            let inside = self.resolve(value).and_then(|thing| {
                let names = inner.iter().chain(&["@value"]);
                names.flat_map(|name| thing.values(name)).find_map(literal)
            });
            inside.or_else(|| literal(value))
        })
    }

    /// The first value as one line of text, or that value's name.
    pub(crate) fn text(self, name: &str) -> Option<String> {
        self.literals(name, &["name"]).map(|text| readable(&text)).find(|text| !text.is_empty())
    }

    pub(crate) fn is_any(self, types: &[&str]) -> bool {
        self.types().any(|own| types.iter().any(|wanted| own.eq_ignore_ascii_case(wanted)))
    }

    pub(crate) fn types(self) -> impl Iterator<Item = &'a str> {
        self.values("@type").iter().filter_map(Value::as_str).map(term)
    }
}

fn literal(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Templates escape text for HTML even inside a script, where nothing undoes it.
pub(crate) fn readable(text: &str) -> String {
    collapsed(&decode_html_entities(text))
}

/// `InStock`, of `https://schema.org/InStock` or `schema:InStock`.
pub(crate) fn term(name: &str) -> &str {
    name.trim().trim_end_matches('/').rsplit(['/', ':', '#']).next().unwrap_or(name)
}

/// The page's `<meta>` tags, such as OpenGraph's.
pub(crate) struct Meta<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Meta<'a> {
    pub(crate) fn new(tree: &'a Tree) -> Self {
        let tags = tree.elements(NodeId::ROOT).filter(|(_, tag)| tag.name == local_name!("meta"));
        let pairs = tags.filter_map(|(_, tag)| {
            let name = tree.attribute(tag, "property").or_else(|| tree.attribute(tag, "name"))?;
            Some((name.trim(), tree.attribute(tag, "content")?.trim()))
        });
        Meta(pairs.filter(|(_, content)| !content.is_empty()).collect())
    }

    /// The values of the first name, then those of the next.
    pub(crate) fn all(&self, names: &[&str]) -> impl Iterator<Item = &'a str> {
        names.iter().flat_map(|name| {
            self.0.iter().filter(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, it)| *it)
        })
    }

    pub(crate) fn text(&self, names: &[&str]) -> Option<String> {
        self.all(names).next().map(readable)
    }
}
