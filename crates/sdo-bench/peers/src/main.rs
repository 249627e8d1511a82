//! reqwest and ureq as their own docs show them, with the same TLS library as sdo.

#[path = "../../src/job.rs"]
mod job;

use std::time::Duration;

use clap::Parser;
use ureq::tls::{RootCerts, TlsConfig};

use self::job::{Job, Outcome};

const TIMEOUT: Duration = Duration::from_secs(70);

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    job: Job,
}

fn main() -> Outcome {
    #[allow(deprecated)]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let job = Command::parse().job;
    let bytes = match job.driver.as_str() {
        "reqwest" => reqwest(&job)?,
        "ureq" => ureq(&job)?,
        _ => return Err("--driver is reqwest or ureq".into()),
    };
    job.report(bytes);
    Ok(())
}

fn reqwest(job: &Job) -> Outcome<usize> {
    let client = reqwest::Client::builder().timeout(TIMEOUT).build()?;
    let (base, encoding) = (job.base.clone(), job.encoding.clone());
    job.on_tasks(move |url| {
        let request = client.get(&base).query(&[("token", "TOKEN"), ("url", url)]);
        let reply = request.header("accept-encoding", &encoding).send();
        async { Ok(reply.await?.error_for_status()?.text().await?.len()) }
    })
}

fn ureq(job: &Job) -> Outcome<usize> {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    let config = ureq::Agent::config_builder().timeout_global(Some(TIMEOUT)).tls_config(tls);
    let agent = config.build().new_agent();
    job.on_threads(|url| {
        let request = agent.get(&job.base).query("token", "TOKEN").query("url", url);
        let mut reply = request.header("accept-encoding", &job.encoding).call()?;
        // Its `read_to_string` is several times slower, which would flatter sdo.
        Ok(String::from_utf8(reply.body_mut().read_to_vec()?)?.len())
    })
}
