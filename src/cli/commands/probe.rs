//! `tiptilt probe`

use std::fmt::Write;

use serde_json::{Map, Value, json};

use crate::cli::options::SettingsOptions;
use crate::cli::{Exit, Failure, devices, numbers, output, progress};
use crate::plants::hardware;
use crate::plants::hardware::{Access, DeviceReport, StateFile};
use crate::signals::PlantKind;

/// Read the configured devices and diagnose them, moving nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt probe --bench lab/bench.toml")]
pub struct Arguments {
    #[command(flatten)]
    settings: SettingsOptions,
    /// How long to listen, not counting the wait for a load cell that is still starting up
    #[arg(long, default_value_t = 4.0, value_parser = numbers::seconds, value_name = "N")]
    seconds: f64,
    /// Print a JSON object with a key for each device
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<Exit, Failure> {
    let loaded = arguments.settings.load(None, PlantKind::Hardware)?;
    let mut hardware = devices::open(&loaded, Access::Observe)?;
    let findings = if hardware.plan().is_empty() {
        output::notice(
            "No device is configured. docs/devices.md describes them; name the file with --bench.",
        );
        Vec::new()
    } else {
        let progress = progress::of_work("listening".to_owned());
        let bench = &loaded.settings.bench;
        let devices = hardware::probe(&mut hardware, bench, arguments.seconds, progress).into_iter();
        let thrusters = hardware::probe_thrusters(bench).map(|finding| ("thrusters", finding));
        devices.map(|(device, finding)| (device.into(), finding)).chain(thrusters).collect()
    };

    let ports = hardware::serial_ports();
    let ports = format!(
        "Serial ports: {}",
        if ports.is_empty() { "none found".to_owned() } else { ports.join(", ") }
    );
    if arguments.json {
        let by_device = findings.iter().map(|(device, finding)| (device.to_string(), json!(finding)));
        output::json(&by_device.collect::<Map<_, _>>());
        output::notice(ports);
    } else {
        findings.iter().for_each(|(device, finding)| output::result(describe(device, finding)));
        output::result(ports);
    }
    if let Ok(state) = StateFile::of(&loaded.settings.bench, loaded.bench_path.as_deref()).load() {
        state
            .faults
            .iter()
            .for_each(|fault| output::notice(format_args!("{fault} is latched; run `tiptilt reset`")));
        if state.needs_tare(&loaded.settings.bench) {
            output::notice("The load cell restarted during a run; run `tiptilt calibrate load-cell`");
        }
    }
    Ok(if findings.iter().all(|(_, finding)| finding.ok) { Exit::Passed } else { Exit::Fault })
}

fn describe(device: &str, finding: &DeviceReport) -> String {
    let mut text = format!("{device:<10} {}  {}\n", if finding.ok { "ok  " } else { "FAIL" }, finding.place);
    let figures = finding.figures.iter().map(|(name, value)| format!("{name} {}", rounded(name, value)));
    let rejected = finding.last_rejected.as_ref().map(|last| match finding.problem.as_ref() == Some(last) {
        true => format!("rejected: {}", finding.rejected),
        false => format!("rejected: {}, the last because {last}", finding.rejected),
    });
    let lines = (Some(figures.collect::<Vec<_>>().join("  ")).filter(|line| !line.is_empty()).into_iter())
        .chain(finding.problem.iter().map(|problem| format!("problem: {problem}")))
        .chain(rejected)
        .chain(finding.warnings.iter().map(|warning| format!("warning: {warning}")));
    lines.for_each(|line| _ = writeln!(text, "    {line}"));
    text
}

fn rounded(name: &str, value: &Value) -> String {
    let decimals = match name.rsplit('_').next() {
        Some("hz" | "deg" | "counts") => 1,
        _ if name.starts_with("noise") || name == "extension_m" => 5,
        _ => 4,
    };
    value
        .as_f64()
        .filter(|_| value.is_f64())
        .map_or_else(|| value.to_string(), |number| format!("{number:.decimals$}"))
}
