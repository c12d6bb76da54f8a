//! The `--jobs` option, which `test` and `sweep` share.

use super::Failure;
use crate::workflows::Batch;

#[derive(clap::Args)]
pub struct BatchOptions {
    /// How many twin runs execute in parallel [default: one for each processor]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

impl BatchOptions {
    pub fn start(&self) -> Result<Batch, Failure> {
        Ok(Batch::new(self.jobs.map(usize::from))?)
    }
}
