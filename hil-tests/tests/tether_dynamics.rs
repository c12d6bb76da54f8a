//! Input shapers, the virtual mass and a jam, against closed forms.

use std::f64::consts::PI;

use hil_tests::{Finished, Lab, Table};

/// A floater at rest under 0.08 N, whose tilt then steps by 0.04 m/s².
const TAUT: &str = "duration_s = 6\nfloater.friction = 0\ntether = {damping_ratio = 0, density_kg_m3 = 0.001}\n\
    start = {position_m = [0.1609616, 0], pitch_deg = 0.467249}\n\
    step = [{mode = 'tilt', pitch_deg = 0.467249}, {at_s = 1, mode = 'tilt', pitch_deg = 0.700883}]\n";
const WATER: &str = "floater.slosh={radius_m=0.025, depth_m=0.025, damping_ratio=0}";
const NO_LAG: [&str; 2] = ["table.lag_s=0", "table.max_rate_deg_s=100"];

/// Runs a scenario's text, or a built-in one, into the folder `run`.
fn fly(scenario: &str, settings: &[&str]) -> (Lab, Finished) {
    let lab = Lab::new();
    lab.write("flight.toml", scenario);
    let name = if scenario.contains('=') { "flight.toml" } else { scenario };
    let flags = settings.iter().flat_map(|setting| ["--set", setting]);
    let finished = lab.run(["run", name, "--out", "run", "--json"].into_iter().chain(flags));
    (lab, finished)
}

#[track_caller]
fn flown(scenario: &str, settings: &[&str]) -> Table {
    let (lab, finished) = fly(scenario, settings);
    finished.expect_code(0);
    lab.export("run")
}

fn between(run: &Table, signal: &str, [from_s, to_s]: [f64; 2]) -> Vec<f64> {
    let rows = run.column("t_s").into_iter().zip(run.column(signal));
    rows.filter(|(t_s, _)| (from_s..=to_s).contains(t_s)).map(|(_, value)| value).collect()
}

fn amplitude(run: &Table, signal: &str, span_s: [f64; 2]) -> f64 {
    let values = between(run, signal, span_s);
    (values.iter().copied().fold(f64::MIN, f64::max) - values.iter().copied().fold(f64::MAX, f64::min)) / 2.0
}

fn ring_n(settings: &[&str]) -> f64 {
    amplitude(&flown(TAUT, &[&NO_LAG, settings].concat()), "true_tension_n", [2.5, 6.0])
}

#[test]
fn a_shaped_step_leaves_the_tether_and_the_liquid_still() {
    assert!((ring_n(&[WATER]) - 0.04).abs() < 0.001);
    for shaper in ["step[1].shaper='zv'", "step[1].shaper='zvd'"] {
        assert!(ring_n(&[WATER, shaper]) < 0.001 && ring_n(&[shaper]) < 0.001, "{shaper}");
    }
}

/// The modes of the floater and its liquid are at 9.108 and 26.528 rad/s.
#[test]
fn the_parts_of_a_shaped_step_are_half_a_period_of_each_mode_apart() {
    let run = flown(TAUT, &[NO_LAG[1], WATER, "step[1].shaper='zv'", "loop.rate_hz=1000"]);
    let pitch_deg = between(&run, "pitch_cmd_deg", [1.0, 2.0]);
    for (part, expected_s) in [(1.5, 0.1184), (2.5, 0.3449), (3.5, 0.4633)] {
        let reached_ms =
            |quarters: f64| pitch_deg.iter().position(|deg| *deg > 0.467249 + quarters * 0.0584).unwrap();
        assert!(((reached_ms(part) - reached_ms(0.5)) as f64 / 1e3 - expected_s).abs() < 0.0012, "{part}");
    }
}

#[test]
fn a_frequency_that_is_a_tenth_off_leaves_the_textbook_residual() {
    let softer = ["twin.tether.youngs_modulus_pa=3.888e9", "start.position_m=[0.1611872, 0]"];
    let residual = (0.45 * PI).cos();
    for (shaper, expected) in [("step[1].shaper='zv'", residual), ("step[1].shaper='zvd'", residual.powi(2))]
    {
        let share = ring_n(&[softer[0], softer[1], shaper]) / 0.04;
        assert!((share - expected).abs() < 0.01, "{shaper}: {share}");
    }
}

#[test]
fn a_shaper_allows_for_damping_and_for_slow_legs() {
    let rough = ["tether.damping_ratio=0.05", "table.max_rate_deg_s=2", "table.lag_s=0.05"];
    let ring_n =
        |shaper: &[&str]| amplitude(&flown(TAUT, &[&rough, shaper].concat()), "true_tension_n", [2.2, 6.0]);
    assert!(ring_n(&["step[1].shaper='zvd'"]) < 0.03 * ring_n(&[]));
}

