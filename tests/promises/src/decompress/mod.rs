//! Content codings.

mod reference;
mod streams;

use sdo_proto::http::Response;
use sdo_proto::machine::{Flow, Step, Tick, Time};
use sdo_proto::{ApiKind, Direct, ErrorKind, Page, Result, SansIo, Settings, redact};

use self::reference::Failure;
pub(crate) use self::streams::Coding;
use crate::Input;

/// The cap holds to the byte, chunk borders do not matter, and the body is the one that another
/// decoder gets. A refusal stays a refusal whatever its body.
pub fn decompress(input: &mut Input<'_>) {
    let (plain, codings, wire) = streams::body(input);
    let near = |size: usize| [size.saturating_sub(1).max(1), size.max(1), size + 1];
    let cap = match input.number(0..=3) {
        0 | 1 => 1 << 18,
        2 => input.pick(&near(plain.len())),
        _ => input.pick(&near(wire.len())),
    };
    let status = if input.one_in(6) { 403 } else { 200 };
    let mut reply = Response::builder().status(status);
    for line in streams::header_lines(input, &codings) {
        reply = reply.header("content-encoding", line);
    }
    if input.one_in(4) {
        reply = reply.header("content-length", input.pick(&[wire.len(), 0, 1, usize::MAX >> 1]));
    }
    let reply = reply.body(wire.as_slice()).expect("a legal head");

    let whole = receive(&reply, cap, || usize::MAX, None);
    let early = input.one_in(2).then(|| input.pick(&[0, 1, 600, plain.len(), cap - 1]));
    let pieces = receive(&reply, cap, || input.pick(&[4096, 0, 1, 2, 7, 100]), early);
    assert!(summary(&whole) == summary(&pieces), "in one piece {whole:?}, in several {pieces:?}");

    match (reference::decode(&codings, &wire, cap), whole) {
        (expected, Err(error)) if status == 403 => {
            assert_eq!(error.kind(), ErrorKind::Api(ApiKind::Status));
            if let Some(body) = expected.ok().filter(|body| body.len().max(wire.len()) <= 1 << 16) {
                let text = redact(&String::from_utf8_lossy(&body));
                assert_eq!(error.body(), Some(&*String::from_iter(text.chars().take(2048))));
                input.reach("refusal");
            }
        }
        (Ok(body), Ok(page)) if status == 200 => {
            assert!(page.bytes() == body, "{codings:?} gave another body");
            input.reach(if body.len() == cap { "at the cap" } else { "under the cap" });
            input.reach(if codings.len() > 1 { "stacked" } else { "single" });
        }
        (Err(Failure::Over), Err(error)) => {
            // A decoder that reads ahead may meet damage that lies past the cap.
            let is_damaged =
                || matches!(reference::decode(&codings, &wire, 1 << 24), Err(Failure::Damaged));
            let is_right = error.kind() == ErrorKind::TooLarge
                || (error.kind() == ErrorKind::Decode && is_damaged());
            assert!(is_right, "{codings:?} {wire:02x?}: {error:?}");
            input.reach("over the cap");
        }
        (Err(Failure::Damaged), Err(error)) => {
            // Decoders differ in how far they get before they notice.
            assert!(matches!(error.kind(), ErrorKind::Decode | ErrorKind::TooLarge), "{error:?}");
            input.reach("damaged");
        }
        (expected, outcome) => {
            panic!(
                "{codings:?} {wire:02x?}: {:?}, not {outcome:?}",
                expected.map(|body| body.len())
            )
        }
    }
}

fn summary(outcome: &Result<Page>) -> Result<&[u8], (ErrorKind, Option<&str>)> {
    outcome.as_ref().map(Page::bytes).map_err(|error| (error.kind(), error.body()))
}

fn receive(
    reply: &Response<&[u8]>,
    cap: usize,
    mut chunk: impl FnMut() -> usize,
    decode_within: Option<usize>,
) -> Result<Page> {
    let tick = Tick::new(Time::EPOCH, 0);
    let client = Direct::new(SansIo, Settings::new().max_response_bytes(cap))?;
    let Step::Send(.., attempt) = client.scrape("http://a.example/").step(&tick) else {
        panic!("nothing was sent");
    };
    let (head, mut rest) = reply.clone().into_parts();
    let mut receiving = attempt.head(head);
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(chunk().min(rest.len()));
        rest = after;
        if receiving.push(piece) == Flow::Stop {
            break;
        }
        assert!(reply.body().len() - rest.len() <= cap, "read on past the cap");
    }
    if let Some(limit) = decode_within {
        receiving.decode_within(limit);
    }
    match receiving.finish(Ok(())).step(&tick) {
        Step::Done(outcome) => outcome,
        step => panic!("a whole reply led to {step:?}"),
    }
}
