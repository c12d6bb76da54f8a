//! Dependencies between modules run one way.

use std::fs;
use std::path::{Path, PathBuf};

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

#[test]
fn a_module_uses_only_those_above_it_in_the_architecture_guide() {
    let rows = include_str!("../../docs/architecture.md").lines();
    let modules: Vec<&str> = rows.filter_map(|row| row.strip_prefix("| `src/")?.split('`').next()).collect();
    assert!(modules.len() > 10);
    for (index, module) in modules.iter().enumerate() {
        for path in sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(module)) {
            let text = fs::read_to_string(&path).unwrap();
            for below in &modules[index + 1..] {
                assert!(!text.contains(&format!("crate::{below}")), "{} uses {below}", path.display());
            }
        }
    }
}
