//! Scenarios whose distances, forces and times suit a given bench.

use std::f64::consts::TAU;

use crate::controller::estimation::{Model, contact_n};
use crate::report::number::significant;
use crate::settings::Bench;
use crate::signals::Vec2;
use crate::workflows::pace::{gentle_move_s, sine_amplitude_m};

/// The frequencies of `bode` on a fast table, each with its number of cycles.
const SINES: [(f64, f64); 6] = [(0.2, 2.0), (0.3, 2.0), (0.5, 3.0), (0.75, 3.0), (1.0, 7.0), (1.25, 8.0)];
/// The lag above which the frequencies are lowered.
const BRISK_LAG_S: f64 = 0.6;
/// The most that a scenario stretches the tether.
const MAX_STRETCH_M: f64 = 0.03;

/// Each scenario's name and text.
pub fn fitted_scenarios(bench: &Bench) -> Vec<(&'static str, String)> {
    let sizes = Sizes::of(bench);
    let mut scenarios = vec![
        ("position-lqr", sizes.position("lqr", 4.0 + 5.0 * sizes.model.lag_s)),
        ("position-pid", sizes.position("pid", 6.0 + 25.0 * sizes.model.lag_s)),
        ("orbit", sizes.orbit()),
        ("identify", sizes.identify()),
        ("bode", sizes.bode()),
    ];
    if bench.tether.attached {
        scenarios.extend([("tension", sizes.tension()), ("deploy", sizes.deploy())]);
    }
    scenarios
}

/// The distances, forces and times to which the scenarios are scaled.
struct Sizes<'a> {
    bench: &'a Bench,
    model: Model,
    /// With `near_x_m` and `side_m`, the bounds of the area in which the floater moves with a slack tether.
    far_x_m: f64,
    near_x_m: f64,
    side_m: f64,
    ring_hz: f64,
    /// The tension that the scenarios hold, which keeps the tether firmly taut.
    pull_n: f64,
    /// The time to take up the slack and settle at a tension.
    taut_s: f64,
}

/// Rounds to three significant digits, which keeps the files readable.
fn short(value: f64) -> f64 {
    significant(value, 3)
}

impl<'a> Sizes<'a> {
    fn of(bench: &'a Bench) -> Self {
        let (model, length_m) = (Model::of(bench), bench.tether.length_m);
        let (far_x_m, side_m) = (-(0.6 * model.reach_m.x).min(0.5), (0.55 * model.reach_m.y).min(0.3));
        let end_m = model.anchor_m.x + length_m;
        let near_x_m = if model.tethered { end_m / 2.0 - side_m.powi(2) / length_m } else { -far_x_m };
        let stretch_m = MAX_STRETCH_M.min((model.reach_m.x - end_m) / 3.0);
        let pull_n = (0.4 * model.mass_kg * model.max_accel_m_s2)
            .min(0.4 * bench.limits.tension_n)
            .min(stretch_m * model.stiffness_n_m(length_m))
            .max(4.0 * contact_n(bench));
        let ring_hz = model.ring_rad_s(length_m) / TAU;
        Self {
            bench,
            model,
            far_x_m: short(far_x_m),
            near_x_m: short(near_x_m),
            side_m: short(side_m),
            ring_hz,
            pull_n: significant(pull_n, 2),
            taut_s: (10.0 + 12.0 * model.lag_s + 3.5 / ring_hz).ceil(),
        }
    }

    fn position(&self, law: &str, settling_s: f64) -> String {
        let Self { far_x_m, side_m, .. } = *self;
        // On hardware the floater may start anywhere.
        let settled_s = (settling_s + 2.0 * self.model.reach_m.norm() / self.bench.limits.speed_m_s).ceil();
        format!(
            r#"description = "Move the floater across the table, with gains that are designed for this bench."
duration_s = {end_s}

[[step]]
mode = "position"
controller = "{law}"
target_m = [{far_x_m}, {side_m}]

[[check]]
signal = "position_error_m"
from_s = {settled_s}
max = 0.005
"#,
            end_s = settled_s + 4.0,
        )
    }

