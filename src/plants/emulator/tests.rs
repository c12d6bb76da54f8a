//! The real drivers against the emulator's wires, with no cycle between them.

use std::time::Duration;

use super::*;
use crate::plants::Clock;
use crate::plants::hardware::{BenchState, Hardware, OpenError, StateFile};
use crate::settings;
use crate::settings::Sources;
use crate::settings::Start;
use crate::signals::*;
use crate::signals::{Device, Injection};

const TIMEOUT_S: f64 = 60.0;
const TILTED: [f64; 2] = [1.0, -0.5];

struct Wired {
    hardware: Hardware,
    emulator: Emulator,
    clock: Clock,
    /// Sent on every tick.
    command: Command,
    folder: tempfile::TempDir,
}

impl Wired {
    fn open(assignments: &[&str]) -> Self {
        let overrides = assignments.iter().map(|&text| text.to_owned()).collect();
        let loaded =
            settings::load(&Sources { overrides, ..Sources::default() }, PlantKind::Emulator).unwrap();
        let emulator = Emulator::start(&loaded.settings.bench, &Start::default(), 1).unwrap();
        let (clock, folder) = (Clock::start(), tempfile::tempdir().unwrap());
        let hardware =
            Hardware::open(emulator.bench(), Some(&folder.path().join("bench.toml")), clock).unwrap();
        Self { hardware, emulator, clock, command: Command::default(), folder }
    }

    fn drivers(&self) -> std::sync::Arc<dyn Drivers> {
        self.hardware.drivers().unwrap()
    }

    fn settle(&self) -> Result<(), DriveError> {
        self.drivers().await_confirmation().and(self.drivers().save_positions())
    }

    fn state(&self) -> BenchState {
        StateFile::of(self.emulator.bench(), Some(&self.folder.path().join("bench.toml"))).load().unwrap()
    }

