//! Keeps the state file up to date with the devices.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::bus::is_near;
use super::context::DriverContext;
use super::{BenchState, StateError, StateFile, locked};

/// The interval between saves. Spool travel that a crash leaves unsaved is recovered from the drive's count.
const SAVE_EVERY: Duration = Duration::from_millis(500);
/// The smallest change of length that is saved. Anything less is the spool's dither.
const LENGTH_WORTH_SAVING_M: f64 = 1e-5;

pub struct StateSaver {
    context: Arc<DriverContext>,
    file: StateFile,
    tare: f64,
    saved: Mutex<BenchState>,
}

impl StateSaver {
    pub fn new(context: Arc<DriverContext>, file: StateFile, tare: f64, state: BenchState) -> Self {
        Self { context, file, tare, saved: Mutex::new(state) }
    }

    /// Saves the state if it has changed.
    pub fn save(&self) -> Result<(), StateError> {
        let mut saved = locked(&self.saved);
        let mut state = saved.clone();
        self.fill(&mut state);
        if state != *saved {
            self.file.update(|on_disk| self.fill(on_disk))?;
            *saved = state;
        }
        Ok(())
    }

    fn fill(&self, state: &mut BenchState) {
        if self.context.tare_spoilt.load(Relaxed) {
            state.spoilt_tare = Some(self.tare);
        }
        let [roll, pitch, spool] = &self.context.table().drives;
        for (leg, remembered) in [(roll, &mut state.roll), (pitch, &mut state.pitch)] {
            if leg.zero.counts().is_some() {
                *remembered = leg.zero.leg_state();
            }
        }
        if let Some(now) = spool.zero.tether_state() {
            let has_turned = match state.tether.filter(|old| old.described_length_m == now.described_length_m)
            {
                Some(old) => !is_near(old.spool_counts, now.spool_counts),
                None => (now.length_m - now.described_length_m).abs() > LENGTH_WORTH_SAVING_M,
            };
            if has_turned {
                state.tether = Some(now);
            }
        }
    }

    pub async fn keep(self: Arc<Self>) {
        let mut has_warned = false;
        loop {
            let _ = tokio::time::timeout(SAVE_EVERY, self.context.worth_saving.notified()).await;
            let saver = self.clone();
            if let Ok(Err(error)) = tokio::task::spawn_blocking(move || saver.save()).await
                && !std::mem::replace(&mut has_warned, true)
            {
                tracing::error!("{error}");
            }
        }
    }
}