    fn orbit(&self) -> String {
        let radius_m = significant((0.25 * self.model.reach_m.min()).min(0.04), 1);
        let release_s = (6.0 + 5.0 * self.model.lag_s).ceil();
        format!(
            r#"description = "One closed relative orbit. Take the tether off first."
duration_s = {end_s}

[tether]
attached = false

[[step]]
mode = "orbit"
mean_motion_rad_s = 0.565
release_after_s = {release_s}
release_position_m = [{radius_m}, 0]
release_velocity_m_s = [0, {speed_m_s}]

[[check]]
signal = "position_error_m"
from_s = {release_s}
max = 0.035
"#,
            end_s = release_s + 11.0,
            speed_m_s = short(-2.0 * 0.565 * radius_m),
        )
    }

    fn tension(&self) -> String {
        let Self { pull_n, taut_s, .. } = *self;
        format!(
            r#"description = "Take up the slack without a jerk, then hold {pull_n} N."
duration_s = {end_s}

[prepare]
position_m = [0, 0]
tolerance_m = 0.01

[[step]]
mode = "tension"
tension_n = {pull_n}

[[check]]
signal = "tension_n"
max = {peak_n}

[[check]]
signal = "tension_filtered_n"
from_s = {taut_s}
min = {low_n}
max = {high_n}
"#,
            end_s = taut_s + 5.0,
            peak_n = short(1.6 * pull_n),
            low_n = short(0.95 * pull_n - 0.002),
            high_n = short(1.05 * pull_n + 0.002),
        )
    }

    fn deploy(&self) -> String {
        let (Self { pull_n, taut_s, .. }, length_m) = (self, self.bench.tether.length_m);
        format!(
            r#"description = "Reel in 40 mm under {pull_n} N, then pay it out again."
duration_s = {end_s}

[prepare]
position_m = [0, 0]
tolerance_m = 0.01

[[step]]
mode = "tension"
tension_n = {pull_n}

[[step]]
at_s = {taut_s}
length_m = {short_m}
spool_speed_m_s = 0.005

[[step]]
at_s = {out_s}
length_m = {length_m}
spool_speed_m_s = 0.005

[[check]]
signal = "tension_filtered_n"
from_s = {taut_s}
min = {low_n}
max = {high_n}

[[check]]
signal = "length_m"
stat = "min"
max = {reached_m}

[[check]]
signal = "length_m"
stat = "final"
min = {back_m}
"#,
            short_m = significant(length_m - 0.04, 5),
            reached_m = significant(length_m - 0.039, 5),
            back_m = significant(length_m - 0.001, 5),
            out_s = taut_s + 12.0,
            end_s = taut_s + 24.0,
            low_n = short(0.5 * pull_n),
            high_n = short(1.6 * pull_n),
        )
    }

    fn identify(&self) -> String {
        let Self { far_x_m: far, near_x_m: near, side_m: side, .. } = *self;
        let (mut tour, mut at_s, mut last_m) = (String::new(), 0.0, Vec2::zeros());
        let middle = short(far / 2.0);
        for [x_m, y_m] in [[far, side], [far, -side], [near, -side], [near, side], [middle, 0.0]] {
            at_s += gentle_move_s(self.bench, (Vec2::new(x_m, y_m) - last_m).norm());
            last_m = Vec2::new(x_m, y_m);
            tour += &format!("  {{ after_s = {at_s}, target_m = [{x_m}, {y_m}] }},\n");
        }
        let (sway_end_s, sways) = self.sways(at_s, middle);
        let onward_s = gentle_move_s(self.bench, near - middle);
        let at_s = sway_end_s + onward_s;
        let high_hz = short(1.2 * (0.2 / self.model.lag_s).sqrt().min(1.0));
        let chirp_s = (6.0 / high_hz).ceil();
        let (end_s, taut) = self.taut_steps(at_s + chirp_s + 1.0);
        format!(
            r#"description = "Excite everything that `tiptilt identify` fits."
duration_s = {end_s}

[prepare]
position_m = [0, 0]
tolerance_m = 0.01

# Level, backlash, drag and the shape of the top.
[[step]]
at_s = 0
mode = "position"
waypoints = [
{tour}]

# The legs' gain and coupling.{sways}
[[step]]
at_s = {sway_end_s}
mode = "position"
waypoints = [{{ after_s = {onward_s}, target_m = [{near}, 0] }}]

# Table lag, camera delay and the marker's height.
[[step]]
at_s = {at_s}
mode = "position"
target_m = [{near}, 0]
amplitude_m = [0, {amplitude_m}]
frequency_hz = {low_hz}
end_frequency_hz = {high_hz}
chirp_s = {chirp_s}
{taut}"#,
            amplitude_m = short(sine_amplitude_m(self.bench, high_hz, 0.5)),
            low_hz = short(high_hz / 2.0),
        )
    }

