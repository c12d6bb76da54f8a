//! Payloads through the command line: their signals, their refusals and their picture.

use hil_tests::{Lab, Table};

const IMPACT: &str = "duration_s = 1\ntether.attached = false\nfloater.friction = 0\n\
    start = { position_m = [-0.15, 0.0], velocity_m_s = [0.1, 0.0] }\n\
    body = [{ name = 'debris', mass_kg = 0.5, diameter_m = 0.065, position_m = [-0.035, 0.0] }]\n\
    step = [{ mode = 'level' }]\n";
const PROBE: &str = "floater.probe={length_m=0.06, tip_radius_m=0.003}";
const DOCK: &str = "dock={apex_m=[0.2, 0.1], half_angle_deg=30, half_width_m=0.025}";
const LINK: &str = "link=[{between=['floater', 'debris'], length_m=0.2}]";

fn arguments<'a>(command: &[&'a str], settings: &[&'a str]) -> Vec<&'a str> {
    command.iter().copied().chain(settings.iter().flat_map(|setting| ["--set", setting])).collect()
}

/// The safe stop tilts the table, so the last row of an export is too late.
fn at(table: &Table, t_s: f64, signal: &str) -> f64 {
    table.column(signal)[table.column("t_s").iter().position(|row_s| *row_s >= t_s).unwrap()]
}

fn lab() -> Lab {
    let lab = Lab::new();
    lab.write("impact.toml", IMPACT);
    lab
}

#[test]
fn a_body_is_simulated_as_built_seen_by_the_camera_and_replayed() {
    let lab = lab();
    for (run, settings, speed_m_s) in
        [("believed", &[][..], 0.12), ("built", &["twin.body=[{name='debris', mass_kg=2}]"], 0.06)]
    {
        lab.run(arguments(&["run", "impact.toml", "--out", run], settings)).expect_code(0);
        let table = lab.export(run);
        assert!((at(&table, 0.9, "true_debris_vx_m_s") - speed_m_s).abs() < 1e-6);
        // The camera is 30 to 47 ms behind.
        let behind_m = at(&table, 0.9, "true_debris_x_m") - at(&table, 0.9, "debris_x_m");
        assert!((behind_m - 0.04 * speed_m_s).abs() < 0.002, "{behind_m}");
        lab.run(["replay", run]).expect_code(0);
    }
}

#[test]
fn bad_payloads_exit_2_with_the_remedy() {
    let lab = lab();
    let cases: [(&[&str], &[&str]); 9] = [
        (&["body[0].position_m=[-0.1, 0]"], &["debris overlaps floater", "at least 0.0650 m apart"]),
        (&["body[0].position_m=[0.3, 0]"], &["body[0].position_m", "off the table"]),
        (&["body[0].name=target"], &["body[0].name", "target_x_m is taken"]),
        (&[LINK, "link[0].between[1]=debri"], &["no body named \"debri\"", "did you mean `debris`"]),
        (&["twin.body=[{name='rock', mass_kg=1}]"], &["twin.body[0].name", "no body named"]),
        (&["floater.slosh={radius_m=0.1, depth_m=0.1}"], &["3.1416 kg of liquid", "floater.mass_kg"]),
        (&[DOCK], &["no probe", "floater.probe"]),
        (&[PROBE, DOCK, "dock.stiffness_n_m=1e6"], &["set twin.step_s = ", "lower dock.stiffness_n_m"]),
        (&[LINK, "link[0].material=zylon", "link[0].diameter_m=0.001"], &["twin.step_s", "link"]),
    ];
    for (settings, phrases) in cases {
        lab.run(arguments(&["run", "impact.toml"], settings)).expect_code(2).expect_log(phrases);
    }
}

#[test]
fn only_the_twin_lets_a_dumbbell_librate() {
    let lab = lab();
    let dumbbell = [
        "duration_s=9.069",
        "start={position_m=[-0.0996, -0.0087], velocity_m_s=[0, 0]}",
        "body[0].position_m=[0.0996, 0.0087]",
        "body[0].mass_kg=1",
        "step=[{mode='orbit', mean_motion_rad_s=0.2}]",
        "twin.sensors=ideal",
        LINK,
    ];
    lab.run(arguments(&["run", "impact.toml", "--plant", "emulator"], &dumbbell))
        .expect_code(2)
        .expect_log(&["tilt moves all bodies alike", "--plant twin"]);
    lab.run(arguments(&["run", "impact.toml", "--out", "run"], &dumbbell)).expect_code(0);
    // Half a period, π / (√3 n), takes it from 5° to −5°.
    let table = lab.export("run");
    let across_m = at(&table, 9.06, "true_debris_y_m") - at(&table, 9.06, "true_y_m");
    assert!((across_m + 0.0174).abs() < 0.0005, "{across_m}");
}

#[test]
fn the_report_draws_each_payload() {
    let lab = lab();
    let carried = "floater={slosh={radius_m=0.02, depth_m=0.02}, panel={mass_kg=0.1, length_m=0.1, hinge_n_m_rad=0.01}}";
    lab.run(arguments(&["run", "impact.toml", "--out", "run"], &[PROBE, DOCK, LINK, carried])).expect_code(0);
    let report = lab.read("run/report.html");
    for part in ["dock", "probe", "liquid", "panel", "debris"] {
        assert!(report.contains(&format!("<title>{part}</title>")), "{part}");
    }
}
