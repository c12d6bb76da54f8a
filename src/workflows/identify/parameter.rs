//! What is fitted, and how well each must be known to count.

use strum::{EnumCount, EnumIter, IntoEnumIterator};

use crate::plants::twin::reduced::Physics;

/// A physical parameter of the bench that is fitted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumIter, EnumCount)]
pub enum Parameter {
    Stiffness,
    Length,
    Damping,
    /// A thread that sags more or less than described would otherwise pass for a slope.
    Density,
    Mass,
    Lag,
    CameraDelay,
    LoadDelay,
    RollOffset,
    PitchOffset,
    /// Fitted so that a poor tare cannot pass for something else, and never written.
    LoadZero,
}

/// How a parameter is named, and how well it must be known.
///
/// For a relative parameter, the three sizes are shares of the value. For the rest they are in its unit.
pub struct ParameterSpec {
    pub name: &'static str,
    /// Its key in a bench file.
    pub key: Option<&'static str>,
    /// How far off a bench file may well be. It keeps the fit from straying where the data say nothing.
    pub prior_width: f64,
    /// The widest half-interval at which it counts as determined.
    pub max_half_width: f64,
    /// The error that the reduced model's simplifications may cause, however good the data.
    pub model_error: f64,
    /// What would determine it.
    pub needs: &'static str,
}

impl Parameter {
    #[rustfmt::skip]
    pub fn spec(self) -> ParameterSpec {
        const GLIDE: &str = "some seconds on a slack tether";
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
        matches!(self, Self::RollOffset | Self::PitchOffset | Self::LoadZero)
    }

    pub fn of(self, physics: &Physics) -> f64 {
        let value = *self.field(&mut physics.clone());
        match self {
            Self::Stiffness => value / physics.length_m,
            Self::Density => value.abs(),
            _ => value,
        }
    }

    /// `value` changed by `amount`, which is a logarithm for a relative parameter.
    pub fn moved(self, value: f64, amount: f64) -> f64 {
        if self.is_relative() { value * amount.exp() } else { value + amount }
    }

    /// Sets the parameter. A stiffness applies to the length that `physics` has at the time.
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
        }
    }
}

/// The fit's coordinates: how many `prior_width`s each parameter lies from the bench file's value.
pub type Offsets = [f64; Parameter::COUNT];

pub fn offsets_between(described: &Physics, other: &Physics) -> Offsets {
    let mut offsets = Offsets::default();
    for parameter in Parameter::iter() {
        let (from, to) = (parameter.of(described), parameter.of(other));
        let amount = if parameter.is_relative() { (to / from).ln() } else { to - from };
        offsets[parameter as usize] = amount / parameter.spec().prior_width;
    }
    offsets
}

pub fn physics_at(described: &Physics, offsets: &Offsets) -> Physics {
    let mut physics = *described;
    // Backwards, so that the length comes before the stiffness.
    for parameter in Parameter::iter().rev() {
        let amount = offsets[parameter as usize] * parameter.spec().prior_width;
        parameter.set(&mut physics, parameter.moved(parameter.of(described), amount));
    }
    physics
}
