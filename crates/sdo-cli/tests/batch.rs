//! `sdo batch` and `sdo export` as processes: exit codes, messages, signals and a shared plan.

use std::fs;
use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, RwLock, mpsc};
use std::time::Duration;

use sdo_mock::{Reply, Sandbox, SandboxBuilder, TOKEN};
use serde_json::Value;
use tempfile::TempDir;

const BATCH: &str = "batch urls.txt --out run.db";
const SLOTS: usize = 4;

fn url(number: usize) -> String {
    format!("https://shop.example/p/{number}")
}

struct Desk {
    folder: TempDir,
    gateway: Sandbox,
}

impl Desk {
    fn new(gateway: SandboxBuilder, urls: usize) -> Self {
        let desk = Desk { folder: TempDir::new().unwrap(), gateway: gateway.start().unwrap() };
        desk.write("urls.txt", (0..urls).map(|number| url(number) + "\n").collect::<String>());
        desk
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.folder.path().join(name), content).unwrap();
    }

    fn start(&self, arguments: &str) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sdo"));
        command.args(arguments.split(' ')).current_dir(&self.folder).env_clear();
        command.env("SDO_TOKEN", TOKEN).env("SDO_BASE_URL", self.gateway.url());
        command.env("SDO_ASYNC_BASE_URL", self.gateway.url());
        command.envs(["HOME", "TMP", "TMPDIR"].map(|name| (name, self.folder.path())));
        command.envs(std::env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        piped.spawn().unwrap()
    }

    #[track_caller]
    fn run(&self, arguments: &str, code: i32, words: &str) -> String {
        ends(self.start(arguments), code, words)
    }

    fn count(&self, state: &str) -> usize {
        let lines = self.run("export run.db", 0, "");
        let rows = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        rows.filter(|row| row["state"] == state).count()
    }

    fn paid_twice(&self) -> usize {
        self.gateway.books().charges.values().filter(|&&count| count > 1).count()
    }
}

/// Checks the exit code and that stderr has `words`, and gives stdout.
#[track_caller]
fn ends(child: Child, code: i32, words: &str) -> String {
    let output = child.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(code) && said.contains(words),
        "{}: {said}",
        output.status
    );
    String::from_utf8(output.stdout).unwrap()
}

/// A run of 30 URLs that has ten pages stored, and a call held at the gateway in every slot until
/// `act` returns.
fn with_calls_in_flight(act: impl FnOnce(&Desk, &mut Child)) -> (Desk, Child) {
    let (gate, served) = (Arc::new(RwLock::new(())), AtomicUsize::new(0));
    let (arrive, arrivals) = mpsc::channel();
    let closed = gate.write().unwrap();
    let waiting = gate.clone();
    let hold = move |_: &str| {
        if served.fetch_add(1, Ordering::SeqCst) >= 10 {
            let _ = arrive.send(());
            drop(waiting.read());
        }
        None
    };
    let desk = Desk::new(Sandbox::builder().pages(hold), 30);
    let mut child = desk.start(&format!("{BATCH} --concurrency {SLOTS}"));
    (0..SLOTS).for_each(|_| arrivals.recv_timeout(Duration::from_secs(60)).unwrap());
    assert!((0..1000).any(|_| desk.count("done") == 10));
    act(&desk, &mut child);
    drop(closed);
    (desk, child)
}

/// Returns when the process has taken note.
#[cfg(unix)]
fn signal(child: &mut Child, name: &str) {
    use std::io::{BufRead, BufReader};
    let kill = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    let mut lines = BufReader::new(child.stderr.as_mut().unwrap()).lines();
    lines.find(|line| line.as_ref().unwrap().contains("finishing the calls in flight"));
}

#[test]
fn after_a_kill_only_the_calls_in_flight_are_uncertain_and_none_is_sent_again_unasked() {
    let (desk, mut child) = with_calls_in_flight(|desk, child| {
        desk.run(BATCH, 1, "in use");
        child.kill().unwrap();
        child.wait().unwrap();
    });
    child.wait().unwrap();
    desk.run(
        BATCH,
        5,
        "26 done, 0 failed, 4 uncertain, 0 pending; credits: 16 in this run, 30 in all",
    );
    assert_eq!(desk.paid_twice(), 0);
    desk.run(&format!("{BATCH} --resend-uncertain"), 0, "credits: 4 in this run, 34 in all");
}

#[cfg(unix)]
#[test]
fn ctrl_c_stores_the_calls_in_flight_and_starts_no_more() {
    // Under `nohup` a child would go on ignoring the signal. One that is caught here is reset there.
    signal_hook::flag::register(signal_hook::consts::SIGHUP, Arc::default()).unwrap();
    for name in ["INT", "TERM", "HUP"] {
        let (desk, child) = with_calls_in_flight(|_, child| signal(child, name));
        ends(child, 130, "14 done, 0 failed, 0 uncertain, 16 pending");
        assert_eq!(desk.gateway.books().pages_charged, 14);
        desk.run(BATCH, 0, "30 done");
        assert_eq!(desk.paid_twice(), 0);
    }
}

#[cfg(unix)]
#[test]
fn a_second_ctrl_c_quits_at_once() {
    let (desk, child) = with_calls_in_flight(|_, child| {
        (0..2).for_each(|_| signal(child, "INT"));
        child.wait().unwrap();
    });
    ends(child, 130, "");
    assert_eq!((desk.count("done"), desk.count("uncertain")), (10, SLOTS));
}

