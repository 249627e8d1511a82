//! Calls of several requests, against services that are sound at heart but often fail.

use std::collections::BTreeSet;
use std::time::Duration;

use sdo_gofetch::GoFetch;
use sdo_gofetch::feeds::Purchase;
use sdo_proto::http::{Method, Response};
use sdo_proto::machine::{Call, Flow, Step, Tick, Time};
use sdo_proto::scrapedo::jobs::JobOptions;
use sdo_proto::{Request, Result, SansIo, ScrapeDo, Settings};
use serde_json::{Value, json};

use crate::Input;
use crate::model::{Reply, fault};
use crate::token::{MARK, Token, assert_hidden};

/// A feed is acked only once all its rows were taken; a purchase keeps its key and the caller's
/// ceiling; storage never gets the API key, and a download is whole or an error; a Scrape.do job
/// is created once, and each of its tasks is handed over once.
pub fn flows(input: &mut Input<'_>) {
    let token = Token::new(input);
    let settings = Settings::new().token(&token.0);
    let flow = input.pick::<fn(&mut Line<'_, '_>, Settings)>(&[feed, purchase, download, job]);
    flow(&mut Line { input, token, now: Time::EPOCH, sink: Vec::new() }, settings);
}

/// The way to a service.
struct Line<'a, 'b> {
    input: &'a mut Input<'b>,
    token: Token,
    now: Time,
    sink: Vec<u8>,
}

