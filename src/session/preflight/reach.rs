//! Refuses a step that needs more tilt, room or tether than the bench has.

use std::f64::consts::TAU;

use crate::controller::estimation::Model;
use crate::controller::laws::{Kinematics, orbit_motion, orbital_forces, trajectory_at};
use crate::controller::safety::{RAIL_MARGIN_M, SNAP_SHARE};
use crate::controller::scenario::StepReader;
use crate::settings::Problem;
use crate::signals::{GRAVITY_M_S2, Goal, Mode, Orbit, SpoolLaw, SpoolMove, Trajectory, Vec2};

/// The number of points checked along a path. It is prime, so that they do not fall in step with a wave.
const SAMPLES: u32 = 499;
/// The share of the largest tilt that a reference may need. The rest is for feedback.
const TILT_SHARE: f64 = 0.9;
/// The fraction of the tension limit that a step may ask for, which is well under what trips the look-ahead.
const TENSION_SHARE: f64 = 0.7;
/// The least room that a target leaves between the floater and a rail.
pub const TARGET_MARGIN_M: f64 = 2.0 * RAIL_MARGIN_M;
/// The possible error in the estimated speed from which the look-ahead predicts a snap load.
const SPEED_ERROR_M_S: f64 = 0.002;
const SLOWEST_SPOOL_M_S: f64 = 0.0005;

/// A limit that a step exceeds, and the factor by which the step must shrink to fit.
struct Shortage {
    what: String,
    fits_at: f64,
    kind: Resource,
}

enum Resource {
    Room,
    Acceleration,
    Speed,
    Force,
}

/// The check of one step against the room, tilt and tension that the bench has.
pub struct Reach<'a> {
    reader: &'a StepReader<'a>,
    model: Model,
    start_m: Vec2,
    /// The tether's length before and after the step.
    lengths_m: [f64; 2],
    lasts_s: Option<f64>,
}

impl<'a> Reach<'a> {
    pub fn new(reader: &'a StepReader<'a>, start_m: Vec2, lengths_m: [f64; 2], lasts_s: Option<f64>) -> Self {
        Self { reader, model: Model::of(reader.bench), start_m, lengths_m, lasts_s }
    }

    /// Checks a spool move. Returns a warning if the move is allowed but will end in a fault.
    pub fn spool(
        &mut self,
        SpoolMove { length_m, speed_m_s, law }: SpoolMove,
    ) -> Result<Option<String>, Problem> {
        let (spool, key) = (&self.reader.bench.spool, self.key(&["orbit_length_m", "length_m"]));
        if length_m > spool.capacity_m {
            let what = format!("{length_m} m is more than the spool's {} m", spool.capacity_m);
            return Err(self.refusal(
                key,
                Shortage { what, fits_at: spool.capacity_m / length_m, kind: Resource::Room },
            ));
        }
        if length_m < spool.min_length_m {
            return Err(self.reader.problem(
                key,
                format!("{length_m} m is too short"),
                format!("the spool is full at {} m", spool.min_length_m),
            ));
        }
        let nearest_m =
            (self.model.anchor_m.abs() - self.model.reach_m).sup(&Vec2::zeros()).norm() + TARGET_MARGIN_M;
        if self.model.tethered && length_m < nearest_m {
            let what = format!("{length_m} m would winch the floater against a rail");
            return Err(self.reader.problem(key, what, format!("keep at least {nearest_m:.4} m")));
        }
        if speed_m_s > spool.max_speed_m_s {
            let what = format!("{speed_m_s:.4} m/s is above spool.max_speed_m_s");
            return Err(self.reader.problem(
                self.key(&["spool_speed_rpm", "spool_speed_m_s"]),
                what,
                format!("use at most {} m/s", spool.max_speed_m_s),
            ));
        }
        let fastest_m_s = self.law_speed_m_s(law, length_m).unwrap_or(0.0);
        // A lower spool speed in the same step is a deliberate cap on the law.
        if fastest_m_s.min(speed_m_s) >= spool.max_speed_m_s {
            let what = format!(
                "the law asks for {fastest_m_s:.4} m/s, and spool.max_speed_m_s is {}",
                spool.max_speed_m_s
            );
            return Err(self.reader.problem(
                "spool_law",
                what,
                "lower rate_per_s, or cap it with a lower spool_speed_m_s",
            ));
        }
        self.lengths_m[1] = length_m;
        let at_end = (spool.capacity_m - length_m).min(length_m - spool.min_length_m) < 0.001;
        Ok(at_end.then(|| {
            format!(
                "{}{key}: {length_m} m is the spool's very end, where it stops with a fault",
                self.reader.prefix
            )
        }))
    }

