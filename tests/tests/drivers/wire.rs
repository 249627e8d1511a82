use std::io::{Read, Write};
use std::sync::mpsc;
use std::time::Duration;

use sdo_proto::{Billing, ErrorKind, Scrape};

use crate::support::{OK, TARGET, answering, both, client, listen, read_head, settings};

#[test]
fn odd_replies_are_still_pages() {
    let many: String =
        (0..600).map(|n| format!("Set-Cookie: c{n}={}\r\n", "v".repeat(300))).collect();
    let replies = [
        format!("HTTP/1.1 200 OK\r\n{many}Content-Length: 2\r\n\r\nok"),
        "HTTP/1.1 200 OK\r\nno colon\r\nBad Name: 1\r\nContent-Length: 2\r\n\r\nok".into(),
        "HTTP/1.1 200 OK\r\nSpaced : 1\r\nContent-Length: 2\r\nContent-Length: 2\r\n\r\nok".into(),
        "HTTP/1.1 200\nContent-Length: 2\n\nok".into(),
        "HTTP/1.0 200 OK\r\n\r\nok".into(),
        format!("\r\nHTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early\r\nLink: </a>\r\n\r\n{OK}"),
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1;x=y\r\no\r\n1\r\nk\r\n0\r\nT: 1\r\n\r\n".into(),
    ];
    for (reply, driver) in replies.iter().flat_map(|reply| both().map(|driver| (reply, driver))) {
        let outcome = driver.scrape(&answering(reply.clone()));
        let text = outcome.as_ref().map(|page| page.text()).ok();
        assert_eq!(text.as_deref(), Some("ok"), "{}: {reply:.80}: {outcome:?}", driver.name());
    }
}

#[test]
fn folded_and_non_ascii_header_values_arrive() {
    let reply = b"HTTP/1.1 200 OK\r\nA: one\r\n two\r\nB: caf\xe9\r\nContent-Length: 0\r\n\r\n";
    for driver in both() {
        let page = driver.scrape(&answering(reply)).unwrap();
        assert_eq!(page.headers()["a"], "one two");
        assert_eq!(page.headers()["b"].as_bytes(), b"caf\xe9");
    }
}

#[test]
fn unreadable_replies_may_have_been_billed() {
    let replies = [
        "SSH-2.0-OpenSSH\r\n\r\n".to_owned(),
        "HTTP/1.1 2x0 OK\r\n\r\n".into(),
        "HTTP/1.1 200 OK\r\nContent-Le".into(),
        "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 3\r\n\r\nok!".into(),
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nok".into(),
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n".into(),
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\nok\r\n0\r\n\r\n".into(),
        format!("HTTP/1.1 200 OK\r\nEndless: {}", "x".repeat(1 << 20)),
    ];
    for (reply, driver) in replies.iter().flat_map(|reply| both().map(|driver| (reply, driver))) {
        let error = driver.scrape(&answering(reply.clone())).unwrap_err();
        let outcome = (error.kind(), error.billing());
        assert_eq!(
            outcome,
            (ErrorKind::Transport, Billing::Maybe),
            "{}: {reply:.80}",
            driver.name()
        );
    }
}

#[test]
fn a_reset_is_not_the_end_of_a_body() {
    let address = listen(|mut stream| {
        read_head(&mut stream);
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\nthe start").unwrap();
        socket2::SockRef::from(&stream).set_linger(Some(Duration::ZERO)).unwrap();
    });
    for driver in both() {
        let error = driver.scrape(&format!("http://{address}")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Transport);
    }
}

#[test]
fn both_stacks_send_the_same_request_and_replay_no_cookie() {
    let (sender, heads) = mpsc::channel();
    let address = listen(move |mut stream| {
        while let Some(head) = read_head(&mut stream) {
            if head.starts_with("DELETE") {
                stream.read_exact(&mut [0; 3]).unwrap();
            }
            sender.send(head).unwrap();
            stream
                .write_all(b"HTTP/1.1 200 OK\r\nSet-Cookie: a=1\r\nContent-Length: 0\r\n\r\n")
                .unwrap();
        }
    });
    let (client, drivers) = (client(settings(&format!("http://{address}"))), both());
    let scrape = Scrape::new("https://e.com/it's/../\"é\"").header("Sd-X.y", "1");
    for (scrape, length) in [
        (scrape.clone(), None),
        (scrape.clone().method("POST"), Some("content-length: 0")),
        (scrape.method("DELETE").data("a=1"), Some("content-length: 3")),
    ] {
        let [ureq, reqwest] = drivers.each_ref().map(|driver| {
            driver.run(client.scrape(&scrape)).unwrap();
            let mut lines: Vec<_> = heads.recv().unwrap().lines().map(str::to_owned).collect();
            lines.sort();
            lines
        });
        assert_eq!(ureq, reqwest);
        let line = |name| ureq.iter().map(String::as_str).find(|line| line.starts_with(name));
        assert_eq!((line("content-length"), line("cookie")), (length, None));
    }
}

#[test]
fn bytes_after_a_reply_are_not_taken_for_the_next() {
    let stale = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nstale";
    let address = listen(move |mut stream| {
        while read_head(&mut stream).is_some() {
            let _ = stream.write_all(format!("{OK}{stale}").as_bytes());
        }
    });
    for driver in both() {
        assert_eq!(driver.scrape(&format!("http://{address}")).unwrap().text(), "ok");
        let second = driver.scrape(&format!("http://{address}"));
        assert!(!second.is_ok_and(|page| page.text() == "stale"), "{}", driver.name());
    }
}

#[test]
fn the_deadline_covers_a_body_that_drips() {
    let address = listen(|mut stream| {
        read_head(&mut stream);
        let mut next = &b"HTTP/1.1 200 OK\r\nContent-Length: 99999999\r\n\r\n"[..];
        while stream.write_all(next).is_ok() {
            std::thread::sleep(Duration::from_millis(5));
            next = b"x";
        }
    });
    let settings = settings(&format!("http://{address}")).timeout(Duration::from_millis(300));
    for driver in both() {
        let error = driver.run(client(settings.clone()).scrape(TARGET)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Timeout, "{error}");
    }
}