#[test]
fn three_processes_share_a_plan_and_lose_nothing() {
    let desk = Desk::new(Sandbox::builder().slots(15).latency(Duration::from_millis(10)), 100);
    let runs = ["a", "b", "c"].map(|name| desk.start(&format!("batch urls.txt --out {name}.db")));
    for run in runs {
        ends(run, 0, "100 done");
    }
    assert_eq!(desk.gateway.books().pages_charged, 300);
}

#[test]
fn each_ending_has_its_code_and_names_its_flag() {
    let desk = Desk::new(Sandbox::builder().credits(8).fault(url(0), Reply::new(400)), 10);
    desk.run(&format!("{BATCH} --token wrong-token-0123"), 3, "10 pending");
    desk.run(&format!("{BATCH} --max-credits 3 --concurrency 1"), 5, "3 of --max-credits (3)");
    desk.run(BATCH, 5, "raise --max-credits, which covers earlier runs too: 3");
    desk.run(&format!("{BATCH} --max-credits none"), 3, "8 done, 1 failed, 0 uncertain, 1 pending");
    desk.run(&format!("{BATCH} --render"), 2, "--refetch buys them again: about 45 credits");
    let forecast = desk.run(&format!("{BATCH} --render --keep-stored --dry-run"), 0, "1 to fetch");
    assert!(forecast.contains("price: 5 credits likely, 200 at the highest"), "{forecast}");
    let report: Value = serde_json::from_str(&desk.run("report run.db --json", 0, "")).unwrap();
    assert_eq!(report["total"]["credits"], desk.gateway.books().credits_spent);
}

#[test]
fn scrape_with_a_store_pays_once_and_a_bad_verdict_counts_only_if_asked() {
    let desk = Desk::new(Sandbox::builder().page(url(1), Reply::html("<h1>Sold out</h1>")), 0);
    let scrape = format!("scrape {} --store dev.db", url(0));
    let runs = [0; 4].map(|_| desk.start(&scrape));
    let pages = runs.map(|run| ends(run, 0, "status=200"));
    assert!(pages.iter().all(|page| page.contains("<h1>") && *page == pages[0]));
    desk.run(&format!("{scrape} --select title=h1"), 0, "cost=0 from=store");
    assert_eq!(desk.gateway.books().credits_spent, 1);
    desk.run(&format!("{scrape} --refetch"), 0, "cost=1 route=scrapedo/plain");
    assert!(
        desk.run(&format!("scrape {} --expect .price", url(1)), 5, ".price").contains("Sold out")
    );
    desk.run(&format!("{scrape} --via scrapedo,zenrows --token {TOKEN}"), 2, "both services");
}

#[test]
fn unusable_input_costs_nothing_and_names_the_way_out() {
    let desk = Desk::new(Sandbox::builder(), 3);
    desk.write("two.csv", format!("page,image\n{0},{0}.png\n", url(0)));
    desk.write("ansi.csv", b"url\nhttps://shop.example/caf\xe9\n");
    desk.run("batch two.csv --out run.db", 2, "--url-column");
    desk.run("batch ansi.csv --out run.db", 2, "--encoding");
    desk.run("batch missing.csv --out run.db", 2, "missing.csv");
    desk.run("batch urls.txt --out urls.txt", 2, "left as it is");
    desk.run("batch urls.txt --out no/such/run.db", 1, "no/such/run.db");
    desk.run(&format!("{BATCH} --zip-code 1"), 2, "--zip-code");
    desk.run(&format!("{BATCH} --min-interval 500"), 2, "unit");
    desk.run("export run.db", 1, "run.db");
    assert_eq!(desk.gateway.books().requests, 0);
    desk.run("batch two.csv --out run.db --url-column page --min-interval 1ms", 0, "1 done");
    desk.run("batch ansi.csv --out run.db --encoding windows-1252", 0, "1 done");
}

#[test]
fn the_sandbox_takes_a_table_on_stdin_to_titles_and_prices_on_every_service() {
    let desk = Desk::new(Sandbox::builder(), 0);
    // Were it not diverted, a direct fetch would show in the gateway's books.
    let target = desk.gateway.direct_url(&url(0));
    for via in ["scrapedo", "zenrows", "direct"] {
        let mut child = desk.start(&format!("batch - --out {via}.db --sandbox --via {via}"));
        write!(child.stdin.take().unwrap(), "SKU;URL\n007;{target}\n").unwrap();
        ends(child, 0, "1 to fetch");
        let export =
            &format!("export {via}.db --format csv --select title=h1 --select price=.price");
        let table = desk.run(export, 0, "sandbox");
        let (header, row) = table.split_once('\n').unwrap();
        assert_eq!(
            header,
            "\u{feff}url,state,status,cost,error,SKU,title,price,fetched_at,final_url,route,options"
        );
        assert!(row.contains(",done,200,") && row.contains(",007,") && row.contains(",$"), "{row}");
    }
    assert_eq!(desk.gateway.books().requests, 0);
}

#[test]
fn a_detached_batch_exits_with_4_and_only_the_queue_collects_it() {
    let desk = Desk::new(Sandbox::builder().job_polls(1), 3);
    desk.run(&format!("{BATCH} --queue --via direct"), 2, "--via");
    desk.run(&format!("{BATCH} --queue --pure-cookies"), 2, "--pure-cookies");
    desk.run(&format!("{BATCH} --queue --detach"), 4, "when the first results expire");
    desk.run(&format!("{BATCH} --max-age 0"), 5, "with --queue");
    assert_eq!(desk.count("pending"), 3);
    desk.run(&format!("{BATCH} --queue"), 0, "3 done");
    assert_eq!(desk.gateway.books().pages_charged, 3);
}
