//! Recognises lines that are not measurements, even if they contain numbers.

use super::Reading;
use crate::bytes::find_ignoring_case;

/// Start-up and tare messages. They are matched anywhere in a line, because a reset can leave noise or half a
/// reading before them.
const BANNERS: &[&str] = &[
    // bogde's HX711 library
    "HX711 Demo",
    "setting up the scale",
    // olkal's HX711_ADC
    "Starting",
    "Startup",
    "Tare complete",
    "HX711 measured",
    "Calibration value",
    // Tillaart's sketches print their file name and the library's version.
    ".ino",
    "LIB_VERSION",
    "LIBRARY VERSION",
    // OpenScale
    "Serial Load Cell Converter",
    "By SparkFun",
    // An MT-SICS balance gives its serial number when switched on.
    "I4 A",
    // The boot ROMs of the ESP32 and ESP8266
    "rst:0x",
    "rst cause",
    "ESP-ROM",
    // Home-made sketches
    "Initializing",
    "Initialising",
    "Booting",
];
const ERRORS: &[&str] = &["HX711 not found", "check MCU>HX711 wiring"];
const ERROR_WORDS: &[&str] = &["err", "error"];
const OVERLOAD_WORDS: &[&str] = &["OL", "over", "overload", "overrange", "under", "underload"];

/// Recognises a banner, an error or an overload. Text that is part of `prefix` is ignored, because it is on
/// every line.
pub(super) fn recognise(line: &[u8], prefix: &str) -> Option<Reading> {
    let is_news = |text: &&&str| find_ignoring_case(prefix.as_bytes(), text).is_none();
    let has_text =
        |texts: &[&str]| texts.iter().filter(is_news).any(|text| find_ignoring_case(line, text).is_some());
    let has_word = |words: &[&str]| {
        words.iter().any(|word| count_word(line, word) > count_word(prefix.as_bytes(), word))
    };

    if has_text(BANNERS) {
        Some(Reading::Banner)
    } else if has_word(OVERLOAD_WORDS) {
        Some(Reading::Overload)
    } else if has_text(ERRORS) || has_word(ERROR_WORDS) {
        Some(Reading::InstrumentError)
    } else {
        None
    }
}

fn count_word(text: &[u8], word: &str) -> usize {
    let words = text.split(|byte| !byte.is_ascii_alphabetic());
    words.filter(|found| found.eq_ignore_ascii_case(word.as_bytes())).count()
}
