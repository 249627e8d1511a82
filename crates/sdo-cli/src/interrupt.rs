//! Ctrl-C: the first lets the calls in flight be stored, and the second quits.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{io, process};

use sdo_ureq::Stop;

use crate::console;

pub(super) const INTERRUPTED: u8 = 130;

#[derive(Clone, Default)]
pub(super) struct Interrupt {
    pub(super) stop: Stop,
    is_spending: Arc<AtomicBool>,
}

impl Interrupt {
    pub(super) fn listen() -> io::Result<Self> {
        let interrupt = Interrupt::default();
        interrupt.clone().install()?;
        Ok(interrupt)
    }

    /// Until this is called, there is nothing to wait for.
    pub(super) fn start_spending(&self) {
        self.is_spending.store(true, Ordering::SeqCst);
    }

    fn heed(&self) {
        if self.stop.is_stopped() || !self.is_spending.load(Ordering::SeqCst) {
            process::exit(INTERRUPTED.into());
        }
        self.stop.stop();
        console::say(
            "\nfinishing the calls in flight; Ctrl-C again quits and leaves them uncertain",
        );
    }

    #[cfg(unix)]
    fn install(self) -> io::Result<()> {
        use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
        // With SIGXFSZ caught, a limit on file size is a failed write, as a full disk is.
        let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGXFSZ])?;
        let listen = move || {
            for signal in &mut signals {
                // Supervisors often send SIGTERM twice at once, and have SIGKILL for haste.
                if signal == SIGINT || (signal == SIGTERM && !self.stop.is_stopped()) {
                    self.heed();
                }
            }
        };
        std::thread::Builder::new().spawn(listen).map(drop)
    }

    #[cfg(not(unix))]
    fn install(self) -> io::Result<()> {
        ctrlc::set_handler(move || self.heed()).map_err(io::Error::other)
    }
}
