//! Turns steps into requests, one after another, refusing those that the bench cannot do.

use super::reach::{Reach, tensions_n};
use super::recent_designs::cached_design;
use super::{Conditions, LoopInUse};
use super::{hybrid, shaping, trajectory};
use crate::controller::design::{Design, Designer, Loop};
use crate::controller::estimation::Model;
use crate::controller::scenario::StepReader;
use crate::settings::{Bench, ChosenGains, Problem, Step};
use crate::signals::{Device, Gains, Goal, Mode, PlantKind, PositionLaw, Request, SpoolLaw, SpoolMove, Vec2};

/// What a design depends on, besides the bench.
#[derive(Debug, Clone, Copy, PartialEq)]
struct DesignChoices {
    chosen: ChosenGains,
    mean_motion_rad_s: f64,
    /// The tether lengths to design for; `None` until tension mode is used.
    lengths_m: Option<[f64; 2]>,
}

/// The translator from steps to requests, which remembers what earlier steps have asked for. An error leaves
/// it unusable, so try a step that may fail on a clone.
#[derive(Debug, Clone)]
pub struct Planner {
    bench: Bench,
    conditions: Conditions,
    inputs: DesignChoices,
    design: Design,
    goal: Goal,
    position_m: Vec2,
    length_m: f64,
    /// The length that the spool was last sent to, and may still be on its way to.
    spool_goal_m: Option<f64>,
    /// The shortest and longest that the tether may be by now.
    lengths_m: [f64; 2],
    warnings: Vec<String>,
    adjustments: Vec<String>,
    loops: Vec<LoopInUse>,
    later_goals: Vec<(f64, Goal)>,
}

impl Planner {
    pub fn new(bench: &Bench, conditions: Conditions) -> Result<Self, Problem> {
        if conditions.allow_unstable && conditions.plant != PlantKind::Twin {
            return Err(Problem::new(
                "--allow-unstable",
                format!("it is not allowed on the {}", conditions.plant),
                "try such gains on the twin",
            ));
        }
        let inputs = DesignChoices { chosen: bench.control.gains, mean_motion_rad_s: 0.0, lengths_m: None };
        let designer = Designer { bench, bus_period_s: conditions.bus_period_s, mean_motion_rad_s: 0.0 };
        let design = cached_design(designer.inputs(&inputs.chosen, None))?;
        Ok(Self {
            bench: bench.clone(),
            conditions,
            inputs,
            design,
            goal: Goal::Level,
            position_m: Vec2::zeros(),
            length_m: bench.tether.length_m,
            spool_goal_m: None,
            lengths_m: [bench.tether.length_m; 2],
            warnings: Vec::new(),
            adjustments: Vec::new(),
            loops: Vec::new(),
            later_goals: Vec::new(),
        })
    }

    /// Sets where the floater and the spool are, as far as is known.
    pub fn assume(&mut self, position_m: Vec2, length_m: f64) {
        self.position_m = position_m;
        self.reach_length(length_m);
    }

    pub fn gains(&self) -> &Gains {
        &self.design.gains
    }

    /// The mean motion of the orbit that the gains are designed for.
    pub fn mean_motion_rad_s(&self) -> f64 {
        self.inputs.mean_motion_rad_s
    }

    /// The warnings, and the loops that steps have closed, since the last call.
    pub fn take_findings(&mut self) -> (Vec<String>, Vec<LoopInUse>) {
        (std::mem::take(&mut self.warnings), std::mem::take(&mut self.loops))
    }

    /// Descriptions of how steps were changed to suit the bench, since the last call.
    pub fn take_adjustments(&mut self) -> Vec<String> {
        std::mem::take(&mut self.adjustments)
    }

    /// The goals for the later pieces of the last step's trajectory, each with its time from the start of
    /// that step.
    pub fn take_later_goals(&mut self) -> Vec<(f64, Goal)> {
        std::mem::take(&mut self.later_goals)
    }

    /// Replaces every earlier choice of gains, and keeps the goal. Returns the gains if they are new.
    pub fn choose(&mut self, gains: ChosenGains) -> Result<Option<Gains>, Problem> {
        let (step, bench) = (Step { gains, ..Step::default() }, self.bench.clone());
        self.redesign(&StepReader { step: &step, bench: &bench, prefix: "" }, gains)
    }

