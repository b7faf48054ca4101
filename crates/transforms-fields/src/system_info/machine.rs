//! Figures that Linux gives about the machine and the process. Elsewhere there are none.

use std::fs;
use std::net::Ipv4Addr;

pub(super) fn machine_bytes(name: &str) -> Option<i64> {
    bytes_in("/proc/meminfo", name)
}

pub(super) fn process_bytes(name: &str) -> Option<i64> {
    bytes_in("/proc/self/status", name)
}

fn bytes_in(file: &str, name: &str) -> Option<i64> {
    let text = fs::read_to_string(file).ok()?;
    let line = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
    line.split_whitespace().next()?.parse::<i64>().ok()?.checked_mul(1024)
}

pub(super) fn cpu_millis() -> Option<i64> {
    const MILLIS_PER_TICK: i64 = 10;
    const FIELDS_BEFORE_TIMES: usize = 11;
    let text = fs::read_to_string("/proc/self/stat").ok()?;
    let (_, after_name) = text.rsplit_once(')')?;
    let user_and_system = after_name.split_whitespace().skip(FIELDS_BEFORE_TIMES).take(2);
    user_and_system.map(|ticks| Some(ticks.parse::<i64>().ok()? * MILLIS_PER_TICK)).sum()
}

/// The first IPv4 address that is not the loopback one, or else that.
pub(super) fn ip_address() -> Ipv4Addr {
    let routes = fs::read_to_string("/proc/net/fib_trie").unwrap_or_default();
    let pairs = routes.lines().zip(routes.lines().skip(1));
    let own = pairs.filter(|(_, kind)| kind.ends_with("host LOCAL"));
    let mut addresses =
        own.filter_map(|(line, _)| line.rsplit(' ').next()?.parse::<Ipv4Addr>().ok());
    addresses.find(|address| !address.is_loopback()).unwrap_or(Ipv4Addr::LOCALHOST)
}
