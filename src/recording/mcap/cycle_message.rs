//! The `/cycle` topic: what each cycle read and commanded, bit for bit.
//!
//! Its layout is independent of the types in `signals`, so that those can change while old recordings still
//! open. Using arrays instead of objects halves its size.

use std::fmt;

use arrayvec::ArrayVec;
use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

use crate::signals::{
    Command, DriveCondition, Fault, FaultSet, Interlocks, LawInput, Load, MAX_BODIES, MAX_LOADS_PER_CYCLE,
    Motion, Pose, Readings, Reply, SpoolTarget, Stamped, Thrust, Tick, Tilt, is_default,
};

/// A number that round-trips through JSON exactly. One that is not finite is stored as its bits, in 16 hex
/// digits.
#[derive(Clone, Copy, Default, PartialEq)]
struct Exact(f64);

impl Serialize for Exact {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.is_finite() {
            serializer.serialize_f64(self.0)
        } else {
            serializer.collect_str(&format_args!("{:016x}", self.0.to_bits()))
        }
    }
}

impl<'de> Deserialize<'de> for Exact {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl Visitor<'_> for Exact {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number with a point, or its bits in hex")
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Self, E> {
        Ok(Self(value))
    }

    fn visit_str<E: Error>(self, hex: &str) -> Result<Self, E> {
        u64::from_str_radix(hex, 16).map(|bits| Self(f64::from_bits(bits))).map_err(E::custom)
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredLoad {
    N(Exact),
    Overload,
    NotFinite,
    Restarted,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredLaw {
    Reply(u64, [Exact; 2], Option<Exact>),
    /// A reply with a force or a torque.
    Thrusting(u64, [Exact; 2], Option<Exact>, Option<[Exact; 2]>, Option<Exact>),
    Failed(Fault),
}

impl From<LawInput> for StoredLaw {
    fn from(input: LawInput) -> Self {
        match input {
            LawInput::Reply(Reply { seq, accel_m_s2, spool_speed_m_s, force_n, torque_n_m }) => {
                let (accel, speed) = (accel_m_s2.map(Exact), spool_speed_m_s.map(Exact));
                match (force_n.map(|force_n| force_n.map(Exact)), torque_n_m.map(Exact)) {
                    (None, None) => Self::Reply(seq, accel, speed),
                    (force, torque) => Self::Thrusting(seq, accel, speed, force, torque),
                }
            }
            LawInput::Failed(fault) => Self::Failed(fault),
        }
    }
}

impl From<StoredLaw> for LawInput {
    fn from(stored: StoredLaw) -> Self {
        match stored {
            StoredLaw::Reply(seq, accel, speed) => StoredLaw::Thrusting(seq, accel, speed, None, None).into(),
            StoredLaw::Thrusting(seq, [x, y], speed, force, torque) => Self::Reply(Reply {
                seq,
                accel_m_s2: [x.0, y.0],
                spool_speed_m_s: speed.map(|speed| speed.0),
                force_n: force.map(|[x, y]| [x.0, y.0]),
                torque_n_m: torque.map(|torque| torque.0),
            }),
            StoredLaw::Failed(fault) => Self::Failed(fault),
        }
    }
}

type StoredPose = (Exact, Option<[Exact; 3]>);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CycleMessage {
    index: u64,
    clock_s: f64,
    #[serde(skip_serializing_if = "is_default")]
    pose: Option<StoredPose>,
    #[serde(skip_serializing_if = "is_default")]
    pose_late_s: Exact,
    #[serde(skip_serializing_if = "is_default")]
    bodies: [Option<StoredPose>; MAX_BODIES],
    #[serde(skip_serializing_if = "ArrayVec::is_empty")]
    loads: ArrayVec<(Exact, StoredLoad), MAX_LOADS_PER_CYCLE>,
    #[serde(skip_serializing_if = "is_default")]
    tilt: Option<[Exact; 3]>,
    #[serde(skip_serializing_if = "is_default")]
    length: Option<[Exact; 2]>,
    #[serde(skip_serializing_if = "is_default")]
    drives: [Option<(Exact, DriveCondition)>; 3],
    #[serde(skip_serializing_if = "is_default")]
    inputs: Option<(Exact, bool, bool)>,
    #[serde(skip_serializing_if = "is_default")]
    rejected: u32,
    #[serde(skip_serializing_if = "is_default")]
    twin_diverged: bool,
    #[serde(skip_serializing_if = "is_default")]
    thrusters_silent: bool,
    #[serde(skip_serializing_if = "is_default")]
    missed_cycles: u32,
    #[serde(skip_serializing_if = "is_default")]
    recorder_failed: bool,
    #[serde(skip_serializing_if = "is_default")]
    law: Option<StoredLaw>,
    #[serde(skip_serializing_if = "is_default")]
    legs: Motion<[Exact; 2]>,
    #[serde(skip_serializing_if = "is_default")]
    spool: Motion<[Exact; 2]>,
    #[serde(skip_serializing_if = "is_default")]
    thrust: [Exact; 3],
    #[serde(skip_serializing_if = "is_default")]
    faults: FaultSet,
}

fn convert<T, U>(motion: Motion<T>, target: impl Fn(T) -> U) -> Motion<U> {
    match motion {
        Motion::Idle => Motion::Idle,
        Motion::MoveTo(value) => Motion::MoveTo(target(value)),
        Motion::Halt => Motion::Halt,
    }
}

fn stamped<T>(at_s: Exact, value: T) -> Stamped<T> {
    Stamped { at_s: at_s.0, value }
}

impl From<&Tick> for CycleMessage {
    fn from(tick: &Tick) -> Self {
        let readings = &tick.readings;
        let load = |load| match load {
            Load::TensionN(tension_n) => StoredLoad::N(Exact(tension_n)),
            Load::Overload => StoredLoad::Overload,
            Load::NotFinite => StoredLoad::NotFinite,
            Load::Restarted => StoredLoad::Restarted,
        };
        let pose = |pose: Pose| [pose.x_m, pose.y_m, pose.yaw_rad].map(Exact);
        Self {
            index: tick.index,
            clock_s: tick.clock_s,
            pose: readings.pose.map(|Stamped { at_s, value }| (Exact(at_s), value.map(pose))),
            pose_late_s: Exact(readings.pose_late_s),
            bodies: readings
                .bodies
                .map(|body| body.map(|Stamped { at_s, value }| (Exact(at_s), value.map(pose)))),
            loads: readings.loads.iter().map(|sample| (Exact(sample.at_s), load(sample.value))).collect(),
            tilt: readings
                .tilt
                .map(|Stamped { at_s, value }| [at_s, value.roll_rad, value.pitch_rad].map(Exact)),
            length: readings.length_m.map(|Stamped { at_s, value }| [at_s, value].map(Exact)),
            drives: readings.drives.map(|drive| drive.map(|Stamped { at_s, value }| (Exact(at_s), value))),
            inputs: readings
                .inputs
                .map(|Stamped { at_s, value }| (Exact(at_s), value.emergency_stop, value.air_low)),
            rejected: readings.rejected,
            twin_diverged: readings.twin_diverged,
            thrusters_silent: readings.thrusters_silent,
            missed_cycles: readings.missed_cycles,
            recorder_failed: readings.recorder_failed,
            law: readings.law.map(Into::into),
            legs: convert(tick.command.legs, |tilt| [tilt.roll_rad, tilt.pitch_rad].map(Exact)),
            spool: convert(tick.command.spool, |target| [target.length_m, target.speed_m_s].map(Exact)),
            thrust: tick.command.thrust.as_array().map(Exact),
            faults: tick.status.faults,
        }
    }
}

impl From<CycleMessage> for Tick {
    fn from(message: CycleMessage) -> Self {
        let load = |load| match load {
            StoredLoad::N(tension_n) => Load::TensionN(tension_n.0),
            StoredLoad::Overload => Load::Overload,
            StoredLoad::NotFinite => Load::NotFinite,
            StoredLoad::Restarted => Load::Restarted,
        };
        let pose = |[x, y, yaw]: [Exact; 3]| Pose { x_m: x.0, y_m: y.0, yaw_rad: yaw.0 };
        let tilt = |[roll, pitch]: [Exact; 2]| Tilt { roll_rad: roll.0, pitch_rad: pitch.0 };
        let readings = Readings {
            pose: message.pose.map(|(at_s, value)| stamped(at_s, value.map(pose))),
            pose_late_s: message.pose_late_s.0,
            bodies: message.bodies.map(|body| body.map(|(at_s, value)| stamped(at_s, value.map(pose)))),
            loads: message.loads.into_iter().map(|(at_s, value)| stamped(at_s, load(value))).collect(),
            tilt: message.tilt.map(|[at_s, roll, pitch]| stamped(at_s, tilt([roll, pitch]))),
            length_m: message.length.map(|[at_s, length_m]| stamped(at_s, length_m.0)),
            drives: message.drives.map(|drive| drive.map(|(at_s, value)| stamped(at_s, value))),
            inputs: message
                .inputs
                .map(|(at_s, emergency_stop, air_low)| stamped(at_s, Interlocks { emergency_stop, air_low })),
            rejected: message.rejected,
            twin_diverged: message.twin_diverged,
            thrusters_silent: message.thrusters_silent,
            missed_cycles: message.missed_cycles,
            recorder_failed: message.recorder_failed,
            law: message.law.map(Into::into),
        };
        let command = Command {
            legs: convert(message.legs, tilt),
            spool: convert(message.spool, |[length, speed]| SpoolTarget {
                length_m: length.0,
                speed_m_s: speed.0,
            }),
            thrust: Thrust::from_array(message.thrust.map(|value| value.0)),
        };
        let mut tick =
            Self { index: message.index, clock_s: message.clock_s, readings, command, ..Self::default() };
        tick.status.faults = message.faults;
        tick
    }
}

/// The JSON Schemas of the fields other than `index` and `clock_s`.
pub fn field_schemas() -> Value {
    let number = json!({"type": ["number", "string"], "pattern": "^[0-9a-f]{16}$"});
    let numbers = |count: usize, meaning: &str| json!({"type": "array", "items": number, "minItems": count, "maxItems": count, "description": meaning});
    let array = |meaning: &str| json!({"type": "array", "description": meaning});
    let motion = |meaning| {
        let target = json!({"type": "object", "properties": {"move_to": numbers(2, meaning)}, "required": ["move_to"]});
        json!({"oneOf": [{"const": "halt"}, target]})
    };
    json!({
        "pose": array("[at_s, [x_m, y_m, yaw_rad]], with null for a frame without the floater"),
        "pose_late_s": number,
        "bodies": array("The same as pose, or null, for each further body"),
        "loads": array("[at_s, {n: tension_n} or a word] for each sample"),
        "tilt": numbers(3, "[at_s, roll_rad, pitch_rad]"),
        "length": numbers(2, "[at_s, length_m]"),
        "drives": array("[at_s, condition] or null, for roll, pitch and spool"),
        "inputs": array("[at_s, emergency_stop, air_low]"),
        "rejected": {"type": "integer"},
        "twin_diverged": {"type": "boolean"},
        "thrusters_silent": {"type": "boolean"},
        "missed_cycles": {"type": "integer"},
        "recorder_failed": {"type": "boolean"},
        "law": {"type": "object", "description": "{reply: [seq, accel_m_s2, spool_speed_m_s]}, {thrusting: the same and then force_n, torque_n_m} or {failed: fault}"},
        "legs": motion("[roll_rad, pitch_rad]"),
        "spool": motion("[length_m, speed_m_s]"),
        "thrust": numbers(3, "[force_x_n, force_y_n, torque_n_m], in the floater's frame"),
        "faults": {"type": "array", "items": {"type": "string"}},
    })
}
