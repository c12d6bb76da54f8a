//! Input shapers for the modes that the bench file describes: the tether's ringing and the liquid's slosh.

use std::f64::consts::PI;

use super::poles::Pole;
use super::polynomial::Polynomial;
use crate::controller::estimation::Model;
use crate::settings::{Bench, ShaperKind};
use crate::signals::{Shaper, ShaperStage};

/// The lowest frequency that counts as a vibration. A slower root is the floater's rigid-body mode.
const SLOWEST_MODE_RAD_S: f64 = 1e-3;

/// The floater's vibration modes along a taut tether of this length. Without a tether, only the slosh mode
/// remains.
pub fn vibration_modes(bench: &Bench, length_m: f64) -> Vec<Pole> {
    let (model, floater) = (Model::of(bench), &bench.floater);
    let mass_kg = floater.mass_kg + floater.panel.map_or(0.0, |panel| panel.mass_kg);
    let tether_n_m = if model.tethered { model.stiffness_n_m(length_m) } else { 0.0 };
    let on_tether = |mass_kg: f64| Polynomial::new(&[tether_n_m, tether_n_m * model.relaxation_s, mass_kg]);
    let characteristic = floater.slosh.map_or(on_tether(mass_kg), |slosh| {
        let (liquid_kg, spring_n_m) = (slosh.moving_mass_kg(), slosh.stiffness_n_m());
        let damper_n_s_m = 2.0 * slosh.damping_ratio * liquid_kg * slosh.frequency_rad_s();
        let reaction = Polynomial::new(&[0.0, 0.0, liquid_kg * spring_n_m, liquid_kg * damper_n_s_m]);
        on_tether(mass_kg - liquid_kg) * &Polynomial::new(&[spring_n_m, damper_n_s_m, liquid_kg]) + &reaction
    });
    characteristic.roots().into_iter().filter(|mode| mode.frequency_rad_s > SLOWEST_MODE_RAD_S).collect()
}

/// The shaper for up to two modes, with one stage for each, or two for ZVD.
pub fn shaper(kind: ShaperKind, modes: &[Pole]) -> Shaper {
    let repeats = if kind == ShaperKind::Zvd { 2 } else { 1 };
    let stages = modes.iter().take(2).flat_map(|mode| {
        // After half a period the first impulse's vibration has decayed to `left`, which the second impulse
        // must match.
        let delay_s = PI / mode.frequency_rad_s;
        let left = (mode.growth_per_s * delay_s).exp();
        std::iter::repeat_n(ShaperStage { first_share: 1.0 / (1.0 + left), delay_s }, repeats)
    });
    Shaper(stages.collect())
}
