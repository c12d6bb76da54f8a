//! The twin with its emulated devices, stepped in real time.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rtrb::Consumer;
use triple_buffer::Input;

use super::camera::EmulatedCamera;
use super::drive::EmulatedDrive;
use super::error::{ActionError, EmulatorError};
use super::load_cell::EmulatedLoadCell;
use super::manual::ManualAction;
use super::ports::Ports;
use super::thrusters::EmulatedThrusters;
use crate::plants::hardware::plan::Legs;
use crate::plants::hardware::{DevicePlan, locked};
use crate::plants::twin::{Injections, Twin};
use crate::settings::{Bench, Problem, Start};
use crate::signals::{
    Command, Device, Injection, InjectionKind, Interlocks, Load, Motion, Plant, Readings, SpoolTarget, Tilt,
    Truth, Vec2,
};

const STEP_S: f64 = 0.001;
/// The most time that the simulation catches up after a stall. The rest is skipped, so that the servers can
/// run.
const LONGEST_CATCH_UP_S: f64 = 1.0;

pub enum PlantRequest {
    Release,
    Inject(Injection),
}

/// The true state of the emulated bench.
#[derive(Debug, Clone, Copy, Default)]
pub struct TrueState {
    pub time_s: f64,
    /// The twin's true state. It is `None` before the first step, and once the twin has diverged.
    pub truth: Option<Truth>,
    pub diverged: bool,
    /// The legs' tilt from true level, before the table's lag. `target_tilt` is where they are going.
    pub tilt: Tilt,
    pub target_tilt: Tilt,
    /// The tether paid out since the start. `target_paid_out_m` is where the spool is going.
    pub paid_out_m: f64,
    pub target_paid_out_m: f64,
}

pub struct Simulation {
    twin: Twin,
    /// The bench and the seed from which the twin was built.
    twin_source: (Bench, u64),
    hung_n: f64,
    legs: Legs,
    /// The true level offset minus the one that the controller believes.
    level_error: Tilt,
    start_length_m: f64,
    camera: EmulatedCamera,
    thrusters: Option<EmulatedThrusters>,
    pub load_cell: EmulatedLoadCell,
    /// The drives, in the order of [`Device::DRIVES`].
    pub drives: Vec<EmulatedDrive>,
    pub interlocks: Interlocks,
    /// The failures injected into the links and the drives. The twin holds the others.
    pub injections: Injections,
    unresponsive_until_s: [f64; 6],
    now_s: f64,
}

impl Simulation {
    /// Creates the simulation. `plan` describes the devices as built, and must include all of them.
    pub fn new(
        bench: &Bench,
        plan: &DevicePlan,
        start: &Start,
        seed: u64,
        ports: &mut Ports,
    ) -> Result<Self, EmulatorError> {
        let (Some(camera), Some(load_cell), Some(legs)) = (&plan.camera, &plan.load_cell, &plan.legs) else {
            return Err(Problem::new("twin", "it takes a device away", "remove that key").into());
        };
        let [roll_m, pitch_m] = legs.extensions_m(Tilt::from_degrees([start.roll_deg, start.pitch_deg]));
        let drives = Device::DRIVES.into_iter().zip([roll_m, pitch_m, 0.0]);
        let drives =
            drives.filter_map(|(device, at_m)| Some(EmulatedDrive::new(plan.drive(device)?.clone(), at_m)));
        let (believed_deg, true_deg) =
            (bench.table.level_offset_deg, bench.as_built()?.table.level_offset_deg);

        // The emulated drive sets the spool's acceleration, so the twin's own limit must not add to it.
        let mut following = bench.clone();
        following.twin.spool.overrides.insert("max_accel_m_s2".to_owned(), 100.0.into());
        let thrusters =
            bench.floater.thrusters.as_ref().map(|_| ports.thrusters_socket.try_clone()).transpose()?;
        Ok(Self {
            thrusters: thrusters.map(EmulatedThrusters::new),
            twin: Twin::new(&following, start, seed)?,
            twin_source: (following, seed),
            hung_n: 0.0,
            legs: legs.clone(),
            level_error: Tilt::from_degrees([0, 1].map(|axis| true_deg[axis] - believed_deg[axis])),
            start_length_m: bench.tether.length_m,
            camera: EmulatedCamera::open(camera, ports.camera_socket.try_clone()?)?,
            load_cell: EmulatedLoadCell::open(load_cell)?,
            drives: drives.collect(),
            interlocks: Interlocks::default(),
            injections: Injections::none(),
            unresponsive_until_s: [0.0; 6],
            now_s: 0.0,
        })
    }

    pub fn is_unresponsive(&self, device: Device) -> bool {
        self.injections.cuts_off(device) || self.now_s < self.unresponsive_until_s[device as usize]
    }

    /// Makes a device stop answering for a time, as when it is busy or without power.
    pub fn make_unresponsive(&mut self, device: Device, duration_s: f64) {
        self.unresponsive_until_s[device as usize] = self.now_s + duration_s;
    }

    pub fn perform(&mut self, action: ManualAction) -> Result<(), ActionError> {
        match action {
            ManualAction::Place { position_m } => self.twin = self.twin_held_at(position_m)?,
            ManualAction::Release => self.twin.release(),
            ManualAction::Hang { weight_n } => self.hung_n = weight_n,
        }
        Ok(())
    }

