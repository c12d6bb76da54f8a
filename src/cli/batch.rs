//! What `test` and `sweep` share: their threads and their progress bar.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Failure;
use crate::experiment::Batch;

#[derive(clap::Args)]
pub struct BatchOptions {
    /// How many runs the twin plays at once [default: one for each processor]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

impl BatchOptions {
    pub fn start(&self) -> Result<Batch, Failure> {
        Ok(Batch::new(self.jobs.map(usize::from))?)
    }
}

/// Drawn on a terminal only.
pub fn progress_bar(runs: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("[{bar:30}] {pos}/{len}, {eta} left  {wide_msg}");
    ProgressBar::new(runs)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> "))
        .with_finish(ProgressFinish::AndClear)
}
