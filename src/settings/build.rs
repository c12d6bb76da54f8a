//! The package's build script.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

/// The source folders whose hash identifies the controller's version: the controller, and the modules that it
/// uses.
const LAW_SOURCES: [&str; 3] = ["src/controller", "src/settings", "src/signals"];
/// The linker script that gathers the cycle's code into one section.
const CYCLE_SCRIPT: &str = "src/session/runtime/cycle_code.ld";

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
    lay_out_cycle()
}

/// Has the linker keep the cycle's code and constants close together, where it can be prefetched.
fn lay_out_cycle() -> io::Result<()> {
    println!("cargo::rerun-if-changed={CYCLE_SCRIPT}");
    println!("cargo::rustc-check-cfg=cfg(has_cycle_section)");
    // Cargo corrects a path into its own folder when a checkout is moved, but no other.
    let script = Path::new(&variable("OUT_DIR")).join("cycle_code.ld");
    fs::copy(CYCLE_SCRIPT, &script)?;
    // Above level 0, lld merges equal constants, which scatters each function's over many pages.
    let arguments = [format!("-T{}", script.display()), "-Wl,-O0".into()];
    if variable("CARGO_CFG_TARGET_ARCH") == "x86_64" && can_link_with(&arguments)? {
        arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg={argument}"));
        println!("cargo::rustc-cfg=has_cycle_section");
    }
    Ok(())
}

/// Whether an empty program links with these arguments. GNU ld and lld read linker scripts, but mold does not.
fn can_link_with(arguments: &[String]) -> io::Result<bool> {
    let folder = variable("OUT_DIR");
    let source = Path::new(&folder).join("empty.rs");
    fs::write(&source, "fn main() {}")?;
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(source).args(["--out-dir", &folder, "--target", &variable("TARGET")]);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
    rustc.args(arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
    Ok(rustc.output()?.status.success())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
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
