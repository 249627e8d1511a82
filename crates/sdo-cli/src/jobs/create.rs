//! `sdo jobs create` and `create-plugin`.

use std::collections::HashSet;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sdo_batch::{Input, Row};
use sdo_proto::scrapedo::jobs::{CreatedJob, JobOptions, Jobs};
use sdo_proto::{ErrorKind, Json, ScrapeDo};
use sdo_ureq::Blocking;

use super::shown::Shown;
use crate::failure::{Failure, Outcome, UNUSABLE};
use crate::flags::key_and_value;
use crate::input::InputFlags;
use crate::interrupt::{INTERRUPTED, Interrupt};
use crate::{console, output};

const LARGEST_PARAMS_FILE: u64 = 8 << 20;

#[derive(Debug, clap::Args)]
pub(crate) struct Targets {
    /// The pages
    #[arg(value_name = "URL", required_unless_present = "input", conflicts_with = "input")]
    urls: Vec<String>,
    /// Take the pages from a list of URLs, a CSV or TSV table, or a workbook; - is stdin
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    layout: InputFlags,
}

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("source").args(["params", "params_file"]).required(true))]
pub(crate) struct Plugin {
    /// The plugin, such as amazon/pdp
    key: String,
    /// An array with one object of parameters for each task
    #[arg(long, value_name = "JSON")]
    params: Option<String>,
    /// The same from a file of at most 8 MiB, or from stdin for -
    #[arg(long, value_name = "FILE")]
    params_file: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

#[derive(Debug, clap::Args)]
struct Options {
    /// A key of the job, such as GeoCode=us or Render={}; the value is JSON or text. Repeat for more
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    option: Vec<(String, String)>,
}

impl Targets {
    pub(super) fn create(self, client: &ScrapeDo<Blocking>) -> Outcome {
        let urls = match &self.input {
            None => without_file_names(self.urls)?,
            Some(path) if path == Path::new("-") => self.read(Input::new(io::stdin()))?,
            Some(path) => self.read(Input::open(path)?)?,
        };
        if urls.is_empty() {
            return Err(Failure::new(UNUSABLE, "the input has no URL"));
        }
        announce(until_interrupted(client)?.submit_each(urls, &self.options.for_job()))
    }

    /// Each URL once, and only if all are usable.
    fn read(&self, input: Input<impl Read>) -> Outcome<Vec<String>> {
        let (mut urls, mut seen) = (Vec::new(), HashSet::new());
        for row in self.layout.described(input).rows()? {
            let Row { line, url, config, fault, .. } = row?;
            let unusable =
                |why: &dyn Display| Failure::new(UNUSABLE, format!("line {line}: {why}"));
            if config.is_some() {
                return Err(unusable(&"a job takes URLs, and its options from --option"));
            }
            if let Some(fault) = fault {
                return Err(sdo_batch::Error::Input(format!("line {line}: {fault}")).into());
            }
            urls.extend(seen.insert(url.clone()).then_some(url));
        }
        Ok(urls)
    }
}

impl Plugin {
    pub(super) fn create(self, client: &ScrapeDo<Blocking>) -> Outcome {
        let (source, text) = match self.params_file {
            Some(path) => {
                let source = format!("--params-file {}", path.display());
                let unreadable = |why| Failure::mistake(format!("cannot read {source}: {why}"));
                let text = read_text(&path).map_err(unreadable)?;
                (source, text)
            }
            None => ("--params".to_owned(), self.params.unwrap_or_default()),
        };
        let params: Vec<Json> = serde_json::from_str(&text).map_err(|why| {
            Failure::mistake(format!("{source} is not a JSON array of objects: {why}"))
        })?;
        let jobs = until_interrupted(client)?;
        announce([jobs.create_plugin(&self.key, &params, &self.options.for_job())])
    }
}

impl Options {
    fn for_job(&self) -> JobOptions {
        self.option.iter().fold(JobOptions::new(), |options, (key, value)| {
            let json = value.parse::<Json>().ok().filter(|_| value.trim() != "null");
            options.raw(key, &json.unwrap_or_else(|| Json::new(value)))
        })
    }
}

/// The service takes any text as a target, so a list's name would become a job of one bad task.
fn without_file_names(targets: Vec<String>) -> Outcome<Vec<String>> {
    let is_file = |target: &&String| {
        let (path, lists) = (Path::new(target), ["txt", "csv", "tsv", "json", "jsonl", "xlsx"]);
        let extension = path.extension().unwrap_or_default();
        let is_list = lists.iter().any(|list| extension.eq_ignore_ascii_case(list));
        !target.contains("://") && (*target == "-" || is_list || path.exists())
    };
    match targets.iter().find(is_file) {
        Some(name) => Err(Failure::mistake(format!(
            "{name:?} is not a URL; to take the URLs from a file, pass --input {name}"
        ))),
        None => Ok(targets),
    }
}

/// After Ctrl-C these jobs send nothing more, but a submission in flight still gets its id.
fn until_interrupted(client: &ScrapeDo<Blocking>) -> Outcome<Jobs<Blocking>> {
    let interrupt = Interrupt::listen()?;
    interrupt.start_spending();
    Ok(client.with_driver(client.driver().clone().drain_on(&interrupt.stop)).jobs())
}

/// Prints each job as soon as it exists. The id goes to stderr too, and a failure of stdout waits
/// until the end, so that it neither loses an id nor leaves the input half submitted.
fn announce(created: impl IntoIterator<Item = sdo_proto::Result<CreatedJob>>) -> Outcome {
    let mut printed = Ok(());
    for job in created {
        let job = job.map_err(|error| match error.kind() {
            ErrorKind::Cancelled => Failure::new(INTERRUPTED, error).with_note(
                "the same command would pay for those again; sdo batch --queue can be resumed",
            ),
            _ => error.into(),
        })?;
        console::say(format_args!("created job {} ({} tasks)", job.id, job.task_ids.len()));
        printed = printed.and_then(|()| output::json(&job.shown()));
    }
    printed
}

fn read_text(path: &Path) -> io::Result<String> {
    let source: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    if source.take(LARGEST_PARAMS_FILE + 1).read_to_end(&mut bytes)? as u64 > LARGEST_PARAMS_FILE {
        return Err(io::Error::other("it is larger than 8 MiB"));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(io::Error::other("its encoding is not UTF-8; save it as that")),
    }
}
