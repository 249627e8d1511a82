//! Reads a selector list, and rewrites each selector into the form that is matched.

use cssparser::{ParseError, Parser, Token};
use selectors::parser::{ParseRelative, Selector, SelectorList};

use super::grammar::{FROM, Grammar};

#[derive(Debug, Clone)]
pub(crate) struct Css(pub(super) Vec<Complex>);

/// One selector of a list.
#[derive(Debug, Clone)]
pub(super) struct Complex {
    pub(super) selector: Selector<Grammar>,
    /// If it names `:scope`: how many of the scope's later siblings it can reach.
    pub(super) reach: Option<usize>,
}

impl Css {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let list = Parser::new(text).parse_comma_separated(|input| {
            Complex::parse(input).ok_or_else(ParseError::<()>::unexpected_token)
        });
        list.ok().map(Css)
    }
}

impl Complex {
    fn parse(input: &mut Parser<'_>) -> Option<Self> {
        let (mut text, mut siblings) = (String::new(), 0usize);
        input.skip_whitespace();
        loop {
            let start = input.position();
            let Ok(token) = input.next_including_whitespace().cloned() else { break };
            if text.is_empty() && matches!(token, Token::Delim('>' | '+' | '~')) {
                text.push_str(":scope");
            }
            match token {
                // `a ~ b` would look through all earlier siblings for each `b`. This is the same,
                // and its answers can be remembered.
                Token::Delim('~') => {
                    (text, siblings) = (format!(":{FROM}({text}) +"), usize::MAX);
                    continue;
                }
                // A prefix is part of the name: `dc|creator` is `dc\:creator`.
                Token::Delim('|') if !text.ends_with('*') => {
                    text.push_str("\\:");
                    continue;
                }
                Token::Delim('+') => siblings = siblings.saturating_add(1),
                Token::Function(_) | Token::SquareBracketBlock => {
                    let skip = |block: &mut Parser<'_>| {
                        while block.next().is_ok() {}
                        Ok::<_, ParseError<()>>(())
                    };
                    input.parse_nested_block(skip).ok()?;
                }
                _ => {}
            }
            text.push_str(input.slice_from(start));
        }
        let list =
            SelectorList::parse(&Grammar, &mut Parser::new(&text), ParseRelative::No).ok()?;
        let reach = text.to_ascii_lowercase().contains(":scope").then_some(siblings);
        Some(Complex { selector: list.slice().first()?.clone(), reach })
    }
}
