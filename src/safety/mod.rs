//! States, limits, and the table of faults and responses. Pure.
