//! `tiptilt sweep`

use std::process::Command;

use hil_tests::{Finished, Lab, Process, Signal, Table, binary};
use serde_json::json;

/// Without friction or lag, the floater has slid g sin(pitch) t²/2 after a second.
const SLIDE: &str = r#"
duration_s = 1
table.lag_s = 0
floater.friction = 0
tether.attached = false
step = [{ mode = "tilt", pitch_deg = 0.1 }]
check = [{ name = "=slide <b>", signal = "true_x_m", stat = "final", max = 0.02 }, { signal = "y_m", max = 1 }]
"#;
const FILE: &str = "it's a slide.toml";
const RANDOM: [&str; 6] = [
    "--vary",
    "step[0].pitch_deg=uniform(0.05, 0.4)",
    "--vary",
    "twin.floater.mass_kg=normal(1, 0.05)",
    "--runs",
    "41",
];

fn lab() -> Lab {
    let lab = Lab::new();
    lab.write(FILE, SLIDE);
    lab
}

fn sweep(lab: &Lab, arguments: &[&str], more: &[&str]) -> Finished {
    lab.run([&["sweep", FILE], arguments, more].concat())
}

fn files(lab: &Lab, folder: &str) -> [String; 3] {
    ["runs.csv", "sweep.json", "report.html"].map(|file| lab.read(format!("{folder}/{file}")))
}

#[test]
fn a_grid_gives_margins_and_counts_refused_settings_apart() {
    let (lab, grid) = (lab(), ["--vary", "step[0].pitch_deg=0.1,0.2,0.3,9"]);
    let results = sweep(&lab, &grid, &["--out", "out", "--json"]).expect_code(1).json();
    assert_eq!(results["counts"], json!({ "pass": 2, "fail": 1, "fault": 0, "refused": 1 }));
    assert_eq!(results["pass_rate"]["value"], 2.0 / 3.0);
    assert_eq!([0, 1, 2].map(|place| results["worst"][place]["run"].clone()), [2, 1, 0]);

    let table = Table::parse(&lab.read("out/runs.csv"));
    for (pitch_deg, margin) in table.column("step[0].pitch_deg").iter().zip(table.column("margin")).take(3) {
        let slid_m = 9.81 * pitch_deg.to_radians().sin() / 2.0;
        assert!((margin - (1.0 - slid_m / 0.02)).abs() < 0.05, "{pitch_deg}: {margin}");
    }
    assert_eq!(table.texts("cause")[2..], ["'=slide <b>", "step[0].pitch_deg"]);
    assert!(!lab.read("out/report.html").contains("<b>"));
    sweep(&lab, &grid, &["--min-pass-rate", "0.6"]).expect_code(0);
    sweep(&lab, &grid, &["--out", "out"]).expect_code(2).expect_log(&["never overwritten"]);
}

#[test]
fn neither_threads_nor_shards_change_a_byte() {
    let lab = lab();
    let results = sweep(&lab, &RANDOM, &["--jobs", "1", "--out", "one", "--json"]).expect_code(1).json();
    sweep(&lab, &RANDOM, &["--jobs", "3", "--out", "three"]).expect_code(1);
    for shard in ["1/3", "2/3", "3/3"] {
        sweep(&lab, &RANDOM, &["--shard", shard, "--out", &shard[..1]]).expect_code(0);
    }
    lab.run(["sweep", "--merge", "3", "1", "2", "--out", "merged"]).expect_code(1);
    assert_eq!(files(&lab, "one"), files(&lab, "three"));
    assert_eq!(files(&lab, "one"), files(&lab, "merged"));

    // Things fall alike whatever their mass.
    let [first, second] = [0, 1].map(|place| &results["sensitivity"][place]);
    assert_eq!(first["key"], "step[0].pitch_deg");
    assert!(first["influence"].as_f64().unwrap() > 0.9 && second["influence"].as_f64().unwrap() < 0.3);
}

#[test]
fn a_merge_refuses_missing_repeated_foreign_and_damaged_shards() {
    let lab = lab();
    let shard = |shard, out, seed| {
        sweep(&lab, &["--runs", "4", "--shard", shard], &["--out", out, "--seed", seed]).expect_code(0)
    };
    let refused = |dirs: &[&str], phrase| {
        lab.run([&["sweep", "--merge"], dirs].concat()).expect_code(2).expect_log(&[phrase])
    };
    shard("1/2", "a", "1");
    shard("2/2", "b", "1");
    shard("2/2", "reseeded", "2");
    shard("2/3", "third", "1");
    lab.write(FILE, SLIDE.replace("0.02", "0.03"));
    shard("2/2", "edited", "1");

    refused(&["a"], "missing: 2/2");
    refused(&["a", "b", "b"], "2/2 is repeated");
    refused(&["a", "reseeded"], "its seed is 2 and not 1");
    refused(&["a", "third"], "count of shards");
    refused(&["a", "edited"], "hash of the files");
    refused(&["a", "nowhere"], "no sweep.json");
    lab.write("b/runs.csv", lab.read("b/runs.csv").replace("pass", "fail"));
    refused(&["a", "b"], "has changed");
    assert!(!lab.path("runs").exists());
}

