//! The manual's commands work, and its snippets are tests. `docs/checks.md` explains the labels.

use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Only a command that waits for ever takes this long.
const PATIENCE: Duration = Duration::from_secs(180);

struct Page {
    /// The path from the checkout.
    name: String,
    blocks: Vec<Block>,
}

struct Block {
    label: String,
    text: String,
}

fn pages() -> Vec<Page> {
    let docs = entries(&Path::new(CHECKOUT).join("docs"));
    let docs = docs.iter().filter(|path| path.extension().is_some_and(|it| it == "md"));
    let names = docs.map(|path| format!("docs/{}", path.file_name().unwrap().display()));
    let read = |name| {
        let text = fs::read_to_string(Path::new(CHECKOUT).join(&name)).unwrap();
        Page { name, blocks: blocks(&text) }
    };
    names.chain(["README.md".to_owned()]).map(read).collect()
}

fn blocks(markdown: &str) -> Vec<Block> {
    let (mut lines, mut blocks) = (markdown.lines(), Vec::new());
    while let Some(label) = lines.find_map(|line| line.trim().strip_prefix("```")) {
        let body = lines.by_ref().take_while(|line| line.trim() != "```");
        let text = body.map(|line| format!("{line}\n")).collect();
        blocks.push(Block { label: label.to_owned(), text });
    }
    blocks
}

/// Nothing, unless `folder` is one.
fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

fn copy_folder(from: &Path, to: &Path) {
    for path in entries(from) {
        fs::create_dir_all(to).unwrap();
        let copy = to.join(path.file_name().unwrap());
        if path.is_dir() {
            copy_folder(&path, &copy);
        } else {
            fs::copy(&path, copy).unwrap();
        }
    }
}

/// A home with `sdo` in `bin`, and a `work` folder that has the checkout's example files.
fn new_home() -> TempDir {
    let home = TempDir::new().unwrap();
    fs::create_dir(home.path().join("bin")).unwrap();
    symlink(env!("CARGO_BIN_EXE_sdo"), home.path().join("bin/sdo")).unwrap();
    for member in entries(&Path::new(CHECKOUT).join("crates")) {
        let copy = home.path().join("work/crates").join(member.file_name().unwrap());
        copy_folder(&member.join("examples"), &copy.join("examples"));
    }
    home
}

/// Runs commands as a user with no token. The error says what went wrong, with the transcript.
fn run(commands: &str) -> Result<(), String> {
    let home = new_home();
    let transcript = home.path().join("transcript");
    let output = File::create(&transcript).unwrap();
    // Whatever would leave the machine comes to this proxy, which hangs up.
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut shell = Command::new("bash")
        .args(["-c", &format!("{}\n{commands}", include_str!("manual.sh"))])
        .current_dir(home.path().join("work"))
        .env_clear()
        .envs(["HOME", "TMPDIR"].map(|name| (name, home.path())))
        .env("PATH", format!("{}/bin:{}", home.path().display(), env::var("PATH").unwrap()))
        .env("ALL_PROXY", format!("http://{}", proxy.local_addr().unwrap()))
        .stdin(Stdio::null())
        .stdout(output.try_clone().unwrap())
        .stderr(output)
        .process_group(0)
        .spawn()
        .unwrap();
    let group = Pid::from_child(&shell);

    let (on_exit, outcomes) = mpsc::channel();
    let on_request = on_exit.clone();
    thread::spawn(move || {
        let status = shell.wait().unwrap();
        on_exit.send(if status.success() { Ok(()) } else { Err(status.to_string()) })
    });
    thread::spawn(move || {
        let _request = proxy.accept();
        on_request.send(Err("a command needs the network".to_owned()))
    });
    let outcome = outcomes.recv_timeout(PATIENCE).unwrap_or(Err("a command hangs".to_owned()));
    let _ = kill_process_group(group, Signal::KILL);
    outcome.map_err(|why| {
        format!("{why}\n{}", String::from_utf8_lossy(&fs::read(transcript).unwrap()))
    })
}

#[test]
fn the_commands_of_each_page_work_in_order() {
    let mut faults = Vec::new();
    for page in pages() {
        let blocks = page.blocks.iter().filter(|block| block.label == "sh");
        let commands: String = blocks.map(|block| block.text.as_str()).collect();
        assert!(page.name != "docs/cli.md" || commands.contains("sdo scrape"));
        faults.extend(run(&commands).err().map(|why| format!("{}: {why}", page.name)));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_wrong_command_is_noticed() {
    for (commands, words) in [
        ("sdo usage --no-such-flag | cat\nsdo version", "exit status: 2"),
        ("sdo serve --no-such-flag", "--no-such-flag"),
        ("sdo serve --store run.db --sandbox\ncurl 'http://127.0.0.1:8788/?token=wrong'", "401"),
        (r#"curl --noproxy '*' "$ALL_PROXY" || true"#, "needs the network"),
    ] {
        let why = run(commands).unwrap_err();
        assert!(why.contains(words), "{commands}: {why}");
    }
}

#[test]
fn every_block_has_a_label_that_says_how_it_is_checked() {
    const LABELS: &str = "sh sh,build sh,bench rust rust,no_run rust,test_harness \
                          csv html json python sql text toml";
    for page in pages() {
        for Block { label, text } in page.blocks {
            assert!(LABELS.split(' ').any(|it| it == label), "{}: {label:?}\n{text}", page.name);
        }
    }
}

#[test]
fn every_page_with_rust_is_a_doctest() {
    let includes = [
        include_str!("../../../sdo-examples/src/lib.rs"),
        include_str!("../../../../tests/src/lib.rs"),
    ]
    .concat();
    for Page { name, blocks } in pages() {
        let has_rust = blocks.iter().any(|block| block.label.starts_with("rust"));
        assert!(
            !has_rust || includes.contains(&format!("../{name}\")")),
            "include {name} in crates/sdo-examples/src/lib.rs"
        );
    }
}
