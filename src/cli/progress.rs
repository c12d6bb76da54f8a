//! Progress bars. They are drawn only on a terminal, and are erased when dropped.

use std::time::Duration;

use console::Term;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use super::stderr::Stderr;

/// The number of steps in a bar that shows a fraction of the work.
pub const STEPS: u64 = 1000;
const REDRAWS_HZ: u8 = 20;

pub fn bar(steps: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    on_stderr(ProgressBar::new(steps)).with_style(style.progress_chars("=> "))
}

pub fn of_runs(runs: u64) -> ProgressBar {
    bar(runs, "[{bar:30}] {pos}/{len}, {eta} left  {wide_msg}")
}

/// Starts a progress bar, and returns a callback that takes the fraction done, from 0 to 1.
pub fn of_work(work: String) -> impl Fn(f64) {
    let bar = bar(STEPS, "[{bar:30}] {percent:>3}% {wide_msg}").with_message(work);
    move |done| bar.set_position((done * STEPS as f64) as u64)
}

/// Shows a spinner during work whose progress is unknown.
pub fn busy<T>(name: &'static str, work: impl FnOnce() -> T) -> T {
    let spinner = on_stderr(ProgressBar::new_spinner()).with_message(name);
    spinner.enable_steady_tick(Duration::from_millis(100));
    work()
}

fn on_stderr(bar: ProgressBar) -> ProgressBar {
    let terminal = Term::read_write_pair(std::io::stdin(), Stderr);
    bar.set_draw_target(ProgressDrawTarget::term(terminal, REDRAWS_HZ));
    bar.with_finish(ProgressFinish::AndClear)
}
