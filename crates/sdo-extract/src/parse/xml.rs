//! XML, read as leniently as feed readers do: a bare `&`, HTML's entities and a stray or missing
//! end tag are all let through. Entities that the document defines are never expanded.

use html_escape::decode_html_entities;
use html5ever::LocalName;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::tree::{Content, Language, NodeId, Span, Tag, Tree};
use crate::{Error, Limit, Result};

pub(super) fn parse(text: &str) -> (Tree, Option<Error>) {
    let mut tree = Tree::for_source(text.len());
    let error = fill(&mut tree, text).err();
    (tree, error)
}

fn fill(tree: &mut Tree, text: &str) -> Result<()> {
    let mut reader = Reader::from_str(text);
    let config = reader.config_mut();
    (config.allow_dangling_amp, config.allow_unmatched_ends) = (true, true);
    config.check_end_names = false;
    let (mut open, mut steps) = (Vec::new(), 0);
    loop {
        let parent = open.last().copied().unwrap_or(NodeId::ROOT);
        let mut append = |text: &str| {
            let text = tree.store(text);
            tree.append_text(parent, text);
        };
        match reader.read_event() {
            Ok(Event::Text(text)) => append(&text.xml10_content()),
            Ok(Event::CData(text)) => append(&text.xml10_content()),
            Ok(Event::GeneralRef(name)) => append(&decode_html_entities(&format!("&{};", &*name))),
            Ok(Event::Start(tag)) => open.push(element(tree, parent, &tag)),
            Ok(Event::Empty(tag)) => drop(element(tree, parent, &tag)),
            Ok(Event::End(end)) => {
                let is_ended = |&id: &NodeId| {
                    steps += 1;
                    tree.tag(id).is_some_and(|tag| tag.name.as_bytes() == end.name().0.as_bytes())
                };
                open.truncate(open.iter().rposition(is_ended).unwrap_or(open.len()));
                // What follows the root is a server's debris, such as a cache's note.
                if open.is_empty() {
                    return Ok(());
                }
            }
            Ok(Event::Eof) if open.is_empty() => return Ok(()),
            Ok(Event::Eof) => {
                return Err(Error::Damaged("the page is XML that is cut short".into()));
            }
            Ok(_) => {}
            Err(why) => {
                let at = reader.error_position();
                return Err(Error::Damaged(format!("the page is broken XML at byte {at}: {why}")));
            }
        }
        Limit::Depth.check(open.len())?;
        Limit::Nodes.check(tree.size())?;
        Limit::Steps.check(steps)?;
    }
}

fn element(tree: &mut Tree, parent: NodeId, tag: &BytesStart<'_>) -> NodeId {
    let first = tree.attributes.len();
    for attribute in tag.html_attributes().with_checks(false).flatten().take(Limit::Nodes.most()) {
        tree.store_attribute(attribute.key.0, &decode_html_entities(&attribute.value));
    }
    let name = tag.name().0;
    if !name.contains(':') && !tree.bare_names.contains(name) {
        tree.bare_names.insert(name.to_ascii_lowercase());
    }
    let attributes = Span::new(first, tree.attributes.len());
    let tag = Tag { name: LocalName::from(name), language: Language::Xml, attributes };
    let id = tree.create(Content::Element(tag));
    tree.insert(parent, None, id);
    id
}
