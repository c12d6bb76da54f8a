//! Settings: their layers, and every way to get them wrong.

use hil_tests::{Lab, Process};
use serde_json::json;

const MOVE: &str = "duration_s = 1\n\n[[step]]\nat_s = 0\nmode = \"position\"\ntarget_m = [-0.1, 0.0]\n";

#[test]
fn later_layers_win() {
    let lab = Lab::new();
    lab.write(
        "bench.toml",
        "[floater]\nmass_kg = 2\ndiameter_m = 0.02\nfriction = 0.002\n[table]\nlag_s = 0.12",
    );
    lab.write("move.toml", format!("{MOVE}[floater]\nmass_kg = 3\ndiameter_m = 0.03\nfriction = 0.003"));
    let mut command =
        lab.command(["check", "move.toml", "--bench", "bench.toml", "--set", "floater.mass_kg=5", "--json"]);
    command.env("TIPTILT__FLOATER__MASS_KG", "4").env("TIPTILT__FLOATER__DIAMETER_M", "0.04");
    let merged = Process::start(command).wait().expect_code(0).json();
    let floater = &merged["floater"];
    assert_eq!([&floater["mass_kg"], &floater["diameter_m"], &floater["friction"]], [5.0, 0.04, 0.003]);
    assert_eq!([&merged["table"]["lag_s"], &merged["table"]["max_tilt_deg"]], [0.12, 2.0]);
    assert_eq!(merged["name"], "move");
}

#[test]
fn set_reaches_into_lists_and_takes_bare_words() {
    let sets = ["step[0].target_m=[0.1, 0]", "start.position_m[1]=0.05", "twin.sensors=ideal", "name=007"];
    let arguments = ["check", "position-lqr", "--json"]
        .into_iter()
        .chain(sets.into_iter().flat_map(|set| ["--set", set]));
    let merged = Lab::new().run(arguments).expect_code(0).json();
    assert_eq!(merged["step"][0]["target_m"], json!([0.1, 0.0]));
    assert_eq!(merged["step"][0]["mode"], "position");
    assert_eq!(merged["start"]["position_m"], json!([0.0, 0.05]));
    assert_eq!([&merged["twin"]["sensors"], &merged["name"]], ["ideal", "007"]);
}

#[test]
fn what_check_prints_loads_to_the_same_settings() {
    let lab = Lab::new();
    let printed = lab.run(["check", "deploy"]).expect_code(0).stdout;
    lab.write("merged.toml", &printed);
    assert_eq!(lab.run(["check", "merged.toml"]).expect_code(0).stdout, printed);
}

#[test]
fn a_bad_file_is_refused_with_its_line_and_a_remedy_and_nothing_is_written() {
    let lab = Lab::new();
    for (tail, phrases) in [
        ("[table]\nlagg_s = 1", ["bad.toml:8", "table.lagg_s", "did you mean `lag_s`"]),
        ("[tabel]\nlag_s = 1", ["bad.toml:7", "tabel", "did you mean `table`"]),
        ("[table]\nlag_s = \"0.2\"", ["bad.toml:8", "wrong type", "without quotes"]),
        ("[table]\nlag_s = nan", ["bad.toml:8", "table.lag_s", "nan is not a finite number"]),
        ("[table]\nlag_s = 1e999", ["bad.toml:8", "table.lag_s", "not a finite number"]),
        ("[table]\nlag_s = -1", ["bad.toml:8", "-1 is out of range", "from 0 to 10"]),
        ("[table]\nlag_s = 0,2", ["bad.toml:8", "not valid TOML", "lag_s = 0,2"]),
        ("[table]\nsize_m = [1]", ["bad.toml:8", "table.size_m", "a list of 2"]),
        ("[twin]\nsegments = 3.5", ["bad.toml:8", "twin.segments", "whole number"]),
        ("[tether]\nattached = 1", ["bad.toml:8", "tether.attached", "true or false"]),
        ("[check]\nsignal = \"x_m\"", ["bad.toml:7", "wrong type", "[[check]]"]),
        ("[[check]]\nsignal = \"tensoin_n\"\nmax = 1", ["bad.toml:8", "check[0].signal", "`tension_n`"]),
        ("[[check]]\nsignal = \"x_m\"", ["bad.toml:8", "check[0]", "`min`, `max`"]),
        ("[[fault]]\nat_s = 1", ["bad.toml:7", "fault[0].kind", "missing"]),
        (
            "[[step]]\nat_s = 0.5\nmode = \"position\"\ntarget_m = [0.5, 0]",
            ["bad.toml:10", "step[1].target_m", "0.5"],
        ),
        (
            "[[step]]\nat_s = 0.5\nmode = \"level\"\n[[step]]\nat_s = 0.2\nmode = \"level\"",
            ["bad.toml:11", "step[2].at_s", "0.2"],
        ),
        ("[limits]\nspeed_m_s = 0.6", ["bad.toml:8", "widens the bench's limit of 0.5", "bench file"]),
        ("[table]\nmax_tilt_deg = 3", ["bad.toml:8", "widens the bench's limit of 2", "bench file"]),
    ] {
        lab.write("bad.toml", format!("{MOVE}{tail}\n"));
        lab.run(["run", "bad.toml"]).expect_code(2).expect_log(&phrases);
        lab.run(["check", "bad.toml"]).expect_code(2).expect_log(&phrases);
    }
    assert!(!lab.path("runs").exists());
}

