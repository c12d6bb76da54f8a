//! Progress on a terminal. Elsewhere nothing is drawn, and whatever is dropped leaves no trace.

use std::time::Duration;

use console::Term;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use super::stderr::Stderr;

/// For a bar that shows a share of the work.
pub const STEPS: u64 = 1000;
const REDRAWS_HZ: u8 = 20;

pub fn bar(steps: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    on_stderr(ProgressBar::new(steps)).with_style(style.progress_chars("=> "))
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
    let spinner = on_stderr(ProgressBar::new_spinner()).with_message(name);
    spinner.enable_steady_tick(Duration::from_millis(100));
    work()
}

fn on_stderr(bar: ProgressBar) -> ProgressBar {
    let terminal = Term::read_write_pair(std::io::stdin(), Stderr);
    bar.set_draw_target(ProgressDrawTarget::term(terminal, REDRAWS_HZ));
    bar.with_finish(ProgressFinish::AndClear)
}
