//! With `log` and `tracing` at their most verbose, and a server that echoes every request.

mod support;

use std::io::{self, Write};
use std::sync::Mutex;

use sdo_gofetch::GoFetch;
use sdo_proto::machine::Call;
use sdo_proto::{Direct, Fetch, SansIo, Settings};
use sdo_ureq::Network;
use sdo_zenrows::ZenRows;

use self::support::{TARGET, TOKEN, both_on, client, listen, read_head, settings};

static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct Log;

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A server whose reply is `reply` of the request's head.
fn echoing(reply: fn(&str) -> String) -> String {
    let address = listen(move |mut stream| {
        let head = read_head(&mut stream).unwrap().replace("\r\n", " ").repeat(12);
        let _ = stream.write_all(reply(&head).as_bytes());
    });
    format!("http://{address}")
}

fn calls(origin: &str) -> Vec<Call<()>> {
    let (scrapedo, zenrows) =
        (client(settings(origin)), ZenRows::new(SansIo, settings(origin)).unwrap());
    let direct = Direct::new(SansIo, Settings::new().retries(0)).unwrap();
    let fetch = Fetch::new(format!("{origin}/{TOKEN}?key={TOKEN}")).header("Authorization", TOKEN);
    let gofetch = GoFetch::new(SansIo, settings(origin)).unwrap();
    vec![
        gofetch.jobs().status("job-1").map(drop),
        gofetch.feed("creators").download("export-1").map(drop),
        scrapedo.scrape(TARGET).map(drop),
        scrapedo.plugin("google/search", &[("q", "kettle")]).map(drop),
        scrapedo.usage().map(drop),
        scrapedo.jobs().status("job-1").map(drop),
        zenrows.scrape(TARGET).map(drop),
        direct.scrape(fetch).map(drop),
    ]
}

/// ureq dumps the wire in rows of 16 bytes, so any eight in a row count, as text or in hex.
fn shows(log: &str, secret: &str) -> bool {
    let unspaced = log.replace(' ', "");
    secret.as_bytes().windows(8).any(|piece| {
        let hex: String = piece.iter().map(|byte| format!("{byte:02x}")).collect();
        unspaced.contains(&hex) || unspaced.contains(str::from_utf8(piece).unwrap())
    })
}

#[test]
fn no_credential_is_logged() {
    tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE).with_writer(|| Log).init();
    let sized = echoing(|echo| {
        let length = echo.len();
        format!(
            "HTTP/1.1 200 OK\r\nConnection: close\r\nEcho: {echo}\r\nContent-Length: {length}\r\n\r\n{echo}"
        )
    });
    let chunked = echoing(|echo| {
        let chunk = format!("{:x};a=b\r\n{echo}\r\n", echo.len());
        format!(
            "HTTP/1.1 200 OK\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n{chunk}{chunk}0\r\n\r\n"
        )
    });
    let refusing = echoing(|echo| format!("HTTP/1.1 502 Bad\r\n\r\n{{\"message\": \"{echo}\"}}"));
    let garbled = echoing(|echo| format!("{echo}\r\n\r\n"));
    let direct = Network::new().no_proxy();
    let proxied = Network::new().proxy(&sized.replace("://", "://user:proxy-password@")).unwrap();

    for driver in [direct, proxied].iter().flat_map(both_on) {
        for origin in [&sized, &chunked, &refusing, &garbled] {
            for call in calls(origin) {
                let _ = driver.run(call);
            }
        }
        // Keeping a body from the log must not change it.
        for origin in [&sized, &chunked] {
            let page = driver.scrape(origin).unwrap();
            assert!(page.text().is_ascii() && page.text().matches(TOKEN).count() % 12 == 0);
            assert!(page.text().starts_with("GET "));
        }
    }

    let log = String::from_utf8(LOG.lock().unwrap().clone()).unwrap();
    assert!(
        shows(&log, "transfer-encoding") && log.contains("hyper_util") && log.contains("attempt")
    );
    let basic = "dXNlcjpwcm94eS1wYXNzd29yZA";
    assert_eq!([TOKEN, "proxy-password", basic].map(|secret| shows(&log, secret)), [false; 3]);
}
