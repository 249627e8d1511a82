//! `sdo extract`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sdo_extract::Limit;
use sdo_proto::Page;
use sdo_proto::http::header::CONTENT_TYPE;
use sdo_proto::http::{HeaderValue, Response};
use sdo_proto::service::parse_target;

use crate::failure::{Failure, Outcome, UNUSABLE};
use crate::select::Select;

#[derive(Debug, clap::Args)]
pub(crate) struct Command {
    /// A page, feed or sitemap, gzipped or not; - is stdin
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// Where the page came from, which makes its relative links absolute
    #[arg(long, value_name = "URL")]
    url: Option<String>,
    /// The Content-Type that it came with, such as "text/html; charset=shift_jis"
    #[arg(long, value_name = "TYPE")]
    content_type: Option<HeaderValue>,
    #[command(flatten)]
    select: Select,
}

impl Command {
    pub(crate) fn run(self) -> Outcome {
        if self.select.is_empty() {
            return Err(Failure::mistake("name a field, such as --select title=h1 or --product"));
        }
        let url = self.url.as_deref().map(parse_target).transpose()?;
        let body = self.read().map_err(|why| {
            Failure::new(UNUSABLE, format!("could not read {}: {why}", self.file.display()))
        })?;
        let content_type = self.content_type.or_else(|| implied_type(&self.file, &body));
        let mut response = Response::new(body);
        response.headers_mut().extend(content_type.map(|value| (CONTENT_TYPE, value)));
        let page =
            url.into_iter().fold(Page::from(response), |page, url| page.asked_for(url.into()));
        self.select.print(&page, None)
    }

    /// Stops just past the limit, which the parser then names.
    fn read(&self) -> io::Result<Vec<u8>> {
        let source: Box<dyn Read> = match self.file.to_str() {
            Some("-") => Box::new(io::stdin()),
            _ => Box::new(File::open(&self.file)?),
        };
        let mut body = Vec::new();
        source.take(Limit::Size.most() as u64 + 1).read_to_end(&mut body).map(|_| body)
    }
}

/// JSON may be what `--return-json` saved, with the page inside it.
fn implied_type(file: &Path, body: &[u8]) -> Option<HeaderValue> {
    let content_type = match file.extension().and_then(|it| it.to_str()) {
        _ if body.trim_ascii_start().starts_with(b"{") => "application/json",
        Some("xml") => "application/xml",
        Some("md") => "text/markdown",
        _ => return None,
    };
    Some(HeaderValue::from_static(content_type))
}