    /// Builds a twin with the floater held at `position_m`, and the legs and spool where they are now. A new
    /// twin is needed so that the tether starts at rest.
    fn twin_held_at(&self, position_m: Vec2) -> Result<Twin, ActionError> {
        let (mut bench, seed) = self.twin_source.clone();
        let [roll_m, pitch_m, paid_out_m] = [0, 1, 2].map(|drive| self.drives[drive].position_m);
        let tether = bench.as_built()?.tether;
        let length_m = tether.length_m + paid_out_m;
        if tether.attached && (position_m - Vec2::from(tether.anchor_m)).norm() > length_m {
            return Err(ActionError::OutOfReach);
        }
        bench.tether.length_m += paid_out_m;
        bench.twin.tether.overrides.insert("length_m".to_owned(), length_m.into());
        let tilt = self.legs.tilt([roll_m, pitch_m]);
        let (roll_deg, pitch_deg) = (tilt.roll_rad.to_degrees(), tilt.pitch_rad.to_degrees());
        let start = Start { position_m: position_m.into(), roll_deg, pitch_deg, ..Start::default() };
        Ok(Twin::new(&bench, &start, seed)?)
    }

    fn inject(&mut self, injection: &Injection) {
        use InjectionKind::*;
        let drive = self.drives.iter_mut().find(|drive| Some(drive.plan.device) == injection.device);
        match (injection.kind, drive) {
            (Restart, Some(drive)) => {
                drive.restart();
                let device = drive.plan.device;
                self.make_unresponsive(device, injection.duration_s.unwrap_or(0.0));
            }
            (LateReply, _) => {
                self.injections.start(&Injection { duration_s: None, ..*injection }, self.now_s)
            }
            // Delay the frames on the wire, so that their own timestamps reveal the delay.
            (Delay, _) if injection.device == Some(Device::Camera) => {
                self.injections.start(injection, self.now_s)
            }
            (Silence | Unplug | Corrupt | Repeat, _) | (_, Some(_)) if injection.kind != Reverse => {
                self.injections.start(injection, self.now_s)
            }
            _ => self.twin.inject(injection),
        }
    }

    fn step(&mut self) {
        self.now_s += STEP_S;
        self.injections.expire(self.now_s);
        self.drives.iter_mut().for_each(|drive| drive.step(STEP_S, &self.injections));
        let [roll, pitch, spool] = &self.drives[..] else { return };
        let length_m = self.start_length_m + spool.position_m;
        self.twin.actuate(&Command {
            legs: Motion::MoveTo(self.legs.tilt([roll.position_m, pitch.position_m])),
            spool: Motion::MoveTo(SpoolTarget {
                length_m,
                speed_m_s: 2.0 * spool.speed_m_s.max(spool.velocity_m_s.abs()),
            }),
            thrust: self.thrusters.as_mut().map(|thrusters| thrusters.step(self.now_s)).unwrap_or_default(),
        });

        let mut readings = Readings::default();
        self.twin.sense(self.now_s, &mut readings);
        for sample in &mut readings.loads {
            if let Load::TensionN(tension_n) = &mut sample.value {
                *tension_n += self.hung_n;
            }
        }
        self.interlocks = readings.inputs.map_or(self.interlocks, |inputs| inputs.value);
        self.camera.step(self.now_s, &readings, &self.injections);
        self.load_cell.step(self.now_s, &readings.loads, &self.injections);
    }

    fn snapshot(&mut self) -> TrueState {
        let [roll, pitch, spool] = &self.drives[..] else { return TrueState::default() };
        let true_tilt = |extensions_m| {
            Tilt::from_vector_rad(
                self.legs.tilt(extensions_m).as_vector_rad() + self.level_error.as_vector_rad(),
            )
        };
        let truth = self.twin.truth();
        TrueState {
            time_s: self.now_s,
            truth,
            diverged: truth.is_none(),
            tilt: true_tilt([roll.position_m, pitch.position_m]),
            target_tilt: true_tilt([roll.target_m, pitch.target_m]),
            paid_out_m: spool.position_m,
            target_paid_out_m: spool.target_m,
        }
    }
}

pub async fn run(
    simulation: Arc<Mutex<Simulation>>,
    mut requests: Consumer<PlantRequest>,
    mut snapshots: Input<TrueState>,
) {
    let mut ticks = tokio::time::interval(Duration::from_secs_f64(STEP_S));
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Skip);
    let (mut last, mut behind_s) = (Instant::now(), 0.0);
    loop {
        ticks.tick().await;
        let elapsed = std::mem::replace(&mut last, Instant::now());
        behind_s = LONGEST_CATCH_UP_S.min(behind_s + (last - elapsed).as_secs_f64());
        let mut simulation = locked(&simulation);
        while behind_s >= STEP_S {
            simulation.step();
            behind_s -= STEP_S;
        }
        while let Ok(request) = requests.pop() {
            match request {
                PlantRequest::Release => simulation.twin.release(),
                PlantRequest::Inject(injection) => simulation.inject(&injection),
            }
        }
        snapshots.write(simulation.snapshot());
    }
}
