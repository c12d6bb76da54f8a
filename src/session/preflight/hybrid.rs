//! Designs the lead of a virtual mass, and refuses a mass that would be unstable or that the spool cannot
//! follow.

use super::reach::round_up;
use crate::controller::design::HybridLoop;
use crate::controller::scenario::StepReader;
use crate::settings::Problem;
use crate::signals::{Goal, SpoolLaw, SpoolMove};

/// The fraction of the spool's acceleration limit that a steady tension may use. The rest is for ringing and
/// noise.
const ACCEL_SHARE: f64 = 0.8;
/// The least virtual mass in tension mode, in floater masses. The tension loop is designed for a fixed
/// anchor, which a mass this heavy approximates.
const FLOATERS_IN_TENSION_MODE: f64 = 3.0;

/// Fills in the move's lead, if its law is a virtual mass. `length_m` is the starting length, and `goal` is
/// the active goal.
pub fn design_lead(
    reader: &StepReader,
    spool_move: &mut SpoolMove,
    goal: &Goal,
    length_m: f64,
    command_delay_s: f64,
) -> Result<(), Problem> {
    let Some(SpoolLaw::VirtualMass { mass_kg, tension_n, lead_s }) = &mut spool_move.law else {
        return Ok(());
    };
    let (bench, mass_kg) = (reader.bench, *mass_kg);
    let too_light = |what: String, least_kg: f64| {
        Err(reader.problem("spool_law.mass_kg", what, format!("use at least {} kg", round_up(least_kg))))
    };
    if !bench.tether.attached {
        return Err(reader.problem(
            "spool_law",
            "this law needs a tether, and tether.attached is false",
            "attach it",
        ));
    }
    if spool_move.length_m <= length_m {
        let what = format!("a virtual mass is pulled outward, and would end at {} m", spool_move.length_m);
        return Err(reader.problem(
            "length_m",
            what,
            format!("give more than the {length_m} m that it starts at"),
        ));
    }

    let hybrid = HybridLoop::new(bench, command_delay_s, [length_m, spool_move.length_m]);
    *lead_s = hybrid.lead_s(mass_kg).map_err(|mode| {
        let what = format!(
            "with {mass_kg} kg, the {:.0} ms from the load cell to the spool make the tether's ring grow at {:.3}/s, and no lead cures that",
            hybrid.delay_s * 1e3,
            mode.growth_per_s
        );
        let mut heavier_kg = (1..=60).map(|step| round_up(mass_kg * 1.25_f64.powi(step)));
        let other = "use a softer tether, or a faster load cell and bus";
        let remedy = (heavier_kg.find(|kg| hybrid.lead_s(*kg).is_ok()))
            .map_or(other.to_owned(), |kg| format!("use at least {kg} kg, or {other}"));
        reader.problem("spool_law.mass_kg", what, remedy)
    })?;

    let Goal::Tension { trajectory, .. } = goal else { return Ok(()) };
    let net_n = trajectory.waypoints.last().map_or(0.0, |last| (last.value[0] - *tension_n).abs());
    let following_kg = net_n / (ACCEL_SHARE * bench.spool.max_accel_m_s2);
    let holding_kg = FLOATERS_IN_TENSION_MODE * bench.floater.mass_kg;
    if mass_kg < following_kg.max(holding_kg) {
        let what = if following_kg > holding_kg {
            format!("{net_n:.4} N on {mass_kg} kg is more than spool.max_accel_m_s2 can follow")
        } else {
            format!("{mass_kg} kg gives way too easily for tension mode to pull against it")
        };
        return too_light(what, following_kg.max(holding_kg));
    }
    Ok(())
}
