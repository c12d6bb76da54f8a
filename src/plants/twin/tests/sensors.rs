//! The sensor models, by their statistics.

use super::*;

/// The floater rests under 0.08 N for 50 s.
fn at_rest(bench: &Bench, seed: u64) -> Vec<Readings> {
    let mut twin = Twin::new(bench, &pulled_start(0.08), seed).unwrap();
    (0..5000).map(|cycle| sense(&mut twin, f64::from(cycle) / 100.0)).collect()
}

#[test]
fn sensors_have_their_rate_noise_and_bias() {
    let bench = with_twin("camera = { bias_m = [0.003, 0], yaw_noise_deg = 0.5 }\nload_cell.bias_n = -0.01");
    let run = at_rest(&bench, 1);
    let (x_m, loads_n) = (seen_x_m(&run), loads_n(&run));
    let yaws_rad: Vec<_> = run.iter().filter_map(|readings| Some(readings.pose?.value?.yaw_rad)).collect();
    assert_within(0.1, "frames", x_m.len() as f64, 60.0 * 50.0);
    assert_within(0.1, "loads", loads_n.len() as f64, 80.0 * 50.0);
    assert_within(5.0, "camera noise", deviation(&x_m), 0.0002);
    assert_within(5.0, "yaw noise", deviation(&yaws_rad).to_degrees(), 0.5);
    assert_within(5.0, "load noise", deviation(&loads_n), 0.001);
    assert_within(1.0, "camera bias", mean(&x_m) - pulled_start(0.08).position_m[0], 0.003);
    assert_within(0.5, "biased load", mean(&loads_n), 0.07);
}

#[test]
fn a_frame_shows_where_the_floater_was_one_delay_before_it_arrives() {
    let mut bench = with_twin("camera.noise_m = 0");
    bench.tether.attached = false;
    let run = Loop::new(&bench, &Start { velocity_m_s: [0.1, 0.0], ..Start::default() }).run(1.0);
    for frame in run.iter().filter_map(|readings| readings.pose).filter(|frame| frame.at_s > 0.03) {
        assert!((frame.value.unwrap().x_m - 0.1 * (frame.at_s - 0.03)).abs() < 1e-12, "{frame:?}");
    }
    assert!(seen_x_m(&run).len() >= 59);
}

#[test]
fn a_camera_in_the_lab_sees_the_marker_lean_and_its_frames_arrive_unevenly() {
    let run =
        at_rest(&with_twin("camera = { fixed_to = 'lab', marker_height_m = 0.15, jitter_s = 0.001 }"), 1);
    let leaning_m = mean(&seen_x_m(&run)) - pulled_start(0.08).position_m[0];
    assert_within(2.0, "lean", leaning_m, 0.15 * PULL_DEG.to_radians().sin());
    let arrivals_s: Vec<_> = run.iter().filter_map(|readings| Some(readings.pose?.at_s)).collect();
    let gaps_s: Vec<_> = arrivals_s.windows(2).map(|pair| pair[1] - pair[0]).collect();
    assert_within(5.0, "jitter", deviation(&gaps_s), 0.001 * 2_f64.sqrt());
}

#[test]
fn readings_drift_wander_and_are_quantised() {
    let drifting = loads_n(&at_rest(&with_twin("load_cell = { noise_n = 0, drift_n_s = 0.001 }"), 1));
    assert_within(1e-6, "drift in 10 s", drifting[800] - drifting[0], 0.01);

    let wandering = seen_x_m(&at_rest(&with_twin("camera = { noise_m = 0, wander_m = 0.001 }"), 1));
    let strides_m: Vec<_> = wandering.windows(2).map(|pair| pair[1] - pair[0]).collect();
    assert_within(5.0, "wander in a frame", deviation(&strides_m), 0.001 / 60_f64.sqrt());

    let counts = loads_n(&at_rest(&with_twin("load_cell.resolution_n = 0.0005"), 1));
    assert!(counts.iter().all(|load_n| (load_n * 2000.0 - (load_n * 2000.0).round()).abs() < 1e-9));
}

#[test]
fn drop_outs_leave_every_other_random_number_as_it_was() {
    let (whole, gappy) = (at_rest(&lossless(), 1), at_rest(&with_twin("camera.dropout = 0.25"), 1));
    assert_within(4.0, "frames", seen_x_m(&gappy).len() as f64, 0.75 * 60.0 * 50.0);
    assert!(whole.iter().zip(&gappy).all(|(whole, gappy)| gappy.pose.is_none() || gappy.pose == whole.pose));
    assert_eq!(loads_n(&whole), loads_n(&gappy));
}

#[test]
fn the_seed_decides_the_noise() {
    assert_eq!(at_rest(&lossless(), 7), at_rest(&lossless(), 7));
    assert_ne!(loads_n(&at_rest(&lossless(), 7)), loads_n(&at_rest(&lossless(), 8)));
}
