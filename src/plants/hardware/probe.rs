//! Listens to every device for a while, and reports its measurements, its problems and what to try.

use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use serde::Serialize;
use serialport::SerialPortType;

use super::{Hardware, LinkStatistics, ThrusterLink};
use crate::settings::{Bench, CameraProtocol, UpAxis};
use crate::signals::{Device, DriveCondition, Load, Plant, Pose, Readings, Thrust};

const LOOK_EVERY: Duration = Duration::from_millis(4);
/// The coarsest load cell resolution that passes without a warning. This and `SLOWEST_RATE_HZ` follow from
/// the tension loop, which holds a few millinewtons on a tether that oscillates a few times a second.
const COARSEST_RESOLUTION_N: f64 = 0.005;
const SLOWEST_RATE_HZ: f64 = 20.0;
/// The maximum age of a drive's reading. Drives are read less regularly than sensors send.
const DRIVE_AGE_S: f64 = 1.0;
/// The number of samples needed to warn of a constant reading. Fewer may all be equal by chance.
const MIN_STEPS: u32 = 8;

#[derive(Debug, Clone, Default, Serialize)]
pub struct DeviceReport {
    pub ok: bool,
    pub place: String,
    /// The measurements, under names that end in their unit.
    #[serde(flatten)]
    pub figures: serde_json::Map<String, serde_json::Value>,
    pub rejected: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_rejected: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    pub warnings: Vec<String>,
}

impl DeviceReport {
    fn note(&mut self, name: &str, value: Option<impl Into<serde_json::Value>>) {
        self.figures.extend(value.map(|value| (name.to_owned(), value.into())));
    }

    fn warn_if(&mut self, condition: bool, warning: impl Into<String>) {
        self.warnings.extend(condition.then(|| warning.into()));
    }
}

/// A noise estimate from the differences between successive samples, so that slow motion does not count.
#[derive(Default)]
struct Scatter {
    last: Option<f64>,
    squared_steps: f64,
    steps: u32,
}

impl Scatter {
    fn add(&mut self, value: f64) {
        if let Some(last) = self.last.replace(value) {
            self.squared_steps += (value - last).powi(2);
            self.steps += 1;
        }
    }

    fn deviation(&self) -> Option<f64> {
        (self.steps > 0).then(|| (self.squared_steps / f64::from(self.steps) / 2.0).sqrt())
    }
}

#[derive(Default)]
struct Seen {
    pose: Option<Pose>,
    position_m: [Scatter; 2],
    load_is_good: bool,
    load: Scatter,
}

/// Listens to the devices for `seconds`, without moving anything. `progress` receives the fraction of the
/// time that has passed.
pub fn probe(
    hardware: &mut Hardware,
    bench: &Bench,
    seconds: f64,
    progress: impl Fn(f64),
) -> Vec<(Device, DeviceReport)> {
    hardware.await_start_up();
    let clock = hardware.context.clock;
    let (started_s, mut seen) = (clock.now_s(), Seen::default());
    while clock.now_s() - started_s < seconds {
        thread::sleep(LOOK_EVERY);
        progress((clock.now_s() - started_s) / seconds);
        let mut readings = Readings::default();
        hardware.sense(clock.now_s(), &mut readings);
        seen.add(&readings);
    }
    hardware.context.devices().map(|device| (device, examine(hardware, bench, device, &seen))).collect()
}

/// Sends zero-thrust pulses for as long as a run would wait for an answer. Returns `None` for a floater
/// without thrusters.
pub fn probe_thrusters(bench: &Bench) -> Option<DeviceReport> {
    let address = bench.floater.thrusters.as_ref()?.address.as_deref();
    let problem = match ThrusterLink::open(bench).transpose()? {
        Ok(mut link) => {
            let is_answered = (0..(bench.limits.drive_age_s / bench.period_s()).ceil() as u32).any(|_| {
                link.send(Thrust::OFF);
                thread::sleep(Duration::from_secs_f64(bench.period_s()));
                !link.is_silent()
            });
            (!is_answered).then(|| {
                "no pulse is answered; check the floater's power, its link and its address".to_owned()
            })
        }
        Err(problem) => Some(problem.to_string()),
    };
    let place = address.map(|address| format!("UDP {address}")).unwrap_or_default();
    Some(DeviceReport { ok: problem.is_none(), place, problem, ..DeviceReport::default() })
}

