//! Ctrl-C: the first lets the calls in flight be stored, and the second quits.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{io, process};

use sdo_ureq::Stop;

use crate::console;

pub(crate) const INTERRUPTED: u8 = 130;

#[derive(Clone, Default)]
pub(crate) struct Interrupt {
    pub(crate) stop: Stop,
    is_spending: Arc<AtomicBool>,
    /// If there is no store to wait for: what to say before quitting.
    last_words: Option<&'static str>,
}

impl Interrupt {
    pub(crate) fn listen() -> io::Result<Self> {
        Interrupt::default().installed()
    }

    /// Quits on the first signal, with these words if spending has started.
    pub(crate) fn quit_saying(last_words: &'static str) -> io::Result<Self> {
        Interrupt { last_words: Some(last_words), ..Interrupt::default() }.installed()
    }

    /// Until this is called, there is nothing to wait for.
    pub(crate) fn start_spending(&self) {
        self.is_spending.store(true, Ordering::SeqCst);
    }

    /// From now on a signal quits at once again.
    pub(crate) fn end_spending(&self) {
        self.is_spending.store(false, Ordering::SeqCst);
    }

    fn installed(self) -> io::Result<Self> {
        self.clone().install()?;
        Ok(self)
    }

    fn heed(&self) {
        if self.stop.is_stopped() || !self.is_spending.load(Ordering::SeqCst) {
            process::exit(INTERRUPTED.into());
        }
        if let Some(last_words) = self.last_words {
            console::say(format_args!("\nsdo: {last_words}"));
            process::exit(INTERRUPTED.into());
        }
        self.stop.stop();
        console::say(
            "\nfinishing the calls in flight; Ctrl-C again quits and leaves them uncertain",
        );
    }

    #[cfg(unix)]
    fn install(self) -> io::Result<()> {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
        // With SIGXFSZ caught, a limit on file size is a failed write, as a full disk is.
        let hang_up = (!ignores_hang_up()).then_some(SIGHUP);
        let caught = [SIGINT, SIGTERM, SIGXFSZ].into_iter().chain(hang_up);
        let mut signals = signal_hook::iterator::Signals::new(caught)?;
        let listen = move || {
            for signal in &mut signals {
                // Supervisors and shells often send these twice at once, and have SIGKILL for haste.
                if signal == SIGINT || (signal != SIGXFSZ && !self.stop.is_stopped()) {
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

/// Whether the program runs under `nohup`, whose user wants it to outlive the terminal. Catching
/// the signal would undo that.
#[cfg(unix)]
fn ignores_hang_up() -> bool {
    // No safe call reads a signal's disposition. Linux lists it, and elsewhere a child inherits it.
    if cfg!(target_os = "linux") {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
        return ignored
            .and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok())
            .is_some_and(|mask| mask & 1 == 1);
    }
    let survivor = process::Command::new("/bin/sh").args(["-c", "kill -HUP $$"]).output();
    survivor.is_ok_and(|output| output.status.success())
}
