//! The control on benches that are far from the reference one.

use hil_tests::{Finished, Lab};

/// A floater that starts 30 mm short of the end of a tether.
fn tethered(material: &str, length_m: f64, mass_kg: f64) -> String {
    format!(
        "tether = {{material = '{material}', length_m = {length_m}, anchor_m = [{}, 0]}}\n\
         floater.mass_kg = {mass_kg}\nspool.capacity_m = 5\ntwin.segments = 8\nstart.position_m = [0.07, 0]\n",
        0.1 - length_m
    )
}

/// Holds a tension within 20% for the last 5 s.
fn holding(tension_n: f64, duration_s: f64) -> String {
    format!(
        "duration_s = {duration_s}\nstep = [{{mode = 'tension', tension_n = {tension_n}}}]\n\
         check = [{{signal = 'true_tension_n', from_s = {}, min = {}, max = {}}}]\n",
        duration_s - 5.0,
        0.8 * tension_n,
        1.2 * tension_n
    )
}

/// Pays out or reels in under a tension, and stops at `duration_s`.
fn winding(tension_n: f64, length_m: f64, speed_m_s: f64, duration_s: f64) -> String {
    format!(
        "duration_s = {duration_s}\ncheck = [{{signal = 'true_tension_n', max = 1.6}}]\n\
         step = [{{mode = 'tension', tension_n = {tension_n}}},\
         {{at_s = 30, length_m = {length_m}, spool_speed_m_s = {speed_m_s}}}]\n"
    )
}

#[track_caller]
fn passes(parts: &[&str]) -> (Lab, Finished) {
    let lab = Lab::new();
    lab.write("case.toml", parts.join("\n"));
    let run = lab.run(["run", "case.toml", "--out", "run", "--json"]).expect_code(0);
    (lab, run)
}

#[test]
fn a_light_floater_finds_the_end_of_a_long_sagging_thread() {
    let bench = "loop.rate_hz = 10\ntable.lag_s = 0.32";
    passes(&[&tethered("cotton", 3.3, 0.3), bench, &holding(0.055, 30.0)]);
}

#[test]
fn a_low_tension_settles_on_a_stiff_tether_that_sags() {
    let benches = [
        (tethered("zylon", 2.5, 1.2), "loop.rate_hz = 20\ntable.lag_s = 0.046", 0.056),
        (tethered("kevlar", 3.0, 6.7), "loop.rate_hz = 10\ntable.lag_s = 0.48", 0.044),
        (tethered("kevlar", 2.6, 0.35), "table.lag_s = 0.022", 0.032),
    ];
    for (tether, bench, tension_n) in benches {
        passes(&[&tether, bench, &holding(tension_n, 60.0)]);
    }
}

#[test]
fn a_ring_at_the_nyquist_frequency_is_not_pumped() {
    let bench = "loop.rate_hz = 10\ntable.lag_s = 0.044";
    passes(&[&tethered("kevlar", 1.42, 1.22), bench, &holding(0.054, 60.0)]);
}

#[test]
fn a_slow_loop_reels_in_a_stiff_tether_without_a_fault() {
    let gently = winding(0.45, 1.31, 0.0032, 38.0);
    let (_lab, run) = passes(&[&tethered("zylon", 1.35, 2.6), "loop.rate_hz = 20", &gently]);
    assert_eq!(run.json()["adjustments"].to_string(), "[]");
    passes(&[&tethered("zylon", 1.0, 0.385), "loop.rate_hz = 10", &winding(0.1, 0.935, 0.028, 38.0)]);
}

#[test]
fn the_spools_ramp_does_not_outrun_a_heavy_floater() {
    let bench = "loop.rate_hz = 10\ntable.lag_s = 0.027";
    let (lab, _) = passes(&[&tethered("spectra", 1.125, 14.6), bench, &winding(0.25, 1.165, 0.013, 36.0)]);
    let run = lab.export("run");
    let mut rows = run.column("t_s").into_iter().zip(run.column("true_tension_n"));
    assert!(rows.all(|(t_s, tension_n)| !(30.0..36.0).contains(&t_s) || tension_n > 0.1));
}

/// √(km) is 122 N s/m here, so a halt at 17 mm/s would add 2.1 N.
#[test]
fn the_spool_turns_no_faster_than_it_may_halt_and_the_run_says_so() {
    let (lab, run) = passes(&[&tethered("kevlar", 1.82, 12.0), &winding(0.6, 1.88, 0.017, 33.0)]);
    let said = run.json()["adjustments"].to_string();
    assert!(said.contains("step[1].spool_speed_m_s") && said.contains("would pull 2.7 N"), "{said}");
    lab.run(["check", "case.toml"]).expect_code(0).expect_log(&["Adjusted: step[1].spool_speed_m_s"]);
}

#[test]
fn slow_legs_on_a_slow_loop_end_a_move_without_the_brake() {
    passes(&["duration_s = 8\nloop.rate_hz = 10\ntable = {lag_s = 0.11, max_rate_deg_s = 5.5}\n\
        start.position_m = [0, -0.12]\nstep = [{mode = 'position', target_m = [0.086, 0.088]}]\n\
        check = [{signal = 'true_y_m', max = 0.092}]"]);
}
