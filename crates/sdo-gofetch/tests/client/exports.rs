use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};

use sdo_gofetch::GoFetch;
use sdo_mock::{Reply, Server, TOKEN};
use sdo_proto::{ErrorKind, Request, Result, Settings};
use sdo_reqwest::Async;
use sdo_ureq::{Blocking, Network};
use serde_json::json;

const SIZE: usize = 3 << 20;
const SIGNED: &str =
    "/b/a%20b+c/x.gz?Credential=AKID%2f1%2Fs3&Empty=&Signature=9f31c7d2+e05b/48aa==";

type Save = fn(Settings, &Path) -> Result<u64>;

const DRIVERS: [Save; 2] = [
    |settings, path| {
        let driver = Blocking::new().with_network(Network::new().no_proxy());
        GoFetch::new(driver, settings)?.feed("creators").download("x").to_file(path)
    },
    |settings, path| {
        let driver = Async::new().with_network(Network::new().no_proxy());
        let download = GoFetch::new(driver, settings)?.feed("creators").download("x");
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?
            .block_on(download.to_file(path))
    },
];

fn content() -> Vec<u8> {
    (0..=250).collect::<Vec<u8>>().repeat(SIZE / 250)[..SIZE].to_vec()
}

/// Saves an export over an old file. Gives the outcome, the file, and what storage was asked.
fn save_over_old(save: Save, stored: Reply) -> (Result<u64>, Vec<u8>, Vec<Request>) {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let noting = asked.clone();
    let storage = Server::start(move |request| {
        noting.lock().unwrap().push(request);
        stored.clone()
    });
    let storage = storage.unwrap();
    let export = json!({"id": "x", "byte_size": SIZE, "url": storage.url() + SIGNED});
    let api = Server::start(move |_| Reply::json(&export)).unwrap();

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rows.jsonl.gz");
    fs::write(&path, "old").unwrap();
    let outcome = save(Settings::new().token(TOKEN).base_url(api.url()), &path);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "a temporary file is left");
    (outcome, fs::read(path).unwrap(), std::mem::take(&mut asked.lock().unwrap()))
}

#[test]
fn a_whole_export_replaces_the_old_file_and_storage_sees_no_key() {
    for save in DRIVERS {
        let (outcome, file, asked) = save_over_old(save, Reply::new(200).body(content()));
        assert_eq!(outcome.unwrap(), SIZE as u64);
        assert!(file == content());
        assert_eq!(asked[0].uri(), SIGNED);
        assert!(asked[0].headers().values().all(|value| !value.to_str().unwrap().contains(TOKEN)));
    }
}

#[test]
fn an_export_that_does_not_come_whole_leaves_the_old_file() {
    // With no length in the head, the end of the connection looks like the end of the body.
    let unframed =
        [b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n", &content()[..SIZE / 2]].concat();
    let failures = [
        (Reply::new(200).body(content()).cut(), ErrorKind::Transport),
        (Reply::raw(unframed), ErrorKind::Decode),
        (Reply::new(302).body(content()), ErrorKind::Api(sdo_proto::ApiKind::Other)),
    ];
    for save in DRIVERS {
        for (stored, kind) in failures.clone() {
            let (outcome, file, asked) = save_over_old(save, stored);
            assert_eq!(outcome.unwrap_err().kind(), kind);
            assert!(file == b"old");
            assert_eq!(asked.len(), 1);
        }
    }
}
