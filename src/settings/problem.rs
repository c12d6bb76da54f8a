//! Something wrong with one setting, and where it was written.

use std::fmt;

/// An error in one setting. Validation knows only the key, and the loader adds the file and line.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub struct Problem {
    /// The key, such as `table.lag_s` or `step[2].target_m`, with indices from 0. It is empty for a whole
    /// file.
    pub key: String,
    /// What is wrong, including the offending value.
    pub what: String,
    pub remedy: String,
}

impl Problem {
    pub fn new(key: impl Into<String>, what: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { key: key.into(), what: what.into(), remedy: remedy.into() }
    }

    pub fn at(self, place: impl fmt::Display) -> SettingsError {
        SettingsError { place: place.to_string(), problem: self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.key.is_empty() {
            write!(f, "{}: ", self.key)?;
        }
        write!(f, "{}; {}", self.what, self.remedy)
    }
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct SettingsError {
    /// Where the setting was written, such as `bench.toml:12`, `--set table.lag_s=x` or a variable's name.
    pub place: String,
    pub problem: Problem,
}

/// The known name that `typed` was most likely meant to be: one with a typo, or without its unit suffix.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.chars().take(80).flat_map(char::to_lowercase).collect();
    known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&typed, &name.to_lowercase()), name))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// A remedy for a name that is not among the `known`.
pub fn suggest(typed: &str, known: &[&str]) -> String {
    match nearest(typed, known.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None if known.is_empty() => "remove it".to_owned(),
        None => format!("use one of {}", known.join(", ")),
    }
}
