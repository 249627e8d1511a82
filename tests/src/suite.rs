//! Files of cases, and the report on them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fmt, fs, io, iter, thread};

use crate::fields::Fields;
use crate::{Checked, run_case};

/// Mostly so that cases which wait for a timeout overlap.
const WORKERS: usize = 4;

/// What came of a run. It displays each failure, and then `cases: N passed, M failed`.
#[derive(Debug)]
pub struct Report {
    /// Cases that held on every backend.
    pub passed: usize,
    /// Where each of the others is, and why it failed.
    pub failures: Vec<String>,
}

struct Entry {
    label: String,
    json: Checked<String>,
}

/// Runs the cases in a file, or in every `*.jsonl` file of a folder.
pub fn run_path(path: &Path) -> io::Result<Report> {
    let mut entries = Vec::new();
    for file in files(path)? {
        entries.extend(entries_of(&file)?);
    }
    let next = AtomicUsize::new(0);
    let work = || -> Vec<_> {
        let indices = iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let failures = indices.map_while(|index| Some((index, entries.get(index)?))).filter_map(
            |(index, Entry { label, json })| {
                let why = json.clone().and_then(|json| run_case(&json)).err()?;
                Some((index, format!("{label}\n    {}", why.replace('\n', "\n    "))))
            },
        );
        failures.collect()
    };
    let mut failures: Vec<_> = thread::scope(|scope| {
        let workers = [(); WORKERS].map(|()| scope.spawn(work));
        workers.into_iter().flat_map(|worker| worker.join().expect("cases catch panics")).collect()
    });
    failures.sort();
    Ok(Report {
        passed: entries.len() - failures.len(),
        failures: failures.into_iter().map(|(_, failure)| failure).collect(),
    })
}

fn files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files: Vec<_> =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "jsonl"));
    files.sort();
    Ok(files)
}

fn entries_of(file: &Path) -> io::Result<Vec<Entry>> {
    let (text, mut names) = (fs::read_to_string(file)?, HashSet::new());
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let entries = lines.map(|(line, number)| {
        let case = serde_json::from_str::<Fields>(line).ok();
        let name: Option<String> = case.and_then(|mut case| case.required("name").ok());
        let label = format!("{}:{number} {}", file.display(), name.as_deref().unwrap_or_default());
        match name.is_none_or(|name| names.insert(name)) {
            true => Entry { label, json: Ok(line.to_owned()) },
            false => Entry { label, json: Err("an earlier case has this name".to_owned()) },
        }
    });
    Ok(entries.collect())
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for failure in &self.failures {
            writeln!(f, "FAILED {failure}")?;
        }
        write!(f, "cases: {} passed, {} failed", self.passed, self.failures.len())
    }
}
