//! What another process has used. Only Linux tells.

use std::fs;
use std::process::Child;

/// Unlike a wall time, it holds on a busy machine.
pub(crate) fn cpu_ms(process: &Child) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{}/stat", process.id())).unwrap_or_default();
    // User and system time, in hundredths of a second.
    let ticks = stat.split(' ').skip(13).take(2).filter_map(|field| field.parse::<f64>().ok());
    ticks.sum::<f64>() * 10.0
}

pub(crate) fn memory(process: &Child) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{}/status", process.id())).ok()?;
    let megabytes = |name| {
        let line = status.lines().find_map(|line| line.strip_prefix(name))?;
        Some(line.trim_end_matches("kB").trim().parse::<u64>().ok()? / 1024)
    };
    Some(format!("{} MiB resident, {} at the peak", megabytes("VmRSS:")?, megabytes("VmHWM:")?))
}
