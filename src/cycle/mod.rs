//! One tick: estimate, supervise, control, limit. Pure.
