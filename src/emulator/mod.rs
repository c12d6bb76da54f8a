//! The twin, served over a pty, UDP and Modbus.
