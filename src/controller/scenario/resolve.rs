//! Converts a step as the user writes it, in bench or orbit units, into the cycle's goals and moves.

use crate::settings::{Bench, Problem, ScaleFactors, SpoolLawKind, Step, StepSpoolLaw};
use crate::signals::{
    Chirp, Goal, MAX_WAYPOINTS, Mode, Orbit, Release, SpoolLaw, SpoolMove, Tilt, Trajectory, Vec2, Wave,
    Waypoint,
};

/// The converter of one step. `prefix`, such as `step[2].`, goes before the keys in its error messages.
pub struct StepReader<'a> {
    pub step: &'a Step,
    pub bench: &'a Bench,
    pub prefix: &'a str,
}

impl StepReader<'_> {
    pub fn problem(&self, key: &str, what: impl Into<String>, remedy: impl Into<String>) -> Problem {
        Problem::new(format!("{}{key}", self.prefix).trim_end_matches('.'), what, remedy)
    }

    /// The step's goal, or `None` if it keeps the one before.
    pub fn goal(&self) -> Result<Option<Goal>, Problem> {
        self.refuse_keys_of_other_modes()?;
        let step = self.step;
        let Some(mode) = step.mode else { return Ok(None) };
        let target_m = self.position_m("target_m", step.target_m, step.orbit_target_m)?;
        Ok(Some(match mode {
            Mode::Level => Goal::Level,
            Mode::Tilt => {
                let radians = |degrees: [f64; 2]| Tilt::from_degrees(degrees).as_vector_rad().into();
                let tilt_rad = radians([step.roll_deg, step.pitch_deg].map(|degrees| degrees.unwrap_or(0.0)));
                Goal::Tilt(self.trajectory(tilt_rad, "amplitude_deg", step.amplitude_deg.map(radians))?)
            }
            Mode::Position => Goal::Position {
                trajectory: self.path(target_m)?,
                law: step.controller.unwrap_or_default(),
                orbit: self.orbit()?,
            },
            Mode::Tension => {
                let trajectory = self.tension()?;
                Goal::Tension { trajectory, toward_m: target_m.unwrap_or_default(), orbit: self.orbit()? }
            }
            Mode::Orbit => {
                match (self.orbit()?, self.release()?) {
                    (Some(orbit), release) => Goal::Orbit { orbit, release },
                    // A burn may name its mode without repeating the orbit.
                    (None, None) if self.burn_m_s()?.is_some() => return Ok(None),
                    (None, _) => return Err(self.missing("mean_motion_rad_s", "0.5")),
                }
            }
            Mode::External => self.external(target_m)?,
        }))
    }

    /// The goal of external mode. Each reference is optional, and is read as in its own mode.
    fn external(&self, target_m: Option<[f64; 2]>) -> Result<Goal, Problem> {
        let step = self.step;
        if self.bench.controller.name().is_none() {
            let remedy = "pass --controller 'python3 law.py', or set controller.command in the bench file";
            return Err(self.problem(
                "mode",
                "external mode needs your own controller, and none is named",
                remedy,
            ));
        }
        let has_tension = step.tension_n.or(step.orbit_tension_n).or(step.amplitude_n).is_some();
        let is_shaped =
            step.ramp_s.or(step.frequency_hz).or(step.end_frequency_hz).or(step.chirp_s).is_some();
        let has_position =
            target_m.or(step.amplitude_m).is_some() || step.waypoints.is_some() || is_shaped && !has_tension;
        // A sine on one reference must not apply to the other.
        let still = Step { frequency_hz: None, end_frequency_hz: None, chirp_s: None, ..step.clone() };
        let reader = |is_still: bool| StepReader { step: if is_still { &still } else { step }, ..*self };
        let [on_position, on_tension] = [step.amplitude_m.is_some(), step.amplitude_n.is_some()];
        Ok(Goal::External {
            position: has_position.then(|| reader(on_tension && !on_position).path(target_m)).transpose()?,
            tension: has_tension.then(|| reader(on_position && !on_tension).tension()).transpose()?,
            orbit: self.orbit()?,
        })
    }

    fn tension(&self) -> Result<Trajectory, Problem> {
        let step = self.step;
        let tension_n =
            self.scalar("tension_n", step.tension_n, step.orbit_tension_n, ScaleFactors::force)?;
        let tension_n = tension_n.ok_or_else(|| self.missing("tension_n", "0.08"))?;
        self.trajectory([tension_n, 0.0], "amplitude_n", step.amplitude_n.map(|newtons| [newtons, 0.0]))
    }

    pub fn spool_move(&self) -> Result<Option<SpoolMove>, Problem> {
        let step = self.step;
        let length_m = self.scalar("length_m", step.length_m, step.orbit_length_m, |scale| scale.length)?;
        let is_virtual_mass = step.spool_law.is_some_and(|law| law.kind == SpoolLawKind::VirtualMass);
        let length_m = length_m.or(is_virtual_mass.then(|| self.longest_m()));
        let from_rpm_m_s = step.spool_speed_rpm.map(|rpm| rpm / 60.0 * self.bench.spool.turn_length_m());
        let law = step.spool_law.map(|law| self.spool_law(law)).transpose()?;
        let sets_speed = law.is_some_and(|law| !matches!(law, SpoolLaw::Threshold { .. }));
        match (length_m, step.spool_speed_m_s, from_rpm_m_s) {
            (None, None, None) if law.is_none() => Ok(None),
            (_, Some(_), Some(_)) => {
                Err(self.problem("spool_speed_rpm", "the speed is also given in m/s", "keep one of the two"))
            }
            (Some(length_m), Some(speed_m_s), None) | (Some(length_m), None, Some(speed_m_s)) => {
                Ok(Some(SpoolMove { length_m, speed_m_s, law }))
            }
            (Some(length_m), None, None) if sets_speed => {
                Ok(Some(SpoolMove { length_m, speed_m_s: self.bench.spool.max_speed_m_s, law }))
            }
            (Some(_), None, None) => Err(self.missing("spool_speed_m_s", "0.01")),
            (None, ..) => Err(self.missing("length_m", "1.0")),
        }
    }

    /// The longest tether that keeps the floater clear of the far rail, on the line through the table's
    /// centre.
    fn longest_m(&self) -> f64 {
        const CLEARANCE_M: f64 = 0.02;
        let (anchor_m, usable_m) =
            (Vec2::from(self.bench.tether.anchor_m), self.bench.reach_m().add_scalar(-CLEARANCE_M));
        let beyond_centre_m = usable_m.component_div(&anchor_m.normalize().abs()).min();
        (anchor_m.norm() + beyond_centre_m).min(self.bench.spool.capacity_m - CLEARANCE_M)
    }

    /// The step's yaw reference for the thrusters.
    pub fn yaw_rad(&self) -> Result<Option<f64>, Problem> {
        let can_turn =
            self.bench.floater.thrusters.as_ref().is_some_and(|thrusters| thrusters.max_torque_n_m > 0.0);
        if self.step.yaw_deg.is_some() && !can_turn {
            let remedy = "give the floater [floater.thrusters] with a max_torque_n_m, or remove it";
            return Err(self.problem(
                "yaw_deg",
                "tilt cannot turn the floater, and it has no thrusters that can",
                remedy,
            ));
        }
        Ok(self.step.yaw_deg.map(f64::to_radians))
    }

    fn spool_law(&self, given: StepSpoolLaw) -> Result<SpoolLaw, Problem> {
        let StepSpoolLaw { kind, rate_per_s, mass_kg, tension_n, stiffness_n_m, damping_n_s_m } = given;
        let keys = [
            (
                "rate_per_s",
                rate_per_s,
                matches!(kind, SpoolLawKind::Exponential | SpoolLawKind::Proportional),
            ),
            ("mass_kg", mass_kg, kind == SpoolLawKind::VirtualMass),
            ("tension_n", tension_n, matches!(kind, SpoolLawKind::Threshold | SpoolLawKind::VirtualMass)),
            ("stiffness_n_m", stiffness_n_m, kind == SpoolLawKind::Tension),
            ("damping_n_s_m", damping_n_s_m, kind == SpoolLawKind::Tension),
        ];
        if let Some((key, ..)) = keys.into_iter().find(|(_, value, belongs)| value.is_some() && !belongs) {
            return Err(self.problem(
                &format!("spool_law.{key}"),
                "it means nothing to this kind of law",
                "remove it",
            ));
        }
        let needed = |value: Option<f64>, key: &str| {
            value.map(f64::abs).filter(|value| *value > 0.0).ok_or_else(|| {
                let what = format!("this kind of law needs a {key} other than zero");
                let example = if key == "mass_kg" { "10" } else { "0.02" };
                self.problem("spool_law", what, format!("set, for example, {key} = {example}"))
            })
        };
        Ok(match kind {
            SpoolLawKind::Exponential => {
                SpoolLaw::Exponential { rate_per_s: needed(rate_per_s, "rate_per_s")? }
            }
            SpoolLawKind::Proportional => {
                SpoolLaw::Proportional { rate_per_s: needed(rate_per_s, "rate_per_s")? }
            }
            SpoolLawKind::Threshold => SpoolLaw::Threshold { tension_n: needed(tension_n, "tension_n")? },
            SpoolLawKind::Tension => SpoolLaw::Tension { stiffness_n_m, damping_n_s_m },
            // Preflight designs the lead.
            SpoolLawKind::VirtualMass => SpoolLaw::VirtualMass {
                mass_kg: needed(mass_kg, "mass_kg")?,
                tension_n: tension_n.unwrap_or(0.0),
                lead_s: 0.0,
            },
        })
    }

    pub fn burn_m_s(&self) -> Result<Option<[f64; 2]>, Problem> {
        self.vector("delta_v_m_s", self.step.delta_v_m_s, self.step.orbit_delta_v_m_s, ScaleFactors::speed)
    }

    fn missing(&self, key: &str, example: &str) -> Problem {
        self.problem("", format!("this step needs {key}"), format!("add, for example, {key} = {example}"))
    }

    /// Refuses a key that would be silently ignored, since that is almost certainly a mistake.
    fn refuse_keys_of_other_modes(&self) -> Result<(), Problem> {
        use Mode::{External, Orbit, Position, Tension, Tilt};
        let Ok(serde_json::Value::Object(given)) = serde_json::to_value(self.step) else { return Ok(()) };
        for key in given.keys() {
            let modes: &[Mode] = match key.trim_start_matches("orbit_") {
                "roll_deg" | "pitch_deg" | "amplitude_deg" => &[Tilt],
                "controller" | "trajectory" => &[Position],
                "waypoints" | "amplitude_m" => &[Position, External],
                "target_m" => &[Position, Tension, External],
                "tension_n" | "amplitude_n" => &[Tension, External],
                "ramp_s" | "frequency_hz" | "end_frequency_hz" | "chirp_s" => {
                    &[Tilt, Position, Tension, External]
                }
                "yaw_deg" => &[Position, Tension, Orbit, External],
                "mean_motion_rad_s" | "origin_m" => &[Orbit, Position, Tension, External],
                "release_after_s" | "release_position_m" | "release_velocity_m_s" => &[Orbit],
                _ => continue,
            };
            if self.step.mode.is_none_or(|mode| !modes.contains(&mode)) {
                let what = self.step.mode.map_or("it means nothing without a mode".into(), |mode| {
                    format!("it means nothing in {mode} mode")
                });
                return Err(self.problem(key, what, format!("remove it, or set mode = \"{}\"", modes[0])));
            }
        }
        Ok(())
    }

    /// A vector in bench units. The step gives it either as `key`, or in orbit units as `orbit_key`, which is
    /// `factor` times as large.
    fn vector(
        &self,
        key: &str,
        on_bench: Option<[f64; 2]>,
        in_orbit: Option<[f64; 2]>,
        factor: fn(ScaleFactors) -> f64,
    ) -> Result<Option<[f64; 2]>, Problem> {
        let Some(in_orbit) = in_orbit else { return Ok(on_bench) };
        let (owner, name) = key.split_at(key.rfind('.').map_or(0, |dot| dot + 1));
        let orbit_key = format!("{owner}orbit_{name}");
        match (on_bench, self.bench.scale.factors()) {
            (Some(_), _) => {
                Err(self.problem(&orbit_key, format!("{name} is given too"), "keep one of the two"))
            }
            (None, None) => Err(self.problem(
                &orbit_key,
                "orbit units need a scale",
                "add [scale] with preset = \"tethered\", or with length and time",
            )),
            (None, Some(scale)) => Ok(Some(in_orbit.map(|value| value / factor(scale)))),
        }
    }

    /// A position in bench units. One that is given in orbit units is relative to `origin_m`.
    fn position_m(
        &self,
        key: &str,
        on_bench: Option<[f64; 2]>,
        in_orbit: Option<[f64; 2]>,
    ) -> Result<Option<[f64; 2]>, Problem> {
        let origin_m = Vec2::from(in_orbit.and(self.step.origin_m).unwrap_or_default());
        let scaled_m = self.vector(key, on_bench, in_orbit, |scale| scale.length)?;
        Ok(scaled_m.map(|scaled_m| (origin_m + Vec2::from(scaled_m)).into()))
    }

    fn scalar(
        &self,
        key: &str,
        on_bench: Option<f64>,
        in_orbit: Option<f64>,
        factor: fn(ScaleFactors) -> f64,
    ) -> Result<Option<f64>, Problem> {
        let pair = |value: f64| [value; 2];
        Ok(self.vector(key, on_bench.map(pair), in_orbit.map(pair), factor)?.map(|[value, _]| value))
    }

    fn orbit(&self) -> Result<Option<Orbit>, Problem> {
        let step = self.step;
        let has_orbit_target = step.orbit_target_m.is_some()
            || step.waypoints.iter().flatten().any(|waypoint| waypoint.orbit_target_m.is_some());
        match self.scalar(
            "mean_motion_rad_s",
            step.mean_motion_rad_s,
            step.orbit_mean_motion_rad_s,
            |scale| 1.0 / scale.time,
        )? {
            Some(mean_motion_rad_s) => {
                Ok(Some(Orbit { mean_motion_rad_s, origin_m: step.origin_m.unwrap_or_default() }))
            }
            None if step.origin_m.is_some() && !has_orbit_target => {
                Err(self.missing("mean_motion_rad_s", "0.1"))
            }
            None => Ok(None),
        }
    }

    fn release(&self) -> Result<Option<Release>, Problem> {
        let step = self.step;
        let position_m =
            self.position_m("release_position_m", step.release_position_m, step.orbit_release_position_m)?;
        let velocity_m_s = self.vector(
            "release_velocity_m_s",
            step.release_velocity_m_s,
            step.orbit_release_velocity_m_s,
            ScaleFactors::speed,
        )?;
        let is_moving = velocity_m_s.is_some_and(|velocity_m_s| velocity_m_s != [0.0; 2]);
        match (position_m, step.release_after_s) {
            (Some(_), Some(0.0)) if is_moving => Err(self.problem(
                "release_after_s",
                "0 s leaves no time to reach the release velocity",
                "allow some seconds, or give the velocity as a burn with delta_v_m_s",
            )),
            (Some(position_m), Some(after_s)) => Ok(Some(Release {
                after_s,
                run_up_s: if is_moving { after_s } else { 0.0 },
                position_m,
                velocity_m_s: velocity_m_s.unwrap_or_default(),
            })),
            (Some(_), None) => Err(self.missing("release_after_s", "6")),
            (None, None) if velocity_m_s.is_none() => Ok(None),
            (None, _) => Err(self.missing("release_position_m", "[0.04, 0.0]")),
        }
    }

    fn path(&self, target_m: Option<[f64; 2]>) -> Result<Trajectory, Problem> {
        if self.step.trajectory.is_some() {
            let Step { waypoints, ramp_s, amplitude_m, .. } = self.step;
            let has_wave = self.wave("amplitude_m", *amplitude_m)?.is_some();
            if target_m.is_some() || waypoints.is_some() || ramp_s.is_some() || has_wave {
                let remedy = "give no target_m, waypoints, ramp_s or sine beside it";
                return Err(self.problem("trajectory", "the file makes the whole path", remedy));
            }
            // Preflight reads the file, and fills the trajectory in.
            return Ok(Trajectory::default());
        }
        let Some(given) = &self.step.waypoints else {
            let target_m = target_m.ok_or_else(|| self.missing("target_m", "[0.1, 0.0]"))?;
            return self.trajectory(target_m, "amplitude_m", self.step.amplitude_m);
        };
        if target_m.is_some() || self.step.ramp_s.is_some() || !(1..=MAX_WAYPOINTS).contains(&given.len()) {
            let remedy = format!("give 1 to {MAX_WAYPOINTS} of them, and no target_m or ramp_s beside them");
            return Err(self.problem("waypoints", "waypoints make the whole path", remedy));
        }
        let mut trajectory = Trajectory {
            eased: true,
            wave: self.wave("amplitude_m", self.step.amplitude_m)?,
            ..Trajectory::default()
        };
        for (index, waypoint) in given.iter().enumerate() {
            let key = format!("waypoints[{index}]");
            let value =
                self.position_m(&format!("{key}.target_m"), waypoint.target_m, waypoint.orbit_target_m)?;
            let value = value.ok_or_else(|| self.problem(&key, "a waypoint needs target_m", "add it"))?;
            if let Some(before) =
                trajectory.waypoints.last().filter(|before| before.after_s >= waypoint.after_s)
            {
                let what =
                    format!("{} is not after the waypoint before, at {}", waypoint.after_s, before.after_s);
                return Err(self.problem(
                    &format!("{key}.after_s"),
                    what,
                    "put the waypoints in order of time",
                ));
            }
            trajectory.waypoints.push(Waypoint { after_s: waypoint.after_s, value });
        }
        Ok(trajectory)
    }

    fn trajectory(
        &self,
        value: [f64; 2],
        amplitude_key: &str,
        amplitude: Option<[f64; 2]>,
    ) -> Result<Trajectory, Problem> {
        let waypoints = [Waypoint { after_s: self.step.ramp_s.unwrap_or(0.0), value }].into_iter().collect();
        Ok(Trajectory { waypoints, wave: self.wave(amplitude_key, amplitude)?, ..Trajectory::default() })
    }

    fn wave(&self, amplitude_key: &str, amplitude: Option<[f64; 2]>) -> Result<Option<Wave>, Problem> {
        let step = self.step;
        let chirp = match (step.end_frequency_hz, step.chirp_s) {
            (Some(end_frequency_hz), Some(duration_s)) => Some(Chirp { end_frequency_hz, duration_s }),
            (Some(_), None) => return Err(self.missing("chirp_s", "10")),
            (None, Some(_)) => return Err(self.missing("end_frequency_hz", "2")),
            (None, None) => None,
        };
        let highest_hz =
            Vec2::new(step.frequency_hz.unwrap_or(0.0), step.end_frequency_hz.unwrap_or(0.0)).max();
        if highest_hz > self.bench.timing.rate_hz / 4.0 {
            let what = format!("{highest_hz} Hz is too fast for a loop at {} Hz", self.bench.timing.rate_hz);
            return Err(self.problem("frequency_hz", what, "stay under a quarter of loop.rate_hz"));
        }
        match (amplitude, step.frequency_hz) {
            (Some(amplitude), Some(frequency_hz)) => Ok(Some(Wave { amplitude, frequency_hz, chirp })),
            (Some(_), None) => Err(self.missing("frequency_hz", "0.5")),
            (None, None) if chirp.is_none() => Ok(None),
            (None, _) => Err(self
                .missing(amplitude_key, if amplitude_key == "amplitude_n" { "0.01" } else { "[0.01, 0.0]" })),
        }
    }
}
