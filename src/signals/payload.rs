//! The signals of the payloads: the passive bodies, and whatever the floater carries or touches.

use super::{
    MAX_BODIES, MAX_LINKS, Pose, PoseSample, Readings, Row, Signal, SignalError, SignalTable, Stamped, Vec2,
};

/// A body's pose and velocities.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct BodyState {
    pub pose: Pose,
    pub velocity_m_s: Vec2,
    pub yaw_rate_rad_s: f64,
}

/// The true state of a simulated bench's payloads.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct PayloadTruth {
    /// The states of the floater and then of the passive bodies.
    pub discs: [BodyState; 1 + MAX_BODIES],
    /// The thrust, in the floater's body frame.
    pub force_n: Vec2,
    pub torque_n_m: f64,
    pub contact_n: f64,
    pub is_docked: bool,
    /// The displacement of the slosh mass from the tank's axis.
    pub slosh_m: Vec2,
    pub panel_rad: f64,
    pub links_n: [f64; MAX_LINKS],
}

/// Which payloads a bench has.
#[derive(Debug, Clone, Default)]
pub struct PayloadSet {
    pub thrusters: bool,
    pub dock: bool,
    pub slosh: bool,
    pub panel: bool,
    /// The names of the passive bodies.
    pub bodies: Vec<String>,
    pub links: usize,
}

/// A signal's name or its suffix, its meaning, and the function that reads its value.
type Quantity<T> = (&'static str, &'static str, fn(&T) -> f64);

const SEEN: [Quantity<Pose>; 3] = [
    ("x_m", "x", |pose| pose.x_m),
    ("y_m", "y", |pose| pose.y_m),
    ("yaw_deg", "yaw", |pose| pose.yaw_rad.to_degrees()),
];
/// The signals of a body's true motion. For the floater, the first two are built in.
const MOTION: [Quantity<BodyState>; 6] = [
    ("x_m", "x", |body| body.pose.x_m),
    ("y_m", "y", |body| body.pose.y_m),
    ("yaw_deg", "yaw", |body| super::wrapped_rad(body.pose.yaw_rad).to_degrees()),
    ("vx_m_s", "velocity along x", |body| body.velocity_m_s.x),
    ("vy_m_s", "velocity along y", |body| body.velocity_m_s.y),
    ("yaw_rate_deg_s", "yaw rate", |body| body.yaw_rate_rad_s.to_degrees()),
];
const THRUST: [Quantity<PayloadTruth>; 3] = [
    ("force_x_n", "thrust along the floater's own x", |truth| truth.force_n.x),
    ("force_y_n", "thrust along the floater's own y", |truth| truth.force_n.y),
    ("torque_n_m", "torque of the thrusters", |truth| truth.torque_n_m),
];
const CONTACT: [Quantity<PayloadTruth>; 1] =
    [("contact_n", "force of the dock and further bodies on the floater", |truth| truth.contact_n)];
const DOCK: [Quantity<PayloadTruth>; 1] =
    [("docked", "latch: 0 open, 1 closed", |truth| f64::from(truth.is_docked))];
const SLOSH: [Quantity<PayloadTruth>; 2] = [
    ("slosh_x_m", "x of the liquid's moving mass, from the tank's axis", |truth| truth.slosh_m.x),
    ("slosh_y_m", "y of the liquid's moving mass, from the tank's axis", |truth| truth.slosh_m.y),
];
const PANEL: [Quantity<PayloadTruth>; 1] =
    [("panel_deg", "bend of the panel at its hinge", |truth| truth.panel_rad.to_degrees())];

/// Where a signal's value comes from.
#[derive(Debug, Clone, Copy)]
enum Source {
    /// A measured pose, by the body's index in [`Readings::bodies`].
    Seen(usize, fn(&Pose) -> f64),
    /// A true state, by the disc's index in [`PayloadTruth::discs`].
    Disc(usize, fn(&BodyState) -> f64),
    Element(fn(&PayloadTruth) -> f64),
    Link(usize),
}

/// The error for a payload signal that could not be added to the signal table.
#[derive(Debug)]
pub struct PayloadSignalError {
    /// The index of the passive body that the signal belongs to, if any.
    pub body: Option<usize>,
    pub error: SignalError,
}

