//! Times that are not plain numbers: dates, times of day and durations.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::units::factor_of;

const HOUR_S: f64 = 3600.0;
const DAY_S: f64 = 24.0 * HOUR_S;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum WrittenTime {
    /// A date and time in ISO 8601 format.
    Date(Timestamp),
    /// Seconds since midnight.
    OfDay(f64),
    Duration(f64),
}

impl WrittenTime {
    pub fn parse(cell: &str) -> Option<Self> {
        let cell = cell.trim_matches(['[', ']', ' ']);
        let local = || Offset::UTC.to_timestamp(cell.parse::<DateTime>().ok()?).ok();
        let date = || cell.contains(':').then(|| cell.parse().ok().or_else(local))?;
        let iso_duration = || cell.starts_with('P').then(|| cell.parse::<SignedDuration>().ok())?;
        (date().map(Self::Date))
            .or_else(|| duration_s(cell).map(Self::Duration))
            .or_else(|| time_of_day_s(cell).map(Self::OfDay))
            .or_else(|| iso_duration().map(|duration| Self::Duration(duration.as_secs_f64())))
    }
}

/// Whether this text may be a timestamp that a serial terminal put before a line.
pub fn is_stamp(text: &str) -> bool {
    text.matches(':').count() >= 2 && WrittenTime::parse(text).is_some()
}

fn number(text: &str) -> Option<f64> {
    text.trim().replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())
}

/// Parses a duration such as `0.05 sec`, `1:02.5` or `0 days 00:00:01.5`.
fn duration_s(cell: &str) -> Option<f64> {
    if let Some((days, clock)) = cell.split_once(" days ").or_else(|| cell.split_once(" day ")) {
        return Some(number(days)? * DAY_S + clock_s(clock.trim_start_matches('+'))?);
    }
    if let Some((minutes, seconds)) = cell.split_once(':') {
        return Some(60.0 * f64::from(minutes.parse::<u32>().ok()?) + number(seconds)?);
    }
    let amount = cell.trim_end_matches(char::is_alphabetic);
    Some(number(amount)? * factor_of(&cell[amount.len()..], "s")?)
}

/// Parses a time of day such as `09:59:58.250` or `9:59:58 PM`. A date before it is ignored, because its
/// order differs by country.
fn time_of_day_s(cell: &str) -> Option<f64> {
    let mut words = cell.split_whitespace().rev().peekable();
    let half = words.next_if(|word| ["am", "pm"].iter().any(|half| word.eq_ignore_ascii_case(half)));
    let time_s = clock_s(words.next()?)?;
    let is_of_a_date = |word: &str| {
        word.chars().all(|letter| letter.is_ascii_digit() || "-./".contains(letter))
            || word.len() == 3 && word.chars().all(char::is_alphabetic)
    };
    words.all(|word| is_of_a_date(word.trim_end_matches(','))).then(|| match half {
        Some(half) => time_s % (DAY_S / 2.0) + if half.starts_with(['p', 'P']) { DAY_S / 2.0 } else { 0.0 },
        None => time_s,
    })
}

/// Parses hours, minutes and seconds. Some terminals put a third colon before the milliseconds.
fn clock_s(word: &str) -> Option<f64> {
    let mut parts = word.splitn(3, ':');
    let mut whole = || parts.next()?.parse::<u32>().ok().map(f64::from);
    let (hours, minutes) = (whole()?, whole()?);
    let seconds = match parts.next()?.split_once(':') {
        Some((seconds, milliseconds)) if milliseconds.len() == 3 => format!("{seconds}.{milliseconds}"),
        Some(_) => return None,
        None => word.rsplit(':').next()?.to_owned(),
    };
    let seconds = number(&seconds).filter(|seconds| (0.0..61.0).contains(seconds) && minutes < 60.0)?;
    Some(hours * HOUR_S + minutes * 60.0 + seconds)
}

/// Converts one log's written times to seconds. Dates and times of day are measured from the first one.
#[derive(Debug, Default)]
pub struct LogClock {
    first_date: Option<Timestamp>,
    zero_s: Option<f64>,
    last_s: f64,
}

impl LogClock {
    pub fn seconds(&mut self, time: WrittenTime) -> f64 {
        match time {
            WrittenTime::Duration(seconds) => seconds,
            WrittenTime::Date(date) => {
                date.duration_since(*self.first_date.get_or_insert(date)).as_secs_f64()
            }
            WrittenTime::OfDay(of_day_s) => {
                // A log that begins in hour zero is taken to be a stopwatch, which already has its own zero.
                let zero_s = self.zero_s.get_or_insert(if of_day_s < HOUR_S { 0.0 } else { of_day_s });
                if std::mem::replace(&mut self.last_s, of_day_s) - of_day_s > DAY_S / 2.0 {
                    *zero_s -= DAY_S;
                }
                ((of_day_s - *zero_s) * 1e9).round() / 1e9
            }
        }
    }
}
