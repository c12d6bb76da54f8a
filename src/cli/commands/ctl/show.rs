//! Formats the daemon's replies as text. Missing fields are tolerated, because the daemon may be another
//! version.

use serde_json::Value;

/// A short summary: the plant and its state, with any faults and warnings.
pub fn headline(status: &Value) -> String {
    let mut lines = vec![format!("The {} is {}", text(&status["plant"]), state(status))];
    for fault in items(&status["faults"]) {
        lines.push(format!("  fault {}: {}", text(&fault["name"]), text(&fault["advice"])));
    }
    let warnings = items(&status["warnings"]).chain([&status["shadow"]["warning"]]).filter_map(Value::as_str);
    lines.extend(warnings.map(|warning| format!("  warning: {warning}")));
    lines.extend(status["blocker"].as_str().map(|blocker| format!("  cannot arm: {blocker}")));
    lines.extend(status["recording"].as_str().map(|name| format!("  recording {name}")));
    lines.join("\n")
}

pub fn status(status: &Value) -> String {
    let (scenario, timing) = (&status["scenario"], &status["timing"]);
    let mut lines = vec![headline(status), format!("  {}", readings(&status["signals"]))];
    if let Some(name) = scenario["name"].as_str() {
        lines.push(format!(
            "  scenario {name}: {} of {} s",
            number(&scenario["t_s"], 1),
            number(&scenario["duration_s"], 1)
        ));
    }
    lines.push(format!("  {} has control", status["control"]["client"].as_str().unwrap_or("nobody")));
    lines.push(format!(
        "  loop: {} cycles, {} missed; 99% woke within {} µs",
        timing["cycles"],
        timing["missed"],
        number(&timing["lateness_us"]["p99"], 0)
    ));
    lines.extend(items(&status["devices"]).map(|device| {
        let health = if device["ok"] == true { "ok" } else { "NOT OK" };
        format!("  {:10} {health:6} {:>4} Hz", text(&device["name"]), number(&device["rate_hz"], 0))
    }));
    lines.join("\n")
}

pub fn preview(preview: &Value) -> String {
    let describe = |report: &Value| {
        let margin = |key: &str, decimals| match &report["margins"][key] {
            Value::Null => "∞".to_owned(),
            margin => number(margin, decimals),
        };
        let margins = match report["stable"] == true {
            true => format!(
                "gain +{} / -{} dB, phase {}°, delay {} s",
                margin("gain_up_db", 1),
                margin("gain_down_db", 1),
                margin("phase_deg", 0),
                margin("delay_s", 3)
            ),
            false => "UNSTABLE".to_owned(),
        };
        format!("{}: {}\n  {margins}", text(&report["key"]), text(&report["gains_text"]))
    };
    let refusal = preview["refusal"].as_str().map(|why| format!("These would be refused: {why}"));
    items(&preview["loops"]).map(describe).chain(refusal).collect::<Vec<_>>().join("\n")
}

pub fn runs(runs: &Value) -> String {
    let lines: Vec<_> = items(&runs["runs"]).map(run).collect();
    if lines.is_empty() { "There are no runs yet.".into() } else { lines.join("\n") }
}

pub fn run(run: &Value) -> String {
    format!("{:10} {}", run["summary"]["outcome"].as_str().unwrap_or("unfinished"), text(&run["name"]))
}

pub fn frame(frame: &Value) -> String {
    let rest = match frame["text"].as_str() {
        Some(event) => event.escape_debug().to_string(),
        None => format!("{}: {}", state(frame), readings(&frame["signals"])),
    };
    format!("{:>9} s  {rest}", number(&frame["clock_s"], 2))
}

fn state(status: &Value) -> String {
    match text(&status["state"]) {
        "running" => format!("running in {} mode", text(&status["mode"])),
        state => state.to_owned(),
    }
}

fn readings(signals: &Value) -> String {
    let [x, y, tension, roll, pitch, length] =
        ["x_m", "y_m", "tension_filtered_n", "roll_deg", "pitch_deg", "length_m"]
            .map(|name| number(&signals[name], 4));
    format!("at ({x}, {y}) m, tension {tension} N, roll {roll}°, pitch {pitch}°, tether {length} m")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("?")
}

fn number(value: &Value, decimals: usize) -> String {
    value.as_f64().map_or("-".into(), |value| format!("{value:.decimals$}"))
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
