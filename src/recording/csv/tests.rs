use proptest::prelude::*;

use super::*;
use crate::recording::Log;
use crate::signals::Signal;

const CLEAN: &str = "t_s,x_m,tension_n\n0,0.125,0.08\n0.5,-1.5,0.09\n1,2,0.1\n";
const X_M: [[f64; 2]; 3] = [[0.0, 0.125], [0.5, -1.5], [1.0, 2.0]];

fn open(bytes: impl AsRef<[u8]>, mapping: Option<&str>) -> Result<Log, String> {
    let folder = tempfile::tempdir().unwrap();
    let (log, columns) = (folder.path().join("log.csv"), folder.path().join("columns.toml"));
    std::fs::write(&log, bytes).unwrap();
    std::fs::write(&columns, mapping.unwrap_or_default()).unwrap();
    let mapping = mapping
        .map(|_| Mapping::read(&columns, &Default::default()))
        .transpose()
        .map_err(|error| error.to_string())?;
    Log::open(&log, Signal::BUILT_IN, mapping.as_slice(), &|_| {}).map_err(|error| error.to_string())
}

fn samples(log: &Log, signal: Signal) -> Vec<[f64; 2]> {
    log.series(signal).unwrap().samples().collect()
}

#[test]
fn files_as_people_save_them_read_as_the_clean_one() {
    let german = CLEAN.replace(',', ";").replace('.', ",");
    let texts = [
        CLEAN.to_owned(),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , "),
        CLEAN.to_uppercase(),
        CLEAN.replace('\n', ",\n,,,\n\n"),
        CLEAN.replace("0.09", ""),
        CLEAN.replace("_n\n", "_n\n[s],[m],[N]\n"),
        format!("Bench 2, \"morning run\n\n# t_s,x_m\n{CLEAN}# the end\n"),
        format!("sep=;\n{german}"),
        format!("\"{}\"", german.trim().replace(';', "\",\"").replace('\n', "\"\n\"")),
        CLEAN.replace("1,2", "t_s,x_m,tension_n\n1,2"),
    ];
    let utf16 = format!("\u{feff}{german}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let log = open(&bytes, None).unwrap();
        assert_eq!(
            (samples(&log, Signal::X), log.warnings),
            (X_M.to_vec(), vec![]),
            "{}",
            bytes.escape_ascii()
        );
    }
}

#[test]
fn headings_and_units_in_windows_1252_are_understood() {
    let mapping = "[columns]\nt_s = { column = 'Zeit' }\nx_m = { column = 'Länge', unit = 'µm' }";
    let log = open(b"Zeit;L\xe4nge\r\ns;\xb5m\r\n0,5;1000000\r\n", Some(mapping)).unwrap();
    assert_eq!(samples(&log, Signal::X), [[0.5, 1.0]]);
    let log = open(b"t_s,roll_deg\n[s],[\xb0]\n0,1.5\n", None).unwrap();
    assert_eq!(samples(&log, Signal::Roll), [[0.0, 1.5]]);
}

#[test]
fn a_long_file_is_counted_in_lines_and_an_endless_line_is_refused() {
    let rows: String = (0..150_000).map(|t_s| format!("{t_s},0.5\r\n")).collect();
    let text = format!("\u{feff}t_s,x_m\r\n{rows}0,0\r\n");
    let message = open(text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>(), None).unwrap_err();
    assert!(message.contains("line 150002: time goes back"), "{message}");
    assert!(open(format!("{CLEAN}{}", "1".repeat(2 << 20)), None).unwrap_err().contains("over 1 MiB"));
}

#[test]
fn the_game_engines_frame_becomes_ours() {
    let log = open("Time, PosX, PosY, PosZ, Tension\n2, 0.1, 0.03, -0.2, 0.08\n", None).unwrap();
    let values = [Signal::X, Signal::Y, Signal::Tension].map(|signal| samples(&log, signal)[0]);
    assert_eq!(values, [[2.0, -0.2], [2.0, -0.1], [2.0, 0.08]]);
}

const MAPPING: &str = "[columns]\nt_s = { column = 'Zeit', unit = 'ms' }\nx_m = { column = 'Weg', unit = 'mm', scale = -1, offset = 0.5 }";

#[test]
fn a_mapping_converts_units_signs_and_origins() {
    let log = open("Zeit;Weg\n1.500;250,0\n", Some(MAPPING)).unwrap();
    assert_eq!(samples(&log, Signal::X), [[1.5, 0.25]]);
    assert_eq!(samples(&open(CLEAN, Some(MAPPING)).unwrap(), Signal::X), X_M);
}