#[test]
fn bad_flags_variables_and_paths_are_named() {
    let lab = Lab::new();
    lab.write("move.toml", MOVE);
    lab.write("binary.toml", [0x89, b'M', b'C', b'A', b'P', 0, 0, 0]);
    lab.write("huge.toml", vec![b'\n'; 5 << 20]);
    for (arguments, phrases) in [
        ("position-lqr --set table.lag_s", ["--set table.lag_s", "key.path=VALUE"]),
        ("position-lqr --set table.lag_s=slow", ["--set table.lag_s=slow", "wrong type"]),
        ("position-lqr --set Table.lag_s=1", ["unknown key", "`table`"]),
        ("position-lqr --set lag_s=1", ["unknown key", "move it under `table`"]),
        ("position-lqr --set step[7].at_s=1", ["step[7]", "no such item"]),
        ("position-lqr --set step[0].target_m=[9,0]", ["--set step[0].target_m", "9"]),
        ("position-lq", ["no such file", "`position-lqr`"]),
        ("position-lqr --bench gone.toml", ["gone.toml", "no such file"]),
        ("position-lqr --bench move.toml", ["move.toml:1", "belongs in a scenario"]),
        (".", ["folder", "name a TOML file"]),
        ("binary.toml", ["binary.toml", "not text"]),
        ("huge.toml", ["huge.toml", "larger than 4 MiB"]),
        ("snap --plant emulator", ["plants", "--plant twin"]),
    ] {
        lab.run(["run"].into_iter().chain(arguments.split(' '))).expect_code(2).expect_log(&phrases);
    }
    let mut command = lab.command(["check"]);
    command.env("TIPTILT__TABLE__LAG", "1");
    Process::start(command).wait().expect_code(2).expect_log(&["TIPTILT__TABLE__LAG", "`lag_s`"]);
}

#[test]
fn limits_are_those_of_the_bench_file() {
    let lab = Lab::new();
    lab.write("move.toml", format!("{MOVE}[limits]\ntension_n = 1.5"));
    lab.write("delicate.toml", "[limits]\ntension_n = 1");
    lab.run(["check", "move.toml"]).expect_code(0);
    lab.run(["check", "move.toml", "--bench", "delicate.toml"]).expect_code(2).expect_log(&["limit of 1"]);
    lab.run(["check", "position-lqr", "--set", "limits.tension_n=3"]).expect_code(0);
}

#[test]
fn a_scenario_cannot_change_the_facts_of_real_hardware() {
    let lab = Lab::new();
    lab.run(["init"]).expect_code(0);
    // This switches the example devices on. `check` opens none of them.
    lab.write("bench.toml", lab.read("bench.toml").replace("\n#> ", "\n"));
    let check = |scenario| lab.run(["check", scenario, "--bench", "bench.toml", "--plant", "hardware"]);
    check("orbit").expect_code(2).expect_log(&["tether.attached", "contradicts"]);
    check("slow-table").expect_code(2).expect_log(&["table.lag_s", "contradicts"]);
    lab.write("port.toml", format!("{MOVE}[load_cell]\nport = \"elsewhere\""));
    check("port.toml").expect_code(2).expect_log(&["port.toml:8", "contradicts"]);
    lab.write("agrees.toml", format!("{MOVE}[floater]\nmass_kg = 1\n[table]\nmax_tilt_deg = 1.5"));
    check("agrees.toml").expect_code(0).expect_log(&["bus"]);
}