#[test]
fn a_shaped_burn_leaves_the_liquid_still() {
    let burn = "duration_s = 3\ntether.attached = false\nfloater.thrusters = {max_force_n = 0.08, max_torque_n_m = 0}\n\
        step = [{mode = 'orbit', mean_motion_rad_s = 0}, {at_s = 1, delta_v_m_s = [0.0285, 0]}]";
    let [plain, shaped] =
        [&[WATER][..], &[WATER, "step[1].shaper='zv'"]].map(|settings| flown(burn, settings));
    let slosh_m = |run| amplitude(run, "true_slosh_x_m", [2.0, 3.0]);
    assert!(slosh_m(&plain) > 2e-4 && slosh_m(&shaped) < 0.02 * slosh_m(&plain));
    assert!((between(&shaped, "true_vx_m_s", [2.0, 3.0])[0] - 0.0285).abs() < 0.002);
}

#[test]
fn a_shaper_with_nothing_to_do_is_refused() {
    let shaped = "step[0].shaper='zv'";
    fly("position-lqr", &[shaped, "tether.attached=false"])
        .1
        .expect_code(2)
        .expect_log(&["no mode to shape"]);
    fly("snap", &[shaped]).1.expect_code(2).expect_log(&["nothing to shape"]);
}

/// Without the lead, this ring would grow at about 0.12/s: by a factor of 10 in all.
#[test]
fn an_undamped_ring_on_a_virtual_mass_does_not_grow() {
    let ringing = [
        "duration_s=20",
        "start.position_m=[0.1615, 0]",
        "step=[{mode='tilt', pitch_deg=0.467249, spool_law={kind='virtual_mass', mass_kg=10, tension_n=0.08}}]",
    ];
    let growth = |settings: &[&str]| {
        let run = flown(TAUT, &[&ringing, settings].concat());
        amplitude(&run, "true_tension_n", [18.0, 20.0]) / amplitude(&run, "true_tension_n", [0.0, 2.0])
    };
    assert!((0.5..1.0).contains(&growth(&[])), "{}", growth(&[]));
    // A delay that the bench file does not know of is not made up for.
    assert!(growth(&["twin.load_cell.delay_s=0.045"]) > 2.0);
}

/// The table pulls the floater with 0.08 N, which moves both masses alike.
#[test]
fn the_floater_tows_a_virtual_mass_as_newton_says_and_the_spool_stops_at_its_length() {
    let towing = "step=[{mode='tilt', pitch_deg=0.467249, length_m=1.26, spool_law={kind='virtual_mass', mass_kg=20}}]";
    let run = flown(TAUT, &[towing, "duration_s=14", "tether.damping_ratio=0.02"]);
    let paid_out_m = between(&run, "length_m", [5.0, 5.001])[0] - 1.16;
    assert!((paid_out_m / (0.08 / 21.0 * 12.5) - 1.0).abs() < 0.02, "{paid_out_m}");
    assert!((run.last("length_m") - 1.26).abs() < 1e-4);
}

#[test]
fn a_virtual_mass_that_would_grow_or_outrun_the_spool_is_refused_or_stopped() {
    for (setting, phrase) in [
        ("tether.material='zylon'", "no lead cures that"),
        ("step[1].spool_law.mass_kg=4", "use at least 6.25 kg"),
        ("step[1].length_m=0.9", "pulled outward"),
    ] {
        fly("virtual-mass", &[setting]).1.expect_code(2).expect_log(&[phrase]);
    }
    let light = "step=[{mode='tilt', pitch_deg=0.467249, spool_law={kind='virtual_mass', mass_kg=3}}]";
    assert_eq!(fly(TAUT, &[light]).1.expect_code(3).json()["faults"][0]["name"], "spool_behind_mass");
}

/// v√(km), on a weightless thread.
#[test]
fn a_jam_at_10_mm_s_peaks_as_each_materials_stiffness_says() {
    let jam = ["loop.rate_hz=1000", "floater.friction=0", "check=[]", "tether.density_kg_m3=0.001"];
    let start = "start={position_m=[0.157, 0], velocity_m_s=[0.01, 0]}";
    for (material, peak_n) in [("cotton", 0.0912), ("kevlar", 0.4414), ("spectra", 0.4503), ("zylon", 0.6841)]
    {
        let run = flown("snap", &[&[&*format!("tether.material='{material}'"), start][..], &jam].concat());
        let highest_n = 2.0 * amplitude(&run, "true_tension_n", [0.0, 1.0]);
        assert!((highest_n / peak_n - 1.0).abs() < 0.02, "{material}: {highest_n}");
    }
}