const BY_NUMBER: &str = "[columns]\nt_s = { column = 1 }\nx_m = { column = 3 }";
const BY_NAME: &str = "[columns]\nt_s = { column = 'Time' }\nx_m = { column = 'Pos X' }";
const STACKED: &str = "[columns]\nt_s = { column = 'Time' }\nx_m = { column = ['puck', 'X'] }";

#[test]
fn each_tools_layout_gives_the_same_samples() {
    let by_stamp = "[columns]\nt_s = { column = 0 }\nx_m = { column = 1 }";
    for (text, mapping) in [
        ("0,9,0.125\n0.5,9,-1.5\n1,9,2\n", BY_NUMBER),
        ("a;b;c\n0;9;0,125\n0,5;9;-1,5\n1;9;2\n", BY_NUMBER),
        ("   0   9  0.125\n 0.5   9   -1.5\n   1   9      2\n", BY_NUMBER),
        ("% columns: Time Pos_X\n0 0.125\n0.5 -1.5\n3 cameras found\n1 2\n", BY_NAME),
        (
            "Time (s)   Pos X (mm)\n--------   -----\n     0.0   125\n     0.5   -1500\n     1.0   2000\n",
            BY_NAME,
        ),
        ("Time,Pos X,Note\n,Units: cm\n0,12.5\nzeroed ok\n0.5,-150,\"a\nb\"\n1,200\n", BY_NAME),
        (
            "[2025-03-14 09:59:58.1] Time,Pos X\n[2025-03-14 09:59:58.2] 0,0.125\n[2025-03-14 09:59:59.0] 0.5,-1.5\n[2025-03-14 09:59:59.1] 1,2\n",
            BY_NAME,
        ),
        (
            "Mar 14 09:59:58 Time,Pos X\nMar 14 09:59:58 0,0.125\nMar 14 09:59:58 0.5,-1.5\nMar 14 09:59:59 1,2\n",
            BY_NAME,
        ),
        (
            "09:59:58.000 -> ready\n09:59:59.500 -> 0.125\n10:00:00.000 -> -1.5\n10:00:00.100 -> ok\n10:00:00.500 -> 2\n",
            by_stamp,
        ),
        ("Time,Pos X\n0,0.125\n0.5,-1.5\nPos X,Time\n2,1\n", BY_NAME),
        ("Time,Pos X\n0,0.125\n\nerror, trying again\n0.5,-1.5\n1,2\n", BY_NAME),
        ("Time,Load\n0,7\n\nTime,Pos X\n0,0.125\n0.5,-1.5\n1,2\n\nMarkers\n100\nFrame,Y,Z\n2,9,9\n", BY_NAME),
        (",rig,,puck,\nTime,X,Y,Y,X\n0,9,9,9,0.125\n0.5,9,9,9,-1.5\n1,9,9,9,2\n", STACKED),
        ("Time,rig,puck,\n,X,Y,X\n0,9,9,0.125\n0.5,9,9,-1.5\n1,9,9,2\n", STACKED),
    ] {
        let log = open(text, Some(mapping)).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(samples(&log, Signal::X), X_M, "{text}");
    }
}

#[test]
fn a_column_that_is_not_read_may_show_the_decimal_mark() {
    let log = open("1;0.5;120.000\n", Some(BY_NUMBER)).unwrap();
    assert_eq!(samples(&log, Signal::X), [[1.0, 120.0]]);
}

#[test]
fn dates_times_of_day_and_durations_are_times() {
    for times in [
        ["2025-03-14T23:59:59.5Z", "2025-03-15T01:00:00+01:00", "2025-03-15T00:00:00.500Z"],
        ["2025-03-14 09:59:59.5", "2025-03-14 10:00:00", "2025-03-14 10:00:00,5"],
        ["23:59:59.500", "00:00:00.000", "00:00:00:500"],
        ["3/14/2025 11:59:59.5 AM", "3/14/2025 12:00:00 PM", "3/14/2025 12:00:00.5 PM"],
        ["0 sec", "500ms", "1 s"],
        ["0 days 00:00:00", "00:00.5", "PT1S"],
    ] {
        let text = format!("t_s;x_m\n{};0.125\n{};-1.5\n{};2\n", times[0], times[1], times[2]);
        assert_eq!(samples(&open(text, None).unwrap(), Signal::X), X_M, "{times:?}");
    }
}

