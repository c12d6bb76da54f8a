//! Answers Modbus requests from the emulated devices' registers, over any transport.

use firmware_protocol::load::Reading;

use super::exception::Exception;
use super::simulation::Simulation;
use crate::plants::hardware::plan::BusPlan;
use crate::settings::ModbusTable;
use crate::signals::Device;

const MAX_READ_REGISTERS: u16 = 125;

impl Simulation {
    /// The reply to a request. Neither includes the unit ID or the checksum.
    pub fn answer(&mut self, bus: &BusPlan, unit: u8, request: &[u8]) -> Vec<u8> {
        let function = request.first().copied().unwrap_or(0);
        match self.serve(bus, unit, request) {
            Ok(data) => [&[function], &data[..]].concat(),
            Err(exception) => vec![function | 0x80, exception as u8],
        }
    }

    fn serve(&mut self, bus: &BusPlan, unit: u8, request: &[u8]) -> Result<Vec<u8>, Exception> {
        let [function, a, b, c, d, ref rest @ ..] = *request else { return Err(Exception::IllegalFunction) };
        let (address, operand) = (u16::from_be_bytes([a, b]), u16::from_be_bytes([c, d]));
        let table = match (function, rest) {
            (1, []) => ModbusTable::Coil,
            (2, []) => ModbusTable::DiscreteInput,
            (3, []) => ModbusTable::HoldingRegister,
            (4, []) => ModbusTable::InputRegister,
            (6, []) => return self.write(bus, unit, address, &[operand]).map(|()| vec![a, b, c, d]),
            (16, [_, bytes @ ..]) if operand > 0 && bytes.len() == 2 * usize::from(operand) => {
                let words: Vec<_> = bytes.as_chunks().0.iter().copied().map(u16::from_be_bytes).collect();
                return self.write(bus, unit, address, &words).map(|()| vec![a, b, c, d]);
            }
            (1..=4 | 6 | 16, _) => return Err(Exception::IllegalValue),
            _ => return Err(Exception::IllegalFunction),
        };
        if !(1..=MAX_READ_REGISTERS).contains(&operand) {
            return Err(Exception::IllegalValue);
        }
        let drive = bus.drives.iter().find(|drive| drive.unit == unit);
        if drive.is_some_and(|drive| self.drives[drive.index()].refuses_read(address, &self.injections)) {
            return Err(Exception::DeviceFailure);
        }
        let values = (0..operand).map(|offset| self.read(bus, unit, table, address.checked_add(offset)?));
        let values: Vec<_> = values.collect::<Option<_>>().ok_or(Exception::IllegalAddress)?;
        let pack = |bits: &[u16]| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit != 0));
        let bytes: Vec<_> = match table.holds_bits() {
            true => values.chunks(8).map(pack).collect(),
            false => values.into_iter().flat_map(u16::to_be_bytes).collect(),
        };
        Ok([&[bytes.len() as u8], &bytes[..]].concat())
    }

    fn read(&self, bus: &BusPlan, unit: u8, table: ModbusTable, address: u16) -> Option<u16> {
        let of_device = |device: Device| match device {
            Device::Inputs => self.read_inputs(bus, table, address),
            _ if table != ModbusTable::HoldingRegister => None,
            Device::LoadCell => {
                let (layout, mut buffer) = (bus.transmitter.as_ref()?.layout, [0; 8]);
                // A layout that cannot represent "not finite" reports an overload instead, and vice versa.
                let sayable = [self.load_cell.latest, Reading::Overload, Reading::NotFinite].into_iter();
                let words = sayable
                    .filter_map(|reading| Some(layout.encode(reading, &mut buffer).ok()?.to_vec()))
                    .next()?;
                words.get(usize::from(address.checked_sub(layout.address())?)).copied()
            }
            _ => {
                self.drives.iter().find(|drive| drive.plan.device == device)?.read(address, &self.injections)
            }
        };
        bus.units()
            .filter(|own| own.1 == unit)
            .filter_map(|(device, _)| of_device(device))
            .reduce(|a, b| a | b)
    }

    fn read_inputs(&self, bus: &BusPlan, table: ModbusTable, address: u16) -> Option<u16> {
        let inputs = bus.inputs.as_ref()?;
        [(inputs.emergency_stop, self.interlocks.emergency_stop), (inputs.air_low, self.interlocks.air_low)]
            .into_iter()
            .filter_map(|(contact, is_tripped)| {
                let contact =
                    contact.filter(|contact| (contact.table, contact.address) == (table, address))?;
                Some(u16::from(is_tripped != contact.normally_closed) << contact.bit)
            })
            .reduce(|a, b| a | b)
    }

    fn write(&mut self, bus: &BusPlan, unit: u8, address: u16, words: &[u16]) -> Result<(), Exception> {
        let plan = bus.drives.iter().find(|drive| drive.unit == unit).ok_or(Exception::IllegalAddress)?;
        self.drives[plan.index()].write(address, words, &mut self.injections)
    }
}
