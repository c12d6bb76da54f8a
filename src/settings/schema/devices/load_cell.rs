//! The tension sensor.

use firmware_protocol::load::Preset;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::{ModbusLink, WordOrder};
use crate::settings::LoadCellModel;

/// The tension sensor. Without a `protocol`, it is only modelled, and no real device is read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LoadCell {
    #[serde(flatten)]
    pub model: LoadCellModel,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub protocol: Option<LoadCellProtocol>,
    #[serde(flatten)]
    pub link: ModbusLink,
    /// The local UDP address that readings are sent to, in place of a `port`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listen: Option<String>,
    /// The unit of a reading that does not state its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<ForceUnit>,
    /// The reading with no load: in newtons, or in counts if that is the unit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tare: Option<f64>,
    /// The calibration factor: tension = (reading - tare) × scale. It is required for counts, and defaults to
    /// 1 for any other unit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scale: Option<f64>,
    /// For a text protocol, the text before the number. Lines without it are not readings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prefix: Option<String>,
    /// For a text protocol, the field that holds the number, counting from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = 63))]
    pub field: Option<u8>,
    /// For a text protocol, the field separator. The default is a comma, and a space means any run of blanks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub separator: Option<char>,
    /// For a text protocol, a character that ends each reading, for an indicator that sends no line ending.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub terminator: Option<char>,
    /// For a text protocol, the command that is sent once to start the stream, including its line ending.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start: Option<String>,
    /// For a text protocol, the command that is sent at `rate_hz` to request each reading, including its line
    /// ending.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub poll: Option<String>,
    /// For Modbus, the transmitter's unit id. The default is 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 255))]
    pub unit_id: Option<u8>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub register: Option<LoadRegister>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum LoadCellProtocol {
    /// A number on each line, as `prefix`, `field` and `unit` describe.
    Text,
    /// The example sketch of bogde's HX711 library, in raw counts.
    Hx711Bogde,
    /// The example sketch of olkal's HX711_ADC library.
    Hx711Olkal,
    /// The example sketches of Tillaart's HX711 library.
    Hx711Tillaart,
    /// SparkFun OpenScale.
    Openscale,
    /// Mettler Toledo balances.
    MtSics,
    /// A&D balances.
    AdStandard,
    /// Mark-10 force gauges.
    #[serde(rename = "mark-10")]
    #[strum(to_string = "mark-10")]
    Mark10,
    /// The binary frames of a lab's own sensor board.
    Framed,
    /// A Modbus transmitter, as `register` describes.
    Modbus,
    /// Laumas Modbus transmitters.
    Laumas,
}

impl LoadCellProtocol {
    pub fn preset(self) -> Option<Preset> {
        let name = self.to_string();
        Preset::ALL.iter().copied().find(|preset| preset.name() == name)
    }

    /// The delay of the instrument's own filter at its factory settings, where that is known.
    pub fn usual_delay_s(self, rate_hz: f64) -> Option<f64> {
        Some(self.preset()?.defaults().delay_samples? / rate_hz)
    }

    pub fn is_modbus(self) -> bool {
        matches!(self, Self::Modbus | Self::Laumas)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ForceUnit {
    #[serde(rename = "N")]
    Newton,
    #[serde(rename = "mN")]
    Millinewton,
    G,
    Kg,
    Lb,
    Oz,
    /// Raw ADC counts, which need a `scale`.
    Counts,
}

/// Where a Modbus transmitter keeps its reading.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LoadRegister {
    /// The first of two holding registers, as on the wire, counting from 0.
    pub address: u16,
    #[serde(rename = "type")]
    pub number: NumberType,
    pub word_order: WordOrder,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NumberType {
    #[default]
    I32,
    F32,
}
