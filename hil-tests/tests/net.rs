//! `tiptilt net`, from its files to its report.

use hil_tests::{Finished, Lab, Table, repository};
use serde_json::Value;

fn net(lab: &Lab, arguments: &str) -> Finished {
    lab.run(["net", "--json"].into_iter().chain(arguments.split_whitespace()))
}

#[track_caller]
fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    assert!(
        value.as_f64().is_some_and(|value| (value - expected).abs() <= tolerance),
        "{value} is not {expected}"
    );
}

#[test]
fn the_defaults_are_the_published_experiment() {
    let lab = Lab::new();
    let results = net(&lab, "--out throw").expect_code(0).json();
    assert_near(&results["centre_moves_s"], 0.46, 0.03);
    assert_near(&results["widest_mouth_m2"], 1.0, 0.02);
    assert_near(&results["momentum_n_s"], 0.19576, 0.005 * 0.19576);
    assert!(results["capture_quality"].is_null());
    assert_eq!(results, serde_json::from_str::<Value>(&lab.read("throw/net.json")).unwrap());
    assert_near(&Table::parse(&lab.read("throw/net.csv")).last("travel_m").into(), 1.2 * 1.5027, 0.009);
    let report = lab.read("throw/report.html");
    assert!(report.contains("<h3>0.6 s</h3>") && report.contains("Mouth area") && !report.contains("PASS"));
    net(&lab, "--out throw").expect_code(2).expect_log(&["never overwritten"]);
}

#[test]
fn the_example_meets_its_target_and_a_coarse_net_is_warned_of() {
    let lab = Lab::new();
    lab.write("satellite.toml", lab.read(repository().join("configs/nets/satellite.toml")));
    let results =
        net(&lab, "satellite.toml --set net.inner_nodes=0 --set target.box[1].size_m[2]=0.004 --out throw")
            .expect_code(0)
            .expect_log(&["warning: ", "4 mm thick", "80 mm apart", "net.inner_nodes = 20"])
            .json();
    // No node is faster along z than the masses, which need 0.72 s to come within reach of the target.
    assert!((0.72..1.1).contains(&results["first_contact_s"].as_f64().unwrap()));
    let history = Table::parse(&lab.read("throw/net.csv"));
    assert_near(&results["capture_quality"], history.last("capture_quality"), 0.0);
    assert!(history.last("capture_quality") < history.column("capture_quality")[0] / 2.0);
    assert!(lab.read("throw/report.html").contains("net.inner_nodes = 20"));
}

#[test]
fn bad_settings_are_refused_at_their_place_before_anything_is_written() {
    let lab = Lab::new();
    lab.write("slip.toml", "[net]\nspeed = 2");
    lab.write("mesh.toml", "[net]\n\nmesh_m = 0.07");
    for (arguments, phrases) in [
        ("--set net.inner_nodes=200", ["--set net.inner_nodes=200", "minutes", "max_cpu_s"]),
        ("--set net.inner_nodes=1000000", ["net.inner_nodes", "years", "at most"]),
        ("--set net.mesh_m=0.001", ["--set net.mesh_m", "would take about", "at most"]),
        ("--set net.corner_mass_kg=-1", ["net.corner_mass_kg", "-1", "out of range"]),
        ("slip.toml", ["slip.toml:2", "unknown key", "speed_m_s"]),
        ("mesh.toml", ["mesh.toml:3", "whole meshes", "0.072727"]),
        ("--set target.box=[{size_m=[1,1,3]}]", ["target.position_m", "overlaps", "move it"]),
    ] {
        net(&lab, arguments).expect_code(2).expect_log(&phrases);
    }
    assert!(!lab.path("runs").exists());
}

#[test]
fn the_rmse_is_over_the_knots_in_view() {
    // The net lies still, with knot 0 at (−0.4, −0.4, 0) and knot 60 at the origin. They are seen 0.1 m
    // and 0.7 m off, until knot 60 is lost.
    let lab = Lab::new();
    let rows = (0..=10).map(|row| {
        format!("{};-0,4;-0,3;0;{}\r\n", format_args!("0,{row:02}"), if row <= 5 { "0;0;0,7" } else { ";;" })
    });
    let header = "t_s;knot_0_x_m;knot_0_y_m;knot_0_z_m;knot_60_x_m;knot_60_y_m;knot_60_z_m\r\n";
    lab.write("seen.csv", header.to_owned() + &rows.collect::<String>());
    let still = "--set net.stowed_scale=1 --set net.speed_m_s=0 --set duration_s=0.2";
    let results = net(&lab, &format!("{still} --tracks seen.csv")).expect_code(0).json();
    assert_near(&results["mean_rmse_m"], (11.0 * 0.5 + 10.0 * 0.1) / 21.0, 1e-9);
    assert_eq!((&results["tracked_knots"], &results["tracked_s"][1]), (&2.into(), &0.1.into()));
}

#[test]
fn saved_knots_read_back_as_tracks() {
    let lab = Lab::new();
    net(&lab, "--set duration_s=0.3 --save-knots --out first").expect_code(0);
    let results = net(&lab, "--set duration_s=0.3 --tracks first/knots.csv").expect_code(0).json();
    assert_near(&results["mean_rmse_m"], 0.0, 1e-6);
    assert_eq!((&results["tracked_knots"], &results["warnings"]), (&121.into(), &Value::Array(Vec::new())));
}

#[test]
fn tracks_that_give_no_rmse_are_refused() {
    let lab = Lab::new();
    let header = "t_s,knot_30_x_m,knot_30_y_m,knot_30_z_m";
    for (text, phrase) in [
        ("t_s,a,b\n0,1,2\n".to_owned(), "no knot's track"),
        ("t_s,knot_30_x_m,knot_30_y_m\n0,1,2\n".to_owned(), "give all three"),
        (format!("{header}\n50,0,0,0\n51,0,0,0\n"), "from the launch"),
        (format!("{header}\n0,0,0,0\n1,0,far,0\n"), "line 3"),
    ] {
        lab.write("seen.csv", text);
        net(&lab, "--tracks seen.csv").expect_code(2).expect_log(&["seen.csv", phrase]);
    }
}