    /// The requests for one step. `prefix`, such as `step[2].`, goes before the keys in error messages.
    /// `lasts_s` is how long the step's goal stays active, if that is known.
    pub fn plan(&mut self, step: &Step, prefix: &str, lasts_s: Option<f64>) -> Result<Vec<Request>, Problem> {
        let bench = self.bench.clone();
        let reader = StepReader { step, bench: &bench, prefix };
        let (mut goal, mut spool_move) = (reader.goal()?, reader.spool_move()?);
        self.require_devices(&reader, spool_move)?;
        self.require_twin(&reader, goal.as_ref())?;
        let shaper = shaping::shape(&reader, goal.as_mut(), &self.goal, self.length_m)?;

        let lengths_m = [self.length_m, self.spool_goal_m.unwrap_or(self.length_m)];
        let mut reach = Reach::new(&reader, self.position_m, lengths_m, lasts_s);
        if let Some(spool_move) = spool_move {
            self.warnings.extend(reach.spool(spool_move)?);
            self.reach_length(spool_move.length_m);
            self.spool_goal_m = Some(spool_move.length_m);
        }
        if let (Some(file), Some(Goal::Position { law, orbit, .. })) = (&step.trajectory, goal.clone()) {
            if lasts_s.is_none() {
                return Err(reader.problem(
                    "trajectory",
                    "only a scenario can follow a file",
                    "run a scenario, or give waypoints",
                ));
            }
            let pieces = trajectory::pieces(file, &reader, &reach, orbit.unwrap_or_default())?;
            self.later_goals = Vec::from_iter(
                pieces
                    .into_iter()
                    .map(|(after_s, trajectory)| (after_s, Goal::Position { trajectory, law, orbit })),
            );
            self.goal = self.later_goals.last().map_or(Goal::Level, |(_, last)| last.clone());
            goal = Some(self.later_goals.remove(0).1);
        } else if let Some(goal) = &mut goal {
            reach.fit(goal)?;
            self.goal = goal.clone();
        } else if spool_move.is_some() {
            reach.fit(&mut self.goal.clone())?;
        }
        if let Goal::Position { trajectory, .. } = &self.goal {
            self.position_m = trajectory.waypoints.last().map_or(self.position_m, |last| last.value.into());
        }

        self.adjustments.extend(spool_move.as_mut().and_then(|asked| reach.slow_spool(&self.goal, asked)));
        let burn_m_s = reader.burn_m_s()?;
        burn_m_s.map_or(Ok(()), |burn_m_s| reach.burn(&self.goal, burn_m_s.into()))?;
        spool_move
            .and_then(|spool_move| spool_move.law)
            .map_or(Ok(()), |law| reach.spool_law(&self.goal, law))?;

        if let Some(spool_move) = &mut spool_move {
            let command_delay_s = self.design.gains.safety.command_delay_s;
            hybrid::design_lead(&reader, spool_move, &self.goal, lengths_m[0], command_delay_s)?;
        }

        let gains = self.redesign(&reader, step.gains.over(self.inputs.chosen))?;
        let burn = burn_m_s.map(|delta_v_m_s| Request::Burn { delta_v_m_s, shaper });
        let yaw = reader.yaw_rad()?.map(|yaw_rad| Request::Yaw { yaw_rad });
        self.warnings.extend(yaw.as_ref().and_then(|_| shaping::panel_warning(&reader)));
        Ok([gains.map(Request::Gains), goal.map(Request::Goal), spool_move.map(Request::Spool), burn, yaw]
            .into_iter()
            .flatten()
            .collect())
    }

    fn reach_length(&mut self, length_m: f64) {
        self.length_m = length_m;
        self.lengths_m = [self.lengths_m[0].min(length_m), self.lengths_m[1].max(length_m)];
    }

    fn require_devices(&self, reader: &StepReader, spool_move: Option<SpoolMove>) -> Result<(), Problem> {
        let mode = reader.step.mode.unwrap_or_default();
        let law = spool_move.and_then(|spool_move| spool_move.law);
        let feels_tension = matches!(law, Some(SpoolLaw::Threshold { .. }));
        let is_hybrid = matches!(law, Some(SpoolLaw::VirtualMass { .. }));
        let needs = [
            (Device::Camera, !matches!(mode, Mode::Level | Mode::Tilt), "mode", "camera.protocol"),
            (Device::LoadCell, mode == Mode::Tension, "mode", "load_cell.protocol"),
            (Device::Camera, feels_tension, "spool_law", "camera.protocol"),
            (Device::LoadCell, feels_tension || is_hybrid, "spool_law", "load_cell.protocol"),
            (Device::Spool, spool_move.is_some(), "length_m", "drives.spool"),
        ];
        match needs
            .into_iter()
            .find(|(device, needed, ..)| *needed && !self.conditions.equipment.has(*device))
        {
            Some((device, _, key, section)) => Err(reader.problem(
                key,
                format!("this needs the {device}, and the bench has none"),
                format!("set {section} in the bench file"),
            )),
            None => Ok(()),
        }
    }

