//! The connections to streams and sinks, which outlive a refresh.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use penstock_checkpoint::Store;
use penstock_core::{Batch, Result};
use penstock_feeds::{Feed, Polled, Progress};
use penstock_spark_values::Zone;
use penstock_sql_connectors::{Delivery, Stream};
use sha2::{Digest, Sha256};

struct Open {
    key: String,
    stream: Stream,
    feed: Box<dyn Feed<Batch>>,
    lag: u64,
}

#[derive(Default)]
pub struct Feeds {
    open: Mutex<BTreeMap<String, Arc<Mutex<Open>>>>,
    pub(crate) deliveries: Mutex<BTreeMap<String, Delivery>>,
}

/// Names a flow's reader to a server. It stays through a full refresh, which leaves no slot behind.
fn name_of(store: &Store, key: &str) -> String {
    hex::encode(&Sha256::digest(format!("{} {key}", store.folder.display()))[..7])
}

impl Feeds {
    pub(crate) fn poll(
        &self,
        store: &Store,
        key: &str,
        stream: &Stream,
        from: &Progress,
        zone: Zone,
    ) -> Result<Polled<Batch>> {
        let name = name_of(store, key);
        let known = self.open.lock().remove(&name).filter(|own| own.lock().stream == *stream);
        let open = match known {
            Some(open) => open,
            None => {
                let feed = stream.open(&name, zone)?;
                let open = Open { key: key.to_owned(), stream: stream.clone(), feed, lag: 0 };
                Arc::new(Mutex::new(open))
            }
        };
        self.open.lock().insert(name, open.clone());
        let mut open = open.lock();
        open.feed.poll(from, stream.batch_size()?).inspect(|polled| open.lag = polled.lag)
    }

    pub(crate) fn confirm(&self, store: &Store, key: &str, reached: &Progress) -> Result<()> {
        let open = self.open.lock().get(&name_of(store, key)).cloned();
        open.map_or(Ok(()), |own| own.lock().feed.confirm(reached))
    }

    /// What each source still held after its last poll.
    pub fn lag(&self) -> BTreeMap<String, u64> {
        let mut all = BTreeMap::new();
        for open in self.open.lock().values().map(|own| own.lock()) {
            let lag: &mut u64 = all.entry(open.key.clone()).or_default();
            *lag = open.lag.max(*lag);
        }
        all
    }

    pub fn is_behind(&self) -> bool {
        self.lag().values().any(|own| *own > 0)
    }

    pub fn is_empty(&self) -> bool {
        self.open.lock().is_empty()
    }

    /// A failure counts, for the next poll to report.
    pub fn have_news(&self) -> bool {
        self.is_behind()
            || self.open.lock().values().any(|own| own.lock().feed.has_news().unwrap_or(true))
    }
}
