//! The load cell's address, its protocol, and the conversion of its readings to newtons.

use firmware_protocol::load::{
    self, Preset, RegisterLayout, RegisterType, Request, Sample, TextFormat, Unit,
};

use super::keys::{missing, refuse_unused};
use super::{SerialPort, Source};
use crate::settings::{ForceUnit, Framing, LoadCell, LoadCellProtocol, NumberType, Problem, WordOrder};

#[derive(Debug, Clone)]
pub struct LoadCellPlan {
    /// The cell's stream. It is `None` for a transmitter, which is on a Modbus bus.
    pub stream: Option<LoadStream>,
    /// The unit of a reading that does not state its own.
    pub unit: Unit,
    pub calibration: Calibration,
}

#[derive(Debug, Clone)]
pub struct LoadStream {
    pub source: Source,
    pub format: LoadFormat,
    pub start: Option<Vec<u8>>,
    pub poll: Option<Vec<u8>>,
    /// A byte that ends a reading, in addition to line endings.
    pub terminator: Option<u8>,
    pub period_s: f64,
}

#[derive(Debug, Clone)]
pub enum LoadFormat {
    Text(TextLine),
    Preset(Preset),
    Framed,
}

#[derive(Debug, Clone)]
pub struct TextLine {
    prefix: String,
    field: Option<(char, usize)>,
    unit: Unit,
}

impl TextLine {
    pub fn format(&self) -> TextFormat<'_> {
        let format = TextFormat::new(self.unit).with_prefix(&self.prefix);
        self.field.map_or(format, |(separator, index)| format.with_field(separator, index))
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Calibration {
    /// The factor, 1 or −1, that makes tension positive.
    sign: f64,
    tare: f64,
    pub scale: Option<f64>,
}

impl Calibration {
    /// Converts a sample to newtons. Counts without a scale are only tared.
    pub fn tension_n(&self, sample: Sample) -> f64 {
        (sample.value * self.reading_per(sample.unit) - self.tare) * self.scale.unwrap_or(1.0)
    }

    /// The value that an instrument reading in `unit` shows under `tension_n`.
    pub fn value(&self, tension_n: f64, unit: Unit) -> f64 {
        (tension_n / self.scale.unwrap_or(1.0) + self.tare) / self.reading_per(unit)
    }

    pub fn resolution_n(&self, sample: Sample) -> f64 {
        (sample.resolution * self.reading_per(sample.unit) * self.scale.unwrap_or(1.0)).abs()
    }

    pub fn gives_newtons_for(&self, unit: Unit) -> bool {
        unit != Unit::Counts || self.scale.is_some()
    }

