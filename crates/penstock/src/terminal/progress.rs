//! Shows that a run is moving: live on a terminal, and as a line now and then in a log.

use std::io::IsTerminal;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use penstock_core::Owner;

use super::Terminal;

const LIVE_INTERVAL: Duration = Duration::from_millis(120);
const LOG_INTERVAL: Duration = Duration::from_secs(10);
const SHOWN_TRANSFORMS: usize = 12;

impl Terminal {
    /// Shows the rows that `owners` have handled for as long as `work` takes.
    pub fn watching<T>(&self, title: &str, owners: &[Arc<Owner>], work: impl FnOnce() -> T) -> T {
        let is_live = std::io::stderr().is_terminal();
        let interval = if is_live { LIVE_INTERVAL } else { LOG_INTERVAL };
        let (done, finished) = channel::<()>();
        let result = std::thread::scope(|scope| {
            scope.spawn(move || {
                while finished.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                    match is_live {
                        true => self.draw(title, owners),
                        false => self.log_progress(owners),
                    }
                }
            });
            let _done = done;
            work()
        });
        self.progress.lock().take().inspect(ProgressBar::finish_and_clear);
        result
    }

    fn draw(&self, title: &str, owners: &[Arc<Owner>]) {
        let line = |(owner, rows): (&Owner, HumanCount)| {
            format!("\n{:>15}  {}", rows.to_string(), owner.name)
        };
        let lines: String = moving(owners).map(line).collect();
        let mut progress = self.progress.lock();
        let progress = progress.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{spinner} {prefix} {elapsed}{msg}");
            let style = style.unwrap_or_else(|_| ProgressStyle::default_spinner());
            ProgressBar::new_spinner().with_style(style).with_prefix(title.to_owned())
        });
        progress.set_message(lines);
        progress.tick();
    }

    fn log_progress(&self, owners: &[Arc<Owner>]) {
        for (owner, rows) in moving(owners) {
            self.show(&format!("{}.{} - {rows} rows so far", owner.name, owner.copy));
        }
    }
}

fn moving(owners: &[Arc<Owner>]) -> impl Iterator<Item = (&Owner, HumanCount)> {
    let rows = |owner: &Owner| owner.counters.read.get().max(owner.counters.written.get());
    let all = owners.iter().map(move |owner| (&**owner, HumanCount(rows(owner))));
    all.filter(|(_, rows)| rows.0 > 0).take(SHOWN_TRANSFORMS)
}
