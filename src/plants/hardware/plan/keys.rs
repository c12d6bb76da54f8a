//! Helpers for validating the devices' settings.

use crate::settings::Problem;

pub fn missing(key: impl Into<String>, remedy: impl Into<String>) -> Problem {
    Problem::new(key, "it is not set", remedy)
}

/// Refuses the first key that is set although `protocol` would ignore it.
pub fn refuse_unused(
    section: &str,
    protocol: impl std::fmt::Display,
    keys: &[(&str, bool)],
) -> Result<(), Problem> {
    match keys.iter().find(|(_, unused)| *unused) {
        Some((key, _)) => {
            let what = format!("protocol \"{protocol}\" has no use for it");
            Err(Problem::new(format!("{section}.{key}"), what, "remove it, or change the protocol"))
        }
        None => Ok(()),
    }
}

/// Appends the default port to a host that has none.
pub fn with_port(host: &str, port: u16) -> String {
    if host.contains(':') { host.to_owned() } else { format!("{host}:{port}") }
}
