//! A short window of a run, and the initial state (the launch) from which the reduced twin fits it best.

use levenberg_marquardt::{LeastSquaresProblem, LevenbergMarquardt};
use nalgebra::{DMatrix, DVector, Dyn, Owned};

use super::{History, Input, Launch, Physics, Reduced, Rollout};
use crate::controller::estimation::contact_n;
use crate::settings::Bench;
use crate::signals::{Stamped, Vec2};

/// The length of the first fit of a launch. It is too short for the model to slip a whole oscillation out of
/// phase.
const OPENING_S: f64 = 0.35;
/// How much history is simulated, in coarse steps, to find a leg's position within its backlash. A leg may
/// rest there for a long time.
pub const PLAY_MEMORY_S: f64 = 10.0;
const COARSE_STEP_S: f64 = 0.02;
const FEWEST_POSES: usize = 3;
/// The threshold of the robust loss, in standard deviations. Larger residuals count linearly instead of
/// quadratically, so that a spike or a late sample cannot dominate a fit.
const OUTLYING: f64 = 3.0;

/// The sensors' standard deviations, which weight their residuals.
#[derive(Debug, Clone, Copy)]
pub struct Noise {
    pub position_m: f64,
    pub tension_n: f64,
}

impl Noise {
    pub const LEAST: Self = Self { position_m: 1e-5, tension_n: 1e-4 };

