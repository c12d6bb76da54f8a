//! The shell command that repeats one run of a sweep.

use std::path::Path;

use super::definition::{RunInputs, SweepDefinition};

impl SweepDefinition {
    pub(super) fn command(&self, inputs: &RunInputs) -> String {
        let mut words = Vec::new();
        if !self.variables.is_empty() {
            words.push("env".to_owned());
            words.extend(self.variables.iter().map(|(name, value)| format!("{name}={value}")));
        }
        words.extend(["tiptilt".to_owned(), "run".to_owned(), argument(&self.scenario)]);
        words.extend(["--seed".to_owned(), inputs.seed.to_string()]);
        words.extend(self.bench.iter().flat_map(|bench| ["--bench".to_owned(), argument(bench)]));
        words.extend(self.allow_unstable.then(|| "--allow-unstable".to_owned()));
        let assignments = self.set.iter().cloned().chain(self.assignments(inputs));
        words.extend(assignments.flat_map(|assignment| ["--set".to_owned(), assignment]));
        // Only a NUL cannot be quoted, and no argument or variable can contain one.
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
    }
}

/// Formats a path so that it cannot be mistaken for a flag.
fn argument(path: &Path) -> String {
    let text = path.display().to_string();
    if text.starts_with('-') { format!("./{text}") } else { text }
}
