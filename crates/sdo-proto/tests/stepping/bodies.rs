//! How much of a body is decoded and kept, and when.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use sdo_proto::Settings;
use sdo_proto::machine::Flow;

use crate::{URL, client, done, reply, sent};

const GZIP: &[(&str, &str)] = &[("content-encoding", "gzip")];

fn gzip(length: usize) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(&vec![b'a'; length]).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn only_a_large_compressed_page_is_left_for_another_thread() {
    // The last member's trailer understates the whole.
    let two_members = [gzip(5000), gzip(1)].concat();
    let table = [
        (200, GZIP, gzip(999), true),
        (200, GZIP, gzip(1000), true),
        (200, GZIP, gzip(1001), false),
        (200, GZIP, two_members, false),
        (200, &[], vec![b'a'; 5000], true),
        (403, GZIP, gzip(5000), true),
        (200, GZIP, vec![0; 10_001], true),
    ];
    let client = client(Settings::new().max_response_bytes(10_000));
    for (row, (status, headers, wire, is_cheap)) in table.into_iter().enumerate() {
        let head = reply(status, headers, ()).into_parts().0;
        let mut receiving = sent(client.scrape(URL)).head(head);
        assert_eq!(receiving.push(&wire) == Flow::More, wire.len() <= 10_000);
        assert_eq!(receiving.decode_within(1000), is_cheap, "row {row}");
    }
}

#[test]
fn a_long_refusal_keeps_its_start_unless_the_cap_cuts_it_first() {
    const READ: usize = 64 << 10;
    for (cap, kept) in [(0, 2048), (READ, 2048), (READ - 1, 0)] {
        let client = client(Settings::new().max_response_bytes(cap));
        for reply in [reply(403, GZIP, gzip(READ + 1)), reply(403, &[], vec![b'a'; READ + 1])] {
            let error = done(sent(client.scrape(URL)).reply(reply)).unwrap_err();
            assert_eq!(error.body(), Some("a".repeat(kept).as_str()), "under a cap of {cap}");
        }
    }
}
