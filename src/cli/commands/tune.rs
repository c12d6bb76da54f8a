//! `tiptilt tune`

use std::fmt::Write;
use std::path::PathBuf;

use crate::cli::options::{SettingsOptions, variant};
use crate::cli::{Exit, Failure, output};
use crate::controller::design::Margins;
use crate::session::{LoopReport, Options, expected_conditions, tuning};
use crate::settings::Bench;
use crate::signals::PlantKind;

/// How many of the slowest poles are printed. The faster ones are many and matter little.
const SHOWN_POLES: usize = 4;

/// Print designed gains, poles and margins
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt tune tension --bench bench.toml --set table.lag_s=0.35")]
pub struct Arguments {
    /// A scenario file or a built-in name, from which to take the gains, orbit and tether lengths
    scenario: Option<PathBuf>,
    /// The plant whose bus delay to design for [default: hardware if the bench has drives, else twin]
    #[arg(long, value_parser = variant::<PlantKind>())]
    plant: Option<PlantKind>,
    #[command(flatten)]
    settings: SettingsOptions,
    /// Print JSON, with every pole
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<Exit, Failure> {
    let loaded =
        arguments.settings.load(arguments.scenario.as_deref(), arguments.plant.unwrap_or_default())?;
    let plant = arguments.plant.unwrap_or(if loaded.settings.bench.drives.is_some() {
        PlantKind::Hardware
    } else {
        PlantKind::Twin
    });
    let bus_period_s = expected_conditions(&loaded, Options { plant, ..Options::default() })
        .map_err(|problem| loaded.locate(problem))?
        .bus_period_s;
    let tuning = tuning(&loaded.settings, bus_period_s).map_err(|problem| loaded.locate(problem))?;
    if arguments.json {
        output::json(&tuning);
    } else {
        let bench = &loaded.settings.bench;
        let bus =
            if bus_period_s > 0.0 { format!("bus {:.0} Hz", 1.0 / bus_period_s) } else { "no bus".into() };
        output::result(format_args!(
            "For the {plant}: lag {} s, loop {} Hz, {bus}, camera delay {} s, load cell delay {} s",
            bench.table.lag_s,
            bench.timing.rate_hz,
            bench.camera.model.delay_s,
            bench.load_cell.model.delay_s
        ));
        tuning.loops.iter().for_each(|report| output::result(describe(report, bench)));
    }
    match tuning.loops.into_iter().find_map(|report| report.refusal) {
        Some(problem) => Err(loaded.locate(problem).into()),
        None => Ok(Exit::Passed),
    }
}

fn describe(report: &LoopReport, bench: &Bench) -> String {
    let mut text =
        format!("\n[{}]  {}", report.key, if report.designed { "designed" } else { "from the settings" });
    if let Some(length_m) = report.length_m {
        let _ = write!(text, ", for a tether of {length_m:.3} m");
    }
    if report.mean_motion_rad_s > 0.0 {
        let _ = write!(text, ", in an orbit of {:.4} rad/s", report.mean_motion_rad_s);
    }
    let _ = write!(text, "\n  gains    {}", report.gains_text);
    let mut poles = report
        .review
        .poles
        .iter()
        .map(|pole| match pole.frequency_rad_s > 1e-3 {
            true => format!(
                "{:+.3} ± {:.3}j 1/s  ({:.2} Hz, damping {:.2})",
                pole.growth_per_s,
                pole.frequency_rad_s,
                pole.frequency_hz(),
                pole.damping_ratio()
            ),
            false => format!("{:+.3} 1/s", pole.growth_per_s),
        })
        .collect::<Vec<_>>();
    poles.dedup();
    for (index, pole) in poles.iter().take(SHOWN_POLES).enumerate() {
        let _ = write!(text, "\n  {:8} {pole}", if index == 0 { "poles" } else { "" });
    }
    let margins = report.review.margins.as_ref().map_or("none: UNSTABLE".into(), describe_margins);
    let _ = write!(text, "\n  margins  {margins}");
    if let Some(speed_m_s) = report.top_speed_m_s {
        let _ = write!(
            text,
            "\n  speed    up to {speed_m_s:.3} m/s on a long move, so that legs of {}°/s and a tilt of {}° stop it without overshoot",
            bench.table.max_rate_deg_s, bench.table.max_tilt_deg
        );
    }
    text
}

fn describe_margins(margins: &Margins) -> String {
    let shown = |value: Option<f64>, decimals: usize| {
        value.map_or("∞".into(), |value| format!("{value:.decimals$}"))
    };
    format!(
        "gain +{} / -{} dB, phase {}°, delay {} ms",
        shown(margins.gain_up_db, 1),
        shown(margins.gain_down_db, 1),
        shown(margins.phase_deg, 0),
        shown(margins.delay_s.map(|delay_s| delay_s * 1e3), 0)
    )
}
