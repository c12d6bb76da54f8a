//! The daemon: its HTTP and WebSocket API, and the console's files.