    fn reading_per(&self, unit: Unit) -> f64 {
        self.sign * unit.newtons().unwrap_or(1.0)
    }
}

impl LoadCellPlan {
    pub fn new(cell: &LoadCell) -> Result<Option<Self>, Problem> {
        let Some(protocol) = cell.protocol else { return Ok(None) };
        let is_text = protocol == LoadCellProtocol::Text;
        let has_port = cell.link.serial.port.is_some() && !protocol.is_modbus();
        let unused = [
            ("prefix", cell.prefix.is_some() && !is_text),
            ("field", cell.field.is_some() && !is_text),
            ("separator", cell.separator.is_some() && !is_text),
            (
                "terminator",
                cell.terminator.is_some() && (protocol.is_modbus() || protocol == LoadCellProtocol::Framed),
            ),
            ("register", cell.register.is_some() && protocol != LoadCellProtocol::Modbus),
            ("unit_id", cell.unit_id.is_some() && !protocol.is_modbus()),
            ("address", cell.link.address.is_some() && !protocol.is_modbus()),
            ("listen", cell.listen.is_some() && protocol.is_modbus()),
            ("start", cell.start.is_some() && !has_port),
            ("poll", cell.poll.is_some() && !has_port),
        ];
        refuse_unused("load_cell", protocol, &unused)?;
        if cell.scale == Some(0.0) {
            return Err(Problem::new("load_cell.scale", "it is 0", "run `tiptilt calibrate load-cell`"));
        }
        let unit = reading_unit(cell, protocol)?;
        let sign = protocol.preset().map_or(1.0, |preset| preset.defaults().tension_sign);
        let stream = (!protocol.is_modbus()).then(|| LoadStream::new(cell, protocol, unit)).transpose()?;
        let calibration = Calibration { sign, tare: cell.tare.unwrap_or(0.0), scale: cell.scale };
        Ok(Some(Self { stream, unit, calibration }))
    }
}

impl LoadStream {
    fn new(cell: &LoadCell, protocol: LoadCellProtocol, unit: Unit) -> Result<Self, Problem> {
        let defaults = protocol.preset().map(Preset::defaults);
        let line = defaults.map_or((115_200, Framing::default()), |defaults| match defaults.framing {
            load::Framing::SevenEvenOne => (defaults.baud, Framing::SevenEvenOne),
            _ => (defaults.baud, Framing::EightNoneOne),
        });
        let source =
            Source::new("load_cell", SerialPort::new(&cell.link.serial, line), cell.listen.as_deref())?;
        let format = match (protocol, protocol.preset()) {
            (LoadCellProtocol::Framed, _) => LoadFormat::Framed,
            (_, Some(preset)) => LoadFormat::Preset(preset),
            (_, None) => {
                let field = (cell.field.is_some() || cell.separator.is_some())
                    .then(|| (cell.separator.unwrap_or(','), cell.field.unwrap_or(0).into()));
                LoadFormat::Text(TextLine { prefix: cell.prefix.clone().unwrap_or_default(), field, unit })
            }
        };
        let own = |text: &Option<String>| text.clone().map(String::into_bytes);
        let (start, poll) =
            match (defaults.map(|defaults| defaults.request), own(&cell.start), own(&cell.poll)) {
                (Some(Request::Start(bytes)), None, None) => (Some(bytes.to_vec()), None),
                (Some(Request::Poll(bytes)), None, None) => (None, Some(bytes.to_vec())),
                (_, start, poll) => (start, poll),
            };
        let terminator = cell.terminator.map(|end| {
            let refusal = || {
                Problem::new(
                    "load_cell.terminator",
                    format!("{end:?} is not one byte"),
                    "write it like \"\\u0003\"",
                )
            };
            u8::try_from(end).map_err(|_| refusal())
        });
        let terminator = terminator.transpose()?;
        Ok(Self { source, format, start, poll, terminator, period_s: 1.0 / cell.model.rate_hz })
    }
}

/// A Modbus transmitter's register layout, and the unit of its reading.
pub(super) fn transmitter_layout(cell: &LoadCell) -> Result<Option<(RegisterLayout, Unit)>, Problem> {
    let Some(protocol) = cell.protocol.filter(|protocol| protocol.is_modbus()) else { return Ok(None) };
    let layout = match (protocol, cell.register) {
        (LoadCellProtocol::Laumas, _) => RegisterLayout::LaumasGross,
        (_, Some(register)) => RegisterLayout::Value {
            address: register.address,
            kind: if register.number == NumberType::F32 { RegisterType::F32 } else { RegisterType::I32 },
            order: match register.word_order {
                WordOrder::HighFirst => load::WordOrder::HighFirst,
                WordOrder::LowFirst => load::WordOrder::LowFirst,
            },
        },
        (_, None) => {
            return Err(missing("load_cell.register", "say where the reading is, like { address = 7 }"));
        }
    };
    Ok(Some((layout, reading_unit(cell, protocol)?)))
}

fn reading_unit(cell: &LoadCell, protocol: LoadCellProtocol) -> Result<Unit, Problem> {
    let stated = cell.unit.map(|unit| match unit {
        ForceUnit::Newton => Unit::Newton,
        ForceUnit::Millinewton => Unit::Millinewton,
        ForceUnit::G => Unit::Gram,
        ForceUnit::Kg => Unit::Kilogram,
        ForceUnit::Lb => Unit::Pound,
        ForceUnit::Oz => Unit::Ounce,
        ForceUnit::Counts => Unit::Counts,
    });
    match (protocol, protocol.preset().map(|preset| preset.defaults().unit), stated) {
        (_, Some(own), Some(stated)) if own != stated => Err(Problem::new(
            "load_cell.unit",
            format!("protocol \"{protocol}\" reads in {}", own.symbol()),
            "remove it, or describe the lines with protocol \"text\"",
        )),
        (_, Some(unit), _) | (_, _, Some(unit)) => Ok(unit),
        (LoadCellProtocol::Text, ..) => {
            Err(missing("load_cell.unit", "give one, such as \"g\", \"N\" or \"counts\""))
        }
        (LoadCellProtocol::Framed, ..) => Ok(Unit::Newton),
        _ => Ok(Unit::Counts),
    }
}

/// The weight of a mass under standard gravity, which instruments that print grams assume.
pub fn weight_n(mass_g: f64) -> f64 {
    mass_g * Unit::Gram.newtons().unwrap_or_default()
}