    /// The highest speed that an exponential or proportional law commands during the move.
    fn law_speed_m_s(&self, law: Option<SpoolLaw>, length_m: f64) -> Option<f64> {
        match law? {
            SpoolLaw::Exponential { rate_per_s } => Some(rate_per_s * length_m.max(self.lengths_m[0])),
            SpoolLaw::Proportional { rate_per_s } => Some(rate_per_s * (length_m - self.lengths_m[0]).abs()),
            SpoolLaw::Threshold { .. } | SpoolLaw::Tension { .. } | SpoolLaw::VirtualMass { .. } => None,
        }
    }

    /// Slows a move under tension control to a speed from which the spool can safely halt at any moment, as
    /// it does in a stop. A halt adds speed × √(km) to the tension. Returns a description if the move was
    /// slowed.
    pub fn slow_spool(&self, goal: &Goal, spool_move: &mut SpoolMove) -> Option<String> {
        let Goal::Tension { trajectory, .. } = goal else { return None };
        let (model, bench, [from_m, to_m]) = (&self.model, self.reader.bench, self.lengths_m);
        let [_, held_n] = tensions_n(trajectory);
        let room_n =
            SNAP_SHARE * bench.limits.tension_n - held_n - model.mass_kg * bench.spool.max_accel_m_s2;
        let impedance_n_s_m = model.mass_kg * model.ring_rad_s(from_m.min(to_m));
        let safe_m_s = (room_n / impedance_n_s_m - SPEED_ERROR_M_S).max(SLOWEST_SPOOL_M_S);
        let asked_m_s =
            (self.law_speed_m_s(spool_move.law, to_m).unwrap_or(f64::INFINITY)).min(spool_move.speed_m_s);
        let ramp_m_s = (bench.spool.max_accel_m_s2 * (to_m - from_m).abs()).sqrt();
        (asked_m_s.min(ramp_m_s) > safe_m_s).then(|| {
            spool_move.speed_m_s = safe_m_s;
            format!(
                "{}{}: the spool turns at {safe_m_s:.4} m/s, not {asked_m_s:.4}, at which a halt would pull {:.1} N on this tether, with limits.tension_n at {}",
                self.reader.prefix,
                self.key(&["spool_speed_rpm", "spool_speed_m_s", "spool_law"]),
                held_n + asked_m_s * impedance_n_s_m,
                bench.limits.tension_n
            )
        })
    }

    /// Refuses a law that cannot work under this goal.
    pub fn spool_law(&self, goal: &Goal, law: SpoolLaw) -> Result<(), Problem> {
        let (what, remedy) = match law {
            SpoolLaw::Threshold { .. } | SpoolLaw::Tension { .. } if !self.model.tethered => {
                ("this law needs a tether, and tether.attached is false", "attach it")
            }
            SpoolLaw::Tension { .. } if goal.mode() != Mode::Orbit => {
                ("Kissel's law needs orbit mode", "set mode = \"orbit\" in this step or an earlier one")
            }
            _ => return Ok(()),
        };
        Err(self.reader.problem("spool_law", what, remedy))
    }

    pub fn burn(&self, goal: &Goal, delta_v_m_s: Vec2) -> Result<(), Problem> {
        let key = self.key(&["orbit_delta_v_m_s", "delta_v_m_s"]);
        if goal.mode() != Mode::Orbit {
            let remedy = "set mode = \"orbit\" and a mean motion, in this step or an earlier one";
            return Err(self.reader.problem(key, "a burn needs orbit mode", remedy));
        }
        self.speed(delta_v_m_s.norm()).map_or(Ok(()), |shortage| Err(self.refusal(key, shortage)))
    }

    /// Checks the states along a trajectory from a file.
    pub fn path(&self, motions: impl Iterator<Item = Kinematics>, orbit: &Orbit) -> Result<(), Problem> {
        let shortages = motions.flat_map(|motion| {
            let orbital_m_s2 = self.model.lead(orbital_forces(orbit, &motion)).norm();
            self.shortages(&motion, "the path reaches").chain(self.acceleration(orbital_m_s2))
        });
        worst(shortages).map_or(Ok(()), |shortage| Err(self.refusal("trajectory", shortage)))
    }

