//! Listens to a bench before arming it, to find out how fast its devices really are.

use std::io;

use super::Station;
use super::runtime::{Interrupts, Rig, run_in_real_time};
use crate::controller::cycle::Cycle;
use crate::controller::scenario::{Cues, Director, Flow};
use crate::settings::Bench;
use crate::signals::{Blocker, Device, Status, Tick};

/// Enough for a rate.
const MIN_MESSAGES: f64 = 8.0;
const MIN_LISTENING_S: f64 = 0.5;
const MAX_LISTENING_S: f64 = 5.0;
/// A measured rate this near the described one is the same rate, seen through jitter.
const SAME_RATE_SHARE: f64 = 0.85;

pub struct Survey {
    /// At its end.
    pub status: Status,
}

impl Survey {
    /// Runs an idle loop until every device has been heard. The station is lost only if the loop breaks down.
    pub fn take(
        station: Station,
        bench: &Bench,
        interrupts: &Interrupts,
    ) -> io::Result<(Option<Station>, Self)> {
        let Station { plant, clock } = station;
        let rig = Rig {
            cycle: Cycle::new(bench, plant.equipment(), Default::default()),
            plant,
            director: Listener::default(),
        };
        let finished = run_in_real_time(rig, clock, &bench.timing, interrupts, &mut [])?;
        Ok((finished.rig.map(|rig| Station { plant: rig.plant, clock }), Self { status: finished.status }))
    }

    /// Lowers the rates in `bench` to what was measured, and says which.
    pub fn correct(&self, bench: &mut Bench) -> Vec<String> {
        let loop_hz = bench.timing.rate_hz;
        // The cycle takes only the newest pose, so it cannot see a camera that is faster than itself.
        let sensors = [
            (Device::Camera, &mut bench.camera.model.rate_hz),
            (Device::LoadCell, &mut bench.load_cell.model.rate_hz),
        ];
        (sensors.into_iter())
            .filter_map(|(device, described_hz)| {
                let measured_hz = self.status.health[device as usize]?.rate_hz;
                (measured_hz > 0.0 && measured_hz < SAME_RATE_SHARE * described_hz.min(loop_hz)).then(|| {
                    let described_hz = std::mem::replace(described_hz, measured_hz);
                    format!(
                        "{device} was measured at {measured_hz:.1} Hz, and {device}.rate_hz is {described_hz}"
                    )
                })
            })
            .collect()
    }
}

#[derive(Default)]
struct Listener {
    since_s: Option<f64>,
}

impl Director for Listener {
    fn direct(&mut self, clock_s: f64, last: &Tick, _: &mut Cues) -> Flow {
        let elapsed_s = clock_s - *self.since_s.get_or_insert(clock_s);
        let mut rates_hz =
            last.status.health.iter().flatten().filter(|health| health.ok).map(|health| health.rate_hz);
        let is_waiting = matches!(last.status.blocker, Some(Blocker::Silent(_)))
            || rates_hz.any(|rate_hz| rate_hz * elapsed_s < MIN_MESSAGES);
        if elapsed_s < if is_waiting { MAX_LISTENING_S } else { MIN_LISTENING_S } {
            Flow::Continue
        } else {
            Flow::Done
        }
    }
}
