//! Real devices: transports, sensor drivers, the Modbus bus and drive profiles.
