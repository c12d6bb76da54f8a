//! The parameters that are fitted, and how precisely each must be known to count as determined.

use strum::EnumIter;

use super::Physics;

/// A physical parameter of the bench that is fitted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumIter)]
pub enum Parameter {
    Stiffness,
    Length,
    Damping,
    /// The tether's density. It is fitted because an error in the sag would otherwise be mistaken for a
    /// slope.
    Density,
    Mass,
    Lag,
    CameraDelay,
    LoadDelay,
    RollOffset,
    PitchOffset,
    /// The load cell's zero. It is fitted so that a poor tare does not bias the others, but is never saved.
    LoadZero,
    RollGain,
    PitchGain,
    PitchIntoRoll,
    RollIntoPitch,
    Backlash,
    Dish,
    Saddle,
    DiagonalSaddle,
    CubicUuu,
    CubicUuv,
    CubicUvv,
    CubicVvv,
    Drag,
    Friction,
    MarkerHeight,
    AnchorX,
    AnchorY,
}

/// A parameter's names, and how precisely it must be known.
///
/// For a relative parameter, the two widths and the error are fractions of its value. For the others they are
/// in its unit.
pub struct ParameterSpec {
    pub name: &'static str,
    /// The parameter's key in a bench file.
    pub key: Option<&'static str>,
    /// The plausible error in a bench file. This prior keeps the fit from drifting where the data are
    /// uninformative.
    pub prior_width: f64,
    /// The largest half-width of the confidence interval at which the parameter counts as determined.
    pub max_half_width: f64,
    /// The error that the reduced model's simplifications may cause, however good the data.
    pub model_error: f64,
    /// The kind of run that would determine the parameter.
    pub needs: &'static str,
}

impl Parameter {
    pub const GAINS: [Self; 2] = [Self::RollGain, Self::PitchGain];
    pub const CUBIC: [Self; 4] = [Self::CubicUuu, Self::CubicUuv, Self::CubicUvv, Self::CubicVvv];

    #[rustfmt::skip]
    pub fn spec(self) -> ParameterSpec {
        const GLIDE: &str = "some seconds on a slack tether";
        const MOVES: &str = "brisk moves along both axes";
        const TOUR: &str = "a tour of the table";
        const SWING: &str = "a swing to both sides on a taut tether";
        const RISE: [f64; 3] = [3e-4, 4e-5, 1.5e-6];
        let (name, key, [prior_width, max_half_width, model_error], needs) = match self {
            Self::Stiffness => ("stiffness_n_m", Some("tether.youngs_modulus_pa"), [1.0, 0.1, 0.002], "a taut tether whose tension changes"),
            Self::Length => ("length_m", Some("tether.length_m"), [0.03, 0.002, 1e-5], "a taut tether"),
            Self::Damping => ("damping_ratio", Some("tether.damping_ratio"), [0.2, 0.015, 0.001], "a pull near the frequency of the tether's ring"),
            Self::Density => ("density_kg_m3", Some("tether.density_kg_m3"), [3000.0, 500.0, 100.0], "a slow approach to the tether's end"),
            Self::Mass => ("mass_kg", Some("floater.mass_kg"), [1.0, 0.1, 0.002], "a taut tether whose tension changes"),
            Self::Lag => ("lag_s", Some("table.lag_s"), [0.5, 0.02, 0.001], "quick changes of tilt, to tell it from a delay"),
            Self::CameraDelay => ("camera_delay_s", Some("camera.delay_s"), [0.1, 0.015, 0.001], "quick moves, and frequent reports from the legs"),
            Self::LoadDelay => ("load_cell_delay_s", Some("load_cell.delay_s"), [0.1, 0.015, 0.001], "a ringing tether, and frequent reports from the legs"),
            Self::RollOffset => ("roll_offset_deg", Some("table.level_offset_deg[0]"), [0.5, 0.02, 0.002], GLIDE),
            Self::PitchOffset => ("pitch_offset_deg", Some("table.level_offset_deg[1]"), [0.5, 0.02, 0.002], GLIDE),
            Self::LoadZero => ("load_cell_zero_n", None, [0.05, 0.005, 0.0003], GLIDE),
            Self::RollGain => ("roll_gain", Some("table.gain[0][0]"), [0.3, 0.05, 0.001], MOVES),
            Self::PitchGain => ("pitch_gain", Some("table.gain[1][1]"), [0.3, 0.05, 0.001], MOVES),
            Self::PitchIntoRoll => ("pitch_into_roll", Some("table.gain[0][1]"), [0.2, 0.03, 0.001], MOVES),
            Self::RollIntoPitch => ("roll_into_pitch", Some("table.gain[1][0]"), [0.2, 0.03, 0.001], MOVES),
            Self::Backlash => ("backlash_deg", Some("table.backlash_deg"), [0.1, 0.02, 0.0025], "moves of several sizes"),
            Self::Dish => ("dish_m", Some("table.flatness.dish_m"), RISE, TOUR),
            Self::Saddle => ("saddle_m", Some("table.flatness.saddle_m[0]"), RISE, TOUR),
            Self::DiagonalSaddle => ("diagonal_saddle_m", Some("table.flatness.saddle_m[1]"), RISE, TOUR),
            Self::CubicUuu => ("cubic_uuu_m", Some("table.flatness.cubic_m[0]"), RISE, TOUR),
            Self::CubicUuv => ("cubic_uuv_m", Some("table.flatness.cubic_m[1]"), RISE, TOUR),
            Self::CubicUvv => ("cubic_uvv_m", Some("table.flatness.cubic_m[2]"), RISE, TOUR),
            Self::CubicVvv => ("cubic_vvv_m", Some("table.flatness.cubic_m[3]"), RISE, TOUR),
            Self::Drag => ("drag_per_s", Some("floater.drag_per_s"), [0.2, 0.04, 0.002], MOVES),
            Self::Friction => ("friction", Some("floater.friction"), [3e-4, 1e-4, 1.5e-5], "slow moves and fast ones"),
            Self::MarkerHeight => ("marker_height_m", Some("camera.marker_height_m"), [0.3, 0.04, 0.003], "quick changes of tilt"),
            Self::AnchorX => ("anchor_x_m", Some("tether.anchor_m[0]"), [0.2, 0.05, 0.005], SWING),
            Self::AnchorY => ("anchor_y_m", Some("tether.anchor_m[1]"), [0.1, 0.01, 0.0005], SWING),
        };
        ParameterSpec { name, key, prior_width, max_half_width, model_error, needs }
    }

