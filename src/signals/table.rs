//! The signals of one run.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{MAX_SIGNALS, NameTooLong, Signal, SignalName};

/// The list of a run's signals: the built-in ones and then the added ones, in the order of an export's
/// columns. It is fixed before a run, stored in the recording's header, and cheap to clone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(into = "Vec<StoredSignal>", try_from = "Vec<StoredSignal>")]
pub struct SignalTable(Arc<Vec<(Signal, String)>>);

#[derive(Debug, thiserror::Error)]
pub enum SignalError {
    #[error(transparent)]
    TooLong(#[from] NameTooLong),
    #[error("{0:?} cannot name a signal; begin with a letter, and use only letters, digits and `_`")]
    Malformed(SignalName),
    #[error("the name {0} is taken; choose another")]
    Taken(SignalName),
    #[error("there is no room for {0}, because a run has at most {MAX_SIGNALS} signals; log fewer")]
    Full(SignalName),
}

impl Default for SignalTable {
    /// A table of the built-in signals only.
    fn default() -> Self {
        let meanings = Signal::MEANINGS.iter().map(|meaning| (*meaning).to_owned());
        Self(Arc::new(Signal::BUILT_IN.iter().copied().zip(meanings).collect()))
    }
}

impl SignalTable {
    /// Appends a signal. The names that it accepts need no quoting in JSON or CSV.
    pub fn add(&mut self, name: &str, meaning: &str) -> Result<Signal, SignalError> {
        let name: SignalName = name.parse()?;
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        if !name.starts_with(|first: char| first.is_ascii_alphabetic()) || !name.chars().all(is_plain) {
            return Err(SignalError::Malformed(name));
        }
        // These two names are reserved, because messages carry the clock beside the signals.
        if self.find(name).is_some() || matches!(&*name, "clock_s" | "timestamp") {
            return Err(SignalError::Taken(name));
        }
        if self.0.len() == MAX_SIGNALS {
            return Err(SignalError::Full(name));
        }
        let signal = Signal { name, column: self.0.len() as u8 };
        Arc::make_mut(&mut self.0).push((signal, meaning.to_owned()));
        Ok(signal)
    }

    /// Appends those of another table's signals that this one lacks, while there is room.
    pub fn include(&mut self, other: &Self) {
        other.described().for_each(|(signal, meaning)| _ = self.add(signal.name(), meaning));
    }

    pub fn find(&self, name: impl Into<SignalName>) -> Option<Signal> {
        let name = name.into();
        self.iter().find(|signal| signal.name == name)
    }

    pub fn iter(&self) -> impl Iterator<Item = Signal> + Clone {
        self.0.iter().map(|(signal, _)| *signal)
    }

    /// The signals that are not built in.
    pub fn added(&self) -> impl Iterator<Item = Signal> {
        self.iter().skip(Signal::BUILT_IN.len())
    }

    /// Each signal with its meaning.
    pub fn described(&self) -> impl Iterator<Item = (Signal, &str)> {
        self.0.iter().map(|(signal, meaning)| (*signal, meaning.as_str()))
    }
}

#[derive(Serialize, Deserialize)]
struct StoredSignal {
    name: SignalName,
    unit: String,
    meaning: String,
}

impl From<SignalTable> for Vec<StoredSignal> {
    fn from(table: SignalTable) -> Self {
        let store = |(signal, meaning): (Signal, &str)| StoredSignal {
            name: signal.name,
            unit: signal.unit().to_owned(),
            meaning: meaning.to_owned(),
        };
        table.described().map(store).collect()
    }
}

impl TryFrom<Vec<StoredSignal>> for SignalTable {
    type Error = SignalError;

    fn try_from(stored: Vec<StoredSignal>) -> Result<Self, SignalError> {
        let mut table = Self::default();
        for signal in stored.iter().filter(|signal| Signal::built_in(signal.name).is_none()) {
            table.add(&signal.name, &signal.meaning)?;
        }
        Ok(table)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::signals::Row;

    #[test]
    fn a_name_gives_its_unit() {
        let units = ["x_m", "vx_m_s", "disturbance_x_m_s2", "t_s", "yaw_deg", "true_link_0_n", "law_cost"]
            .map(|name| SignalName::literal(name).unit());
        assert_eq!(units, ["m", "m/s", "m/s²", "s", "°", "N", ""]);
    }

    #[test]
    fn a_name_that_would_break_a_file_or_hide_another_is_refused() {
        for name in ["", "a,b", "a\"b", "=1", "1st", "größe", "x_m", "clock_s", &"a".repeat(47)] {
            assert!(SignalTable::default().add(name, "").is_err(), "{name}");
        }
    }

    #[test]
    fn a_full_table_fits_a_row_and_takes_no_more() {
        let (mut table, mut row) = (SignalTable::default(), Row::default());
        for number in Signal::BUILT_IN.len()..MAX_SIGNALS {
            row[table.add(&format!("law_{number}"), "").unwrap()] = number as f64;
        }
        assert!(table.added().all(|signal| signal.name() == format!("law_{}", row[signal])));
        assert!(matches!(table.add("law_more", ""), Err(SignalError::Full(_))));
    }
}
