//! Something wrong with one setting.

/// Validation finds these knowing only keys. The loader adds the file and line.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{key}: {what}; {remedy}")]
pub struct Problem {
    /// Such as `table.lag_s` or `step[2].target_m`, counting from 0.
    pub key: String,
    /// What is wrong, with the value.
    pub what: String,
    pub remedy: String,
}

impl Problem {
    pub fn new(key: impl Into<String>, what: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { key: key.into(), what: what.into(), remedy: remedy.into() }
    }
}
