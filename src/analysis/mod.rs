//! Checks, comparison, identification and reports.
