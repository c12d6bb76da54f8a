//! What goes into a recording comes out again.

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use tempfile::{TempDir, tempdir};

use crate::recording::*;
use crate::signals::*;

fn tick(index: u64) -> Tick {
    let t_s = index as f64 / 100.0 - 0.02;
    Tick { index, ..Tick::made_up(t_s, &[(Signal::X, t_s / 3.0)]) }
}

fn record(entries: impl IntoIterator<Item = Entry>, part_limit_bytes: u64) -> (TempDir, Recorder) {
    let folder = tempdir().unwrap();
    let mut recorder =
        Recorder::create(folder.path(), &Header::of_scenario("")).unwrap().split_at_bytes(part_limit_bytes);
    entries.into_iter().for_each(|entry| recorder.write(&entry).unwrap());
    (folder, recorder)
}

fn finished(ticks: u64, part_limit_bytes: u64) -> TempDir {
    let (folder, recorder) = record((0..ticks).map(tick).map(Entry::Tick), part_limit_bytes);
    recorder.finish(&"done").unwrap();
    folder
}

fn read(path: &Path) -> (Vec<Record>, Reader) {
    let mut reader = Reader::open(path).unwrap();
    (reader.by_ref().map(Result::unwrap).collect(), reader)
}

/// How many ticks there are, which must be the first ones and whole, and whether it was cut.
fn count_ticks(path: &Path) -> (usize, Option<String>) {
    let (records, reader) = read(path);
    for (index, record) in (0..).zip(&records) {
        assert_eq!(format!("{record:?}"), format!("{:?}", Record::Entry(Entry::Tick(tick(index)))));
    }
    (records.len(), reader.condition().cut.clone())
}

fn full_tick(numbers: [f64; 12]) -> Tick {
    let [at_s, x_m, y_m, yaw_rad, tension_n, roll_rad, pitch_rad, length_m, speed_m_s, a, b, c] = numbers;
    let loads = [Load::TensionN(tension_n), Load::Overload, Load::NotFinite, Load::Restarted];
    let readings = Readings {
        bodies: [
            None,
            Some(Stamped { at_s, value: Some(Pose { x_m: a, y_m: b, yaw_rad: c }) }),
            None,
            None,
            None,
            None,
        ],
        pose: Some(Stamped { at_s, value: Some(Pose { x_m, y_m, yaw_rad }) }),
        pose_late_s: 0.25,
        loads: loads.into_iter().map(|value| Stamped { at_s: a, value }).collect(),
        tilt: Some(Stamped { at_s: b, value: Tilt { roll_rad, pitch_rad } }),
        length_m: Some(Stamped { at_s: c, value: length_m }),
        drives: [
            Some(Stamped { at_s, value: DriveCondition::Alarm(7) }),
            None,
            Some(Stamped { at_s: a, value: DriveCondition::Ready }),
        ],
        inputs: Some(Stamped { at_s, value: Interlocks { emergency_stop: true, air_low: false } }),
        rejected: 3,
        twin_diverged: true,
        missed_cycles: 2,
        recorder_failed: true,
        law: Some(LawInput::Reply(Reply {
            seq: 9,
            accel_m_s2: [a, b],
            spool_speed_m_s: Some(c),
            force_n: (a > 0.0).then_some([b, c]),
            torque_n_m: (b > 0.0).then_some(a),
        })),
        thrusters_silent: true,
    };
    let legs = Motion::MoveTo(Tilt { roll_rad: b, pitch_rad: c });
    Tick {
        readings,
        command: Command {
            legs,
            spool: Motion::MoveTo(SpoolTarget { length_m, speed_m_s }),
            thrust: crate::signals::Thrust::from_array([length_m, speed_m_s, 1.0]),
        },
        ..tick(5)
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(100))]

    #[test]
    fn readings_and_commands_come_back_bit_for_bit(numbers in [prop::num::f64::ANY; 12]) {
        let (folder, recorder) = record([Entry::Tick(full_tick(numbers))], u64::MAX);
        recorder.finish(&()).unwrap();
        let Record::Entry(Entry::Tick(back)) = &read(folder.path()).0[0] else { panic!() };
        // Debug tells any two numbers apart, except two NaNs.
        prop_assert_eq!(format!("{back:?}"), format!("{:?}", full_tick(numbers)));
        prop_assert_eq!(back.readings.pose.unwrap().value.unwrap().x_m.to_bits(), numbers[1].to_bits());
    }

    #[test]
    fn a_file_cut_or_damaged_anywhere_gives_only_what_was_written(place in 0.0..1.0, flip: u8, cut: bool) {
        let folder = finished(200, u64::MAX);
        let path = folder.path().join(RECORDING_FILE);
        let mut bytes = fs::read(&path).unwrap();
        let place = (place * bytes.len() as f64) as usize;
        if cut { bytes.truncate(place) } else { bytes[place] ^= flip }
        fs::write(&path, bytes).unwrap();
        if Reader::open(&path).is_ok_and(|mut reader| reader.all(|record| record.is_ok())) {
            let (count, cut) = count_ticks(&path);
            prop_assert!(count == 200 || cut.is_some());
        }
    }
}

