//! The loop on the caller's thread, as fast as the twin goes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use super::consumer::Audience;
use super::engine::{Engine, Halt};
use super::{Consumer, Finished, HANG_S, Interrupts, Lap, Rig};
use crate::controller::scenario::Director;
use crate::signals::{Fault, Plant};

/// The clock starts at zero. The loop waits for its consumers, so nothing is dropped, and the same
/// rig gives the same entries every time.
pub fn run_in_lockstep<P: Plant + ?Sized, D: Director>(
    rig: Rig<P, D>,
    rate_hz: f64,
    interrupts: &Interrupts,
    consumers: &mut [&mut dyn Consumer],
) -> Finished<P, D> {
    let failsafe = rig.plant.failsafe();
    let mut audience = Audience::new(consumers, interrupts);
    let mut engine = Engine::new(rig, rate_hz, interrupts);
    let result = catch_unwind(AssertUnwindSafe(|| turn(&mut engine, &mut audience)));
    let halt = match result.unwrap_or(Err(Fault::InternalError)) {
        Ok(()) => Halt::orderly(engine),
        Err(fault) => Halt::breakdown(fault, failsafe.as_deref()),
    };
    halt.finish(audience)
}

fn turn<P: Plant + ?Sized, D: Director>(
    engine: &mut Engine<P, D>,
    audience: &mut Audience,
) -> Result<(), Fault> {
    let mut slot = 0;
    while !engine.is_finished() {
        if !engine.skips(slot) {
            let started = Instant::now();
            engine
                .step(slot, audience, || Lap { lateness_s: 0.0, compute_s: started.elapsed().as_secs_f64() });
        } else if engine.gap_s(slot) >= HANG_S {
            // In real time, the watchdog would step in here.
            return Err(Fault::LoopHung);
        }
        slot += 1;
    }
    Ok(())
}
