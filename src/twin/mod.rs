//! The simulated bench: table, floater, tether, spool and sensors. Pure and seeded.