#[test]
fn a_worst_cases_command_repeats_it_exactly_in_a_shell() {
    let lab = lab();
    lab.write("my bench.toml", "camera.noise_m = 0.0004");
    let more = [
        "--bench",
        "my bench.toml",
        "--set",
        "name=\"$HOME's\"",
        "--vary",
        "start.position_m=[0, 0],[0, 0.01]",
    ];
    let mut command = lab
        .command([&["sweep", FILE, "--out", "out", "--json", "--runs", "3"], &RANDOM[..4], &more].concat());
    command.env("TIPTILT__FLOATER__FRICTION", "1e-4");
    let worst = Process::start(command).wait().json()["worst"][0].take();

    std::os::unix::fs::symlink(binary(), lab.path("tiptilt")).unwrap();
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &format!("PATH=.:$PATH; {} --json", worst["command"].as_str().unwrap())])
        .current_dir(lab.path(""));
    let summary = Process::start(shell).wait().json();
    let (table, run) = (Table::parse(&lab.read("out/runs.csv")), worst["run"].as_u64().unwrap() as usize);
    assert_eq!(summary["scenario"], "$HOME's");
    for (index, column) in ["check[0] =slide <b>", "check[1] y_m"].into_iter().enumerate() {
        // serde_json may read a number's last bit wrong.
        let ratio = summary["checks"][index]["value"].as_f64().unwrap() / table.column(column)[run];
        assert!((ratio - 1.0).abs() < 1e-15, "{column}: {ratio}");
    }
}

#[test]
fn a_wrong_command_runs_nothing() {
    let lab = lab();
    for (arguments, phrase) in [
        (&["--vary", "table.lag=0.1,0.2"][..], "did you mean `lag_s`"),
        (&["--vary", "table.lag_s=unifrom(0,1)"], "did you mean `uniform`"),
        (&["--vary", "table.lag_s=uniform(1,0)"], "LOW must be below HIGH"),
        (&["--vary", "table.lag_s=0.1,,0.2"], "a value is missing"),
        (&["--vary", "table.lag_s=0.1", "--vary", "table.lag_s=0.2"], "twice"),
        (&["--vary", "table.lag_s=linear(0,1,1000)", "--runs", "1000000"], "over 100000000 runs"),
        (&["--shard", "0/2"], "from 1 to N"),
    ] {
        sweep(&lab, arguments, &[]).expect_code(2).expect_log(&[phrase]);
    }
    assert!(!lab.path("runs").exists());
}

#[test]
fn an_interrupted_sweep_keeps_its_runs_and_cannot_be_merged() {
    let lab = lab();
    let mut sweep = lab.start(["sweep", FILE, "--runs", "10000000", "--jobs", "1", "--out", "out", "--json"]);
    sweep.wait_until("the first rows", |_| {
        lab.path("out/runs.csv").metadata().is_ok_and(|file| file.len() > 0)
    });
    sweep.signal(Signal::INT);
    let results = sweep.wait().expect_code(130).json();
    assert_eq!(results["outcome"], "aborted");
    assert_eq!(results["counts"]["pass"], Table::parse(&lab.read("out/runs.csv")).row_count());
    lab.run(["sweep", "--merge", "out"]).expect_code(2).expect_log(&["was interrupted"]);
}

#[test]
fn a_shard_without_runs_merges_too() {
    let lab = Lab::new();
    for (shard, out) in [("1/2", "one"), ("2/2", "two")] {
        lab.run(["sweep", "position-lqr", "--runs", "1", "--shard", shard, "--out", out]).expect_code(0);
    }
    lab.run(["sweep", "--merge", "one", "two", "--out", "all"]).expect_code(0);
    assert_eq!(lab.read("all/runs.csv").lines().count(), 2);
}

#[test]
fn on_a_grid_one_settings_effect_is_not_taken_for_chance_in_anothers() {
    let lab = Lab::new();
    let varied = ["--vary", "step[0].controller=lqr,pid", "--vary", "table.lag_s=0.05,0.3,0.8"];
    let results = lab.run([&["sweep", "position-lqr", "--json"][..], &varied].concat()).json();
    let [controller, lag] = [0, 1].map(|place| &results["sensitivity"][place]);
    // Two groups of three runs and three groups of two share one total, so the sums of squares give the ratio.
    let squares = |setting: &serde_json::Value| {
        let means: Vec<_> = setting["groups"]
            .as_array()
            .unwrap()
            .iter()
            .map(|group| group["mean_margin"].as_f64().unwrap())
            .collect();
        let mean = means.iter().sum::<f64>() / means.len() as f64;
        means.iter().map(|one| (one - mean).powi(2)).sum::<f64>() / means.len() as f64
    };
    let ratio = lag["influence"].as_f64().unwrap() / controller["influence"].as_f64().unwrap();
    assert!((ratio - squares(lag) / squares(controller)).abs() < 1e-9 && ratio > 0.2, "{results}");
}

#[test]
fn the_verdict_says_when_most_runs_were_refused() {
    let text = Lab::new().run(["sweep", "position-lqr", "--vary", "floater.mass_kg=1,-1,-2"]).stdout;
    assert!(
        text.lines().next().unwrap().contains("most runs were refused before running (2 of 3)"),
        "{text}"
    );
}
