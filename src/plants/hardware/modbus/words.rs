//! Conversion between numbers and 16-bit registers.

use crate::settings::WordOrder;

/// The registers of one write request.
#[derive(Debug, Clone, PartialEq)]
pub struct Registers {
    pub address: u16,
    pub words: Vec<u16>,
    /// Whether to use function 16 even for a single register.
    pub multiple: bool,
}

pub fn split(bits: u32, order: WordOrder) -> [u16; 2] {
    let (high, low) = ((bits >> 16) as u16, bits as u16);
    match order {
        WordOrder::HighFirst => [high, low],
        WordOrder::LowFirst => [low, high],
    }
}

/// The value of one register, or of two.
pub fn join(words: &[u16], order: WordOrder) -> u32 {
    let append = |bits: u32, &word: &u16| bits << 16 | u32::from(word);
    match order {
        WordOrder::HighFirst => words.iter().fold(0, append),
        WordOrder::LowFirst => words.iter().rev().fold(0, append),
    }
}