impl PayloadSet {
    pub fn add_to(&self, table: &mut SignalTable) -> Result<(), PayloadSignalError> {
        self.signals().into_iter().try_for_each(|(name, meaning, source)| {
            let body = match source {
                Source::Seen(body, _) => Some(body),
                Source::Disc(disc, _) => disc.checked_sub(1),
                Source::Element(_) | Source::Link(_) => None,
            };
            table.add(&name, &meaning).map(drop).map_err(|error| PayloadSignalError { body, error })
        })
    }

    /// Each signal's name, meaning and source. The bodies' signals come last, so that a name clash is always
    /// reported against a body.
    fn signals(&self) -> Vec<(String, String, Source)> {
        let real = |name: &str, meaning: &str, source| {
            (format!("true_{name}"), format!("The twin's real {meaning}; empty on hardware"), source)
        };
        let has_bodies = !self.bodies.is_empty();
        let elements: [(bool, &[Quantity<PayloadTruth>]); 5] = [
            (self.thrusters, &THRUST),
            (self.dock || has_bodies, &CONTACT),
            (self.dock, &DOCK),
            (self.slosh, &SLOSH),
            (self.panel, &PANEL),
        ];
        let mut signals = Vec::new();
        if elements.iter().any(|(is_there, _)| *is_there) {
            signals.extend(
                MOTION[2..].iter().map(|(name, meaning, read)| real(name, meaning, Source::Disc(0, *read))),
            );
        }
        for (_, quantities) in elements.into_iter().filter(|(is_there, _)| *is_there) {
            signals.extend(
                quantities.iter().map(|(name, meaning, read)| real(name, meaning, Source::Element(*read))),
            );
        }
        for link in 0..self.links {
            signals.push(real(
                &format!("link_{link}_n"),
                &format!("tension in link {link}"),
                Source::Link(link),
            ));
        }
        for (index, body) in self.bodies.iter().enumerate() {
            signals.extend(SEEN.map(|(name, meaning, read)| {
                (
                    format!("{body}_{name}"),
                    format!("Latest measured {meaning} of {body}"),
                    Source::Seen(index, read),
                )
            }));
            signals.extend(MOTION.map(|(name, meaning, read)| {
                real(
                    &format!("{body}_{name}"),
                    &format!("{meaning} of {body}"),
                    Source::Disc(index + 1, read),
                )
            }));
        }
        signals
    }
}

/// The columns of a run's rows that hold the payloads' signals. The default has no columns.
#[derive(Debug, Clone, Default)]
pub struct PayloadColumns {
    columns: Vec<(Signal, Source)>,
    /// The age beyond which a body's measured pose is discarded.
    max_age_s: f64,
    last_seen: [Option<Stamped<Pose>>; MAX_BODIES],
}

impl PayloadColumns {
    pub fn new(payloads: &PayloadSet, table: &SignalTable, max_age_s: f64) -> Self {
        let found = |(name, _, source): (String, String, Source)| {
            Some((table.iter().find(|signal| signal.name() == name)?, source))
        };
        Self {
            columns: payloads.signals().into_iter().filter_map(found).collect(),
            max_age_s,
            ..Self::default()
        }
    }

    /// Records the bodies' measured poses, corrected for the camera's parallax error `parallax_m`.
    pub fn observe(&mut self, clock_s: f64, readings: &Readings, parallax_m: Vec2) {
        let sighting = |Stamped { at_s, value }: PoseSample| {
            let pose = value?;
            Some(Stamped {
                at_s,
                value: Pose { x_m: pose.x_m - parallax_m.x, y_m: pose.y_m - parallax_m.y, ..pose },
            })
        };
        for (last, sample) in self.last_seen.iter_mut().zip(readings.bodies) {
            *last = sample.and_then(sighting).or(*last).filter(|seen| clock_s - seen.at_s <= self.max_age_s);
        }
    }

    pub fn write(&self, truth: Option<&PayloadTruth>, row: &mut Row) {
        for (signal, source) in &self.columns {
            let value = match *source {
                Source::Seen(body, read) => self.last_seen[body].map(|seen| read(&seen.value)),
                Source::Disc(disc, read) => truth.map(|truth| read(&truth.discs[disc])),
                Source::Element(read) => truth.map(read),
                Source::Link(link) => truth.map(|truth| truth.links_n[link]),
            };
            row[*signal] = value.unwrap_or(f64::NAN);
        }
    }
}
