//! Designs a step's input shaper, and refuses one that would have no effect.

use crate::controller::design::{shaper, vibration_modes};
use crate::controller::estimation::Model;
use crate::controller::scenario::StepReader;
use crate::settings::Problem;
use crate::signals::{Goal, Shaper, Trajectory, Vec2};

/// Applies the step's shaper, if it has one, to its goal's references, and returns the shaper for the step's
/// burn. `before` is the previous goal, and `length_m` is the tether's length.
pub fn shape(
    reader: &StepReader,
    goal: Option<&mut Goal>,
    before: &Goal,
    length_m: f64,
) -> Result<Shaper, Problem> {
    let Some(kind) = reader.step.shaper else { return Ok(Shaper::default()) };
    let refuse = |what: &str, remedy: &str| Err(reader.problem("shaper", what, remedy));
    let modes = vibration_modes(reader.bench, length_m);
    if modes.is_empty() {
        return refuse(
            "the bench has no mode to shape against",
            "remove it, attach the tether, or describe the liquid in floater.slosh",
        );
    }
    let designed = shaper(kind, &modes);
    let has_thrust =
        reader.bench.floater.thrusters.as_ref().is_some_and(|thrusters| thrusters.max_force_n > 0.0);
    match goal {
        _ if reader.step.trajectory.is_some() => {
            return refuse(
                "a path from a file is followed as it is",
                "remove it, and shape the path in the file",
            );
        }
        Some(Goal::Tilt(trajectory)) => {
            spread_step(trajectory, before, &Model::of(reader.bench));
            trajectory.shaper = designed.clone();
        }
        Some(Goal::Position { trajectory, .. } | Goal::Tension { trajectory, .. }) => {
            trajectory.shaper = designed.clone();
        }
        Some(Goal::External { position, tension, .. }) if position.is_some() || tension.is_some() => {
            position.iter_mut().chain(tension).for_each(|trajectory| trajectory.shaper = designed.clone());
        }
        _ if has_thrust && reader.burn_m_s()?.is_some() => {}
        _ => {
            return refuse(
                "this step has nothing to shape",
                "use it with a tilt, a target, a tension, or a burn by thrusters",
            );
        }
    }
    Ok(designed)
}

/// Warns that the yaw loop would destabilise a panel that has too little damping of its own.
pub fn panel_warning(reader: &StepReader) -> Option<String> {
    const LEAST_DAMPING_RATIO: f64 = 0.01;
    let panel = reader.bench.floater.panel.filter(|panel| panel.damping_ratio < LEAST_DAMPING_RATIO)?;
    Some(format!(
        "{}yaw_deg: the yaw loop slowly pumps the swing of a panel whose damping_ratio is {}; it needs about {LEAST_DAMPING_RATIO}",
        reader.prefix, panel.damping_ratio
    ))
}

/// Turns a step of tilt into a ramp of whole periods that the legs can follow. The rate limit would otherwise
/// delay the shaper's impulses unequally, and each would be rounded to a cycle.
fn spread_step(trajectory: &mut Trajectory, before: &Goal, model: &Model) {
    let from_rad = match before {
        Goal::Tilt(before) => before.waypoints.last().map_or(Vec2::zeros(), |last| last.value.into()),
        _ => Vec2::zeros(),
    };
    for waypoint in &mut trajectory.waypoints {
        let periods =
            (Vec2::from(waypoint.value) - from_rad).norm() / (model.max_rate_rad_s * model.period_s);
        waypoint.after_s = waypoint.after_s.max(periods.ceil().max(1.0) * model.period_s);
    }
}
