//! The twin through the command line: its settings, its refusals and its answers.

use hil_tests::Lab;

/// A second of coasting into the end of the tether, with these settings.
fn snap_peak_n(lab: &Lab, run: &str, settings: &[&str]) -> f64 {
    let scenario = "duration_s = 1\n\
        [tether]\ndamping_ratio = 0.0\n\
        [start]\nposition_m = [0.15, 0.0]\nvelocity_m_s = [0.02, 0.0]\n\
        [[step]]\nat_s = 0\nmode = 'level'\n";
    lab.write("coast.toml", scenario);
    let settings = settings.iter().flat_map(|setting| ["--set", setting]);
    lab.run(["run", "coast.toml", "--out", run, "--set", "loop.rate_hz=1000"].into_iter().chain(settings))
        .expect_code(0);
    lab.export(run).column("true_tension_n").into_iter().fold(0.0, f64::max)
}

#[test]
fn the_taut_ring_and_the_snap_pass() {
    let lab = Lab::new();
    for scenario in ["taut-ring", "snap"] {
        lab.run(["run", scenario, "--out", scenario]).expect_code(0);
        assert_eq!(lab.summary(scenario)["outcome"], "pass");
    }
}

#[test]
fn a_material_or_a_twin_key_changes_the_snap_as_theory_says() {
    let lab = Lab::new();
    // v √(km), with k = EA / L. Sag and bearing friction take a few percent of so gentle a snap.
    let exact_n = |modulus_pa: f64, mass_kg: f64| 0.02 * (modulus_pa * 2.0106e-8 / 1.16 * mass_kg).sqrt();
    for (run, settings, exact_n) in [
        ("kevlar", &["tether.material=kevlar", "floater.mass_kg=4"][..], exact_n(112.4e9, 4.0)),
        ("stiffer", &["twin.tether.youngs_modulus_pa=9.6e9", "floater.mass_kg=4"], exact_n(9.6e9, 4.0)),
    ] {
        let peak_n = snap_peak_n(&lab, run, &[settings, &["limits.tension_n=20"]].concat());
        assert!((peak_n / exact_n - 1.0).abs() < 0.05, "{run}: {peak_n} N against {exact_n} N");
    }
}

#[test]
fn a_step_that_is_too_long_is_refused_with_one_that_works() {
    let lab = Lab::new();
    lab.run(["run", "taut-ring", "--set", "twin.step_s=0.02"]).expect_code(2).expect_log(&[
        "twin.step_s",
        "0.02 s is too long",
        "twin.step_s = 0.01",
    ]);
    lab.run(["run", "taut-ring", "--set", "twin.step_s=0.01"]).expect_code(0);
}

#[test]
fn keys_under_twin_are_checked_like_the_benchs_own() {
    let lab = Lab::new();
    for (setting, phrases) in [
        ("twin.tether.lenght_m=1", &["twin.tether.lenght_m", "length_m"][..]),
        ("twin.floater.mass_kg=-1", &["twin.floater.mass_kg", "0.01"]),
        ("twin.camera.dropout=2", &["twin.camera.dropout"]),
        ("twin.tether.material=nylon", &["nylon", "zylon"]),
        ("twin.tether.length_m=5", &["twin.tether.length_m", "spool"]),
    ] {
        lab.run(["run", "snap", "--set", setting]).expect_code(2).expect_log(phrases);
    }
}

#[test]
fn a_twin_that_diverges_ends_the_run_with_a_named_fault() {
    let lab = Lab::new();
    let scenario =
        "duration_s = 2\n[[step]]\nat_s = 0\nmode = 'level'\n[[fault]]\nat_s = 0.5\nkind = 'diverge'\n";
    lab.write("diverge.toml", scenario);
    lab.run(["run", "diverge.toml", "--out", "run"]).expect_code(3);
    assert_eq!(lab.summary("run")["faults"][0]["name"], "twin_diverged");
}

#[test]
fn the_benchmark_prints_the_ring_that_it_timed() {
    let timed = Lab::new().run(["benchmark", "--seconds", "2"]).expect_code(0).json();
    assert_eq!(timed["steps"], 2000);
    for sample in timed["samples"].as_array().unwrap() {
        let (time_s, tension_n) = (sample[0].as_f64().unwrap(), sample[2].as_f64().unwrap());
        assert!((tension_n - 0.08 - 0.04 * (9.108 * time_s).cos()).abs() < 0.001, "{sample}");
    }
}
