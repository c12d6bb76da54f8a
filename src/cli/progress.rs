//! Progress on a terminal. Elsewhere nothing is drawn, and whatever is dropped leaves no trace.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// For a bar that shows a share of the work.
pub const STEPS: u64 = 1000;

pub fn bar(steps: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(steps).with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear)
}

pub fn of_runs(runs: u64) -> ProgressBar {
    bar(runs, "[{bar:30}] {pos}/{len}, {eta} left  {wide_msg}")
}

/// Takes how much of the work is done, from 0 to 1.
pub fn of_work(work: String) -> impl Fn(f64) {
    let bar = bar(STEPS, "[{bar:30}] {percent:>3}% {wide_msg}").with_message(work);
    move |done| bar.set_position((done * STEPS as f64) as u64)
}

/// For work that cannot tell how far it is.
pub fn busy<T>(name: &'static str, work: impl FnOnce() -> T) -> T {
    let spinner = ProgressBar::new_spinner().with_message(name).with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(100));
    work()
}
