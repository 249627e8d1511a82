//! An element written out again.

use std::collections::BTreeSet;
use std::io;

use html5ever::serialize::{Serialize, SerializeOpts, Serializer, TraversalScope, serialize};
use html5ever::{QualName, local_name, ns};

use crate::tree::{Content, Edge, Language, NodeId, Tag, Tree};

/// The tokenizer puts names in lower case, and SVG needs these as they were.
const MIXED_CASE: &str = "attributeName attributeType baseFrequency baseProfile calcMode \
    clipPathUnits diffuseConstant edgeMode filterUnits glyphRef gradientTransform \
    gradientUnits kernelMatrix kernelUnitLength keyPoints keySplines keyTimes lengthAdjust \
    limitingConeAngle markerHeight markerUnits markerWidth maskContentUnits maskUnits numOctaves \
    pathLength patternContentUnits patternTransform patternUnits pointsAtX pointsAtY pointsAtZ \
    preserveAlpha preserveAspectRatio primitiveUnits refX refY repeatCount repeatDur \
    requiredExtensions requiredFeatures specularConstant specularExponent spreadMethod \
    startOffset stdDeviation stitchTiles surfaceScale systemLanguage tableValues targetX targetY \
    textLength viewBox viewTarget xChannelSelector yChannelSelector zoomAndPan";

pub(crate) fn outer_html(tree: &Tree, top: NodeId) -> String {
    let mut html = Vec::new();
    let options = SerializeOpts { scripting_enabled: false, ..Default::default() };
    // Writing to memory does not fail.
    let _ = serialize(&mut html, &Subtree { tree, top }, options);
    String::from_utf8(html).unwrap_or_default()
}

pub(crate) fn qualified_name(tag: &Tag) -> QualName {
    let namespace = if tag.language == Language::Html { ns!(html) } else { ns!(svg) };
    QualName::new(None, namespace, tag.name.clone())
}

struct Subtree<'a> {
    tree: &'a Tree,
    top: NodeId,
}

impl Subtree<'_> {
    fn open(&self, tag: &Tag, to: &mut impl Serializer) -> io::Result<()> {
        let spelling = |name| match tag.language {
            Language::MathMl if name == "definitionurl" => "definitionURL",
            Language::Svg => {
                MIXED_CASE.split(' ').find(|known| known.eq_ignore_ascii_case(name)).unwrap_or(name)
            }
            _ => name,
        };
        let mut seen = BTreeSet::new();
        let attributes: Vec<_> = (self.tree.attributes(tag))
            .filter(|(name, _)| seen.insert(*name))
            .map(|(name, value)| (QualName::new(None, ns!(), spelling(name).into()), value))
            .collect();
        to.start_elem(qualified_name(tag), attributes.iter().map(|(name, value)| (name, *value)))
    }
}

impl Serialize for Subtree<'_> {
    fn serialize<S: Serializer>(&self, to: &mut S, _: TraversalScope) -> io::Result<()> {
        let tree = self.tree;
        let mut walks = vec![tree.walk(self.top)];
        while let Some(walk) = walks.last_mut() {
            match walk.next() {
                Some(Edge::Open(id)) => match &tree.node(id).content {
                    Content::Element(tag) => {
                        self.open(tag, to)?;
                        if tag.is_html(&local_name!("template")) {
                            walks.push(tree.walk(id.template_content()));
                        }
                    }
                    Content::Text(text) => to.write_text(tree.str(*text))?,
                    Content::Comment(text) => to.write_comment(tree.str(*text))?,
                    Content::Root => {}
                },
                Some(Edge::Close(id)) => {
                    tree.tag(id).map_or(Ok(()), |tag| to.end_elem(qualified_name(tag)))?;
                }
                None => drop(walks.pop()),
            }
        }
        Ok(())
    }
}