#[test]
fn every_kind_of_record_comes_back_in_order() {
    let (index, clock_s) = (4, 0.1 + 0.2);
    let request = Request::Spool(SpoolMove { length_m: 1.0 / 3.0, speed_m_s: 0.01, law: None });
    let injection = Injection { kind: InjectionKind::Snag, device: None, duration_s: None, amount: 0.0 };
    let event = Event::FaultRaised { fault: Fault::PoseLost, device: Some(Device::Camera), value: f64::NAN };
    let mut lost = tick(index);
    (lost.readings.pose, lost.command.legs) = (Some(Stamped { at_s: 0.0, value: None }), Motion::Halt);
    lost.status.faults.insert(Fault::PoseLost);
    let entries = [
        Entry::Injection { index, clock_s, injection },
        Entry::Tick(lost),
        Entry::Event { index, clock_s, event },
        Entry::Dropped { clock_s, count: 9 },
    ];
    let note = Note { clock_s, text: "air \"low\"\n".into() };

    let (folder, mut recorder) = record(entries.clone(), u64::MAX);
    recorder.note(&note).unwrap();
    recorder.write(&Entry::Request { index, clock_s, request: request.clone() }).unwrap();
    recorder.finish(&[1, 2]).unwrap();

    let (records, reader) = read(folder.path());
    assert_eq!(format!("{:?}", &records[..4]), format!("{:?}", entries.map(Record::Entry)));
    let [Record::Note(read_note), Record::Request(raw)] = &records[4..] else { panic!("{records:?}") };
    assert_eq!((read_note, raw.index, raw.clock_s, raw.parse().unwrap()), (&note, index, clock_s, request));
    assert_eq!((reader.summary(), reader.condition()), (Some("[1,2]"), &Condition { cut: None, dropped: 9 }));
    assert_eq!(
        reader.header(),
        &Header { started_at: reader.header().started_at, ..Header::of_scenario("") }
    );
}

#[test]
fn an_added_signal_is_exported_last_and_found_by_name_in_any_column() {
    let (folder, mut header) = (tempdir().unwrap(), Header::of_scenario(""));
    let cost = header.signals.add("law_cost", "The law's cost").unwrap();
    let mut recorder = Recorder::create(folder.path(), &header).unwrap();
    recorder.write(&Entry::Tick(Tick::made_up(0.0, &[(cost, 1.5)]))).unwrap();
    recorder.finish(&()).unwrap();
    assert_eq!(Reader::open(folder.path()).unwrap().header(), &header);

    let export = folder.path().join("export.csv");
    export_csv(folder.path(), Span::All, Units::Bench, fs::File::create(&export).unwrap(), &|_| {})
        .unwrap()
        .unwrap();
    let text = fs::read_to_string(&export).unwrap();
    assert!(text.contains(",true_tension_n,law_cost\n") && text.ends_with(",,1.5\n"), "{text}");

    let elsewhere = known_signals([folder.path()]).find(cost).unwrap();
    assert_ne!(elsewhere, cost);
    for path in [folder.path(), &export] {
        let log = Log::open(path, &[elsewhere], &[], &|_| {}).unwrap();
        assert_eq!(log.series(elsewhere).unwrap().samples().collect::<Vec<_>>(), [[0.0, 1.5]]);
    }
}

#[test]
fn what_was_synced_is_there_while_the_recorder_still_runs() {
    let (folder, mut recorder) = record((0..50).map(tick).map(Entry::Tick), u64::MAX);
    recorder.sync().unwrap();
    recorder.write(&Entry::Tick(tick(50))).unwrap();
    assert!(matches!(count_ticks(folder.path()), (50, Some(_))));
}

