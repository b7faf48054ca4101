//! Waits for news, and for a server that is away.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use penstock_core::{LogLevel, Run};

const LEAST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// The pause between two looks for new input is this many times what a look takes.
const PAUSE_PER_LOOK: u32 = 100;
/// Between looks at a server's stream.
const EAGER_PAUSE: Duration = Duration::from_millis(50);
const SIGNAL_INTERVAL: Duration = Duration::from_millis(125);

/// The pauses between attempts, which double up to half a minute.
#[derive(Default)]
pub struct Backoff(u32);

impl Backoff {
    fn pause(&mut self) -> Duration {
        self.0 = (self.0 + 1).min(8);
        Duration::from_millis(125 << self.0).min(Duration::from_secs(30))
    }
}

/// False if `stop` is set first.
pub fn await_news(stop: &AtomicBool, is_eager: bool, mut has_news: impl FnMut() -> bool) -> bool {
    let (mut due, nap) = (Instant::now(), if is_eager { EAGER_PAUSE } else { SIGNAL_INTERVAL });
    while !stop.load(Ordering::Relaxed) {
        let started = Instant::now();
        if started >= due {
            if has_news() {
                return true;
            }
            due = started
                + if is_eager {
                    (started.elapsed() * 10).min(LEAST_PAUSE)
                } else {
                    (started.elapsed() * PAUSE_PER_LOOK).clamp(LEAST_PAUSE, LONGEST_PAUSE)
                };
        }
        std::thread::sleep(nap);
    }
    false
}

/// Waits for a server that is away, and says whether to go on.
pub fn try_again(run: &Run, name: &str, stop: &AtomicBool, backoff: &mut Backoff) -> bool {
    let (pause, since) = (backoff.pause(), Instant::now());
    run.log(LogLevel::Minimal, name, &format!("trying again in {pause:.1?}"));
    await_news(stop, false, || run.is_over() || since.elapsed() >= pause) && !run.is_over()
}
