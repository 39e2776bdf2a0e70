//! A signal only raises a flag. The ranks pool their flags between steps and stop together.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM, SIGUSR1};
use signal_hook::{flag, low_level};

/// By default, one that is never raised.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn on_signals() -> Self {
        let interrupt = Self::default();
        for signal in [SIGINT, SIGTERM, SIGUSR1] {
            flag::register(signal, Arc::clone(&interrupt.0)).expect("the signal can be caught");
        }
        die_of_a_second_ctrl_c();
        interrupt
    }

    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Sleeps for `duration`, or until the flag is raised.
    pub fn sleep(&self, duration: Duration) {
        let start = Instant::now();
        while let Some(left) = duration.checked_sub(start.elapsed()).filter(|_| !self.is_raised()) {
            std::thread::sleep(left.min(Duration::from_millis(20)));
        }
    }
}

/// A way out of a long set-up or step. Signals that come close together count as one, since
/// `timeout` and some launchers deliver each twice.
#[allow(unsafe_code)]
fn die_of_a_second_ctrl_c() {
    const TOGETHER_MILLISECONDS: u64 = 300;
    let (start, first) = (Instant::now(), AtomicU64::new(u64::MAX));
    let handler = move || {
        let now = start.elapsed().as_millis() as u64;
        if now.saturating_sub(first.fetch_min(now, Ordering::Relaxed)) > TOGETHER_MILLISECONDS {
            let _ = low_level::emulate_default_handler(SIGINT);
        }
    };
    // SAFETY: the handler only reads the clock, updates an atomic and raises the signal again,
    // all of which are async-signal-safe.
    unsafe { low_level::register(SIGINT, handler) }.expect("the signal can be caught");
}