#[test]
fn a_chunk_that_was_cut_gives_up_its_whole_messages() {
    let folder = finished(1000, u64::MAX);
    let path = folder.path().join(RECORDING_FILE);
    let bytes = fs::read(&path).unwrap();
    let [chunk] = chunks(&bytes)[..] else { panic!() };
    fs::write(&path, &bytes[..(chunk.0 + chunk.1 * 3 / 4)]).unwrap();
    assert!(matches!(count_ticks(&path), (250..800, Some(_))));
}

/// The place and the length of each chunk.
fn chunks(bytes: &[u8]) -> Vec<(usize, usize)> {
    let length =
        |place: usize| 9 + u64::from_le_bytes(bytes[place + 1..place + 9].try_into().unwrap()) as usize;
    let places = std::iter::successors(Some(8), |place| {
        Some(place + length(*place)).filter(|next| next + 9 < bytes.len())
    });
    places.filter(|place| bytes[*place] == 6).map(|place| (place, length(place))).collect()
}

#[test]
fn no_other_opcode_lets_a_chunk_go_missing_in_silence() {
    let (folder, mut recorder) = record([], u64::MAX);
    for index in 0..9 {
        recorder.write(&Entry::Tick(tick(index))).unwrap();
        if index % 3 == 2 {
            recorder.sync().unwrap();
        }
    }
    recorder.finish(&()).unwrap();
    let path = folder.path().join(RECORDING_FILE);
    let whole = fs::read(&path).unwrap();
    for (number, (place, _)) in chunks(&whole).into_iter().enumerate() {
        for opcode in (0..=0x11).chain([0x46, 0x86, 0xff]).filter(|opcode| *opcode != 6) {
            fs::write(&path, [&whole[..place], &[opcode], &whole[place + 1..]].concat()).unwrap();
            let (count, cut) = count_ticks(&path);
            assert!(count == 3 * number && cut.is_some(), "chunk {number} as {opcode}: {count} ticks");
        }
    }
}

#[test]
fn the_settings_in_a_header_are_checked_like_a_files() {
    let (folder, mut header) = (tempdir().unwrap(), Header::of_scenario(""));
    header.settings.bench.timing.rate_hz = 1e12;
    Recorder::create(folder.path(), &header).unwrap().finish(&()).unwrap();
    assert!(Reader::open(folder.path()).is_err_and(|error| error.to_string().contains("loop.rate_hz")));
}

#[test]
fn parts_read_as_one_recording_and_a_missing_one_is_a_cut() {
    let folder = finished(300, 10_000);
    assert_eq!(count_ticks(folder.path()), (300, None));
    fs::remove_file(folder.path().join("run.0003.mcap")).unwrap();
    assert!(matches!(count_ticks(folder.path()), (50..200, Some(why)) if why.contains("run.0003.mcap")));
}

#[test]
fn after_an_error_every_call_fails_and_the_rest_still_opens() {
    let (folder, mut recorder) = record([Entry::Tick(tick(0))], 1);
    fs::create_dir(folder.path().join("run.0002.mcap")).unwrap();
    assert!(recorder.write(&Entry::Tick(tick(1))).is_err());
    assert!(recorder.sync().is_err() && recorder.finish(&()).is_err());
    assert!(matches!(count_ticks(folder.path()), (1, Some(_))));
}

#[test]
fn a_run_is_never_overwritten() {
    let folder = finished(3, u64::MAX);
    assert!(matches!(
        Recorder::create(folder.path(), &Header::of_scenario("")),
        Err(RecordingError::Exists(_))
    ));
    assert_eq!(count_ticks(folder.path()), (3, None));
}

#[test]
fn an_export_starts_at_time_zero_if_there_is_one() {
    let times = |ticks, span| {
        let mut csv = Vec::new();
        export_csv(finished(ticks, u64::MAX).path(), span, Units::Bench, &mut csv, &|_| {}).unwrap().unwrap();
        let text = String::from_utf8(csv).unwrap();
        text.lines().map(|line| line.split(',').next().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(times(4, Span::FromTimeZero), "t_s 0.0 0.01");
    assert_eq!(times(4, Span::All), "t_s -0.02 -0.01 0.0 0.01");
    assert_eq!(times(2, Span::FromTimeZero), "t_s 0.0 0.01");
}
