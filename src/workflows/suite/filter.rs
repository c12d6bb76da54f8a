//! Chooses scenarios by name and tag.

use super::discovery::Entry;
use crate::settings::suggest;

#[derive(Debug, Clone, Default, clap::Args)]
pub struct Filter {
    /// Only scenarios whose name or file name contains this, where * is any text; may be repeated
    #[arg(long = "name", value_name = "TEXT")]
    names: Vec<String>,
    /// Only scenarios with one of these tags; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Leave out scenarios with this tag; may be repeated
    #[arg(long = "skip-tag", value_name = "TAG")]
    skipped_tags: Vec<String>,
}

impl Filter {
    /// Refuses a name or tag that matches nothing, since a slip must not shrink a suite unseen.
    pub fn choose(&self, mut entries: Vec<Entry>) -> Result<Vec<Entry>, String> {
        if let Some(name) = self.names.iter().find(|name| !entries.iter().any(|entry| is_named(entry, name)))
        {
            return Err(format!("--name {name}: no scenario's name contains this; see them all with --list"));
        }
        let mut known: Vec<_> = entries.iter().flat_map(|entry| &entry.tags).map(String::as_str).collect();
        known.sort_unstable();
        known.dedup();
        if let Some(tag) = self.tags.iter().find(|tag| !known.contains(&tag.as_str())) {
            let remedy = suggest(tag, &known);
            return Err(format!("--tag {tag}: no scenario has this tag; {remedy}"));
        }
        entries.retain(|entry| {
            let has_any = |tags: &[String]| tags.iter().any(|tag| entry.tags.contains(tag));
            (self.names.is_empty() || self.names.iter().any(|name| is_named(entry, name)))
                && (self.tags.is_empty() || has_any(&self.tags))
                && !has_any(&self.skipped_tags)
        });
        if entries.is_empty() {
            return Err("no scenario passes all the filters; loosen --name, --tag or --skip-tag".to_owned());
        }
        Ok(entries)
    }
}

fn is_named(entry: &Entry, pattern: &str) -> bool {
    let file = entry.path.file_name().unwrap_or_default().to_string_lossy();
    [entry.name.as_str(), &file]
        .into_iter()
        .any(|name| pattern.split('*').try_fold(name, |rest, part| Some(rest.split_once(part)?.1)).is_some())
}