    pub fn of(bench: &Bench) -> Self {
        Self {
            position_m: bench.camera.model.noise_m.max(Self::LEAST.position_m),
            tension_n: bench.load_cell.model.noise_n.max(Self::LEAST.tension_n),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Window<'a> {
    history: &'a History,
    /// The range of arrival times of the window's samples.
    span_s: [f64; 2],
    /// The time of the initial state, which precedes the span by the sensors' delay.
    launch_s: f64,
    step_s: f64,
    /// The inputs before the launch, which set the table's state: first in coarse steps, then in fine ones in
    /// `before`.
    long_before: Vec<Input>,
    before: Vec<Input>,
    inputs: Vec<Input>,
}

/// A window's residuals, and their derivatives with respect to some parameters.
#[derive(Debug, Clone)]
pub struct Linearised {
    pub residuals: DVector<f64>,
    /// The residuals' derivatives, with the window's launch refitted.
    pub jacobian: DMatrix<f64>,
    pub launch: Launch,
    /// The derivatives of the best launch with respect to the parameters, in mm and mm/s.
    pub launch_slopes: DMatrix<f64>,
}

impl<'a> Window<'a> {
    /// Creates a window that is valid for parameters near `physics`. Returns `None` if it has too few poses.
    pub fn new(history: &'a History, span_s: [f64; 2], physics: &Physics) -> Option<Self> {
        if history.poses(span_s).len() < FEWEST_POSES {
            return None;
        }
        let launch_s = span_s[0] - physics.lead_s();
        let step_s = physics.step_s(history.input(launch_s, 0.0).paid_out_m);
        let steps = |duration_s: f64| (duration_s / step_s).ceil() as i32;
        let input = |step: i32| history.input(launch_s + f64::from(step) * step_s, step_s);
        let before: Vec<_> = (-steps(physics.memory_s())..0).map(input).collect();
        let fine_from_s = launch_s - before.len() as f64 * step_s;
        let coarse = |step: i32| history.input(fine_from_s + f64::from(step) * COARSE_STEP_S, COARSE_STEP_S);
        let long_before = (-(PLAY_MEMORY_S / COARSE_STEP_S) as i32..0).map(coarse).collect();
        let inputs = (0..steps(span_s[1] - launch_s)).map(input).collect();
        Some(Self { history, span_s, launch_s, step_s, long_before, before, inputs })
    }

    pub fn touches_a_rail(&self, physics: &Physics) -> bool {
        self.history.poses(self.span_s).iter().any(|pose| physics.is_near_a_rail(pose.value))
    }

    /// The reduced twin at the launch, in the state that fits this window best.
    pub fn anchored(&self, physics: &Physics, noise: Noise) -> Rollout<Reduced> {
        let reduced = self.table(physics).launched(self.find_launch(physics, noise));
        Rollout::new(reduced, physics, self.launch_s)
    }

    pub fn find_launch(&self, physics: &Physics, noise: Noise) -> Launch {
        let mut launch = self.guess_launch(physics);
        let mut length_s = OPENING_S;
        while self.span_s[0] + 1.2 * length_s < self.span_s[1] {
            launch = self.fit_launch(physics, noise, launch, self.span_s[0] + length_s);
            length_s *= 2.5;
        }
        self.refine_launch(physics, noise, launch)
    }

    pub fn refine_launch(&self, physics: &Physics, noise: Noise, near: Launch) -> Launch {
        self.fit_launch(physics, noise, near, self.span_s[1])
    }

    /// The measured minus the modelled values, in standard deviations: x and y of each pose, then each load.
    pub fn residuals(&self, physics: &Physics, noise: Noise, launch: Launch) -> Vec<f64> {
        self.trial(physics, noise, launch, self.span_s[1]).residuals_at(&[0.0; 4])
    }

    /// How many of the residuals are the camera's.
    pub fn pose_residuals(&self) -> usize {
        2 * self.history.poses(self.span_s).len()
    }

    /// The window's weight, relative to one in which the legs' path is known exactly. An error in that path
    /// shifts all the poses together, so more poses do not average it out.
    pub fn weight(&self, noise: Noise) -> f64 {
        // The RMS distance of an integrated random walk from its best-fit line.
        let unknown_m =
            self.history.unknown_speed_m_s(self.span_s) * (self.span_s[1] - self.span_s[0]) / 420_f64.sqrt();
        let poses = self.history.poses(self.span_s).len() as f64;
        noise.position_m / noise.position_m.hypot(unknown_m * (poses / 4.0).sqrt())
    }

    /// The residuals at `physics`, and their finite differences toward each of `nudged`, which is a step of
    /// `nudge` away.
    pub fn linearised(
        &self,
        physics: &Physics,
        nudged: &[Physics],
        nudge: f64,
        noise: Noise,
        launch: Launch,
    ) -> Linearised {
        let here = self.residuals(physics, noise, launch);
        let slopes = nudged.iter().flat_map(|there| {
            self.residuals(there, noise, launch)
                .into_iter()
                .zip(&here)
                .map(|(there, here)| (there - here) / nudge)
        });
        let direct = DMatrix::from_vec(here.len(), nudged.len(), slopes.collect());
        let by_launch = self.trial(physics, noise, launch, self.span_s[1]).slopes();
        let launch_slopes = (by_launch.tr_mul(&by_launch).cholesky())
            .map_or(DMatrix::zeros(4, nudged.len()), |normal| -normal.solve(&by_launch.tr_mul(&direct)));
        Linearised {
            residuals: here.into(),
            jacobian: direct + by_launch * &launch_slopes,
            launch,
            launch_slopes,
        }
    }

    /// A first guess of the launch from the first frames. If the tether is taut, its tension gives a better
    /// distance from the anchor.
    fn guess_launch(&self, physics: &Physics) -> Launch {
        let poses = self.history.poses(self.span_s);
        let first = poses[0];
        let later =
            poses.iter().find(|pose| pose.at_s > first.at_s + 0.15).unwrap_or(&poses[poses.len() - 1]);
        let velocity_m_s = (later.value - first.value) / (later.at_s - first.at_s).max(0.01);
        let mut position_m =
            first.value - velocity_m_s * (first.at_s - physics.camera_delay_s - self.launch_s);
        let believed = &self.history.believed;
        let tension_n = self.history.loads(self.span_s).first().map(|load| load.value - physics.load_zero_n);
        if let Some(tension_n) =
            tension_n.filter(|n| believed.tether.attached && *n > 2.0 * contact_n(believed))
        {
            let paid_out_m = self.history.input(self.launch_s, 0.0).paid_out_m;
            let (stretch_m, outward) = physics.stretch_m(position_m.into(), paid_out_m);
            let short_m = tension_n * (physics.length_m + paid_out_m) / physics.axial_rigidity_n - stretch_m;
            if short_m.abs() < believed.control.tether_search_m {
                position_m += Vec2::from(outward) * short_m;
            }
        }
        [position_m.x, position_m.y, velocity_m_s.x, velocity_m_s.y]
    }

    fn fit_launch(&self, physics: &Physics, noise: Noise, near: Launch, until_s: f64) -> Launch {
        let trial = self.trial(physics, noise, near, until_s);
        if trial.poses.len() < FEWEST_POSES {
            return near;
        }
        let solver = LevenbergMarquardt::new().with_ftol(1e-4).with_patience(5).with_scale_diag(false);
        let (trial, _) = solver.minimize(trial);
        Some(trial.launch(&trial.shift))
            .filter(|launch| launch.iter().sum::<f64>().is_finite())
            .unwrap_or(near)
    }

    fn table(&self, physics: &Physics) -> Reduced {
        Reduced::at_rest(physics, self.history.believed.tether.attached, &self.long_before[0])
            .after(COARSE_STEP_S, &self.long_before)
            .after(self.step_s, &self.before)
    }

    fn trial(&self, physics: &Physics, noise: Noise, near: Launch, until_s: f64) -> Trial<'_> {
        let steps = ((until_s - self.launch_s) / self.step_s).ceil() as usize;
        Trial {
            table: self.table(physics),
            physics: *physics,
            noise,
            launch_s: self.launch_s,
            inputs: &self.inputs[..steps.min(self.inputs.len())],
            poses: self.history.poses([self.span_s[0], until_s]),
            loads: self.history.loads([self.span_s[0], until_s]),
            near,
            shift: [0.0; 4],
        }
    }
}

/// The least-squares problem of fitting a launch.
struct Trial<'a> {
    table: Reduced,
    physics: Physics,
    noise: Noise,
    launch_s: f64,
    inputs: &'a [Input],
    poses: &'a [Stamped<Vec2>],
    loads: &'a [Stamped<f64>],
    near: Launch,
    /// The offset from `near`, in mm and mm/s.
    shift: [f64; 4],
}

