//! Steps to requests, over time. Pure.

mod director;

pub use director::*;
