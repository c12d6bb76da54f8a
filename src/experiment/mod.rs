//! Preflight and the assembly of a run, for the server and the command line alike.