    pub fn is_relative(self) -> bool {
        matches!(self, Self::Stiffness | Self::Mass)
    }

    pub fn is_delay(self) -> bool {
        matches!(self, Self::CameraDelay | Self::LoadDelay)
    }

    pub fn is_signed(self) -> bool {
        use Parameter::*;
        let is_positive =
            matches!(self, Stiffness | Length | Damping | Density | Mass | Lag | Backlash | Drag | Friction);
        !(is_positive || self.is_delay())
    }

    /// The parameter's value on a bench without this defect, or `None` if it is not a defect. Defects are
    /// fitted only if the data call for them. For the anchor and the friction, this is the described value.
    pub fn without_defect(self, described: &Physics) -> Option<f64> {
        use Parameter::*;
        match self {
            Stiffness | Length | Damping | Density | Mass | Lag | CameraDelay | LoadDelay | RollOffset
            | PitchOffset | LoadZero => None,
            RollGain | PitchGain => Some(1.0),
            AnchorX | AnchorY | Friction => Some(self.of(described)),
            _ => Some(0.0),
        }
    }

    /// Whether the parameter exists only on a bench with a tether.
    pub fn needs_a_tether(self) -> bool {
        use Parameter::*;
        matches!(self, Stiffness | Length | Damping | Density | Mass | LoadDelay | AnchorX | AnchorY)
    }

    /// Changes the parameter by `widths` times its `prior_width`.
    pub fn shift(self, physics: &mut Physics, widths: f64) {
        self.set(physics, self.moved(self.of(physics), widths * self.spec().prior_width));
    }

    pub fn of(self, physics: &Physics) -> f64 {
        let value = *self.field(&mut physics.clone());
        match self {
            Self::Stiffness => value / physics.length_m,
            Self::Density => value.abs(),
            _ => value,
        }
    }

    /// Returns `value` changed by `amount`, which is a log ratio for a relative parameter.
    pub fn moved(self, value: f64, amount: f64) -> f64 {
        if self.is_relative() { value * amount.exp() } else { value + amount }
    }

    /// Sets the parameter. A stiffness is converted using the length that `physics` currently has.
    pub fn set(self, physics: &mut Physics, value: f64) {
        *self.field(physics) = if self == Self::Stiffness { value * physics.length_m } else { value };
    }

    fn field(self, physics: &mut Physics) -> &mut f64 {
        match self {
            Self::Stiffness => &mut physics.axial_rigidity_n,
            Self::Length => &mut physics.length_m,
            Self::Damping => &mut physics.damping_ratio,
            Self::Density => &mut physics.density_kg_m3,
            Self::Mass => &mut physics.mass_kg,
            Self::Lag => &mut physics.lag_s,
            Self::CameraDelay => &mut physics.camera_delay_s,
            Self::LoadDelay => &mut physics.load_delay_s,
            Self::RollOffset => &mut physics.level_offset_deg[0],
            Self::PitchOffset => &mut physics.level_offset_deg[1],
            Self::LoadZero => &mut physics.load_zero_n,
            Self::RollGain => &mut physics.gain[0][0],
            Self::PitchGain => &mut physics.gain[1][1],
            Self::PitchIntoRoll => &mut physics.gain[0][1],
            Self::RollIntoPitch => &mut physics.gain[1][0],
            Self::Backlash => &mut physics.backlash_deg,
            Self::Dish => &mut physics.flatness.dish_m,
            Self::Saddle => &mut physics.flatness.saddle_m[0],
            Self::DiagonalSaddle => &mut physics.flatness.saddle_m[1],
            Self::CubicUuu => &mut physics.flatness.cubic_m[0],
            Self::CubicUuv => &mut physics.flatness.cubic_m[1],
            Self::CubicUvv => &mut physics.flatness.cubic_m[2],
            Self::CubicVvv => &mut physics.flatness.cubic_m[3],
            Self::Drag => &mut physics.drag_per_s,
            Self::Friction => &mut physics.friction,
            Self::MarkerHeight => &mut physics.marker_height_m,
            Self::AnchorX => &mut physics.anchor_m[0],
            Self::AnchorY => &mut physics.anchor_m[1],
        }
    }
}