    /// Checks a goal against the bench's limits, and shortens an orbit's run-up to what fits.
    pub fn fit(&self, goal: &mut Goal) -> Result<(), Problem> {
        match goal {
            Goal::Level | Goal::Orbit { release: None, .. } => Ok(()),
            Goal::Tilt(trajectory) => self.tilt(trajectory),
            Goal::Position { trajectory, orbit, .. } => self.position(trajectory, orbit.unwrap_or_default()),
            Goal::Tension { trajectory, toward_m, .. } => self.tension(trajectory, Vec2::from(*toward_m)),
            Goal::External { position, tension: Some(tension), .. } => {
                self.tension(tension, position.iter().flat_map(extremes).last().unwrap_or_default())
            }
            Goal::External { position, orbit, .. } => {
                position.iter().try_for_each(|position| self.position(position, orbit.unwrap_or_default()))
            }
            Goal::Orbit { orbit, release: Some(release) } => {
                let path = |t_s: f64| {
                    orbit_motion(orbit, release.position_m.into(), release.velocity_m_s.into(), t_s)
                };
                let one_orbit_s = (TAU / orbit.mean_motion_rad_s).min(600.0);
                let free_s = self.lasts_s.map_or(one_orbit_s, |lasts_s| (lasts_s - release.after_s).max(0.0));
                let key = self.key(&["orbit_release_position_m", "release_position_m"]);
                // The free solution is not valid after the tether becomes taut, or after a burn.
                let is_slack = |t_s: &f64| {
                    *t_s == 0.0
                        || !self.model.tethered
                        || self.model.chord(path(*t_s)[0]).0 <= self.lengths_m[1]
                };
                let free_s = if self.reader.burn_m_s()?.is_some() { 0.0 } else { free_s };
                worst(
                    over(free_s)
                        .take_while(is_slack)
                        .flat_map(|t_s| self.shortages(&path(t_s), "the orbit reaches")),
                )
                .map_or(Ok(()), |shortage| Err(self.refusal(key, shortage)))?;
                let fitting_s = over(release.run_up_s)
                    .take_while(|before_s| self.shortages(&path(-before_s), "").next().is_none());
                release.run_up_s = fitting_s.last().unwrap_or(0.0);
                Ok(())
            }
        }
    }

    fn tilt(&self, trajectory: &Trajectory) -> Result<(), Problem> {
        let needed_rad = extremes(trajectory).map(|tilt_rad| tilt_rad.norm()).fold(0.0, f64::max);
        if needed_rad <= self.model.max_tilt_rad + 1e-12 {
            return Ok(());
        }
        let what = format!("roll and pitch together come to {:.3}°", needed_rad.to_degrees());
        let remedy = format!("stay within table.max_tilt_deg = {}", self.reader.bench.table.max_tilt_deg);
        let size_deg = |degrees: Option<f64>| degrees.unwrap_or(0.0).abs();
        let step = self.reader.step;
        let larger =
            if size_deg(step.roll_deg) > size_deg(step.pitch_deg) { "roll_deg" } else { "pitch_deg" };
        Err(self.reader.problem(self.key(&["amplitude_deg", larger]), what, remedy))
    }

    fn position(&self, trajectory: &Trajectory, orbit: Orbit) -> Result<(), Problem> {
        let key = self.key(&["waypoints", "orbit_target_m", "target_m", "orbit_length_m", "length_m"]);
        if let Some(shortage) =
            worst(extremes(trajectory).flat_map(|target_m| self.room(target_m, "the target is")))
        {
            return Err(self.refusal(key, shortage));
        }
        let path_s = trajectory.waypoints.last().map_or(0.0, |last| last.after_s);
        let wave_s = trajectory
            .wave
            .map_or(0.0, |wave| wave.chirp.map_or(1.0 / wave.frequency_hz, |chirp| chirp.duration_s));
        let efforts = over((path_s + wave_s).min(self.lasts_s.unwrap_or(f64::INFINITY))).flat_map(|t_s| {
            let motion = trajectory_at(trajectory, self.start_m, t_s);
            // The table must also be able to apply the orbital forces, which are added to the law's output.
            let orbital_m_s2 = self.model.lead(orbital_forces(&orbit, &motion)).norm();
            self.effort(&motion).chain(self.acceleration(orbital_m_s2))
        });
        worst(efforts)
            .map_or(Ok(()), |shortage| Err(self.refusal(self.key(&["amplitude_m", "ramp_s", key]), shortage)))
    }

