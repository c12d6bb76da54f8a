//! PID, LQR, the estimator, orbit emulation and gain design. Pure.
