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
    log.series(signal).unwrap().samples().to_vec()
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

#[test]
fn what_is_left_out_is_said() {
    let log = open("t_s,x_m,x_mm\n0,1,\n0,2,\n,3,\n1,4,\n2,0.", None).unwrap();
    assert_eq!(samples(&log, Signal::X), [[0.0, 1.0], [1.0, 4.0]]);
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
        ("t_s,x_m,y_m\n0,0,0\n1,1\n2,2,2\n", None, "line 3 has 2 cells"),
        ("t_s;x_m\n1;1,234\n", None, "between thousands"),
        ("t_s;x_m\n0,5;1\n1;0.25\n", None, "line 3, column x_m: \"0.25\" has another decimal mark"),
        ("t_s,x_m\ns,mm\n0,1\n", None, "line 2, column t_s: \"s\" is not a number"),
        ("t_s,x_m,note\n0,0,\"ok\n1,1,\n2,2,\n", None, "line 2 opens a quote"),
        ("t_s,x_m\n0,1e300\n", None, "too large"),
        ("t_s,x_m\n1,0\n0.5,0\n", None, "line 3: time goes back"),
        ("Zeit,Wag\n1,0\n", Some(MAPPING), "no column [\"Weg\"]"),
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
            prop_assert!(series.samples().iter().all(|sample| sample[1].is_finite()));
        }
    }
}
