//! `tiptilt emulate`

use std::fs::{self, File};
use std::io::{self, BufRead, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use crate::cli::options::SettingsOptions;
use crate::cli::{Exit, Failure, devices, numbers, output};
use crate::plants::emulator::{Emulator, TrueState};
use crate::plants::hardware::StateFile;
use crate::settings::Bench;
use crate::settings::write_atomically;
use crate::signals::PlantKind;

const HEADER: &str = "# Written by `tiptilt emulate`. Its ports last as long as that runs.\n";
const TRUTH_HEADER: &str =
    "t_s,x_m,y_m,tension_n,roll_deg,roll_target_deg,pitch_deg,pitch_target_deg,paid_out_m,paid_out_target_m";
const MAX_LINE_BYTES: u64 = 1024;
const TRUTH_PERIOD: Duration = Duration::from_millis(10);

/// Serve the twin on a pty, UDP and Modbus, for `--plant hardware` and the other device commands
///
/// The settings choose the protocols and the drive profile. Keys under [twin] make the simulated bench differ
/// from the bench.toml that this command writes.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt emulate --dir demo --set drives.link='\"rtu\"' &\n  \
    tiptilt run position-lqr --plant hardware --bench demo/bench.toml")]
pub struct Arguments {
    /// A scenario from which to take [start] and any bench keys. Its steps are not run
    scenario: Option<PathBuf>,
    /// The folder for bench.toml and for truth.csv, which logs the twin's true state
    #[arg(long)]
    dir: PathBuf,
    #[command(flatten)]
    settings: SettingsOptions,
    /// Stop after this long, instead of on Ctrl-C or SIGTERM
    #[arg(long, value_parser = numbers::seconds, value_name = "N")]
    seconds: Option<f64>,
    /// The seed for the sensors' noise
    #[arg(long, default_value_t = 1, value_name = "N")]
    seed: u64,
    /// Read an operator's actions from standard input, one per line: `place X Y`, `release`, `hang GRAMS`
    #[arg(long)]
    stdin: bool,
}

pub fn run(arguments: Arguments) -> Result<Exit, Failure> {
    let loaded = arguments.settings.load(arguments.scenario.as_deref(), PlantKind::Emulator)?;
    let (folder, bench_path) = (&arguments.dir, arguments.dir.join("bench.toml"));
    let unwritable =
        |error: io::Error| Failure::bad_input(format_args!("cannot write in {}: {error}", folder.display()));
    fs::create_dir_all(folder).map_err(unwritable)?;
    let mut truth = claim(folder, &bench_path)?;

    let guard = devices::guard()?;
    let (bench, start) = (&loaded.settings.bench, &loaded.settings.scenario.start);
    let mut emulator = Emulator::start_in(Some(folder), bench, start, arguments.seed)
        .map_err(|error| devices::failure(&loaded, error.into()))?;
    emulator.release();
    // The saved tether and tare belong to the previous twin. The legs' state is kept, as after a power cut.
    StateFile::of(emulator.bench(), Some(&bench_path))
        .update(|state| (state.tether, state.spoilt_tare) = (None, None))
        .map_err(Failure::bad_input)?;
    truth.set_len(0).and_then(|()| writeln!(truth, "{TRUTH_HEADER}")).map_err(unwritable)?;
    bench_file(emulator.bench()).and_then(|text| write_atomically(&bench_path, &text)).map_err(unwritable)?;
    output::notice(format_args!("Emulating. Try: tiptilt probe --bench {}", bench_path.display()));

    let lines = arguments.stdin.then(input_lines);
    let mut logged_s = 0.0;
    while !guard.interrupts.stop_requested() && arguments.seconds.is_none_or(|seconds| logged_s < seconds) {
        std::thread::sleep(TRUTH_PERIOD);
        if let Some(line) = lines.as_ref().and_then(|lines| lines.try_recv().ok()) {
            match line.parse().and_then(|action| emulator.perform(action)) {
                Ok(()) => output::result("ok"),
                Err(why) => output::result(format_args!("error: {why}")),
            }
        }
        let snapshot = emulator.snapshot();
        if snapshot.diverged {
            return Err(Failure::fault("the twin diverged; lower twin.step_s"));
        }
        if snapshot.time_s > logged_s {
            truth.write_all(truth_row(&snapshot).as_bytes()).map_err(unwritable)?;
            logged_s = snapshot.time_s;
        }
    }
    Ok(if guard.interrupts.stop_requested() { Exit::Interrupted } else { Exit::Passed })
}

/// The non-blank lines of standard input. Reading blocks, so it runs on its own thread.
fn input_lines() -> mpsc::Receiver<String> {
    let (sender, lines) = mpsc::sync_channel(1);
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        while let Ok(1..) = io::stdin().lock().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes) {
            let line = crate::settings::encoding_of(&bytes, true).decode(&bytes).0.into_owned();
            bytes.clear();
            if !line.trim().is_empty() && sender.send(line).is_err() {
                break;
            }
        }
    });
    lines
}

/// Opens and locks truth.csv. Fails if the folder belongs to a real bench or to another running emulator.
fn claim(folder: &Path, bench_path: &Path) -> Result<File, Failure> {
    let refuse = |what: String| Failure::bad_input(format_args!("{what}; choose another --dir"));
    if fs::read(bench_path).is_ok_and(|contents| !contents.starts_with(HEADER.as_bytes())) {
        return Err(refuse(format!("{} is not the emulator's, and would be lost", bench_path.display())));
    }
    let path = folder.join("truth.csv");
    let truth = File::options().create(true).append(true).open(&path);
    let truth = truth.map_err(|error| refuse(format!("cannot write {}: {error}", path.display())))?;
    match truth.try_lock() {
        Err(fs::TryLockError::WouldBlock) => {
            Err(refuse(format!("another emulator uses {}", folder.display())))
        }
        _ => Ok(truth),
    }
}

/// The text of bench.toml. It omits `[twin]`, so that the controller does not know the true parameters.
fn bench_file(bench: &Bench) -> io::Result<String> {
    let mut sections = toml::Table::try_from(bench).map_err(io::Error::other)?;
    sections.remove("twin");
    Ok(format!("{HEADER}\n{sections}"))
}

fn truth_row(snapshot: &TrueState) -> String {
    let TrueState { time_s, tilt, target_tilt, paid_out_m, target_paid_out_m, .. } = *snapshot;
    let truth = snapshot.truth.unwrap_or_default();
    let angles_deg =
        [tilt.roll_rad, target_tilt.roll_rad, tilt.pitch_rad, target_tilt.pitch_rad].map(f64::to_degrees);
    let values = [[time_s, truth.position_m.x, truth.position_m.y, truth.tension_n], angles_deg].concat();
    let cells: Vec<_> = values
        .into_iter()
        .chain([paid_out_m, target_paid_out_m])
        .map(|value| format!("{value:.6}"))
        .collect();
    cells.join(",") + "\n"
}
