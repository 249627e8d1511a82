//! How a command fails: one message, and an exit code.

use std::fmt::Display;
use std::io;
use std::process::ExitCode;

use sdo_proto::{ApiKind, ConfigKind, Error, ErrorKind};

use crate::console;
use crate::flags::naming_flags;

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

pub(crate) const FAILED: u8 = 1;
pub(crate) const UNUSABLE: u8 = 2;
pub(crate) const AUTH: u8 = 3;
pub(crate) const STILL_RUNNING: u8 = 4;
pub(crate) const NOT_ALL_DONE: u8 = 5;
/// What a shell shows for a program whose reader has left.
const BROKEN_PIPE: u8 = 141;

#[derive(Debug)]
pub(crate) struct Failure {
    code: u8,
    reason: Option<String>,
    points_to_help: bool,
}

impl Failure {
    pub(crate) fn new(code: u8, reason: impl Display) -> Self {
        Failure { code, reason: Some(reason.to_string()), points_to_help: false }
    }

    /// A mistake on the command line.
    pub(crate) fn mistake(reason: impl Display) -> Self {
        Failure { points_to_help: true, ..Failure::new(UNUSABLE, reason) }
    }

    /// An exit code, when all has been said.
    pub(crate) fn silent(code: u8) -> Self {
        Failure { code, reason: None, points_to_help: false }
    }

    pub(crate) fn is_silent(&self) -> bool {
        self.reason.is_none()
    }

    pub(crate) fn with_note(mut self, note: impl Display) -> Self {
        self.reason = self.reason.map(|reason| format!("{reason}; {note}"));
        self
    }

    pub(crate) fn report(self) -> ExitCode {
        if let Some(reason) = self.reason {
            console::say(format_args!("sdo: {reason}"));
        }
        if self.points_to_help {
            console::say("Add --help to see the usage.");
        }
        self.code.into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error.kind() {
            ErrorKind::Config(ConfigKind::NotConfigured)
            | ErrorKind::Api(ApiKind::Auth | ApiKind::InsufficientCredits) => {
                Failure::new(AUTH, error)
            }
            ErrorKind::Config(_) => Failure::mistake(naming_flags(&error.to_string())),
            ErrorKind::TooLarge | ErrorKind::Budget => {
                Failure::new(FAILED, naming_flags(&error.to_string()))
            }
            _ => Failure::new(FAILED, error),
        }
    }
}

impl From<sdo_batch::Error> for Failure {
    fn from(error: sdo_batch::Error) -> Self {
        use sdo_batch::Error::{Differs, Foreign, Input, Io, Newer, Options};
        match error {
            Options(error) => error.into(),
            Io(error) => error.into(),
            Input(_) | Differs(_) | Foreign(_) | Newer { .. } => {
                Failure::new(UNUSABLE, naming_flags(&error.to_string()))
            }
            _ => Failure::new(FAILED, naming_flags(&error.to_string())),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Failure::silent(BROKEN_PIPE),
            _ => Failure::new(FAILED, error),
        }
    }
}
