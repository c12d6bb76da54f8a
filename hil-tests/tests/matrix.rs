//! The loops close over every pose protocol, drive profile and usable load cell.

use hil_tests::{Lab, real_time};

/// Load cell, camera, drive profile and link. Each name appears at least once.
const BENCHES: [[&str; 4]; 9] = [
    ["text", "json", "leadshine-rs", "rtu"],
    ["hx711-bogde", "natnet", "oriental-az", "tcp"],
    ["hx711-olkal", "vicon", "oriental-az", "rtu"],
    ["hx711-tillaart", "framed", "generic", "tcp"],
    ["mt-sics", "natnet", "leadshine-rs", "tcp"],
    ["mark-10", "json", "leadshine-rs", "tcp"],
    ["framed", "vicon", "leadshine-rs", "tcp"],
    ["modbus", "json", "leadshine-rs", "tcp"],
    ["laumas", "framed", "oriental-az", "tcp"],
];

fn passes_on_every_bench(scenario: &str) {
    let (_turn, lab) = (real_time(), Lab::new());
    let start = |[cell, camera, profile, link]: [&str; 4]| {
        let settings = [
            format!("load_cell.protocol={cell}"),
            format!("camera.protocol={camera}"),
            format!("drives.profile={profile}"),
            format!("drives.link={link}"),
        ];
        let flags = settings.iter().flat_map(|setting| ["--set", setting]);
        lab.start(["run", scenario, "--plant", "emulator", "--out", cell].into_iter().chain(flags))
    };
    // Three at a time, since each must keep its deadlines on a busy machine with two cores.
    for benches in BENCHES.as_chunks::<3>().0 {
        for run in benches.map(start) {
            run.wait().expect_code(0);
        }
    }
}

#[test]
#[ignore = "a minute and a half of nine benches in real time"]
fn position_and_tension_pass_on_every_bench() {
    passes_on_every_bench("position-lqr");
    passes_on_every_bench("tension");
}
