//! The package's build script.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

/// The source folders whose hash identifies the controller's version: the controller, and the modules that it
/// uses.
const LAW_SOURCES: [&str; 3] = ["src/controller", "src/settings", "src/signals"];

fn main() -> io::Result<()> {
    // `include_dir!` cannot tell Cargo which files it read.
    println!("cargo::rerun-if-changed=configs");
    println!("cargo::rerun-if-changed=src/daemon/console");

    let mut fingerprint = DefaultHasher::new();
    for folder in LAW_SOURCES {
        println!("cargo::rerun-if-changed={folder}");
        hash_source(Path::new(folder), &mut fingerprint)?;
    }
    println!("cargo::rustc-env=TIPTILT_LAWS={:016x}", fingerprint.finish());
    Ok(())
}

fn hash_source(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_dir() {
        let mut paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        paths.iter().try_for_each(|path| hash_source(path, hasher))?;
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        fs::read(path)?.hash(hasher);
    }
    Ok(())
}
