//! The zip file of a workbook, and the XML of its parts.

use std::fmt::Display;
use std::io::{BufReader, Cursor, Read};

use quick_xml::XmlVersion;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use crate::input::lines::unreadable;
use crate::{Error, Result};

const LARGEST_FILE: u64 = 128 << 20;
/// Of all the parts that are read.
const MOST_UNPACKED: u64 = 1 << 30;
/// Real sheets shrink to between a fifth and a hundredth. Small parts may shrink as they like.
const MOST_RATIO: u64 = 200;
const SMALL_PARTS: u64 = 16 << 20;

pub(super) struct Package {
    archive: ZipArchive<Cursor<Vec<u8>>>,
    /// How many more bytes may be unpacked.
    allowance: u64,
}

/// What a part's XML holds. Names are without their prefix.
pub(super) enum Node<'a> {
    Open(&'a str, Attributes<'a>),
    Text(&'a str),
    Close(&'a str),
}

pub(super) struct Attributes<'a>(&'a BytesStart<'a>);

impl Attributes<'_> {
    pub(super) fn get(&self, name: &str) -> Option<String> {
        let mut attributes = self.0.attributes();
        let mut attributes = attributes.with_checks(false).map_while(|attribute| attribute.ok());
        let found = attributes.find(|attribute| attribute.key.local_name().into_inner() == name)?;
        Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
    }

    pub(super) fn number(&self, name: &str) -> Option<usize> {
        self.get(name)?.parse::<u32>().ok().map(|number| number as usize)
    }
}

impl Package {
    pub(super) fn open(reader: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        let size =
            reader.take(LARGEST_FILE + 1).read_to_end(&mut bytes).map_err(unreadable)? as u64;
        if size > LARGEST_FILE {
            let cause = "the workbook is larger than 128 MiB; save the sheet as CSV";
            return Err(Error::Input(cause.into()));
        }
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        Ok(Package { archive, allowance: (size * MOST_RATIO).clamp(SMALL_PARTS, MOST_UNPACKED) })
    }

    pub(super) fn has(&self, part: &str) -> bool {
        self.archive.index_for_name(part).is_some()
    }

    /// Shows `visit` each node of a part. One that is missing has none.
    pub(super) fn walk(
        &mut self,
        part: &str,
        mut visit: impl FnMut(Node<'_>) -> Result<()>,
    ) -> Result<()> {
        let Some(index) = self.archive.index_for_name(part) else { return Ok(()) };
        let file = self.archive.by_index(index).map_err(damaged)?;
        let size = file.size();
        self.allowance = self.allowance.checked_sub(size).ok_or_else(|| {
            Error::Input(format!(
                "the workbook unpacks to more than 1 GiB, or to more than {MOST_RATIO} times its size; save the sheet as CSV"
            ))
        })?;
        // One more byte lets the checksum be checked, and a part that lied about its size be caught.
        let mut reader = quick_xml::Reader::from_reader(BufReader::new(file.take(size + 1)));
        reader.config_mut().expand_empty_elements = true;
        let (mut buffer, mut depth) = (Vec::new(), 0_usize);
        loop {
            match reader.read_event_into(&mut buffer).map_err(damaged)? {
                Event::Start(tag) => {
                    depth += 1;
                    visit(Node::Open(tag.local_name().into_inner(), Attributes(&tag)))?;
                }
                Event::End(tag) => {
                    depth = depth.saturating_sub(1);
                    visit(Node::Close(tag.local_name().into_inner()))?;
                }
                Event::Text(text) => visit(Node::Text(&text.xml10_content()))?,
                Event::CData(text) => visit(Node::Text(&text.xml10_content()))?,
                Event::GeneralRef(name) => {
                    visit(Node::Text(&unescape(&format!("&{};", &*name)).map_err(damaged)?))?;
                }
                Event::Eof if depth > 0 => {
                    return Err(damaged(format_args!("{part} is cut short")));
                }
                Event::Eof => return Ok(()),
                _ => {}
            }
            buffer.clear();
        }
    }
}

pub(super) fn damaged(why: impl Display) -> Error {
    Error::Input(format!("the workbook (.xlsx, .ods) is damaged: {why}; save it again, or as CSV"))
}
