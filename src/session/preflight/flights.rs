//! A scenario's flights: the intervals in which the floater moves freely under orbital forces.

use crate::controller::estimation::Model;
use crate::controller::laws::orbit_motion;
use crate::controller::scenario::Script;
use crate::settings::Settings;
use crate::signals::{Goal, Orbit, Request, Vec2};

/// About the least time that `prepare` holds the floater for.
const PREPARE_S: f64 = 1.0;
const PATH_POINTS: u32 = 200;

/// One flight, as far as it can be predicted from the scenario.
#[derive(Debug, Clone)]
pub struct PlannedFlight {
    pub step: usize,
    pub orbit: Orbit,
    /// How long feedback loops have held the floater before this flight.
    pub held_s: f64,
    pub from_s: f64,
    pub to_s: f64,
    position_m: Vec2,
    velocity_m_s: Vec2,
    /// The burns, each with its time from the release.
    burns_m_s: Vec<(f64, Vec2)>,
    /// The tether's length at the release. `wound_m` is the spool's total travel after it.
    length_m: f64,
    wound_m: f64,
}

/// How far a flight moves, and whether it does so on a taut tether.
pub struct Extent {
    pub size_m: f64,
    pub is_on_tether: bool,
}

impl PlannedFlight {
    pub fn extent(&self, model: &Model) -> Extent {
        let step_s = (self.to_s - self.from_s) / f64::from(PATH_POINTS);
        let (mut low_m, mut high_m) = (self.position_m, self.position_m);
        for t_s in (0..=PATH_POINTS).map(|index| f64::from(index) * step_s) {
            let at_m = self.free_position_m(t_s);
            if model.tethered && model.chord(at_m).0 > self.length_m {
                // On a taut tether the floater librates about the local vertical, at √3 times the mean
                // motion.
                let kicks_m_s: f64 = self.burns_m_s.iter().map(|(_, burn_m_s)| burn_m_s.norm()).sum();
                let swing_s =
                    (1.0 / (3.0_f64.sqrt() * self.orbit.mean_motion_rad_s)).min(self.to_s - self.from_s);
                let swing_m =
                    (at_m.y - model.anchor_m.y).abs() + (self.velocity_m_s.norm() + kicks_m_s) * swing_s;
                return Extent {
                    size_m: (high_m - low_m).norm().max(self.wound_m.hypot(2.0 * swing_m)),
                    is_on_tether: true,
                };
            }
            (low_m, high_m) = (low_m.inf(&at_m), high_m.sup(&at_m));
        }
        Extent { size_m: (high_m - low_m).norm(), is_on_tether: false }
    }

    /// The position without a tether. That motion is linear, so the burns' responses are superposed.
    fn free_position_m(&self, t_s: f64) -> Vec2 {
        let origin_m = Vec2::from(self.orbit.origin_m);
        let burns_m = (self.burns_m_s.iter().filter(|(at_s, _)| *at_s < t_s))
            .map(|(at_s, burn_m_s)| orbit_motion(&self.orbit, origin_m, *burn_m_s, t_s - at_s)[0] - origin_m);
        orbit_motion(&self.orbit, self.position_m, self.velocity_m_s, t_s)[0] + burns_m.sum::<Vec2>()
    }
}

pub fn flights(settings: &Settings, script: &Script) -> Vec<PlannedFlight> {
    let (start, model) = (&settings.scenario.start, Model::of(&settings.bench));
    let (mut position_m, mut velocity_m_s, mut held_s) = match &script.prepare {
        Some(prepare) => (Vec2::from(prepare.position_m), Vec2::zeros(), PREPARE_S),
        None => (start.position_m.into(), start.velocity_m_s.into(), 0.0),
    };
    let (mut length_m, mut holding_since_s) = (settings.bench.tether.length_m, None);
    let (mut flights, mut present) = (Vec::new(), None::<PlannedFlight>);
    let requests = script
        .steps
        .iter()
        .enumerate()
        .flat_map(|(index, step)| step.requests.iter().map(move |request| (index, step.at_s, request)));
    for (step, at_s, request) in requests {
        match (request, &mut present) {
            (Request::Burn { delta_v_m_s, .. }, Some(flight)) => {
                flight.burns_m_s.push(((at_s - flight.from_s).max(0.0), (*delta_v_m_s).into()));
            }
            (Request::Spool(spool_move), flight) => {
                flight.iter_mut().for_each(|flight| flight.wound_m += (spool_move.length_m - length_m).abs());
                length_m = spool_move.length_m;
            }
            (Request::Goal(Goal::Orbit { orbit, release: None }), Some(flight)) if flight.orbit == *orbit => {
            }
            (Request::Goal(goal), present) => {
                flights.extend(present.take().map(|flight| PlannedFlight { to_s: at_s, ..flight }));
                held_s += holding_since_s.take().map_or(0.0, |since_s: f64| at_s - since_s);
                match goal {
                    Goal::Position { trajectory, .. } => {
                        position_m = trajectory.waypoints.last().map_or(position_m, |last| last.value.into());
                        (velocity_m_s, holding_since_s) = (Vec2::zeros(), Some(at_s));
                    }
                    Goal::Tension { toward_m, .. } => {
                        position_m = model.anchor_m + model.chord((*toward_m).into()).1 * length_m;
                        (velocity_m_s, holding_since_s) = (Vec2::zeros(), Some(at_s));
                    }
                    Goal::Orbit { orbit, release } => {
                        let after_s = release.map_or(0.0, |release| release.after_s);
                        if let Some(release) = release {
                            (position_m, velocity_m_s) =
                                (release.position_m.into(), release.velocity_m_s.into());
                        }
                        held_s += after_s;
                        *present = Some(PlannedFlight {
                            step,
                            orbit: *orbit,
                            held_s,
                            from_s: at_s + after_s,
                            to_s: script.duration_s,
                            position_m,
                            velocity_m_s,
                            burns_m_s: Vec::new(),
                            length_m,
                            wound_m: 0.0,
                        });
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
    flights.into_iter().chain(present).filter(|flight| flight.to_s > flight.from_s).collect()
}