impl Seen {
    fn add(&mut self, readings: &Readings) {
        self.pose = readings.pose.map_or(self.pose, |sample| sample.value);
        if let Some(pose) = readings.pose.and_then(|sample| sample.value) {
            self.position_m[0].add(pose.x_m);
            self.position_m[1].add(pose.y_m);
        }
        for sample in &readings.loads {
            self.load_is_good = matches!(sample.value, Load::TensionN(_));
            if let Load::TensionN(tension_n) = sample.value {
                self.load.add(tension_n);
            }
        }
    }
}

fn examine(hardware: &Hardware, bench: &Bench, device: Device, seen: &Seen) -> DeviceReport {
    let health = hardware.health(device);
    let mut found = DeviceReport {
        place: hardware.plan().place_of(device).unwrap_or_default(),
        rejected: health.rejected,
        last_rejected: health.last_rejected.clone(),
        ..DeviceReport::default()
    };
    found.note("rate_hz", health.rate_hz());
    found.note("jitter_s", health.jitter_s());
    let (is_good, max_age_s) = match device {
        Device::Camera => (examine_camera(&mut found, &health, bench, seen), bench.limits.pose_age_s),
        Device::LoadCell => (examine_load_cell(&mut found, &health, bench, seen), bench.limits.tension_age_s),
        Device::Inputs => (examine_inputs(&mut found, hardware), DRIVE_AGE_S),
        _ => (examine_drive(&mut found, hardware, device), DRIVE_AGE_S),
    };
    // A sensor that is merely slow gets a warning instead.
    let max_age_s = max_age_s.max(health.rate_hz().map_or(0.0, |rate_hz| 3.0 / rate_hz));
    let is_fresh = health.last_s.is_some_and(|last_s| hardware.context.clock.now_s() - last_s <= max_age_s);
    found.ok = is_good && is_fresh && health.connected == Some(true);
    found.problem = found.problem.take().or_else(|| (!found.ok).then(|| hardware.context.problem(device)));

    if let Some(port) = hardware.plan().serial_port_of(device) {
        let remedy = "a USB adapter's latency timer does that, and this one could not be shortened: write 1 to its latency_timer under /sys/bus/usb-serial";
        match latency_timer_ms(&port.path) {
            Some(timer_ms) => {
                found.warn_if(timer_ms > 1, format!("bytes are held back for {timer_ms} ms; {remedy}"))
            }
            None => found
                .warn_if(4 * health.batched > health.samples, format!("readings come in batches; {remedy}")),
        }
    }
    found
}

fn examine_camera(found: &mut DeviceReport, health: &LinkStatistics, bench: &Bench, seen: &Seen) -> bool {
    found.note("x_m", seen.pose.map(|pose| pose.x_m));
    found.note("y_m", seen.pose.map(|pose| pose.y_m));
    found.note("yaw_deg", seen.pose.map(|pose| pose.yaw_rad.to_degrees()));
    let noise_m = seen.position_m.iter().filter_map(Scatter::deviation).reduce(f64::max);
    found.note("noise_m", noise_m);
    warn_of_rate(found, health, "camera", bench.camera.model.rate_hz, bench.camera.serial.port.is_some());
    warn_of_noise(found, noise_m, "camera.noise_m", bench.camera.model.noise_m);
    let is_off_table = seen.pose.is_some_and(|pose| (pose.position_m().abs() - bench.reach_m()).max() > 0.01);
    found.warn_if(is_off_table, "that is off the table; run `tiptilt calibrate camera`");
    let is_up_unstated = bench.camera.protocol == Some(CameraProtocol::Natnet) && bench.camera.up.is_none();
    found.warn_if(
        is_up_unstated,
        "camera.up is not set, so z is taken for up; Motive streams with y up as it comes",
    );
    if health.has_wrong_up {
        let other = if bench.camera.up == Some(UpAxis::Y) { "z" } else { "y" };
        found.problem = Some(format!(
            "the floater has turned about the camera's {other} axis, so a run would be blind along one direction; set camera.up = \"{other}\""
        ));
    }
    seen.pose.is_some() && !health.has_wrong_up
}

