//! One case: read it, make its call on each backend, and check what came of it.

use std::collections::BTreeMap;
use std::panic;
use std::sync::Arc;
use std::time::Duration;

use sdo_mock::{Reply, Server};
use sdo_proto::{Settings, service};
use sdo_reqwest::{Async, ReqwestTransport};
use sdo_ureq::{Blocking, Network, UreqTransport};
use serde_json::Value;

use crate::bytes::Bytes;
use crate::fields::Fields;
use crate::ops::{self, Failure};
use crate::script::{Script, Tap};
use crate::stepped::Stepped;
use crate::{Backend, Checked, expect};

const TOKEN: &str = "tok_0123456789abcdef";

type Env = BTreeMap<String, String>;
type MakeBackend = fn(Arc<Script>, Env) -> Backend;

const BACKENDS: [(&str, MakeBackend); 3] = [("core", core), ("ureq", ureq), ("reqwest", reqwest)];

/// Runs the case that `json` holds. The error has a line for each backend on which it fails.
pub fn run_case(json: &str) -> Result<(), String> {
    let failures = BACKENDS.iter().filter_map(|&(name, backend)| {
        let outcome = panic::catch_unwind(|| run_on(backend, json));
        let why = outcome.unwrap_or_else(|_| Err("it panicked".to_owned())).err()?;
        Some(format!("{name}: {why}"))
    });
    let failures: Vec<_> = failures.collect();
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n")) }
}

fn run_on(backend: MakeBackend, json: &str) -> Checked {
    let script = Arc::new(Script::default());
    let answering = script.clone();
    let server =
        Server::start(move |request| answering.answer(request)).map_err(|why| why.to_string())?;
    let origin = server.url();
    let mut case: Fields = serde_json::from_str(&json.replace("{server}", &origin))
        .map_err(|why| format!("not a JSON object: {why}"))?;

    let _labels: (String, String) = (case.required("name")?, case.or_default("why")?);
    let (service, op): (String, String) = (case.required("service")?, case.required("op")?);
    let (env, mut args): (Env, Fields) = (case.or_default("env")?, case.or_default("args")?);
    let (client, expected) = (case.or_default("client")?, case.required("expect")?);
    let replies = match case.optional::<Vec<Fields>>("replies")? {
        Some(replies) => replies.into_iter().map(reply).collect::<Checked<_>>()?,
        None => vec![Reply::new(200)],
    };
    case.finish()?;
    script.load(origin.clone(), replies);

    let from_env =
        env.iter().filter(|(name, _)| name.ends_with("_TOKEN") || name.ends_with("_KEY"));
    let mut tokens: Vec<_> = from_env.map(|(_, token)| token.clone()).collect();
    let outcome = settings(client, &origin).and_then(|settings| {
        // A token that is given hides the environment's from the client.
        let given = settings.token.as_ref().map(|token| token.expose().to_owned());
        tokens = given.map_or(std::mem::take(&mut tokens), |token| vec![token]);
        ops::run(&service, &op, backend(script.clone(), env), settings, &mut args)
    });
    let outcome = match outcome {
        Ok(outcome) => args.finish().map(|()| Ok(outcome))?,
        Err(Failure::Call(error)) => Err(error),
        Err(Failure::Case(why)) => return Err(why),
    };
    expect::check(expected, &script.finish()?, &outcome, &tokens)
}

fn reply(mut fields: Fields) -> Checked<Reply> {
    let mut reply = Reply::new(fields.optional("status")?.unwrap_or(200))
        .body(fields.or_default::<Bytes>("body")?.0);
    for (name, value) in fields.or_default::<Vec<(String, String)>>("headers")? {
        reply = reply.header(name, value);
    }
    let fault: Option<String> = fields.optional("fault")?;
    fields.finish()?;
    Ok(match fault.as_deref() {
        None => reply,
        Some("refuse") => Reply::refuse(),
        Some("drop") => Reply::drop(),
        Some("stall") => Reply::stall(),
        Some("cut") => reply.cut(),
        Some("stall_body") => reply.stall_body(),
        Some(other) => return Err(format!("fault: the format has no {other:?}")),
    })
}

fn settings(mut client: Fields, origin: &str) -> Result<Settings, Failure> {
    let mut settings = Settings::new();
    settings.token = client.text_or("token", TOKEN)?.map(sdo_proto::Secret::new);
    settings.base_url = client.text_or("base_url", origin)?;
    settings.async_base_url = client.text_or("async_base_url", origin)?;
    settings.allow_insecure_http = client.or_default("allow_insecure_http")?;
    settings.resend_unanswered = client.or_default("resend_unanswered")?;
    settings.user_agent = client.optional("user_agent")?;
    settings.accept_encoding = client.optional("accept_encoding")?;
    let retries = client.optional::<i64>("retries")?;
    settings.retries = retries.map(|count| count.max(0).try_into().unwrap_or(u32::MAX));
    let cap = client.or_default::<i64>("max_response_bytes")?;
    settings.max_response_bytes = cap.max(0).try_into().unwrap_or(usize::MAX);
    settings.timeout = millis(&mut client, "timeout_ms")?;
    settings.backoff = millis(&mut client, "backoff_ms")?;
    settings.max_backoff = millis(&mut client, "max_backoff_ms")?;
    settings.min_interval = millis(&mut client, "min_interval_ms")?.unwrap_or_default();
    client.finish()?;
    Ok(settings)
}

fn millis(client: &mut Fields, key: &str) -> Result<Option<Duration>, Failure> {
    let duration = client.optional::<Value>(key)?.map(service::millis_field::deserialize);
    duration.transpose().map_err(|why| ops::refused(key, why))
}

fn core(script: Arc<Script>, env: Env) -> Backend {
    Backend::stepped(Stepped { script, env })
}

fn ureq(script: Arc<Script>, env: Env) -> Backend {
    let driver = Blocking::new().with_clock(script.clock.clone());
    let transport = Tap(script, UreqTransport::new(&Network::new().no_proxy()));
    driver.with_transport(transport).with_env(move |name| env.get(name).cloned()).into()
}

fn reqwest(script: Arc<Script>, env: Env) -> Backend {
    let driver = Async::new().with_clock(script.clock.clone());
    let transport = Tap(script, ReqwestTransport::new(&Network::new().no_proxy()));
    driver.with_transport(transport).with_env(move |name| env.get(name).cloned()).into()
}
