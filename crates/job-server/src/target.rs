//! Which cluster a job server runs its jobs on.

use std::fmt;
use std::net::TcpStream;
use std::num::NonZeroUsize;
use std::time::Duration;

use penstock_core::{Error, Result, quoted};
use reqwest::blocking::{Client, RequestBuilder};
use url::Url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    Flink,
    Spark,
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Flink => "Flink",
            Self::Spark => "Spark",
        })
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct Target {
    pub(crate) engine: Engine,
    master: Master,
}

#[derive(Clone, PartialEq, Eq)]
enum Master {
    /// Within the job server's process. Spark may be told how many tasks run at once.
    Local(Option<NonZeroUsize>),
    /// Spark's standby masters come after the first.
    Remote { scheme: String, addresses: Vec<Url> },
}

impl Target {
    /// `master` is written as for Flink, Spark or Hop. An empty one is a cluster on this machine.
    pub fn new(engine: Engine, master: &str) -> Result<Self> {
        let parsed = match (engine, master.trim()) {
            (Engine::Flink, "" | "[auto]" | "[local]" | "[collection]")
            | (Engine::Spark, "" | "local[*]") => Some(Master::Local(None)),
            (Engine::Flink, master) if master.contains(',') => None,
            (Engine::Flink, master) => remote(master, &["http", "https"], 8081),
            (Engine::Spark, "local") => Some(Master::Local(Some(NonZeroUsize::MIN))),
            (Engine::Spark, master) if master.starts_with("yarn") || master.starts_with("k8s:") => {
                let error = Error::unsupported(format!("the Spark master {}", quoted(master)));
                return Err(error
                    .hint("start Beam's job server there, and give --runner beam --job-endpoint"));
            }
            (Engine::Spark, master) => match master.strip_prefix("local[") {
                Some(rest) => (rest.strip_suffix(']').and_then(|count| count.parse().ok()))
                    .map(|count| Master::Local(Some(count))),
                None => remote(master, &["spark"], 7077),
            },
        };
        let master = parsed.ok_or_else(|| {
            Error::invalid(format!("{} is no {engine} master", quoted(master))).hint(match engine {
                Engine::Flink => "write HOST:PORT of the JobManager's REST interface, or [local]",
                Engine::Spark => "write spark://HOST:PORT or local[N]",
            })
        })?;
        Ok(Self { engine, master })
    }

    pub fn engine(&self) -> Engine {
        self.engine
    }

    /// The N of Spark's `local[N]`.
    pub fn local_slots(&self) -> Option<NonZeroUsize> {
        match self.master {
            Master::Local(slots) => slots,
            Master::Remote { .. } => None,
        }
    }

    /// As the launcher takes it.
    pub(crate) fn master(&self) -> String {
        match &self.master {
            Master::Local(None) => String::new(),
            Master::Local(Some(count)) => format!("local[{count}]"),
            Master::Remote { scheme, addresses } => {
                let addresses = Vec::from_iter(addresses.iter().map(Url::authority));
                format!("{scheme}://{}", addresses.join(","))
            }
        }
    }

    /// The runners' own clients try for minutes before they give up.
    pub(crate) fn check_reachable(&self) -> Result<()> {
        let Master::Remote { addresses, .. } = &self.master else { return Ok(()) };
        let mut outcome = Err(std::io::ErrorKind::HostUnreachable.into());
        for address in addresses {
            let sockets = address.socket_addrs(|| None).unwrap_or_default();
            for socket in sockets {
                outcome = outcome.or_else(|_| TcpStream::connect_timeout(&socket, CONNECT_TIMEOUT));
            }
        }
        let cluster = format!("the {} cluster at {}", self.engine, self.master());
        outcome.map(drop).map_err(|cause| Error::io("reach", cluster, cause))
    }

    /// On a Flink cluster: cancels the jobs of this name, and says whether there were none left.
    pub fn cancel_jobs_named(&self, name: &str) -> Result<bool> {
        let (master, client) = (self.master(), Client::new());
        let send = |request: RequestBuilder| {
            let answer = request.send().and_then(|own| own.error_for_status()?.text());
            answer.map_err(|cause| Error::failed(format!("Flink does not answer: {cause}")))
        };
        let overview = send(client.get(format!("{master}/jobs/overview")))?;
        let overview: serde_json::Value = serde_json::from_str(&overview).map_err(Error::failed)?;
        let mut none_left = true;
        for job in overview["jobs"].as_array().into_iter().flatten() {
            let text = |key: &str| job[key].as_str().unwrap_or_default();
            if text("name").contains(name)
                && !["FINISHED", "FAILED", "CANCELED"].contains(&text("state"))
            {
                none_left = false;
                send(client.patch(format!("{master}/jobs/{}?mode=cancel", text("jid"))))?;
            }
        }
        Ok(none_left)
    }
}

/// The first of `schemes` is the default.
fn remote(master: &str, schemes: &[&str], default_port: u16) -> Option<Master> {
    let (scheme, hosts) = master.split_once("://").unwrap_or((schemes[0], master));
    let address = |host| {
        // A scheme that the parser does not know keeps it from dropping a port of 80 or 443.
        let mut url = Url::parse(&format!("tcp://{host}")).ok()?;
        url.set_port(url.port().or(Some(default_port))).ok()?;
        (matches!(url.path(), "" | "/") && !url.authority().contains('@')).then_some(url)
    };
    let addresses = hosts.split(',').map(address).collect::<Option<_>>()?;
    schemes.contains(&scheme).then(|| Master::Remote { scheme: scheme.to_owned(), addresses })
}
