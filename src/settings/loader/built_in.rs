//! The files under `configs/`, compiled into the binary.

use std::path::Path;

use include_dir::{Dir, include_dir};

static CONFIGS: Dir = include_dir!("$CARGO_MANIFEST_DIR/configs");

/// A folder of `configs/`. Each TOML file in it is named by its stem.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BuiltIn(&'static str);

impl BuiltIn {
    pub const BENCHES: Self = Self("benches");
    pub const DRIVES: Self = Self("drives");
    pub const MAPPINGS: Self = Self("mappings");
    pub const SCENARIOS: Self = Self("scenarios");

    /// Each file's name and text, in order of name.
    pub fn all(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        CONFIGS.get_dir(self.0).into_iter().flat_map(Dir::files).filter_map(|file| {
            Some((file.path().file_name()?.to_str()?.strip_suffix(".toml")?, file.contents_utf8()?))
        })
    }

    /// The text of the built-in file that `path` names, unless a real file of that name exists.
    pub fn named_by(self, path: &Path) -> Option<&'static str> {
        self.text(path.to_str()?).filter(|_| !path.is_file())
    }

    pub fn text(self, name: &str) -> Option<&'static str> {
        self.all().find(|(known, _)| *known == name).map(|(_, text)| text)
    }
}