    #[track_caller]
    fn until(&mut self, mut condition: impl FnMut(&Readings, TrueState) -> bool) {
        let deadline_s = self.clock.now_s() + TIMEOUT_S;
        loop {
            let mut readings = Readings::default();
            self.hardware.sense(self.clock.now_s(), &mut readings);
            self.hardware.actuate(&self.command);
            if condition(&readings, self.emulator.snapshot()) {
                return;
            }
            assert!(self.clock.now_s() < deadline_s, "{:?}", self.hardware.diagnose(Device::Roll));
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    #[track_caller]
    fn tilt_to(&mut self, tilt_deg: [f64; 2]) {
        self.command.legs = Motion::MoveTo(Tilt::from_degrees(tilt_deg));
        self.until(|readings, truth| {
            is_at(truth.tilt, tilt_deg) && readings.tilt.is_some_and(|tilt| is_at(tilt.value, tilt_deg))
        });
    }

    fn inject(&mut self, kind: InjectionKind, device: Device, duration_s: Option<f64>, amount: f64) {
        self.emulator.inject(&Injection { kind, device: Some(device), duration_s, amount });
    }
}

fn is_at(tilt: Tilt, tilt_deg: [f64; 2]) -> bool {
    (tilt.as_vector_rad() - Tilt::from_degrees(tilt_deg).as_vector_rad()).norm() < 1e-5
}

fn reports(readings: &Readings, drive: usize, condition: DriveCondition) -> bool {
    readings.drives[drive].is_some_and(|sample| sample.value == condition)
}

#[test]
fn every_profile_moves_legs_and_spool_on_every_kind_of_bus() {
    for settings in [
        &["drives.profile='leadshine-rs'"][..],
        &["drives.profile='oriental-az'", "drives.link='rtu'", "drives.echo=true"],
        &["drives.profile='leadshine-rs'", "drives.rtu_over_tcp=true"],
        &["drives.profile='generic'", "drives.pitch.port='another'", "drives.pitch.gap_s=0.01"],
    ] {
        let mut wired = Wired::open(settings);
        wired.command.spool = Motion::MoveTo(SpoolTarget { length_m: 1.17, speed_m_s: 0.1 });
        wired.tilt_to(TILTED);
        wired.until(|readings, truth| {
            readings.length_m.is_some_and(|length| (length.value - 1.17).abs() < 1e-6)
                && (truth.paid_out_m - 0.01).abs() < 1e-6
        });
        wired.settle().unwrap();
        let state = wired.state();
        assert!((state.tether.unwrap().length_m - 1.17).abs() < 1e-5);
    }
}

#[test]
fn a_small_move_takes_a_period_and_a_large_one_ramps_up() {
    let mut wired = Wired::open(&["loop.rate_hz=10", "table.max_rate_deg_s=15"]);
    let mut speed_deg_s = |to_deg: f64| {
        wired.command.legs = Motion::MoveTo(Tilt::from_degrees([to_deg, 0.0]));
        let mut seen = Vec::new();
        wired.until(|_, truth| {
            seen.push((truth.time_s, truth.tilt.roll_rad.to_degrees()));
            is_at(truth.tilt, [to_deg, 0.0])
        });
        let apart = seen.windows(2).filter(|pair| pair[1].0 > pair[0].0);
        apart.map(|pair| (pair[1].1 - pair[0].1) / (pair[1].0 - pair[0].0)).fold(0.0, f64::max)
    };
    // A quarter of a degree in a tenth of a second.
    let small_deg_s = speed_deg_s(0.25);
    assert!(small_deg_s > 0.0 && small_deg_s < 2.6, "{small_deg_s}");

    // At 20,000 rpm/s and 5 mm a turn, a leg gains 1.667 m/s², so it has gone 0.083 mm after 10 ms.
    let plan = wired.hardware.plan().drive(Device::Roll).unwrap().clone();
    let mut drive = drive::EmulatedDrive::new(plan, 0.0);
    (drive.target_m, drive.speed_m_s) = (0.002, 0.04);
    let injections = crate::plants::twin::Injections::none();
    let path_m: Vec<_> = (0..2000).map(|_| (drive.step(1e-4, &injections), drive.position_m).1).collect();
    assert!((path_m[99] - 83.3e-6).abs() < 1e-6, "{}", path_m[99]);
    assert!(path_m.is_sorted() && path_m[1999] == 0.002);
}

#[test]
fn a_leg_is_levelled_whatever_its_replies_do() {
    use InjectionKind::*;
    for kind in [LoseReplies, RefusePosition, RefuseStatus, IgnoreMove] {
        let mut wired = Wired::open(&["drives.link='rtu'"]);
        wired.tilt_to(TILTED);
        wired.inject(kind, Device::Roll, None, 0.0);
        let later_s = wired.emulator.snapshot().time_s + 0.02;
        wired.until(|_, truth| truth.time_s > later_s);
        wired.command.legs = Motion::MoveTo(Tilt::LEVEL);
        wired.until(|_, truth| is_at(truth.tilt, [0.0; 2]));
        match kind {
            LoseReplies | RefusePosition => assert!(!wired.drivers().is_level()),
            _ => assert_eq!((wired.settle(), wired.drivers().is_level()), (Ok(()), true)),
        }
    }
}

#[test]
fn dropping_a_bench_that_has_moved_levels_it() {
    let mut wired = Wired::open(&[]);
    wired.tilt_to(TILTED);
    drop(wired.hardware);
    let deadline_s = wired.clock.now_s() + TIMEOUT_S;
    while !is_at(wired.emulator.snapshot().tilt, [0.0; 2]) {
        assert!(wired.clock.now_s() < deadline_s);
        std::thread::yield_now();
    }
}

#[test]
fn a_forced_levelling_moves_nothing_after_an_emergency_stop() {
    let mut wired = Wired::open(&[]);
    wired.tilt_to(TILTED);
    wired.hardware.actuate(&Command { legs: Motion::Halt, ..Command::default() });
    wired.drivers().force_level();
    wired.settle().unwrap();
    wired.command.legs = Motion::MoveTo(Tilt::LEVEL);
    let later_s = wired.emulator.snapshot().time_s + 0.2;
    wired.until(|_, truth| truth.time_s > later_s);
    assert!(is_at(wired.emulator.snapshot().target_tilt, TILTED));
}

#[test]
fn a_forced_halt_replaces_a_forced_levelling_that_the_bus_has_yet_to_carry() {
    let mut wired = Wired::open(&[]);
    wired.tilt_to(TILTED);
    for leg in [Device::Roll, Device::Pitch] {
        wired.inject(InjectionKind::Silence, leg, Some(0.6), 0.0);
    }
    wired.until(|readings, _| readings.rejected > 0);
    wired.drivers().force_level();
    wired.drivers().force_halt();
    wired.drivers().force_level();
    while wired.drivers().await_confirmation().is_err() {}
    assert!(is_at(wired.emulator.snapshot().target_tilt, TILTED));
}

#[test]
fn a_silent_drive_leaves_the_bus_to_the_others_and_is_named() {
    let mut wired = Wired::open(&["drives.link='rtu'"]);
    wired.tilt_to(TILTED);
    wired.inject(InjectionKind::Silence, Device::Roll, None, 0.0);
    let later_s = wired.emulator.snapshot().time_s + 0.02;
    wired.until(|_, truth| truth.time_s > later_s);
    wired.drivers().force_level();
    let error = wired.settle().unwrap_err().to_string();
    assert!(error.starts_with("roll did not confirm") && !error.contains("pitch"), "{error}");
    wired.until(|_, truth| is_at(truth.tilt, [TILTED[0], 0.0]));
}

#[test]
fn the_bus_recovers_from_late_and_garbled_replies() {
    for link in ["drives.link='rtu'", "drives.link='tcp'"] {
        let mut wired = Wired::open(&[link]);
        for (kind, tilt_deg) in [(InjectionKind::LateReply, TILTED), (InjectionKind::Corrupt, [0.2, 0.3])] {
            wired.inject(kind, Device::Roll, Some(0.15), 0.15);
            wired.until(|readings, _| readings.rejected > 0);
            wired.tilt_to(tilt_deg);
        }
    }
}

#[test]
fn a_leg_that_restarts_is_held_still_and_remembered() {
    let mut wired = Wired::open(&[]);
    wired.tilt_to(TILTED);
    wired.inject(InjectionKind::Restart, Device::Roll, None, 0.0);
    wired.until(|readings, _| reports(readings, 0, DriveCondition::Unhomed));
    wired.command.legs = Motion::MoveTo(Tilt::LEVEL);
    wired.until(|_, truth| is_at(truth.target_tilt, [TILTED[0], 0.0]));
    assert!(wired.settle().unwrap_err().to_string().contains("tiptilt home"));
    assert_eq!(wired.state().roll.unwrap().zero_counts, None);
}

#[test]
fn an_alarm_is_reported_with_its_code_until_it_is_cleared() {
    let mut wired = Wired::open(&["drives.profile='oriental-az'"]);
    wired.inject(InjectionKind::Alarm, Device::Pitch, None, 0.0);
    wired.until(|readings, _| reports(readings, 1, DriveCondition::Alarm(1)));
    wired.hardware.clear_alarms();
    wired.drivers().clear_alarms();
    wired.tilt_to(TILTED);
}

#[test]
fn an_unplugged_load_cell_returns_and_one_that_restarts_needs_a_tare() {
    let mut wired = Wired::open(&[]);
    let has_load =
        |readings: &Readings, _| readings.loads.iter().any(|load| matches!(load.value, Load::TensionN(_)));
    wired.inject(InjectionKind::Restart, Device::LoadCell, None, 0.0);
    wired.until(|_, truth| truth.time_s > 0.2);
    wired.inject(InjectionKind::Unplug, Device::LoadCell, Some(0.5), 0.0);
    wired.until(|_, truth| truth.time_s > 0.6);
    wired.until(has_load);

    wired.tilt_to(TILTED);
    wired.inject(InjectionKind::Restart, Device::LoadCell, None, 0.0);
    wired.until(|readings, _| readings.loads.iter().any(|load| load.value == Load::Restarted));
    drop(wired.hardware);
    let again =
        Hardware::open(wired.emulator.bench(), Some(&wired.folder.path().join("bench.toml")), wired.clock);
    assert!(matches!(again, Err(OpenError::Settings(problem)) if problem.key == "load_cell.tare"));
}

#[test]
fn lines_that_arrive_together_are_each_used_at_their_own_time() {
    let mut wired = Wired::open(&["load_cell.listen='any'"]);
    wired.inject(InjectionKind::Silence, Device::LoadCell, None, 0.0);
    wired.until(|_, truth| truth.time_s > 0.1);
    let to = wired.emulator.bench().load_cell.listen.clone().unwrap();
    ports::loopback_socket().unwrap().send_to(b"100\r\n8388607\r\nnan\r\n-  29.182 g\r\nOL\r\n", to).unwrap();
    let mut loads = Vec::new();
    wired.until(|readings, _| {
        loads.extend(readings.loads.iter().copied());
        loads.iter().filter(|load| load.value == Load::Overload).count() == 2
    });
    let loads = &loads[loads.len() - 5..];
    assert!(loads.is_sorted_by(|earlier, later| earlier.at_s < later.at_s));
    let [first, Load::Overload, Load::NotFinite, last, _] = [0, 1, 2, 3, 4].map(|index| loads[index].value)
    else {
        panic!("{loads:?}")
    };
    for (load, expected_n) in [(first, 0.980_665), (last, -0.286_178)] {
        assert!(
            matches!(load, Load::TensionN(tension_n) if (tension_n - expected_n).abs() < 1e-6),
            "{load:?}"
        );
    }
}

#[test]
fn a_drive_that_needs_a_longer_gap_ignores_frames_until_it_gets_one() {
    let mut wired = Wired::open(&["drives.link='rtu'", "twin.drives.gap_s=0.03"]);
    wired.until(|readings, _| readings.rejected > 0);
    let mut wired = Wired::open(&["drives.link='rtu'", "drives.gap_s=0.03", "drives.timeout_s=2"]);
    wired.tilt_to(TILTED);
    assert_eq!(wired.hardware.health(Device::Roll).rejected, 0);
}

#[test]
fn further_bodies_are_tracked_in_each_protocol_that_names_them() {
    let bodies = "body=[{name='debris', mass_kg=1, diameter_m=0.05, position_m=[-0.1, 0.05]}, \
        {name='rock', mass_kg=1, diameter_m=0.05, position_m=[0.1, -0.1]}]";
    for protocol in ["json", "natnet", "vicon"] {
        let camera = format!("camera={{protocol='{protocol}', rotation_deg=30, offset_m=[0.5, 0.1]}}");
        let mut seen: [Option<Pose>; 3] = [None; 3];
        Wired::open(&[bodies, camera.as_str()]).until(|readings, _| {
            for (pose, sample) in seen.iter_mut().zip([readings.pose, readings.bodies[0], readings.bodies[1]])
            {
                *pose = sample.and_then(|sample| sample.value).or(*pose);
            }
            seen.iter().all(Option::is_some)
        });
        for (pose, expected_m) in seen.into_iter().zip([[0.0, 0.0], [-0.1, 0.05], [0.1, -0.1]]) {
            assert!(
                (pose.unwrap().position_m() - Vec2::from(expected_m)).norm() < 0.002,
                "{protocol}: {pose:?}"
            );
        }
    }
}
