//! The package's build script. `include_dir!` cannot tell Cargo which files it read.

fn main() {
    println!("cargo::rerun-if-changed=configs");
    println!("cargo::rerun-if-changed=src/daemon/console");
}
