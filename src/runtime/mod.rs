//! The loop's thread, its queues and its timing.
