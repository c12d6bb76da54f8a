use firmware_protocol::Error;
use firmware_protocol::load::RegisterLayout::{self, LaumasGross, LaumasNet};
use firmware_protocol::load::RegisterType::{self, F32, I32};
use firmware_protocol::load::WordOrder::{self, HighFirst, LowFirst};
use firmware_protocol::load::{Reading, Sample, Unit};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{invariants, seeded};

fn plain(kind: RegisterType, order: WordOrder) -> RegisterLayout {
    RegisterLayout::Value { address: 0, kind, order }
}

fn counts(value: f64) -> Reading {
    Reading::Value(Sample { value, unit: Unit::Counts, resolution: 1.0 })
}

#[test]
fn known_registers() {
    let float = Reading::Value(Sample { value: 1.5, unit: Unit::Counts, resolution: 2f64.powi(-23) });
    assert_eq!((LaumasNet.address(), LaumasNet.count()), (6, 5));
    for (layout, words, reading) in [
        (plain(I32, LowFirst), &[0xFC2D, 0xFFFF][..], counts(-979.0)),
        (plain(I32, HighFirst), &[0x0001, 0x3D52], counts(81234.0)),
        (plain(I32, HighFirst), &[0x7FFF, 0xFFFF], Reading::Overload),
        (plain(I32, HighFirst), &[1], Reading::Unreadable),
        (plain(F32, HighFirst), &[0x3FC0, 0], float),
        (plain(F32, LowFirst), &[0, 0x7FC0], Reading::NotFinite),
        (LaumasGross, &[0x0800, 0, 4000, 0, 3000], counts(4000.0)),
        (LaumasGross, &[0x0080, 0, 4000, 0, 3000], counts(-4000.0)),
        (LaumasGross, &[0x0100, 0, 4000, 0, 3000], counts(4000.0)),
        (LaumasNet, &[0x0100, 0, 4000, 0, 3000], counts(-3000.0)),
        (LaumasNet, &[0x0100, 0, 0, 0xFFFF, 0xFC2D], counts(-979.0)),
        (LaumasNet, &[1, 0, 0, 0, 0], Reading::InstrumentError),
        (LaumasNet, &[2, 0, 0, 0, 0], Reading::InstrumentError),
        (LaumasNet, &[4, 0, 0, 0, 0], Reading::Overload),
        (LaumasNet, &[8, 0, 0, 0, 0], Reading::Overload),
    ] {
        assert_eq!(layout.decode(words, Unit::Counts), reading, "{layout:?} {words:x?}");
    }
}

#[test]
fn integers_are_rounded_and_never_wrapped() {
    assert_eq!(plain(I32, LowFirst).encode(counts(-978.6), &mut [0; 2]), Ok(&[0xFC2D, 0xFFFF][..]));
    for value in [3e9, -3e9, f64::NAN] {
        assert_eq!(LaumasGross.encode(counts(value), &mut [0; 5]), Err(Error::Unrepresentable));
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_words(bytes in vec(any::<u8>(), 0..12)) {
        invariants::load_registers(&bytes);
    }

    #[test]
    fn any_integer_reads_back(value in -2_000_000_000..2_000_000_000_i32) {
        let reading = counts(value.into());
        for layout in [LaumasGross, LaumasNet, plain(I32, HighFirst), plain(I32, LowFirst)] {
            prop_assert_eq!(layout.decode(layout.encode(reading, &mut [0; 5])?, Unit::Counts), reading);
        }
    }
}
