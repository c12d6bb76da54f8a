//! What the commands that read recordings share.

use std::fmt::Display;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{Failure, output};
use crate::recording::RecordingError;

impl From<RecordingError> for Failure {
    fn from(error: RecordingError) -> Self {
        Self::bad_input(error)
    }
}

/// Says what is missing from a recording, whatever the log level.
pub fn warn(name: impl Display, warnings: &[String]) {
    warnings.iter().for_each(|warning| output::notice(format_args!("warning: {name}: {warning}")));
}

/// Takes how much of the work is done, from 0 to 1. It shows only on a terminal, until it is dropped.
pub fn progress(work: String) -> impl Fn(f64) {
    const STEPS: u32 = 1000;
    let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(STEPS.into())
        .with_style(style)
        .with_message(work)
        .with_finish(ProgressFinish::AndClear);
    move |done| bar.set_position((done * f64::from(STEPS)) as u64)
}

/// Shows a spinner on a terminal, for work that cannot tell how far it is.
pub fn busy<T>(name: &'static str, work: impl FnOnce() -> T) -> T {
    let spinner = ProgressBar::new_spinner().with_message(name).with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(100));
    work()
}
