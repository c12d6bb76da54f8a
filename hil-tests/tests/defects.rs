//! A real table's defects: found by `identify`, cancelled once they are believed, and measured by `bode`.

use std::f64::consts::TAU;

use hil_tests::Lab;
use serde_json::Value;

const ALL_DEFECTS: [&str; 7] = [
    "table.gain=[[1, 0.1], [0.1, 0.85]]",
    "table.backlash_deg=0.05",
    "table.flatness.dish_m=1e-4",
    "floater.drag_per_s=0.1",
    "tether.anchor_m=[-1, 0.05]",
    "camera.fixed_to='lab'",
    "camera.marker_height_m=0.15",
];

/// The flags that build the twin with these keys.
fn built_with(twin: &[&str]) -> Vec<String> {
    twin.iter().chain(&["segments=5"]).map(|assignment| format!("--set=twin.{assignment}")).collect()
}

fn run(lab: &Lab, line: &str, twin: &[&str]) -> hil_tests::Finished {
    lab.run(line.split(' ').map(String::from).chain(built_with(twin)))
}

fn tiptilt(lab: &Lab, line: &str) -> hil_tests::Finished {
    lab.run(line.split(' '))
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

#[track_caller]
fn assert_found(fit: &Value, expected: &[(&str, f64, f64)]) {
    for (name, truth, tolerance) in expected {
        let estimate = &fit["parameters"][name];
        assert!((number(&estimate["value"]) - truth).abs() < *tolerance, "{name} is {truth}: {estimate}");
    }
}

#[test]
fn all_the_defects_together_are_recovered_and_nothing_else() {
    let lab = Lab::new();
    run(&lab, "run identify --out run", &[&ALL_DEFECTS[..], &["camera.jitter_s=0.001"]].concat())
        .expect_code(0);
    let fit = tiptilt(&lab, "identify run --out fitted.toml --json").expect_code(0).json();
    let defects = [
        ("pitch_gain", 0.85, 0.01),
        ("pitch_into_roll", 0.1, 0.005),
        ("roll_into_pitch", 0.1, 0.005),
        ("backlash_deg", 0.05, 0.005),
        ("dish_m", 1e-4, 1e-5),
        ("drag_per_s", 0.1, 0.01),
        ("anchor_y_m", 0.05, 0.002),
        ("marker_height_m", 0.15, 0.01),
    ];
    assert_found(&fit, &defects);
    assert_found(&fit, &[("mass_kg", 1.0, 0.01), ("stiffness_n_m", 83.2, 0.8)]);
    assert_eq!(fit["parameters"].as_object().unwrap().len(), 11 + defects.len(), "{fit:#}");
    let comparison = tiptilt(&lab, "compare run --bench fitted.toml --set twin.segments=5 --json").json();
    assert!(
        number(&comparison["prediction"]["verdict"]["times_noise"]) < 2.0,
        "{}",
        comparison["prediction"]
    );
}

#[test]
fn a_good_table_gets_no_defect_and_a_fixed_value_is_held() {
    let lab = Lab::new();
    run(&lab, "run identify --out run", &[]).expect_code(0);
    let fit = tiptilt(&lab, "identify run --out fitted.toml --json").expect_code(0).json();
    assert_eq!(fit["parameters"].as_object().unwrap().len(), 11, "{fit:#}");
    let file = lab.read("fitted.toml");
    assert!(
        ["gain", "backlash", "flatness", "drag", "marker"].iter().all(|key| !file.contains(key)),
        "{file}"
    );

    let fit = tiptilt(&lab, "identify run --out held.toml --fix floater.mass_kg=1.002 --json")
        .expect_code(0)
        .json();
    assert_eq!(
        (&fit["parameters"]["mass_kg"]["value"], &fit["parameters"]["mass_kg"]["fixed"]),
        (&1.002.into(), &true.into())
    );
    assert!(lab.read("held.toml").contains("mass_kg = 1.002\n"));
    tiptilt(&lab, "identify run --out wrong.toml --fix mass_kg=2").expect_code(1);
    for (assignment, cause) in
        [("mass", "KEY=VALUE"), ("loop.rate_hz=5", "not fitted"), ("floater.mass_kg=-1", "mass_kg")]
    {
        tiptilt(&lab, &format!("identify run --out wrong.toml --fix {assignment}"))
            .expect_code(2)
            .expect_log(&["--fix", cause]);
    }
    assert!(!lab.path("wrong.toml").exists());
}

#[test]
fn a_force_that_no_parameter_explains_has_the_fit_refused() {
    let lab = Lab::new();
    let gust = |index: u32| {
        let speed_m_s = if index.is_multiple_of(3) { -0.012 } else { 0.008 };
        format!("[[fault]]\nat_s = {}\nkind = 'push'\namount = {speed_m_s}\n", 1.0 + 1.3 * f64::from(index))
    };
    let tour = "duration_s = 20\n[[step]]\nmode = 'position'\ntarget_m = [0, 0]\namplitude_m = [0.05, 0.04]\nfrequency_hz = 0.15\n";
    lab.write("gusts.toml", tour.to_owned() + &(0..14).map(gust).collect::<String>());
    run(&lab, "run gusts.toml --out run", &[]).expect_code(0);
    let refused = tiptilt(&lab, "identify run --out fitted.toml --json");
    let fit = refused
        .expect_code(1)
        .expect_log(&["times the noise", "correlates with time", "--keep-poor-fit"])
        .json();
    assert!(
        number(&fit["verdict"]["times_noise"]) > 4.0
            && fit["file"].is_null()
            && !lab.path("fitted.toml").exists()
    );
    tiptilt(&lab, "identify run --out fitted.toml --keep-poor-fit").expect_code(1);
    assert!(lab.path("fitted.toml").exists());
}

#[test]
fn compare_names_the_likely_cause() {
    let lab = Lab::new();
    run(&lab, "run identify --out run", &[]).expect_code(0);
    for (change, cause) in [
        ("table.gain=[[1,0],[0,0.85]]", Some("gain")),
        ("table.gain=[[1,0.1],[0.1,1]]", Some("coupling")),
        ("table.backlash_deg=0.1", Some("backlash")),
        ("table.flatness.dish_m=2e-4", Some("flatness")),
        ("floater.drag_per_s=0.1", Some("drag")),
        ("table.level_offset_deg=[0.05,0]", Some("level")),
        ("floater.mass_kg=1.2", Some("tether")),
        ("table.lag_s=0.2", None),
    ] {
        let comparison = tiptilt(&lab, &format!("compare run --set {change} --json")).json();
        assert_eq!(comparison["prediction"]["verdict"]["cause"]["name"].as_str(), cause, "{change}");
    }
}

#[test]
fn a_long_wait_does_not_dilute_a_short_excitation() {
    let lab = Lab::new();
    run(&lab, "run identify --out run --set duration_s=900", &["floater.mass_kg=1.1"]).expect_code(0);
    let fit = tiptilt(&lab, "identify run --out fitted.toml --json").expect_code(0).json();
    assert_found(
        &fit,
        &[("mass_kg", 1.1, 0.01), ("stiffness_n_m", 83.2, 0.8), ("damping_ratio", 0.02, 0.005)],
    );
}

#[test]
fn an_orbit_fails_on_a_defective_table_and_passes_once_it_is_fitted() {
    let lab = Lab::new();
    let defects =
        ["table.gain=[[0.9, 0.03], [0.03, 0.9]]", "table.backlash_deg=0.02", "table.flatness.dish_m=5e-5"];
    // The run-up measures the gain, but not the backlash or the dish.
    run(&lab, "run orbit --out before", &defects).expect_code(1);
    run(&lab, "run identify --out run", &defects).expect_code(0);
    tiptilt(&lab, "identify run --out fitted.toml").expect_code(0);
    run(&lab, "run orbit --bench fitted.toml --out after", &defects).expect_code(0);
    tiptilt(&lab, "replay after").expect_code(0);
}

#[test]
fn believed_drag_and_a_camera_in_the_lab_are_cancelled() {
    let lab = Lab::new();
    let defects =
        "--set floater.drag_per_s=0.1 --set camera.fixed_to='lab' --set camera.marker_height_m=0.15";
    run(&lab, &format!("run orbit --out orbit {defects}"), &[]).expect_code(0);
    // At 0.2 N the table leans by 1.17°, so the marker seems 3 mm farther out than the 2.4 mm of stretch.
    lab.write(
        "pull.toml",
        "duration_s = 16\n[[step]]\nmode = 'tension'\ntension_n = 0.2\n\
         [[check]]\nsignal = 'x_m'\nstat = 'mean'\nfrom_s = 14\nmin = 0.1622\nmax = 0.1626",
    );
    run(&lab, &format!("run pull.toml --out pull {defects}"), &[]).expect_code(0);
}

#[test]
fn bode_gives_the_closed_form() {
    let lab = Lab::new();
    run(&lab, "run bode --out run", &["table.gain=[[1.1, 0.1], [0, 0.85]]", "table.lag_s=0.25"])
        .expect_code(0);
    let bode = tiptilt(&lab, "bode run --json").expect_code(0).json();
    for (axis, gain, cross) in [("pitch", 0.85, 0.1), ("roll", 1.1, 0.0)] {
        for index in 0..5 {
            let at = |key: &str| number(&bode[axis][key][index]);
            let rad_s = TAU * at("frequency_hz");
            let (lag_gain, lag_rad) = (1.0 / (1.0 + (rad_s * 0.125).powi(2)), 2.0 * (rad_s * 0.125).atan());
            assert!((at("gain") / (gain * lag_gain) - 1.0).abs() < 0.05, "{}", bode[axis]);
            assert!((at("phase_deg") + (lag_rad + 0.03 * rad_s).to_degrees()).abs() < 5.0, "{}", bode[axis]);
            assert!(
                (at("cross_gain") - cross * lag_gain).abs() < 0.02 && at("coherence") > 0.95,
                "{}",
                bode[axis]
            );
        }
    }
    // More gain and more lag than the model's leave less margin.
    assert!(number(&bode["roll"]["margins"]["phase_deg"]) < number(&bode["model_margins"]["phase_deg"]));
    assert!(lab.read("run/bode.html").contains("Coherence"));
    run(&lab, "run position-lqr --out step", &[]).expect_code(0);
    tiptilt(&lab, "bode step").expect_code(2).expect_log(&["tiptilt run bode"]);
}

#[test]
fn the_scenarios_that_init_writes_fit_a_large_slow_bench() {
    for (flag, scenarios) in [("--json", 7), ("--no-tether", 5)] {
        let lab = Lab::new();
        tiptilt(&lab, &format!("init . --size 2x1.5 --mass 12 {flag}")).expect_code(0);
        assert_eq!(std::fs::read_dir(lab.path("scenarios")).unwrap().count(), scenarios);
        let slow = "--bench bench.toml --set table.lag_s=0.6 --set camera.rate_hz=20";
        run(&lab, &format!("test scenarios {slow}"), &[]).expect_code(0);
        run(
            &lab,
            &format!("run scenarios/identify.toml --out run {slow}"),
            &["table.gain=[[1, 0], [0, 0.9]]", "table.lag_s=0.54"],
        )
        .expect_code(0);
        let fit = tiptilt(&lab, "identify run --out fitted.toml --json").expect_code(0).json();
        assert_found(&fit, &[("pitch_gain", 0.9, 0.01), ("lag_s", 0.54, 0.02)]);
        assert_eq!(fit["parameters"]["mass_kg"]["value"].is_null(), scenarios == 5);
    }
    tiptilt(&Lab::new(), "init . --size 2by1").expect_code(2).expect_log(&["2x1.5"]);
}
