//! `tiptilt identify` and `tiptilt compare A`, on twins that differ from their description.

use hil_tests::Lab;
use serde_json::Value;

const AREA_M2: f64 = std::f64::consts::PI * 0.000_08 * 0.000_08;

fn record(lab: &Lab, scenario: &str, out: &str, twin: &[&str]) {
    let keys = twin.iter().chain(&["segments=5"]).map(|assignment| format!("--set=twin.{assignment}"));
    lab.run(["run", scenario, "--out", out].map(String::from).into_iter().chain(keys)).expect_code(0);
}

fn glide(lab: &Lab, out: &str, twin: &[&str]) {
    lab.write(
        "glide.toml",
        "duration_s = 12\n[[step]]\nmode = 'position'\ntarget_m = [-0.03, 0.02]\nramp_s = 12",
    );
    record(lab, "glide.toml", out, twin);
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

/// Within `tolerance`, and within twice the reach of its 95% interval, which chance all but never leaves.
#[track_caller]
fn assert_found(fit: &Value, name: &str, truth: f64, tolerance: f64) {
    let estimate = &fit["parameters"][name];
    let width = number(&estimate["interval"][1]) - number(&estimate["interval"][0]);
    assert!(
        (number(&estimate["value"]) - truth).abs() < tolerance.min(width),
        "{name} is {truth}: {estimate}"
    );
}

#[test]
fn every_parameter_is_found_and_the_fitted_file_serves_compare_and_tune() {
    let lab = Lab::new();
    let modulus = format!("tether.youngs_modulus_pa={}", 100.0 * 1.166 / AREA_M2);
    let twin = [
        &modulus,
        "tether.length_m=1.166",
        "tether.damping_ratio=0.05",
        "floater.mass_kg=1.1",
        "table.lag_s=0.23",
        "table.level_offset_deg=[0.04, -0.03]",
        "camera.delay_s=0.05",
        "load_cell.delay_s=0.035",
    ];
    record(&lab, "identify", "run", &twin);
    let fit = lab.run(["identify", "run", "--out", "fitted.toml", "--json"]).expect_code(0).json();
    for (name, truth, tolerance) in [
        ("stiffness_n_m", 100.0, 1.0),
        ("length_m", 1.166, 1e-4),
        ("damping_ratio", 0.05, 0.005),
        ("density_kg_m3", 1540.0, 400.0),
        ("mass_kg", 1.1, 0.011),
        ("lag_s", 0.23, 0.005),
        ("camera_delay_s", 0.05, 0.005),
        ("load_cell_delay_s", 0.035, 0.004),
        ("roll_offset_deg", 0.04, 0.003),
        ("pitch_offset_deg", -0.03, 0.003),
    ] {
        assert_found(&fit, name, truth, tolerance);
    }
    // The load cell's noise is 1 mN, and the tether is slack for half of the run.
    assert!(
        number(&fit["before"]["tension_n"]["rmse"]) > 0.007
            && number(&fit["after"]["tension_n"]["rmse"]) < 0.002
    );

    let [described, fitted] = ["reference", "fitted.toml"].map(|bench| {
        lab.run(["compare", "run", "--bench", bench, "--set", "twin.segments=5", "--json"]).json()
    });
    for signal in ["position_m", "tension_n"] {
        let [before, after] =
            [&described, &fitted].map(|result| number(&result["prediction"][signal]["rmse"]));
        assert!(before > 3.0 * after, "{signal}: {before}, then {after}");
    }
    let tune = |bench| lab.run(["tune", "--bench", bench, "--json"]).expect_code(0).stdout;
    assert_ne!(tune("fitted.toml"), tune("reference"));
}

#[test]
fn a_description_that_is_off_by_a_factor_of_two_is_no_obstacle() {
    let lab = Lab::new();
    record(&lab, "identify", "run", &["load_cell.bias_n=0.004"]);
    lab.write("wrong.toml", "floater.mass_kg = 2\ntether = { youngs_modulus_pa = 2.4e9, length_m = 1.168 }");
    let finished = lab.run(["identify", "run", "--bench", "wrong.toml", "--out", "fitted.toml", "--json"]);
    let fit = finished.expect_code(0).expect_log(&["without a load"]).json();
    assert_found(&fit, "stiffness_n_m", 83.2, 0.8);
    assert_found(&fit, "mass_kg", 1.0, 0.01);
    assert_found(&fit, "length_m", 1.16, 1e-4);
    assert_found(&fit, "load_cell_zero_n", 0.004, 0.0005);
}

#[test]
fn what_a_run_cannot_tell_is_named_and_left_as_its_author_wrote_it() {
    let lab = Lab::new();
    glide(&lab, "a", &["table.level_offset_deg=[0.05, 0]", "floater.mass_kg=1.2"]);
    glide(&lab, "b", &["table.level_offset_deg=[0.05, 0]", "floater.mass_kg=1.2", "camera.noise_m=0.0003"]);
    let kept = "# Bench 2, by the window\n[floater]\nmass_kg = 1.01 # weighed in May\n\n[limits]\ntension_n = 1.5\n\n\
        [camera]\nprotocol = \"json\"\nlisten = \"127.0.0.1:5005\"\n\n[table]\nlevel_offset_deg = ";
    lab.write("bench.toml", format!("\u{feff}{kept}[0, 0] # roll, pitch\n").replace('\n', "\r\n"));
    let arguments = ["identify", "a", "b", "--bench", "bench.toml", "--out", "fitted.toml"];
    let text = lab.run(arguments).expect_code(0).stdout;
    for name in [
        "stiffness_n_m",
        "length_m",
        "damping_ratio",
        "mass_kg",
        "lag_s",
        "camera_delay_s",
        "load_cell_delay_s",
    ] {
        assert!(text.contains(&format!("{name} is left as it was")), "{text}");
    }
    let file = lab.read("fitted.toml");
    let offsets =
        file.strip_prefix(kept).and_then(|rest| rest.strip_suffix(" # roll, pitch\n")).expect(&file);
    let offsets: [f64; 2] = serde_json::from_str(offsets).unwrap();
    assert!((offsets[0] - 0.05).abs() < 0.003 && offsets[1].abs() < 0.003, "{file}");
}

#[test]
fn a_free_ring_tells_the_stiffness_but_no_delay() {
    let lab = Lab::new();
    lab.run(["run", "taut-ring", "--out", "run"]).expect_code(0);
    let fit = lab.run(["identify", "run", "--out", "fitted.toml", "--json"]).expect_code(0).json();
    assert_found(&fit, "stiffness_n_m", 83.2, 0.4);
    for name in ["lag_s", "camera_delay_s", "load_cell_delay_s"] {
        assert!(fit["parameters"][name]["value"].is_null(), "{name}: {}", fit["parameters"][name]);
    }
}

#[test]
fn nothing_is_overwritten_unasked_and_bad_input_exits_2() {
    let lab = Lab::new();
    glide(&lab, "run", &[]);
    lab.write("short.toml", "duration_s = 2");
    record(&lab, "short.toml", "short", &[]);
    lab.write("mine.toml", "# mine");
    lab.write("log.csv", "t_s,x_m\n0,0\n1,0\n");
    for (arguments, cause) in [
        (&["identify", "run", "--out", "mine.toml"][..], "--force"),
        (&["identify", "run", "--out", "run/run.mcap", "--force"], "no bench file"),
        (&["identify", "short", "--out", "new.toml"], "tiptilt run identify"),
        (&["identify", "log.csv", "--out", "new.toml"], "log.csv"),
        (&["compare", "log.csv"], "no settings"),
        (&["compare", "run", "--set", "limits.speed_m_s=1"], "no physical parameter"),
        (&["compare", "run", "--set", "floater.mass_kg=-1"], "floater.mass_kg"),
        (&["compare", "run", "run", "--bench", "mine.toml"], "--bench"),
    ] {
        lab.run(arguments).expect_code(2).expect_log(&[cause]);
    }
    assert!(lab.read("mine.toml") == "# mine" && !lab.path("new.toml").exists());
    lab.run(["identify", "run", "--out", "mine.toml", "--force"]).expect_code(0);
    lab.run(["check", "--bench", "mine.toml"]).expect_code(0);
}

#[test]
fn a_twins_run_is_its_own_rerun_and_a_slope_shows_in_the_forecast() {
    let lab = Lab::new();
    glide(&lab, "run", &["sensors=ideal"]);
    let same = lab.run(["compare", "run", "--json"]).expect_code(0).json();
    assert!(same["signals"].as_object().unwrap().values().all(|signal| signal["max"] == 0.0), "{same}");
    assert!(number(&same["prediction"]["position_m"]["max"]) < 2e-4, "{}", same["prediction"]);

    let sloped = lab
        .run(["compare", "run", "--set", "table.level_offset_deg[0]=0.1", "--json", "--out", "out"])
        .json();
    // A line fitted to at²/2 over the last second misses it by 13a/12 a second later. Outliers count
    // for less in the fit, which moves that a little.
    let expected_m = 9.81 * 0.1_f64.to_radians() * 13.0 / 12.0;
    assert!(
        (number(&sloped["prediction"]["position_m"]["max"]) / expected_m - 1.0).abs() < 0.05,
        "{}",
        sloped["prediction"]
    );
    let report = lab.read("out/report.html");
    assert!(report.contains("Open-loop prediction error") && report.contains("twin.table.level_offset_deg"));
}
