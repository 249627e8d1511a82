//! Job replies in the JSON that scripts for the vendor's `sdo` expect: a list or map that the
//! service left out is `null`, and so are `Jobs` and `Tasks` when empty.

use sdo_proto::scrapedo::jobs::{CreatedJob, Job, JobList, TaskResult};
use serde::Serialize;
use serde_json::Value;

pub(super) trait Shown {
    fn shown(&self) -> Value;
}

impl Shown for CreatedJob {
    fn shown(&self) -> Value {
        with_nulls(self, &self.raw)
    }
}

impl Shown for Job {
    fn shown(&self) -> Value {
        with_nulls(self, &self.raw)
    }
}

impl Shown for TaskResult {
    fn shown(&self) -> Value {
        with_nulls(self, &self.raw)
    }
}

impl Shown for JobList {
    fn shown(&self) -> Value {
        let mut list = with_nulls(self, &Value::Null);
        if !self.jobs.is_empty() {
            list["Jobs"] = self.jobs.iter().map(Job::shown).collect();
        }
        list
    }
}

fn with_nulls(typed: &impl Serialize, raw: &Value) -> Value {
    let mut shown = serde_json::json!(typed);
    for (key, value) in shown.as_object_mut().into_iter().flatten() {
        let is_absent = match value {
            Value::Array(list) => list.is_empty() && (key == "Tasks" || !raw[key].is_array()),
            Value::Object(map) => map.is_empty() && !raw[key].is_object(),
            _ => false,
        };
        if is_absent {
            *value = Value::Null;
        }
    }
    shown
}
