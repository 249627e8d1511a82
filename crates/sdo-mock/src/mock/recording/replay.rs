//! A recording, read back.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::{fs, io};

use sdo_proto::Request;

use super::format::{Asked, Entry, Header};
use super::naming;
use crate::Reply;

pub(crate) struct Replay {
    path: PathBuf,
    replies: HashMap<Asked, VecDeque<Reply>>,
}

impl Replay {
    pub(crate) fn read(path: &Path) -> io::Result<Self> {
        let invalid = |why| io::Error::new(io::ErrorKind::InvalidData, why);
        let replies = fs::read_to_string(path).and_then(|text| parse(&text).map_err(invalid));
        let replies = replies.map_err(|why| naming("replay", path, why))?;
        Ok(Replay { path: path.to_owned(), replies })
    }

    pub(crate) fn next(&mut self, request: &Request) -> Result<Reply, String> {
        let (asked, path) = (Asked::of(request, &[]).for_replay(), self.path.display());
        let replies = self.replies.get_mut(&asked);
        let replies = replies.ok_or_else(|| format!("{asked} is not recorded in {path}"))?;
        replies.pop_front().ok_or_else(|| format!("{asked} is asked more often than in {path}"))
    }

    pub(crate) fn unplayed(&self) -> usize {
        self.replies.values().map(VecDeque::len).sum()
    }
}

fn parse(text: &str) -> Result<HashMap<Asked, VecDeque<Reply>>, String> {
    let mut lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let current = Header::current();
    match lines.next().and_then(|(line, _)| serde_json::from_str::<Header>(line).ok()) {
        Some(header) if header == current => {}
        Some(Header { format, version }) if format == current.format => {
            let known = current.version;
            return Err(format!("its version is {version}, and this sdo-mock reads {known}"));
        }
        _ => return Err("it is not a recording".to_owned()),
    }
    let mut replies: HashMap<_, VecDeque<_>> = HashMap::new();
    for (line, number) in lines {
        let entry = serde_json::from_str(line).map_err(|why| why.to_string());
        let (request, reply) = entry
            .and_then(|Entry { request, reply }| Ok((request, reply.into_reply()?)))
            .map_err(|why| format!("line {number}: {}", why.replace(" line 1 ", " ")))?;
        replies.entry(request.for_replay()).or_default().push_back(reply);
    }
    Ok(replies)
}
