use firmware_protocol::Error;
use firmware_protocol::load::Preset::{self, *};
use firmware_protocol::load::Reading::{self, *};
use firmware_protocol::load::Unit::{self, *};
use firmware_protocol::load::{Sample, TextFormat};
use proptest::prelude::*;
use proptest::sample::select;

use crate::{invariants, noise_or_damaged, seeded};

const fn value(value: f64, unit: Unit, resolution: f64) -> Reading {
    Value(Sample { value, unit, resolution })
}

/// Lines exactly as the devices print them.
const PRINTED: &[(Preset, &str, Reading)] = &[
    (Hx711Bogde, "HX711 reading: 81234", value(81234.0, Counts, 1.0)),
    (Hx711Bogde, "HX711 reading: 8388607", Overload),
    (Hx711Bogde, "HX711 not found.", InstrumentError),
    (Hx711Olkal, "Load_cell output val: 8.16", value(8.16, Gram, 0.01)),
    (Hx711Olkal, "Load_cell output val: nan", NotFinite),
    (Hx711Olkal, "Timeout, check MCU>HX711 wiring and pin designations", InstrumentError),
    (Hx711Tillaart, "-8.16", value(-8.16, Gram, 0.01)),
    (OpenScale, "5120,0.02,lbs,21.50,", value(0.02, Pound, 0.01)),
    (MtSics, "S S       8.16 g", value(8.16, Gram, 0.01)),
    (MtSics, "S +", Overload),
    (MtSics, "ES", InstrumentError),
    (AdStandard, "ST,+00008.16  g", value(8.16, Gram, 0.01)),
    (AdStandard, "ST,-0000.125 kg", value(-0.125, Kilogram, 0.001)),
    (AdStandard, "OL,+9999999E+19", Overload),
    (Mark10, "-0.080 N", value(-0.08, Newton, 0.001)),
    (Mark10, "*10", InstrumentError),
];

const ALSO_READ: &[(Preset, &str, Reading)] = &[
    (Hx711Bogde, "HX711 reading: -8388608", Overload),
    (Hx711Bogde, "\u{fffd}\0HX711 reading: -5", value(-5.0, Counts, 1.0)),
    (Hx711Bogde, "read average: \t81234", Unreadable),
    (Hx711Bogde, "HX711 reading: 81HX711 reading: 81234", Unreadable),
    (Hx711Olkal, "Load_cell output val: ovf", NotFinite),
    (Hx711Olkal, "Load_cell output val: -inf", NotFinite),
    (Hx711Olkal, "Load_cell output val:", Unreadable),
    (Hx711Olkal, "8.16", Unreadable),
    (Hx711Tillaart, "UNITS: 8.16", value(8.16, Gram, 0.01)),
    (Hx711Tillaart, "OFFSET: 81234", Unreadable),
    (Hx711Tillaart, "\08.16", Unreadable),
    (OpenScale, "1.250,kg,21.5,", value(1.25, Kilogram, 0.001)),
    (OpenScale, "5120,0.02", Unreadable),
    (MtSics, "S D -  29.182 g", value(-29.182, Gram, 0.001)),
    (MtSics, "S S     8160.0 mg", value(8160.0, Milligram, 0.1)),
    (MtSics, "S S       8.1", Unreadable),
    (MtSics, "S S         12 PCS", Unreadable),
    (MtSics, "S -", Overload),
    (MtSics, "S I", InstrumentError),
    (MtSics, "ET", InstrumentError),
    (MtSics, "EL", InstrumentError),
    (AdStandard, "US,-00008.16  g", value(-8.16, Gram, 0.01)),
    (AdStandard, "OL,-9999999E+19", Overload),
    (AdStandard, "QT,+00000012 PC", Unreadable),
    (AdStandard, "EC,E11", InstrumentError),
    (Mark10, " 0.018 lbF", value(0.018, Pound, 0.001)),
    (Mark10, "-80 mN", value(-80.0, Millinewton, 1.0)),
    (Mark10, "?C", Unreadable),
    (Mark10, "-0.080", Unreadable),
];

#[test]
fn presets_read_their_devices() {
    for (preset, line, reading) in PRINTED.iter().chain(ALSO_READ) {
        assert_eq!(preset.decode(line.as_bytes()), *reading, "{preset:?} {line:?}");
    }
}

#[test]
fn presets_print_as_their_devices() {
    for (preset, line, reading) in PRINTED {
        assert_eq!(
            preset.encode(*reading, &mut [0; 64]).map(str::from_utf8),
            Ok(Ok(&*format!("{line}\r\n")))
        );
    }
}

#[test]
fn every_preset_reads_back_every_notice() {
    for preset in Preset::ALL {
        for notice in [Overload, InstrumentError, NotFinite, Banner] {
            assert_eq!(preset.decode(preset.encode(notice, &mut [0; 64]).unwrap().trim_ascii_end()), notice);
        }
        assert_eq!(preset.encode(Banner, &mut [0; 4]), Err(Error::BufferTooSmall));
        assert_eq!(preset.encode(Unreadable, &mut [0; 64]), Err(Error::Unrepresentable));
    }
}

