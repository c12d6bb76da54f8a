//! Finds the binary under test.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

/// The root of the checkout.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// `TIPTILT_BIN`, or else the checkout's own binary, brought up to date once.
pub fn binary() -> &'static Path {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| match std::env::var_os("TIPTILT_BIN") {
        Some(path) => repository().join(path),
        None => build(),
    });
    &BINARY
}

fn build() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--workspace", "--message-format=json-render-diagnostics"]);
    // Build scripts watch the variables that Cargo sets for a test, and would run again.
    for (name, _) in std::env::vars_os() {
        if name
            .to_str()
            .is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
        {
            cargo.env_remove(name);
        }
    }
    let output = cargo.current_dir(repository()).stderr(Stdio::inherit()).output().expect("cargo starts");
    assert!(output.status.success(), "tiptilt does not build");
    (serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten())
        .filter(|message| message["target"]["name"] == "tiptilt")
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .expect("cargo names the binary")
}