#[test]
fn a_scenario_cannot_widen_a_fault_on_real_hardware() {
    let lab = Lab::new();
    lab.run(["init"]).expect_code(0);
    lab.write("bench.toml", lab.read("bench.toml").replace("\n#> ", "\n"));
    let check = |plant, setting: String| {
        lab.write("move.toml", format!("{setting}\n{MOVE}"));
        lab.run(["check", "move.toml", "--bench", "bench.toml", "--plant", plant])
    };
    for (key, wider, tighter) in [
        ("control.tether_search_m", 1.0, 0.01),
        ("control.tension_filter_hz", 0.5, 5.0),
        ("loop.rate_hz", 50.0, 125.0),
    ] {
        check("hardware", format!("{key} = {wider}")).expect_code(2).expect_log(&[
            "move.toml:1",
            key,
            "widens",
        ]);
        check("hardware", format!("{key} = {tighter}")).expect_code(0);
        check("twin", format!("{key} = {wider}")).expect_code(0);
    }
    for setting in [
        "table.max_rate_deg_s = 999",
        "load_cell.noise_n = 0.5",
        "camera.noise_m = 0.04",
        "spool.max_speed_m_s = 1",
    ] {
        check("hardware", setting.to_owned()).expect_code(2).expect_log(&["move.toml:1", "contradicts"]);
    }
}

#[test]
fn a_path_in_a_file_is_relative_to_that_file() {
    let lab = Lab::new();
    lab.write("suite/move.toml", MOVE);
    lab.run(["run", "suite/move.toml", "--out", "suite/good"]).expect_code(0);
    lab.write("suite/move.toml", format!("{MOVE}[[check]]\nsignal = 'x_m'\nbaseline = 'good'\nmax = 1e-6"));
    lab.run(["run", "suite/move.toml"]).expect_code(0);
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let lab = Lab::new();
    let text = format!("# 2° at most\ndescription = \"\"\"5 µm\nthick\"\"\"\n{MOVE}");
    let merged = |bytes: &[u8]| {
        lab.write("move.toml", bytes);
        lab.run(["check", "move.toml"]).expect_code(0).stdout
    };
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let clean = merged(text.as_bytes());
    for saved in [
        marked.clone().into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.chars().map(|latin1| latin1 as u8).collect(),
    ] {
        assert_eq!(merged(&saved), clean);
    }
    lab.write("move.toml", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    lab.run(["check", "move.toml"]).expect_code(2).expect_log(&["move.toml", "saved as UTF-8"]);
}

#[test]
fn init_writes_files_that_run_and_never_overwrites() {
    let lab = Lab::new();
    lab.write("lab/scenarios/tension.toml", "mine");
    let listing = lab.run(["init", "lab", "--json"]).expect_code(0).json();
    assert_eq!(listing["kept"], json!(["lab/scenarios/tension.toml"]));
    assert_eq!(lab.read("lab/scenarios/tension.toml"), "mine");
    lab.run(["run", "lab/scenarios/position-lqr.toml", "--bench", "lab/bench.toml"]).expect_code(0);
}

#[test]
fn schemas_describe_one_layer() {
    let lab = Lab::new();
    let [bench, scenario] = ["bench", "scenario"].map(|kind| lab.run(["schema", kind]).expect_code(0).json());
    let table = &bench["properties"]["table"];
    assert_eq!(table["properties"]["lag_s"]["maximum"], 10);
    assert_eq!((table.get("required"), &table["additionalProperties"]), (None, &json!(false)));
    assert!(bench["properties"].get("step").is_none());
    assert_eq!(scenario["properties"]["fault"]["items"]["required"], json!(["kind"]));
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Lab::new().run(["completions", shell]).expect_code(0).stdout.contains("allow-unstable"));
    }
}
