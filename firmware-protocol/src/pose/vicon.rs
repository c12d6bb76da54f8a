//! The UDP object stream of Vicon Tracker.
//!
//! It has no validity flag: a lost object is left out, or is all zeros. With many objects, one frame may
//! take several datagrams.

use crate::Error;
use crate::bytes::{Reader, Writer, before_nul};

/// Where Tracker sends the stream by default.
pub const PORT: u16 = 51001;

const OBJECT_ITEM: u8 = 0;
const NAME_BYTES: usize = 24;
const OBJECT_BYTES: u16 = 72;

/// Where an object is, in Vicon's axes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pose {
    /// The position along x, y and z.
    pub position_mm: [f64; 3],
    /// The angles a, b and c of the rotation Rx(a) Ry(b) Rz(c).
    pub euler_xyz_rad: [f64; 3],
}

/// One tracked object.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Object<'a> {
    /// The object's name: at most 24 bytes, in an unspecified encoding.
    pub name: &'a [u8],
    /// The pose, or `None` when the object is lost. A pose of all zeros is decoded as lost.
    pub pose: Option<Pose>,
}

/// One datagram.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Frame<'a> {
    /// The sender's frame counter.
    pub number: u32,
    item_count: u8,
    items: &'a [u8],
}

impl<'a> Frame<'a> {
    /// The objects, in the order sent.
    pub fn objects(&self) -> impl Iterator<Item = Object<'a>> + use<'a> {
        let mut items = Reader(self.items);
        (0..self.item_count).filter_map(move |_| read_item(&mut items).ok().flatten())
    }
}

/// Reads a datagram. Padding after the last item is ignored.
pub fn decode(datagram: &[u8]) -> Result<Frame<'_>, Error> {
    let mut input = Reader(datagram);
    let frame = Frame { number: input.u32()?, item_count: input.u8()?, items: input.0 };
    for _ in 0..frame.item_count {
        read_item(&mut input)?;
    }
    Ok(frame)
}

/// Reads one item, and returns `None` if it is not an object.
fn read_item<'a>(input: &mut Reader<'a>) -> Result<Option<Object<'a>>, Error> {
    let (id, size) = (input.u8()?, input.u16()?);
    let mut item = Reader(input.take(size.into())?);
    if id != OBJECT_ITEM {
        return Ok(None);
    }
    if size != OBJECT_BYTES {
        return Err(Error::Malformed);
    }
    let name = before_nul(item.take(NAME_BYTES)?);
    let position_mm = [item.f64()?, item.f64()?, item.f64()?];
    let euler_xyz_rad = [item.f64()?, item.f64()?, item.f64()?];
    let numbers = || position_mm.iter().chain(&euler_xyz_rad);
    let seen = numbers().all(|number| number.is_finite()) && numbers().any(|&number| number != 0.0);
    Ok(Some(Object { name, pose: seen.then_some(Pose { position_mm, euler_xyz_rad }) }))
}

/// Writes a datagram of 5 bytes, and 75 more for each object.
pub fn encode<'o>(number: u32, objects: &[Object<'_>], buffer: &'o mut [u8]) -> Result<&'o [u8], Error> {
    let mut out = Writer::new(buffer);
    out.put(number.to_le_bytes());
    out.put([u8::try_from(objects.len()).map_err(|_| Error::Unrepresentable)?]);
    for object in objects {
        out.put([OBJECT_ITEM]);
        out.put(OBJECT_BYTES.to_le_bytes());
        out.put(object.name);
        out.zeros(NAME_BYTES.checked_sub(object.name.len()).ok_or(Error::Unrepresentable)?);
        let numbers = object.pose.map_or([[0.0; 3]; 2], |pose| [pose.position_mm, pose.euler_xyz_rad]);
        numbers.as_flattened().iter().for_each(|number| out.put(number.to_le_bytes()));
    }
    out.finish()
}