impl Trial<'_> {
    fn launch(&self, shift: &[f64; 4]) -> Launch {
        std::array::from_fn(|index| self.near[index] + 1e-3 * shift[index])
    }

    fn residuals_at(&self, shift: &[f64; 4]) -> Vec<f64> {
        let mut rollout = Rollout::new(self.table.launched(self.launch(shift)), &self.physics, self.launch_s);
        self.inputs.iter().for_each(|input| rollout.step(input));
        let poses = self.poses.iter().flat_map(|pose| {
            let error_m: [f64; 2] = (pose.value - rollout.position_m(pose.at_s)).into();
            error_m.map(|error_m| error_m / self.noise.position_m)
        });
        let loads =
            self.loads.iter().map(|load| (load.value - rollout.tension_n(load.at_s)) / self.noise.tension_n);
        poses.chain(loads).map(robust_residual).collect()
    }

    fn slopes(&self) -> DMatrix<f64> {
        const NUDGE: f64 = 1e-4;
        let here = self.residuals_at(&self.shift);
        let slopes = (0..4).flat_map(|index| {
            let mut shift = self.shift;
            shift[index] += NUDGE;
            self.residuals_at(&shift).into_iter().zip(&here).map(|(there, here)| (there - here) / NUDGE)
        });
        DMatrix::from_vec(here.len(), 4, slopes.collect())
    }
}

/// The residual whose square is the pseudo-Huber loss.
fn robust_residual(residual: f64) -> f64 {
    residual * (2.0 / (1.0 + (1.0 + (residual / OUTLYING).powi(2)).sqrt())).sqrt()
}

impl LeastSquaresProblem<f64, Dyn, Dyn> for Trial<'_> {
    type ResidualStorage = Owned<f64, Dyn>;
    type JacobianStorage = Owned<f64, Dyn, Dyn>;
    type ParameterStorage = Owned<f64, Dyn>;

    fn set_params(&mut self, shift: &DVector<f64>) {
        self.shift.copy_from_slice(shift.as_slice());
    }

    fn params(&self) -> DVector<f64> {
        DVector::from_row_slice(&self.shift)
    }

    fn residuals(&self) -> Option<DVector<f64>> {
        Some(self.residuals_at(&self.shift).into())
    }

    fn jacobian(&self) -> Option<DMatrix<f64>> {
        Some(self.slopes()).filter(|slopes| slopes.sum().is_finite())
    }
}
