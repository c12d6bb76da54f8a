//! Chooses scenarios by name and tag.

use super::discovery::ScenarioFile;
use crate::settings::suggest;

#[derive(Debug, Clone, Default, clap::Args)]
pub struct ScenarioFilter {
    /// Run only scenarios whose name or file name contains this text, in which * matches anything; may be
    /// repeated
    #[arg(long = "name", value_name = "TEXT")]
    names: Vec<String>,
    /// Run only scenarios with one of these tags; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Skip scenarios with this tag; may be repeated
    #[arg(long = "skip-tag", value_name = "TAG")]
    skipped_tags: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum FilterError {
    #[error("--name {0}: no scenario's name contains this; see them all with --list")]
    UnknownName(String),
    #[error("--tag {tag}: no scenario has this tag; {remedy}")]
    UnknownTag { tag: String, remedy: String },
    #[error("no scenario passes all the filters; loosen --name, --tag or --skip-tag")]
    NothingLeft,
}

impl ScenarioFilter {
    /// Applies the filter. A name or tag that matches nothing is an error, so that a typo cannot silently
    /// shrink a suite.
    pub fn choose(&self, mut scenarios: Vec<ScenarioFile>) -> Result<Vec<ScenarioFile>, FilterError> {
        if let Some(name) =
            self.names.iter().find(|name| !scenarios.iter().any(|scenario| is_named(scenario, name)))
        {
            return Err(FilterError::UnknownName(name.clone()));
        }
        let mut known: Vec<_> =
            scenarios.iter().flat_map(|scenario| &scenario.tags).map(String::as_str).collect();
        known.sort_unstable();
        known.dedup();
        if let Some(tag) = self.tags.iter().find(|tag| !known.contains(&tag.as_str())) {
            return Err(FilterError::UnknownTag { tag: tag.clone(), remedy: suggest(tag, &known) });
        }
        scenarios.retain(|scenario| {
            let has_any = |tags: &[String]| tags.iter().any(|tag| scenario.tags.contains(tag));
            (self.names.is_empty() || self.names.iter().any(|name| is_named(scenario, name)))
                && (self.tags.is_empty() || has_any(&self.tags))
                && !has_any(&self.skipped_tags)
        });
        if scenarios.is_empty() {
            return Err(FilterError::NothingLeft);
        }
        Ok(scenarios)
    }
}

fn is_named(scenario: &ScenarioFile, pattern: &str) -> bool {
    let file = scenario.path.file_name().unwrap_or_default().to_string_lossy();
    [scenario.name.as_str(), &file]
        .into_iter()
        .any(|name| pattern.split('*').try_fold(name, |rest, part| Some(rest.split_once(part)?.1)).is_some())
}