impl Line<'_, '_> {
    /// `serve` sees each request that is not turned away, though its answer may get lost.
    fn run<T>(
        &mut self,
        mut call: Call<T>,
        mut serve: impl FnMut(&mut Input<'_>, &Request) -> (u16, Value),
    ) -> Result<T> {
        for step in 0..10_000 {
            let (request, attempt) = match call.step(&Tick::new(self.now, step)) {
                Step::Done(outcome) => return outcome.inspect_err(assert_hidden),
                Step::Wait(until, waiting) => {
                    (self.now, call) = (until.expect("nothing else runs"), waiting);
                    continue;
                }
                Step::Send(request, _, attempt) => (request, attempt),
            };
            let trouble = self.input.number(0..=15);
            call = if trouble == 15 {
                let fault = fault(self.input, &self.token, false);
                if fault.kind().may_have_sent() {
                    serve(self.input, &request);
                }
                attempt.fail(fault)
            } else if trouble >= 13 {
                let mut reply = Reply::new(self.input, &self.token);
                reply.status = self.input.pick(&[429, 503, 502, 500, 403, 302]);
                if reply.status >= 500 {
                    serve(self.input, &request);
                }
                attempt.reply(Response::from_parts(reply.head(), reply.wire))
            } else {
                let (status, body) = serve(self.input, &request);
                let head = Response::builder().status(status).body(()).expect("a status");
                let (mut receiving, body) = (attempt.head(head.into_parts().0), body.to_string());
                let cut = (trouble == 12).then(|| fault(self.input, &self.token, true));
                let sent = &body.as_bytes()[usize::from(cut.is_some())..];
                for piece in sent.chunks(self.input.pick(&[1000, 3])) {
                    if receiving.push(piece) == Flow::Write {
                        self.sink.extend_from_slice(piece);
                    }
                }
                receiving.finish(cut.map_or(Ok(()), Err))
            };
        }
        panic!("the call does not end");
    }
}

fn feed(line: &mut Line<'_, '_>, settings: Settings) {
    let client = GoFetch::new(SansIo, settings).expect("sound settings");
    let (count, patience) = (line.input.number(0..=5), line.input.number(0..=12));
    let (mut rows, mut taken, mut acked) = (client.feed("f").rows::<usize>(), 0, false);
    for _ in 0..patience {
        let next = line.run(rows.next(), |input, request| {
            let path = request.uri().path();
            if path.ends_with("/pull/") {
                let batch = json!({"batch_id": "b", "state": "open", "row_count": count});
                return (200, json!({"status": "ok", "batch": batch}));
            }
            if path.ends_with("/ack/") {
                assert_eq!(taken, count, "paid for rows that nobody saw");
                acked = true;
                return (200, json!({"status": "acked"}));
            }
            let offset = request.uri().query().and_then(|query| query.split_once("offset="));
            let offset = offset.and_then(|(_, offset)| offset.parse().ok()).expect("an offset");
            let page: Vec<_> = (offset..count).take(input.pick(&[100, 2, 2, 1, 0])).collect();
            let answer = match input.number(0..=9) {
                9 => json!({"total": count}),
                8 => json!({"results": page}),
                7 => {
                    json!({"total": count, "results": page.iter().map(|_| "?").collect::<Vec<_>>()})
                }
                _ => json!({"total": count, "results": page}),
            };
            (200, answer)
        });
        match next {
            Ok(Some((row, rest))) => {
                if let Ok(row) = row {
                    assert_eq!(row, taken, "a row is missing or repeated");
                    taken += 1;
                }
                rows = rest;
            }
            Ok(None) => {
                assert!(acked, "the rows ended with neither an ack nor an error");
                break;
            }
            Err(_) => break,
        }
    }
    line.input.reach(if acked { "acked" } else { "no ack" });
}

fn purchase(line: &mut Line<'_, '_>, settings: Settings) {
    let client = GoFetch::new(SansIo, settings).expect("sound settings");
    let mut purchase = Purchase::new();
    purchase.expected_items = line.input.one_in(2).then_some(7);
    let (mut keys, mut ceilings, mut on_offer) = (BTreeSet::new(), BTreeSet::new(), 10);
    let bought = line.run(client.feed("f").buy(&purchase), |input, request| {
        on_offer += 1;
        let quote = json!({"items": {"new": on_offer}});
        if request.method() == Method::GET {
            return (200, quote);
        }
        let body: Value = serde_json::from_slice(request.body()).expect("a JSON body");
        keys.insert(request.headers()["idempotency-key"].as_bytes().to_vec());
        ceilings.insert(body["expected_items"].as_u64().expect("a ceiling"));
        match input.one_in(2) {
            true => (409, json!({"error": "quote_stale", "quote": quote})),
            false => (202, json!({"export_id": "e"})),
        }
    });
    assert!(keys.len() <= 1, "a second key buys again");
    assert!(
        ceilings.len() <= 2
            && ceilings.iter().all(|&sent| purchase.expected_items.is_none_or(|most| sent == most))
    );
    let order = bought.as_ref().map_or_else(|error| error.detail(), |bought| Some(&bought.order));
    let told = order.map(|order| order.idempotency_key().as_bytes().to_vec());
    assert!(keys.is_empty() || keys.first() == told.as_ref(), "the key is not told");
    if ceilings.len() == 2 {
        line.input.reach("quoted again");
    }
}

fn download(line: &mut Line<'_, '_>, settings: Settings) {
    let client = GoFetch::new(SansIo, settings).expect("sound settings");
    let host = line.input.pick(&["go-fetch.io", "storage.example"]);
    let link = format!("https://{host}/file?Signature={MARK}s%2Fs{MARK}&Expires=1");
    let (file, mut fetches) = (json!("the file's bytes"), 0);
    let length = line.run(client.feed("f").download("e"), |input, request| {
        if request.uri().path() != "/file" {
            return (200, json!({"id": "e", "status": "ready", "url": link}));
        }
        assert_eq!(request.uri().to_string(), link);
        assert!(!request.headers().contains_key("x-api-key"), "storage got the key");
        fetches += 1;
        let echo = input.pick(&[link.clone(), format!("{MARK}s/s{MARK} does not match")]);
        if input.one_in(4) { (403, json!(echo)) } else { (200, file.clone()) }
    });
    assert!(fetches <= 1, "a sink cannot be rewound");
    match length {
        Ok(length) => {
            assert_eq!((length, &line.sink), (line.sink.len() as u64, &file.to_string().into()));
            line.input.reach("downloaded");
        }
        Err(_) if fetches == 1 => line.input.reach("storage failed"),
        Err(_) => {}
    }
}

fn job(line: &mut Line<'_, '_>, settings: Settings) {
    let jobs = ScrapeDo::new(SansIo, settings).expect("sound settings").jobs();
    let ids = &["t0", "t1", "t2"][..line.input.number(1..=3)];
    let (mut states, mut created, mut handed) = (vec!["queued"; ids.len()], 0, BTreeSet::new());
    let mut is_known = false;
    let mut results = jobs.run(ids, &JobOptions::new(), Duration::from_secs(60));
    loop {
        let next = line.run(results.next(), |input, request| {
            created += usize::from(request.method() == Method::POST);
            assert_eq!(created, 1, "the job was created twice");
            is_known = request.method() == Method::GET;
            for state in states.iter_mut().filter(|state| !["success", "error"].contains(state)) {
                *state = input.pick(&["success", "pending", "rotating", "error"]);
            }
            let tasks = ids.iter().zip(&states).map(|(id, state)| json!({"TaskID": id, "Status": state}));
            let tasks: Vec<_> = tasks.collect();
            // The job's own state runs ahead of its tasks', and behind.
            let job = json!({"JobID": "j", "TaskIDs": ids, "Tasks": tasks, "Status": input.pick(&["success", "queued"])});
            let task = ids.iter().position(|id| request.uri().path().ends_with(id));
            (200, task.map_or(job, |task| tasks[task].clone()))
        });
        let item = match next {
            Ok(Some((item, rest))) => {
                results = rest;
                item.inspect_err(assert_hidden)
            }
            Ok(None) => {
                assert_eq!(handed.len(), ids.len(), "a paid result was lost");
                return line.input.reach("all tasks");
            }
            Err(error) if is_known => {
                assert_eq!(error.job_ids(), ["j"], "{error:?}");
                return line.input.reach("job named");
            }
            Err(_) => return,
        };
        let id = match item {
            Ok(result) => {
                assert!(result.state.is_terminal(), "handed over unfinished");
                result.task_id
            }
            Err(error) => {
                error.detail::<sdo_proto::scrapedo::jobs::Task>().expect("its task").id.clone()
            }
        };
        assert!(handed.insert(id), "a task came twice");
    }
}