    /// Refuses an orbit with passive bodies, except on the twin. Orbital forces differ from body to body, and
    /// a tilt does not.
    fn require_twin(&self, reader: &StepReader, goal: Option<&Goal>) -> Result<(), Problem> {
        let is_in_orbit = goal.and_then(Goal::orbit).is_some_and(|orbit| orbit.mean_motion_rad_s > 0.0);
        match self.bench.bodies.first() {
            Some(body) if is_in_orbit && self.conditions.plant != PlantKind::Twin => Err(reader.problem(
                "mean_motion_rad_s",
                format!(
                    "tilt moves all bodies alike, so only the twin can give {} its own orbital forces",
                    body.name
                ),
                "use --plant twin, or fly the floater alone as the relative coordinate, with origin_m at the anchor",
            )),
            _ => Ok(()),
        }
    }

    /// Redesigns the gains if their inputs have changed, and checks the loops that the goal closes. Returns
    /// the gains if they are new.
    fn redesign(&mut self, reader: &StepReader, chosen: ChosenGains) -> Result<Option<Gains>, Problem> {
        let inputs = DesignChoices {
            chosen,
            mean_motion_rad_s: self.goal.orbit().map_or(0.0, |orbit| orbit.mean_motion_rad_s),
            lengths_m: self.equivalent_lengths_m().or(self.inputs.lengths_m),
        };
        let changed = inputs != self.inputs;
        if changed {
            let designer = Designer {
                bench: &self.bench,
                bus_period_s: self.conditions.bus_period_s,
                mean_motion_rad_s: inputs.mean_motion_rad_s,
            };
            (self.design, self.inputs) =
                (cached_design(designer.inputs(&inputs.chosen, inputs.lengths_m))?, inputs);
        }

        for which in self.closed_loops() {
            let in_use = LoopInUse {
                which,
                mean_motion_rad_s: inputs.mean_motion_rad_s,
                chosen: inputs.chosen,
                design: self.design.clone(),
            };
            if self.loops.contains(&in_use) {
                continue;
            }
            match in_use.check(&self.bench, &self.conditions) {
                Ok(warning) => {
                    self.warnings.extend(warning.filter(|warning| !self.warnings.contains(warning)))
                }
                Err(problem) if in_use.is_chosen_in(&reader.step.gains) => {
                    return Err(reader.problem(
                        problem.key.trim_start_matches("control."),
                        problem.what,
                        problem.remedy,
                    ));
                }
                Err(problem) => return Err(problem),
            }
            self.loops.push(in_use);
        }
        Ok(changed.then(|| self.design.gains.clone()))
    }

    /// In tension mode, the range of lengths to design for: those of the weightless tethers that match this
    /// one at its stiffest and at its softest.
    fn equivalent_lengths_m(&self) -> Option<[f64; 2]> {
        let Goal::Tension { trajectory, .. } = &self.goal else { return None };
        let (model, [least_n, most_n]) = (Model::of(&self.bench), tensions_n(trajectory));
        let [shortest_m, longest_m] = self.lengths_m;
        Some([model.equivalent_length_m(shortest_m, most_n), model.equivalent_length_m(longest_m, least_n)])
    }

    fn closed_loops(&self) -> Vec<Loop> {
        match &self.goal {
            Goal::Level | Goal::Tilt(_) | Goal::External { .. } => Vec::new(),
            Goal::Position { law: PositionLaw::Pid, .. } => vec![Loop::PositionPid],
            Goal::Position { .. } | Goal::Orbit { .. } => vec![Loop::Lqr],
            Goal::Tension { .. } => {
                let lengths_m: Vec<f64> =
                    self.design.gains.tension.iter().map(|point| point.length_m).collect();
                let between_m = lengths_m.windows(2).map(|pair| (pair[0] + pair[1]) / 2.0);
                let tension =
                    lengths_m.iter().copied().chain(between_m).map(|length_m| Loop::Tension { length_m });
                tension.chain([Loop::Lqr]).collect()
            }
        }
    }
}
