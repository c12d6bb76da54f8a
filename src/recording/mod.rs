//! Recordings: MCAP in and out, CSV in and out.
