//! One call, on any service.

use sdo_proto::machine::{Tick, Time};

use crate::Input;
use crate::model::{CheckedCall, Client, Limits, Status};

/// Each reply and fault is delivered, refused, retried and billed just as the service's rules say,
/// so a billed reply is never retried; and no error shows the token, however it was echoed.
pub fn classify(input: &mut Input<'_>) {
    let limits = Limits::new(input);
    let client = Client::new(input, limits);
    let (order, call) = client.call(input);
    let mut checked = CheckedCall::new(&client, order, call);
    let mut now = Time::EPOCH;
    loop {
        let random = input.number(0..=200_000) as u128;
        match checked.step(input, &Tick::new(now, random)) {
            Status::Sent => drop(checked.answer(input, false)),
            Status::Pausing(until) => now = until,
            Status::Over => return,
            status => panic!("{status:?}, with no limit set"),
        }
    }
}
