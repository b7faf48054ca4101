//! The Ping a host action.

use std::io::ErrorKind;
use std::net::{TcpStream, ToSocketAddrs};
use std::process::Command;
use std::time::Duration;

use penstock_core::{Error, LogLevel, Result, quoted};
use penstock_hop_pipeline::Outcome;
use penstock_process::Process;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::network::interruptibly;
use crate::{Action, ActionContext};

const ECHO_PORT: u16 = 7;

/// Succeeds if a host answers.
///
/// # Differences from Hop
/// - The host is one name. It cannot carry options for the `ping` program.
/// - `systemPing` always asks the TCP echo port, as Hop does unless it runs as root.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Ping {
    /// The host's name or address.
    hostname: String,
    /// How to ask.
    pingtype: Method,
    /// How many packets the `ping` program sends; empty for 2.
    #[serde(alias = "nbrpaquets")]
    nbr_packets: String,
    /// The milliseconds to wait for the echo port; empty for 300.
    timeout: String,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
enum Method {
    /// Connects to the echo port. A refusal is an answer too.
    #[serde(rename = "systemPing")]
    EchoPort,
    /// Tries the echo port, and then the program.
    #[serde(rename = "bothPings")]
    Both,
    /// Runs the `ping` program.
    #[default]
    #[serde(rename = "classicPing", other)]
    Program,
}

impl Action for Ping {
    fn run(&self, cx: &ActionContext, _: &mut Outcome) -> Result<bool> {
        let host = cx.resolve(&self.hostname)?.trim().to_owned();
        if host.is_empty() || host.starts_with('-') || host.contains(char::is_whitespace) {
            return Err(Error::invalid(format!("{} is not a host name", quoted(&host))));
        }
        let answers = match self.pingtype {
            Method::Program => self.by_program(cx, &host)?,
            Method::EchoPort => self.by_echo_port(cx, &host)?,
            Method::Both => self.by_echo_port(cx, &host)? || self.by_program(cx, &host)?,
        };
        if answers { Ok(true) } else { Err(Error::failed(format!("{host} does not answer"))) }
    }
}

impl Ping {
    fn by_program(&self, cx: &ActionContext, host: &str) -> Result<bool> {
        let count: u32 = cx.number("the number of packets", &self.nbr_packets)?.unwrap_or(2);
        let process = Process::start(Command::new("ping").args(["-c", &count.to_string(), host]))
            .map_err(|cause| {
            Error::io("run", "ping", cause).hint("install it, or choose the system ping")
        })?;
        Ok(process.finish(cx.run, |_, line| cx.log(LogLevel::Detailed, line))? == 0)
    }

    fn by_echo_port(&self, cx: &ActionContext, host: &str) -> Result<bool> {
        let millis = cx.number("the timeout", &self.timeout)?.unwrap_or(300);
        let timeout =
            if millis == 0 { crate::network::PATIENCE } else { Duration::from_millis(millis) };
        let place = (host.to_owned(), ECHO_PORT);
        interruptibly(cx.run, move || {
            Ok(place.to_socket_addrs().into_iter().flatten().any(|address| {
                let connection = TcpStream::connect_timeout(&address, timeout);
                connection.err().is_none_or(|cause| cause.kind() == ErrorKind::ConnectionRefused)
            }))
        })
    }
}