    fn tension(&self, trajectory: &Trajectory, toward_m: Vec2) -> Result<(), Problem> {
        let (model, bench, key) =
            (&self.model, self.reader.bench, self.key(&["orbit_tension_n", "tension_n", "length_m"]));
        if !model.tethered {
            return Err(self.reader.problem(
                "mode",
                "tension mode needs a tether, and tether.attached is false",
                "attach it",
            ));
        }
        let [least_n, most_n] = tensions_n(trajectory);
        let least_held_n = 2.0 * crate::controller::estimation::contact_n(bench);
        if least_n < least_held_n {
            let remedy =
                format!("ask for at least {least_held_n:.3} N, or use position mode for a slack tether");
            return Err(self.reader.problem(
                key,
                format!("{least_n} N cannot be told from a slack tether"),
                remedy,
            ));
        }
        let possible_n =
            (TILT_SHARE * model.mass_kg * model.max_accel_m_s2).min(TENSION_SHARE * bench.limits.tension_n);
        if most_n > possible_n {
            let what = format!(
                "{most_n:.4} N is more than the {possible_n:.4} N that table.max_tilt_deg and limits.tension_n leave room for"
            );
            return Err(
                self.refusal(key, Shortage { what, fits_at: possible_n / most_n, kind: Resource::Force })
            );
        }
        let (_, bearing) = model.chord(toward_m);
        for length_m in self.lengths_m {
            let end_m = model.anchor_m + bearing * (length_m + most_n / model.stiffness_n_m(length_m));
            if self.table_share(end_m) > 1.0 {
                let lengths_m: Vec<f64> = (1..=10_000)
                    .map(|mm| f64::from(mm) / 1e3)
                    .filter(|m| self.table_share(model.anchor_m + bearing * (m + 0.003)) <= 1.0)
                    .collect();
                let remedy = match (lengths_m.first(), lengths_m.last()) {
                    (Some(shortest_m), Some(longest_m)) => format!(
                        "keep the length between {shortest_m} and {longest_m} m{}",
                        self.scale_for(longest_m / length_m)
                    ),
                    _ => "aim target_m across the table".into(),
                };
                let what = format!(
                    "a taut tether of {length_m:.4} m ends at ({:.3}, {:.3}) m, off the table",
                    end_m.x, end_m.y
                );
                return Err(self.reader.problem(
                    self.key(&["orbit_length_m", "length_m", "mode"]),
                    what,
                    remedy,
                ));
            }
        }
        Ok(())
    }

    fn scale_for(&self, fits_at: f64) -> String {
        let scale = self.reader.bench.scale.factors().filter(|_| fits_at < 1.0);
        scale.map_or(String::new(), |scale| {
            format!(" (scale.length = {} would fit)", round_up(scale.length / fits_at))
        })
    }

    fn shortages(&self, motion: &Kinematics, subject: &str) -> impl Iterator<Item = Shortage> + use<> {
        self.room(motion[0], subject).chain(self.effort(motion))
    }

    /// A position's distance from the centre as a fraction of the usable table, which is 1 at its edge.
    fn table_share(&self, position_m: Vec2) -> f64 {
        position_m.abs().component_div(&self.model.reach_m.add_scalar(-TARGET_MARGIN_M)).max()
    }

    fn room(&self, position_m: Vec2, subject: &str) -> impl Iterator<Item = Shortage> + use<> {
        let (model, length_m) = (&self.model, self.lengths_m[1]);
        let at = || format!("{subject} ({:.3}, {:.3}) m", position_m.x, position_m.y);
        let share = self.table_share(position_m);
        let table = (share > 1.0).then(|| {
            let usable_m = model.reach_m.add_scalar(-TARGET_MARGIN_M);
            let what = format!(
                "{}, off the table, whose usable part is ±{:.4} by ±{:.4} m",
                at(),
                usable_m.x,
                usable_m.y
            );
            Shortage { what, fits_at: 1.0 / share, kind: Resource::Room }
        });
        let tether = (model.tethered && model.chord(position_m).0 > length_m).then(|| {
            let within = |share: &f64| model.chord(position_m * *share).0 <= length_m;
            let fits_at =
                (0..1000).rev().map(|thousandths| f64::from(thousandths) / 1e3).find(within).unwrap_or(0.0);
            Shortage {
                what: format!("{}, beyond the tether's {length_m:.4} m", at()),
                fits_at,
                kind: Resource::Room,
            }
        });
        table.into_iter().chain(tether)
    }