fn examine_load_cell(found: &mut DeviceReport, health: &LinkStatistics, bench: &Bench, seen: &Seen) -> bool {
    let cell = &bench.load_cell;
    warn_of_rate(found, health, "load_cell", cell.model.rate_hz, cell.link.serial.port.is_some());
    found.warn_if(
        seen.load.steps >= MIN_STEPS && seen.load.squared_steps == 0.0,
        "it has no noise at all, so it may be dead, or rounding or zeroing its output; see that it follows a touch",
    );
    if let Some(usual_s) =
        cell.protocol.zip(health.rate_hz()).and_then(|(protocol, rate_hz)| protocol.usual_delay_s(rate_hz))
    {
        let remedy = "shorten the filter in its sketch, or set load_cell.delay_s";
        let late =
            format!("as it comes, its filter delays by {usual_s:.2} s, not {}; {remedy}", cell.model.delay_s);
        found.warn_if(usual_s > 1.5 * cell.model.delay_s, late);
    }
    if health.is_raw {
        found.note("counts", seen.load.last);
        found.note("noise_counts", seen.load.deviation());
        found.warn_if(true, "it reads in raw counts, which a run refuses; run `tiptilt calibrate load-cell`");
        return seen.load_is_good;
    }
    found.note("tension_n", seen.load.last);
    found.note("noise_n", seen.load.deviation());
    found.note("resolution_n", health.resolution);
    warn_of_noise(found, seen.load.deviation(), "load_cell.noise_n", bench.load_cell.model.noise_n);
    let step_n = health.resolution.unwrap_or(0.0);
    let remedy = "have it print more digits, or a smaller unit";
    let coarse = format!("its last digit is {step_n:.4} N, too coarse to control tension; {remedy}");
    found.warn_if(step_n > COARSEST_RESOLUTION_N, coarse);
    seen.load_is_good
}

fn examine_inputs(found: &mut DeviceReport, hardware: &Hardware) -> bool {
    let Some(inputs) = hardware.interlocks() else { return false };
    for (name, is_tripped) in [("emergency_stop", inputs.emergency_stop), ("air_low", inputs.air_low)] {
        found.note(name, Some(is_tripped));
        found.warn_if(
            is_tripped,
            format!("{name} is tripped; if it should not be, check its normally_closed"),
        );
    }
    true
}

fn examine_drive(found: &mut DeviceReport, hardware: &Hardware, device: Device) -> bool {
    let Some(report) = hardware.drive_report(device) else { return false };
    found.note("counts", Some(report.counts));
    found.note(if device == Device::Spool { "length_m" } else { "extension_m" }, report.position_m);
    found.note("command_period_s", hardware.context.measured_period_s(device));
    report.condition == DriveCondition::Ready && report.is_read
}

fn warn_of_rate(
    found: &mut DeviceReport,
    health: &LinkStatistics,
    section: &str,
    stated_hz: f64,
    is_serial: bool,
) {
    let Some(rate_hz) = health.rate_hz() else { return };
    let also = if is_serial { ", and its baud rate" } else { "" };
    let slow = format!("{rate_hz:.1} Hz is too slow for good control; raise its sample rate{also}");
    found.warn_if(rate_hz < SLOWEST_RATE_HZ, slow);
    let differs =
        format!("it sends at {rate_hz:.1} Hz, but gains are designed for {stated_hz}; set {section}.rate_hz");
    found.warn_if(!(0.8..1.25).contains(&(rate_hz / stated_hz)), differs);
}

fn warn_of_noise(found: &mut DeviceReport, noise: Option<f64>, key: &str, stated: f64) {
    let noise = noise.unwrap_or(0.0);
    found.warn_if(
        noise > 3.0 * stated,
        format!("if nothing was moving, its noise is {noise:.5}, not {stated}; set {key}"),
    );
}

/// A serial adapter's latency timer. Only FTDI adapters have one.
fn latency_timer_ms(port: &str) -> Option<u32> {
    let node = Path::new(port).canonicalize().ok()?;
    let path = Path::new("/sys/bus/usb-serial/devices").join(node.file_name()?).join("latency_timer");
    fs::read_to_string(path).ok()?.trim().parse().ok()
}

/// This computer's serial ports, each with its USB description if it has one.
pub fn serial_ports() -> Vec<String> {
    let ports = serialport::available_ports().unwrap_or_default().into_iter();
    let described = ports.map(|port| match port.port_type {
        SerialPortType::UsbPort(usb) => {
            let names: Vec<_> =
                [usb.manufacturer, usb.product, usb.serial_number].into_iter().flatten().collect();
            format!("{} ({})", port.port_name, names.join(" ").escape_debug())
        }
        _ => port.port_name,
    });
    let mut described: Vec<_> = described.collect();
    described.sort();
    described
}
