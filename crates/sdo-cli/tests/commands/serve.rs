use std::io::{BufRead, BufReader};
use std::process::Child;

use sdo_mock::{Reply, Sandbox, Server, TOKEN};

use crate::user::{URL, User};

/// A running `sdo serve`, and a user whose base URL and token point at it.
struct Serving {
    server: Child,
    caller: User,
}

impl Serving {
    fn start(user: &User, flags: &[&str]) -> Self {
        let mut server =
            user.spawn(&[&["serve", "--store", "run.db", "--listen", "0"], flags].concat());
        let mut lines = BufReader::new(server.stderr.take().unwrap()).lines().map(Result::unwrap);
        let mut after = |start: &str| {
            lines
                .find_map(|line| Some(line.strip_prefix(start)?.split(' ').next()?.to_owned()))
                .unwrap()
        };
        let key = after("local key: ");
        Serving { server, caller: User::of(&after("listening on ")).with("SDO_TOKEN", &key) }
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        let _ = (self.server.kill(), self.server.wait());
    }
}

#[test]
fn callers_use_the_printed_key_and_the_store_can_be_read_meanwhile() {
    let sandbox = Sandbox::start().unwrap();
    let user = User::of(&sandbox.url());
    let serving = Serving::start(&user, &[]);
    let [first, second] = [0; 2].map(|_| serving.caller.run(&["scrape", URL]).exits(0).out);
    assert_eq!((first == second, sandbox.books().credits_spent), (true, 1));
    assert!(user.run(&["export", "run.db"]).exits(0).out.contains(URL));
    assert!(user.run(&["report", "run.db"]).exits(0).out.contains("shop.example"));
}

#[test]
#[cfg(unix)]
fn a_signal_ends_it_cleanly() {
    use rustix::process::{Pid, Signal, kill_process};
    let user = User::new();
    let mut serving = Serving::start(&user, &["--sandbox"]);
    kill_process(Pid::from_child(&serving.server), Signal::TERM).unwrap();
    assert!(serving.server.wait().unwrap().success());
}

#[test]
fn a_direct_fetch_stays_off_private_addresses_unless_allowed() {
    let site = Server::start(|_| Reply::text("inside")).unwrap();
    let fetch = |flags: &[&str]| {
        let user = User::new();
        let serving = Serving::start(&user, flags);
        serving.caller.run(&["scrape", &site.url(), "--retries", "0"])
    };
    assert!(fetch(&["--via", "direct"]).exits(1).err.contains("private, loopback or link-local"));
    assert_eq!(site.connections(), 0);
    assert_eq!(fetch(&["--via", "direct", "--allow-private"]).exits(0).out, "inside");
}

#[test]
fn a_bad_start_names_its_cause_and_makes_no_store() {
    let taken = Sandbox::start().unwrap();
    let address = taken.url().replace("http://", "");
    for (key, flags, cause) in [
        ("short", ["--listen", "0"], "at least 8"),
        (TOKEN, ["--listen", "0"], "your real token"),
        ("", ["--listen", &address], "cannot listen on"),
        ("", ["--listen", "shop.example"], "an IP address and a port"),
        ("", ["--cap-period", "0"], "cannot be 0"),
    ] {
        let user = User::of(&taken.url()).with("SDO_SERVE_KEY", key);
        let ran = user.run(&[&["serve", "--store", "run.db"], &flags[..]].concat());
        assert!(ran.err.contains(cause) && !user.path("run.db").exists(), "{}", ran.err);
    }
}