    fn effort(&self, motion: &Kinematics) -> impl Iterator<Item = Shortage> + use<> {
        let needed_m_s2 = self.model.lead([motion[2], motion[3], motion[4]]).norm();
        self.speed(motion[1].norm()).into_iter().chain(self.acceleration(needed_m_s2))
    }

    fn speed(&self, speed_m_s: f64) -> Option<Shortage> {
        let limit_m_s = self.reader.bench.limits.speed_m_s;
        (speed_m_s > TILT_SHARE * limit_m_s).then(|| Shortage {
            what: format!("it needs {speed_m_s:.3} m/s, and limits.speed_m_s is {limit_m_s}"),
            fits_at: TILT_SHARE * limit_m_s / speed_m_s,
            kind: Resource::Speed,
        })
    }

    fn acceleration(&self, needed_m_s2: f64) -> Option<Shortage> {
        let possible_m_s2 = TILT_SHARE * self.model.max_accel_m_s2;
        (needed_m_s2 > possible_m_s2).then(|| Shortage {
            what: if needed_m_s2 < GRAVITY_M_S2 {
                format!(
                    "it needs a tilt of {:.2}° for {needed_m_s2:.3} m/s², and {:.2}° of table.max_tilt_deg can be spared",
                    (needed_m_s2 / GRAVITY_M_S2).asin().to_degrees(),
                    (TILT_SHARE * self.model.max_tilt_rad).to_degrees()
                )
            } else {
                format!(
                    "it needs an acceleration of {needed_m_s2:.1} m/s², and table.max_tilt_deg can spare {possible_m_s2:.3} m/s²"
                )
            },
            fits_at: possible_m_s2 / needed_m_s2,
            kind: Resource::Acceleration,
        })
    }

    /// The error for a shortage. It can suggest a length scale, since every bench quantity shrinks in
    /// proportion as that grows.
    fn refusal(&self, key: &str, Shortage { what, fits_at, kind }: Shortage) -> Problem {
        let percent = (fits_at * 100.0).floor();
        let shrink = match kind {
            _ if percent < 1.0 => {
                return self.reader.problem(key, what, "choose a value that the bench can reach");
            }
            Resource::Room => format!("move it in, to {percent}% of that or less"),
            Resource::Acceleration | Resource::Speed => format!("go slower, or shrink it to {percent}%"),
            Resource::Force => format!("ask for {percent}% of that or less"),
        };
        self.reader.problem(key, what, shrink + &self.scale_for(fits_at))
    }

    /// The first of these keys that the step has, so that the message points at a real line.
    fn key<'k>(&self, candidates: &[&'k str]) -> &'k str {
        let given = serde_json::to_value(self.reader.step).unwrap_or_default();
        candidates.iter().copied().find(|key| given.get(key).is_some()).unwrap_or("mode")
    }
}

fn over(duration_s: f64) -> impl Iterator<Item = f64> {
    let samples = if duration_s > 0.0 { SAMPLES } else { 0 };
    (0..=samples).map(move |index| duration_s * f64::from(index) / f64::from(SAMPLES))
}

/// Each waypoint, at both peaks of the wave.
fn extremes(trajectory: &Trajectory) -> impl Iterator<Item = Vec2> {
    let amplitude = trajectory.wave.map_or(Vec2::zeros(), |wave| wave.amplitude.into());
    trajectory
        .waypoints
        .iter()
        .flat_map(move |waypoint| [amplitude, -amplitude].map(|peak| Vec2::from(waypoint.value) + peak))
}

/// The least and the most tension that a trajectory asks for.
pub fn tensions_n(trajectory: &Trajectory) -> [f64; 2] {
    extremes(trajectory)
        .fold([f64::INFINITY, 0.0], |[least, most], value| [least.min(value.x), most.max(value.x)])
}

fn worst(shortages: impl Iterator<Item = Shortage>) -> Option<Shortage> {
    shortages.min_by(|a, b| a.fits_at.total_cmp(&b.fits_at))
}

/// Rounds up to three significant digits.
pub fn round_up(value: f64) -> f64 {
    let decimals = 2 - value.log10().floor() as i32;
    let unit = 10.0_f64.powi(decimals.abs());
    if decimals > 0 { (value * unit).ceil() / unit } else { (value / unit).ceil() * unit }
}