#[test]
fn banners_are_never_readings() {
    let after_colon = TextFormat::new(Gram).with_field(':', 1);
    for banner in [
        &b"HX711 Demo"[..],
        b"\xff\xf8\0Starting...",
        b"Load_cell output val: 8.Starting...",
        b"Startup is complete",
        b"Tare complete",
        b"HX711 measured sampling rate HZ: 10.91",
        b"Calibration value: 696.00",
        b"C:\\lab\\HX_plotter\\HX_plotter.ino",
        b"LIBRARY VERSION: 0.3",
        b"HX711_LIB_VERSION: 0.6",
        b"Serial Load Cell Converter version 1.2",
        b"I4 A \"1234567\"",
        b"rst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)",
    ] {
        assert_eq!(after_colon.decode(banner), Banner);
        assert!(Preset::ALL.iter().all(|preset| preset.decode(banner) == Banner));
    }
}

#[test]
fn a_format_of_your_own() {
    let plain = TextFormat::new(Gram);
    for (format, line, reading) in [
        (plain, "-  29.182 g", value(-29.182, Gram, 0.001)),
        (plain, "+.5kg", value(0.5, Kilogram, 0.1)),
        (plain, "8.16e-2 N", value(0.0816, Newton, 0.0001)),
        (plain, "+9999999E+19", Overload),
        (plain, "8388607.00", Overload),
        (plain, "-OL-", Overload),
        (plain, "Err 3", InstrumentError),
        (plain, "8,16", Unreadable),
        (plain, "8.1 6", Unreadable),
        (plain, "--8", Unreadable),
        (plain, "21.5 C", Unreadable),
        (plain.with_prefix("T:"), "t=5 WT: 9 T: 8.2", value(8.2, Gram, 0.1)),
        (plain.with_prefix("Starting load:"), "Starting load: 8", value(8.0, Gram, 1.0)),
        (plain.with_field(',', 1), "OL,+0000000", Overload),
        (plain.with_field(',', 2), "1,,8.2", value(8.2, Gram, 0.1)),
        (plain.with_field(',', 2), "1,8.2", Unreadable),
        (plain.with_field('\t', 1), "1\t8.2\t3", value(8.2, Gram, 0.1)),
        (plain.with_field('\t', 1), "\t8.2\t3", value(8.2, Gram, 0.1)),
        (plain.with_field(' ', 1), " 5120 \t 8.2  kg 21.5", value(8.2, Kilogram, 0.1)),
        (plain.with_field(' ', 1), "N -  29.182 g", value(-29.182, Gram, 0.001)),
        (plain.with_field(' ', 1), "N +  29.182 g", value(29.182, Gram, 0.001)),
        (plain.with_field(' ', 1), "N    29.182 g", value(29.182, Gram, 0.001)),
        (plain.with_field(' ', 0), "-  29.182 g", value(-29.182, Gram, 0.001)),
    ] {
        assert_eq!(format.decode(line.as_bytes()), reading, "{format:?} {line:?}");
    }
}

#[test]
fn units_match_their_definitions() {
    for (unit, newtons) in [(Gram, 9.80665e-3), (Pound, 4.448_221_615_260_5), (Ounce, 0.278_013_850_953_781)]
    {
        assert!((unit.newtons().unwrap() / newtons - 1.0).abs() < 1e-12);
    }
    assert_eq!(Counts.newtons(), None);
}

fn samples() -> impl Strategy<Value = Reading> {
    let units =
        select(&[Counts, Newton, Millinewton, Kilonewton, Milligram, Gram, Kilogram, Ounce, Pound][..]);
    (-8_000_000..8_000_000, select(&[1.0, 10.0, 100.0, 1e5][..]), units)
        .prop_map(|(steps, scale, unit)| value(f64::from(steps) / scale, unit, 1.0 / scale))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_bytes(line in noise_or_damaged(PRINTED.iter().chain(ALSO_READ).map(|case| case.1.into()).collect())) {
        invariants::load_text(&line);
    }

    #[test]
    fn presets_read_back_any_sample(preset in select(Preset::ALL), sample in samples()) {
        prop_assert_eq!(preset.decode(preset.encode(sample, &mut [0; 64])?.trim_ascii_end()), sample);
    }

    #[test]
    fn formats_read_back_any_sample(
        prefix in "|F=|load 2:",
        separator in select(&[',', ' ', '\t'][..]),
        index in 0..4usize,
        sample in samples(),
    ) {
        let format = TextFormat::new(Gram).with_prefix(&prefix).with_field(separator, index);
        prop_assert_eq!(format.decode(format.encode(sample, &mut [0; 64])?.trim_ascii_end()), sample);
    }
}
