//! The serial ports and Modbus buses that connect the devices.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

/// A serial port.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SerialLine {
    /// The port's path, such as `/dev/ttyUSB0`. A name under `/dev/serial/by-id` survives replugging.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub port: Option<String>,
    /// The baud rate. The default is that of the protocol or drive profile.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 300, max = 4_000_000))]
    pub baud: Option<u32>,
    /// Data bits, parity and stop bits. The default is that of the protocol or drive profile.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub framing: Option<Framing>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
pub enum Framing {
    #[default]
    #[serde(rename = "8N1")]
    #[strum(to_string = "8N1")]
    EightNoneOne,
    #[serde(rename = "8N2")]
    #[strum(to_string = "8N2")]
    EightNoneTwo,
    #[serde(rename = "8E1")]
    #[strum(to_string = "8E1")]
    EightEvenOne,
    #[serde(rename = "8O1")]
    #[strum(to_string = "8O1")]
    EightOddOne,
    #[serde(rename = "7E1")]
    #[strum(to_string = "7E1")]
    SevenEvenOne,
    #[serde(rename = "7O1")]
    #[strum(to_string = "7O1")]
    SevenOddOne,
}

impl Framing {
    /// The bits on the wire for each byte, including the start, parity and stop bits.
    pub fn bits_per_byte(self) -> f64 {
        match self {
            Self::EightNoneOne | Self::SevenEvenOne | Self::SevenOddOne => 10.0,
            Self::EightNoneTwo | Self::EightEvenOne | Self::EightOddOne => 11.0,
        }
    }
}

/// A Modbus bus: RTU on a `port`, or TCP to an `address`. Devices that name the same one share it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModbusLink {
    #[serde(flatten)]
    pub serial: SerialLine,
    /// Host and port of a Modbus TCP device or gateway, such as `192.168.1.20:502`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// The `address` is a serial server, which passes RTU frames as they are. `baud` then describes its line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rtu_over_tcp: Option<bool>,
    /// How long a reply may take, beyond its time on the wire. The default is 0.05.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0.002, max = 2))]
    pub timeout_s: Option<f64>,
    /// The silence between two RTU frames, if a device needs more than its profile says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 0.1))]
    pub gap_s: Option<f64>,
    /// The RS-485 adapter echoes every byte that it sends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub echo: Option<bool>,
}

impl ModbusLink {
    pub fn names_a_bus(&self) -> bool {
        self.serial.port.is_some() || self.address.is_some()
    }

    /// This link, with whatever it leaves out taken from `shared`.
    pub fn or(&self, shared: &Self) -> Self {
        let bus = if self.names_a_bus() { self } else { shared };
        Self {
            serial: SerialLine {
                port: bus.serial.port.clone(),
                baud: self.serial.baud.or(shared.serial.baud),
                framing: self.serial.framing.or(shared.serial.framing),
            },
            address: bus.address.clone(),
            rtu_over_tcp: self.rtu_over_tcp.or(bus.rtu_over_tcp),
            timeout_s: self.timeout_s.or(shared.timeout_s),
            gap_s: self.gap_s.or(shared.gap_s),
            echo: self.echo.or(shared.echo),
        }
    }
}

/// Which half of a 32-bit value is in the lower register.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WordOrder {
    #[default]
    HighFirst,
    LowFirst,
}

/// One of the four address spaces of a Modbus device.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ModbusTable {
    /// Coils, read with function 1.
    Coil,
    /// Discrete inputs, read with function 2.
    DiscreteInput,
    /// Holding registers, read with function 3.
    #[default]
    HoldingRegister,
    /// Input registers, read with function 4.
    InputRegister,
}

impl ModbusTable {
    pub fn holds_bits(self) -> bool {
        matches!(self, Self::Coil | Self::DiscreteInput)
    }
}
