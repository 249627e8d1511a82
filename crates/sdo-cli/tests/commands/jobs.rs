use std::fs;

use sdo_mock::{Reply, Sandbox};
use serde_json::{Value, json};

use crate::user::{Gateway, URL, User, pairs, query, words};

#[test]
fn a_job_is_created_awaited_read_and_listed() {
    let sandbox = Sandbox::builder().job_polls(1).start().unwrap();
    let user = User::of(&sandbox.url());
    let created = user.run(&["jobs", "create", URL, "https://e.com/"]).exits(0);
    let created = created.says("created job job-1 (2 tasks)").json();
    assert_eq!(user.run(&words("jobs wait job-1")).exits(0).json()["Status"], "success");
    assert_eq!(
        user.run(&words("jobs status job-1")).exits(0).json()["TaskIDs"],
        created["TaskIDs"]
    );

    let task = created["TaskIDs"][0].as_str().unwrap();
    let result = user.run(&["jobs", "result", "job-1", task]).exits(0);
    assert_eq!(result.err, format!("status=200 url={URL} task={task} state=success\n"));
    let lines = |command| -> Vec<Value> {
        let ran = user.run(&words(command)).exits(0);
        ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let results = lines("jobs results job-1");
    assert_eq!((results.len(), results[0]["Content"].as_str()), (2, Some(&*result.out)));
    let selected = &lines("jobs results job-1 --select title=title")[0];
    assert!(selected["Fields"]["title"].is_string() && selected.get("Content").is_none());

    let list = user.run(&words("jobs list")).exits(0).says("page 1 of 1 (1 jobs in total)").json();
    assert_eq!(list["Jobs"][0]["JobID"], "job-1");
    user.run(&words("jobs cancel job-1")).exits(1);
    user.run(&words("jobs status job-9")).exits(1).says("status=404");
}

#[test]
fn a_job_that_has_not_ended_is_exit_4_and_a_cancelled_one_exit_1() {
    let sandbox = Sandbox::builder().job_polls(10_000).start().unwrap();
    let user = User::of(&sandbox.url());
    user.run(&["jobs", "create", URL]).exits(0);
    user.run(&words("jobs wait job-1 --max-wait 1")).exits(4).says("job-1");
    assert_eq!(user.run(&words("jobs cancel job-1")).exits(0).says("canceled job job-1").out, "");
    assert_eq!(user.run(&words("jobs wait job-1")).exits(1).json()["Status"], "canceled");
    user.run(&words("jobs results job-1")).exits(1).says("1 of 1 tasks gave no page");
}

#[test]
fn more_urls_than_a_job_takes_become_several_jobs() {
    let urls: Vec<_> = (0..1001).map(|number| format!("http://a/{number}")).collect();
    let ran = User::new().run(&words(&format!("jobs create --sandbox {}", urls.join(" "))));
    ran.exits(0).says("(1000 tasks)").says("(1 tasks)");
}

#[test]
fn targets_come_from_a_table_once_each_or_not_at_all() {
    let gateway = Gateway::answering(Reply::json(json!({ "JobID": "j" })));
    let create =
        |table: &str| gateway.user().pipe(table.as_bytes(), &words("jobs create --input -"));
    create(&format!("SKU;URL\r\n1;{URL}\r\n2; {URL} \r\n")).exits(0);
    assert_eq!(*gateway.request().body(), json!({ "Targets": [URL] }).to_string().into_bytes());
    create(&format!("{URL}\nshop/2\n")).exits(2).says("line 2");
    create(&json!({ "url": URL, "render": true }).to_string()).exits(2).says("--option");
    create("").exits(2);
    assert!(gateway.requests().is_empty());
}

#[test]
fn a_tasks_state_decides_the_exit_code() {
    for (state, code) in
        [("success", 0), ("Pending", 4), ("rotating", 4), ("error", 1), ("novel", 1)]
    {
        let task = json!({ "Status": state, "Content": "aGk=", "Base64EncodedContent": true });
        let gateway = Gateway::answering(Reply::json(task));
        let ran = gateway.user().run(&words("jobs result j t")).exits(code).says(state);
        assert_eq!(ran.out, if code == 0 { "hi" } else { "" });
        let ran = gateway.user().run(&words("jobs result j t --json")).exits(code);
        assert_eq!(ran.err, "");
        let shown = ran.json();
        assert_eq!(
            (&shown["Status"], shown.get("ResponseHeaders")),
            (&json!(state), Some(&Value::Null))
        );
    }
}

#[test]
fn options_are_json_or_text_and_the_last_wins() {
    let gateway = Gateway::answering(Reply::json(json!({ "JobID": "j" })));
    let options =
        "--option A=1 --option A=true --option B=us --option C=null --option D={\"E\":[]}";
    let ran = gateway.user().run(&words(&format!("jobs create {URL} {options}"))).exits(0);
    assert_eq!(ran.json(), json!({ "JobID": "j", "Message": "", "TaskIDs": null }));
    let body: Value = serde_json::from_slice(gateway.request().body()).unwrap();
    assert_eq!(
        body,
        json!({ "A": true, "B": "us", "C": "null", "D": { "E": [] }, "Targets": [URL] })
    );
}

#[test]
fn plugin_parameters_come_from_a_flag_a_file_or_stdin() {
    let gateway = Gateway::answering(Reply::json(json!({ "JobID": "j" })));
    let (user, params) = (gateway.user(), r#"[{"q":"é"}]"#);
    let utf16: Vec<u8> =
        format!("\u{feff}{params}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(user.path("utf16.json"), utf16).unwrap();
    fs::write(user.path("latin1.json"), b"[{\"q\":\"\xe9\"}]").unwrap();
    let create = |stdin: &[u8], flags: &str| {
        user.pipe(stdin, &words(&format!("jobs create-plugin a/b {flags}")))
    };
    for flags in [&format!("--params {params}"), "--params-file -", "--params-file utf16.json"] {
        create(params.as_bytes(), flags).exits(0);
        let body: Value = serde_json::from_slice(gateway.request().body()).unwrap();
        assert_eq!(body["Plugin"]["Params"], json!([{ "q": "é" }]), "{flags}");
    }
    for (flags, cause) in [
        ("", "--params"),
        ("--params [] --params-file -", "cannot be used with"),
        ("--params {}", "not a JSON array"),
        ("--params [1]", "object"),
        ("--params-file missing.json", "cannot read"),
        ("--params-file latin1.json", "not UTF-8"),
    ] {
        create(b"", flags).exits(2).says(cause);
    }
    create(&vec![b' '; (8 << 20) + 1], "--params-file -").exits(2).says("8 MiB");
    assert!(gateway.requests().is_empty());
}

#[test]
fn list_filters_reach_the_wire_and_an_empty_page_is_null() {
    let gateway = Gateway::answering(Reply::json(json!({ "Jobs": [] })));
    let flags = "--page 2 --page-size 5 --status error --sort start_time_asc --from 2026-01-31T10:00:00+01:00";
    assert!(
        gateway.user().run(&words(&format!("jobs list {flags}"))).exits(0).json()["Jobs"].is_null()
    );
    let wire =
        "page=2 page_size=5 status=error sort=start_time_asc start_from=2026-01-31T09:00:00Z";
    assert_eq!(query(&gateway.request()), pairs(wire));
    for flag in ["--page=0", "--page-size=101", "--status=late", "--sort=up", "--to=noon"] {
        gateway.user().run(&["jobs", "list", flag]).exits(2).says(flag.split('=').next().unwrap());
    }
}

#[test]
fn a_files_name_as_a_target_points_to_the_input_flag() {
    let gateway = Gateway::answering(Reply::json(json!({ "JobID": "j" })));
    let user = gateway.user();
    fs::write(user.path("links"), URL).unwrap();
    for name in ["links", "mistyped.CSV", "-"] {
        user.run(&["jobs", "create", URL, name]).exits(2).says(&format!("--input {name}"));
    }
    assert!(gateway.requests().is_empty());
    user.run(&["jobs", "create", "https://shop.example/prices.csv"]).exits(0);
}

#[cfg(unix)]
#[test]
fn ctrl_c_finishes_the_submission_in_flight_and_names_its_job() {
    use std::io::{BufRead, BufReader, Read};
    use std::sync::{Arc, Barrier};

    let turn = Arc::new(Barrier::new(2));
    let servers_turn = turn.clone();
    let server = sdo_mock::Server::start(move |_| {
        servers_turn.wait();
        servers_turn.wait();
        Reply::json(json!({ "JobID": "j1" }))
    });
    let user = User::of(&server.as_ref().unwrap().url());
    let urls: String = (0..1001).map(|number| format!("{URL}/{number}\n")).collect();
    fs::write(user.path("urls.txt"), urls).unwrap();
    let mut child = user.spawn(&words("jobs create --input urls.txt"));
    turn.wait();
    let kill = format!("kill -INT {}", child.id());
    assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    let mut stderr = BufReader::new(child.stderr.take().unwrap());
    (&mut stderr).lines().find(|line| line.as_ref().unwrap().contains("Ctrl-C")).unwrap().unwrap();
    turn.wait();

    let (output, mut said) = (child.wait_with_output().unwrap(), String::new());
    stderr.read_to_string(&mut said).unwrap();
    assert_eq!(output.status.code(), Some(130));
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["JobID"], "j1");
    assert!(said.contains("the first 1000 targets were submitted"), "{said}");
}