#[test]
fn rows_of_one_time_are_merged_and_short_ones_are_read() {
    let log =
        open("t_s,x_m,tension_n\n0,0.125\n0,,0.4\n0.5,,0.5\n0.5,-1.5\n1,2,0.6\n1,2,0.6\n", None).unwrap();
    assert_eq!(samples(&log, Signal::X), X_M);
    assert_eq!(samples(&log, Signal::Tension), [[0.0, 0.4], [0.5, 0.5], [1.0, 0.6]]);
}

#[test]
fn zeros_are_a_lost_body_only_beside_a_jump() {
    let kept = |x_m: &[f64]| {
        let rows: String =
            x_m.iter().enumerate().map(|(t_s, x_m)| format!("{t_s},{x_m},0,{x_m}\n")).collect();
        let log = open(format!("t_s,x_m,y_m,tension_n\n{rows}"), None).unwrap();
        assert_eq!(samples(&log, Signal::Tension).len(), x_m.len());
        (samples(&log, Signal::Y).len(), log.warnings.len())
    };
    assert_eq!(kept(&[0.0, 0.0, 0.2, 0.21, 0.0, 0.23, 0.24, 0.0]), (4, 1));
    assert_eq!(kept(&[0.0, 0.0, 0.01, 0.02, 0.01, 0.0, -0.01, -0.02]), (8, 0));
}

#[test]
fn what_is_left_out_is_said() {
    let log = open("t_s,x_m,x_mm\n0,1,\n0,2,\n,3,\n1,4,\n2,0.", None).unwrap();
    assert_eq!(samples(&log, Signal::X), [[0.0, 1.0], [0.5, 2.0], [1.0, 4.0]]);
    assert_eq!(log.warnings.len(), 4, "{:?}", log.warnings);
}

#[test]
fn a_doubtful_file_is_refused_with_its_cause() {
    for (text, mapping, cause) in [
        ("", None, "is empty"),
        ("t_s,x_m\n", None, "no rows"),
        ("when,where\n1,2\n", None, "--mapping"),
        ("t_s,x_m,X_M\n1,2,3\n", None, "two columns"),
        ("title\nt_s,x_m\n0,0\n0,5,0,25\n", None, "line 4 has 4 cells under 2 headings"),
        ("t_s,x_m\n0,0\n1x,1\n", None, "line 3, column t_s"),
        ("t_s,x_m\n0,0\n0,1\n", None, "the same time"),
        ("when,where\n1,2\n", Some(MAPPING), "one of [\"when\", \"where\"]"),
        ("# now Zeit Weg\n1 2\n", Some(MAPPING), "3 headings over rows of 2"),
        ("0,1\n1,2\n", Some(BY_NUMBER), "no column 3"),
        (",a,b\nZeit,Weg,Weg\n1,2,3\n", Some(MAPPING), "2 (a / Weg), 3 (b / Weg)"),
        ("t_s;x_m\n1;1,234\n", None, "between thousands"),
        ("t_s;x_m\n0,5;1\n1;0.25\n", None, "line 3, column x_m: \"0.25\" has another decimal mark"),
        ("t_s,x_m\ns,mm\n0,1\n", None, "column x_m is in mm"),
        ("t_s,x_m,note\n0,0,\"ok\n1,1,\n2,2,\n", None, "line 2 opens a quote"),
        ("t_s,x_m\n0,1e300\n", None, "too large"),
        ("t_s,x_m\n1,0\n0.5,0\n", None, "line 3: time goes back"),
        ("Zeit,Wag\n1,0\n", Some(MAPPING), "no column \"Weg\""),
        ("", Some("[columns]\nx = { column = 'a' }"), "unknown signal"),
        ("", Some("[columns]\nx_m = { column = 'a', unit = 'N' }"), "no unit of x_m"),
        ("", Some("[columns]\nx_m = { column = 'a' }"), "needs t_s"),
    ] {
        let message = open(text, mapping).unwrap_err();
        assert!(message.contains(cause), "{text:?}: {message}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(200))]

    #[test]
    fn a_damaged_file_is_refused_or_gives_ordered_finite_samples(place in 0..CLEAN.len(), bytes: [u8; 2]) {
        let mut damaged = CLEAN.as_bytes().to_vec();
        damaged.splice(place..=place, bytes);
        if let Some(series) = open(damaged, None).ok().and_then(|log| log.series(Signal::X)) {
            prop_assert!(series.samples().is_sorted_by(|a, b| a[0] < b[0]));
            prop_assert!(series.samples().all(|sample| sample[1].is_finite()));
        }
    }
}