    /// The end time and the steps of sines along x and then y. A tour alone tilts too little to give the gain
    /// as accurately as an orbit needs.
    fn sways(&self, from_s: f64, middle_x_m: f64) -> (f64, String) {
        let period_s = 4.0 * (self.model.lag_s / 0.2).sqrt().ceil();
        let fastest_m = 0.5 * self.bench.limits.speed_m_s * period_s / TAU;
        let room_m = 0.6 * self.side_m.min(-middle_x_m);
        let size_m = short(sine_amplitude_m(self.bench, 1.0 / period_s, 0.4).min(fastest_m).min(room_m));
        let each_s = 3.0 * period_s;
        let steps = [(from_s, [size_m, 0.0]), (from_s + each_s, [0.0, size_m])].map(|(at_s, amplitude_m)| {
            format!(
                "\n[[step]]\nat_s = {at_s}\nmode = \"position\"\ntarget_m = [{middle_x_m}, 0]\namplitude_m = {amplitude_m:?}\nfrequency_hz = {}\n",
                short(1.0 / period_s)
            )
        });
        (from_s + 2.0 * each_s, steps.concat())
    }

    /// The part of `identify` that needs a tether, and the time at which the scenario ends.
    fn taut_steps(&self, from_s: f64) -> (f64, String) {
        let Self { model, pull_n, ring_hz, .. } = *self;
        if !model.tethered {
            return (from_s, String::new());
        }
        let swing_s = (2.0 + 4.0 * model.lag_s).ceil();
        let [left_s, right_s, pull_s] = [0.0, 1.0, 2.0].map(|swings| from_s + self.taut_s + swings * swing_s);
        let chirp_s = (5.0 / ring_hz).clamp(12.0, 40.0).ceil();
        let steps = format!(
            r#"
# Tether length.
[[step]]
at_s = {from_s}
mode = "tension"
tension_n = {pull_n}

# The anchor.
[[step]]
at_s = {left_s}
mode = "tension"
tension_n = {pull_n}
target_m = [0, {swing_m}]

[[step]]
at_s = {right_s}
mode = "tension"
tension_n = {pull_n}
target_m = [0, -{swing_m}]

# Stiffness, mass, damping and load-cell delay.
[[step]]
at_s = {pull_s}
mode = "tension"
tension_n = {pull_n}
amplitude_n = {amplitude_n}
frequency_hz = {low_hz}
end_frequency_hz = {high_hz}
chirp_s = {chirp_s}

# Without a pull, the tether cannot be fitted.
[[check]]
signal = "tension_n"
from_s = {pull_s}
stat = "mean"
min = {least_n}
"#,
            swing_m = short(0.4 * self.side_m),
            amplitude_n = short(0.2 * pull_n),
            low_hz = short((0.3 * ring_hz).min(0.08 / model.lag_s)),
            high_hz = short((1.5 * ring_hz).min(0.44 / model.lag_s)),
            least_n = short(0.5 * pull_n),
        );
        (pull_s + chirp_s + 1.0, steps)
    }

    fn bode(&self) -> String {
        let (mut steps, mut at_s) = (String::new(), 0.0);
        for axis in [0, 1] {
            for (frequency_hz, cycles) in SINES {
                let frequency_hz = significant(frequency_hz * (BRISK_LAG_S / self.model.lag_s).min(1.0), 2);
                let mut amplitude_m = [0.0; 2];
                amplitude_m[axis] = short(
                    sine_amplitude_m(self.bench, frequency_hz, 0.6)
                        .min(0.25 * self.model.reach_m.min())
                        .min(0.045),
                );
                steps += &format!(
                    "\n[[step]]\nat_s = {at_s:.2}\nmode = \"position\"\ntarget_m = [0, 0]\namplitude_m = {amplitude_m:?}\nfrequency_hz = {frequency_hz}\n"
                );
                at_s += cycles / frequency_hz;
            }
        }
        format!(
            "description = \"Shake the floater along x and then y, for `tiptilt bode`.\"\nduration_s = {at_s:.2}\n\n\
             [prepare]\nposition_m = [0, 0]\ntolerance_m = 0.01\n{steps}"
        )
    }
}
