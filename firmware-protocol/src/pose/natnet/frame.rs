use super::{FRAME_ID, Version};
use crate::Error;
use crate::bytes::{Reader, Writer, before_nul};

const MARKER_BYTES: usize = 12;
const BODY_BYTES: usize = 38;
const TRACKED_FLAG: u16 = 1;
/// The bit in a frame's flags that is set while the server plays a recorded take.
const EDIT_MODE_FLAG: u16 = 4;

/// Where a rigid body is, in Motive's axes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pose {
    /// The position along x, y and z.
    pub position_m: [f32; 3],
    /// The orientation, as a quaternion of about unit length with w last. Its sign may change between frames.
    pub quaternion_xyzw: [f32; 4],
}

impl Pose {
    fn is_plausible(&self) -> bool {
        let norm_squared: f32 = self.quaternion_xyzw.iter().map(|part| part * part).sum();
        self.position_m.iter().all(|axis| axis.is_finite()) && (0.9..1.1).contains(&norm_squared)
    }
}

/// One rigid body.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Body {
    /// Its streaming ID in Motive.
    pub id: i32,
    /// The pose, or `None` if the body is untracked, a value is not finite, or the quaternion is not of unit
    /// length (as when it is all zeros).
    pub pose: Option<Pose>,
}

/// A frame that has not been decoded yet, because decoding needs the protocol's version.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FramePayload<'a>(pub(super) &'a [u8]);

/// The rigid bodies of one frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Frame<'a> {
    /// The server's frame counter.
    pub number: u32,
    /// When the frame was captured, on the server's clock.
    pub time_s: Option<f64>,
    /// Whether the server is playing a recorded take.
    pub is_recorded: bool,
    bodies: &'a [u8],
}

impl<'a> Frame<'a> {
    /// The rigid bodies, in the order sent.
    pub fn bodies(&self) -> impl Iterator<Item = Body> + use<'a> {
        self.bodies.chunks_exact(BODY_BYTES).filter_map(|bytes| read_body(Reader(bytes)).ok())
    }
}

impl<'a> FramePayload<'a> {
    /// Reads the rigid bodies, and the time and flags at the frame's end.
    pub fn decode(self, version: Version) -> Result<Frame<'a>, Error> {
        if !version.is_supported() {
            return Err(Error::UnsupportedVersion);
        }
        let mut input = Reader(self.0);
        let number = input.u32()?;
        read_section(&mut input, version, skip_marker_sets)?;
        read_section(&mut input, version, |input, count| skip(input, count, MARKER_BYTES))?;
        let bodies = read_section(&mut input, version, |input, count| skip(input, count, BODY_BYTES))?;
        let (time_s, flags) = read_ending(input.0, version).unzip();
        let is_recorded = flags.is_some_and(|flags| flags & EDIT_MODE_FLAG != 0);
        Ok(Frame { number, time_s: time_s.filter(|time_s| time_s.is_finite()), is_recorded, bodies })
    }
}

/// Reads a frame's time and flags. A frame ends with its time, three more time stamps (four from 4.1), its
/// flags and an end mark. They are located from the end, so that the sections before them need not be parsed.
fn read_ending(rest: &[u8], version: Version) -> Option<(f64, u16)> {
    let stamp_bytes = if version.has_section_sizes() { 32 } else { 24 };
    let mut ending = Reader(rest.get(rest.len().checked_sub(8 + stamp_bytes + 6)?..)?);
    let time_s = f64::from_le_bytes(ending.array().ok()?);
    ending.take(stamp_bytes).ok()?;
    Some((time_s, ending.u16().ok()?))
}

/// Returns the bytes of a section's items. Checking them against the stated size detects a wrongly configured
/// version.
fn read_section<'a>(
    input: &mut Reader<'a>,
    version: Version,
    skip_items: impl Fn(&mut Reader<'a>, usize) -> Result<(), Error>,
) -> Result<&'a [u8], Error> {
    let count = read_count(input)?;
    let stated_size = version.has_section_sizes().then(|| read_count(input)).transpose()?;
    let mut items = Reader(input.0);
    skip_items(input, count)?;
    let size = items.0.len() - input.0.len();
    if stated_size.is_some_and(|stated| stated != size) {
        return Err(Error::Malformed);
    }
    items.take(size)
}

fn read_count(input: &mut Reader<'_>) -> Result<usize, Error> {
    usize::try_from(input.i32()?).map_err(|_| Error::Malformed)
}

fn skip(input: &mut Reader<'_>, count: usize, item_bytes: usize) -> Result<(), Error> {
    input.take(count.saturating_mul(item_bytes)).map(drop)
}

fn skip_marker_sets(input: &mut Reader<'_>, count: usize) -> Result<(), Error> {
    for _ in 0..count {
        input.take(before_nul(input.0).len() + 1)?;
        let markers = read_count(input)?;
        skip(input, markers, MARKER_BYTES)?;
    }
    Ok(())
}

fn read_body(mut input: Reader<'_>) -> Result<Body, Error> {
    let id = input.i32()?;
    let pose = Pose {
        position_m: [input.f32()?, input.f32()?, input.f32()?],
        quaternion_xyzw: [input.f32()?, input.f32()?, input.f32()?, input.f32()?],
    };
    let _mean_error_m = input.f32()?;
    let tracked = input.u16()? & TRACKED_FLAG != 0;
    Ok(Body { id, pose: (tracked && pose.is_plausible()).then_some(pose) })
}

/// Writes a whole frame that holds only rigid bodies: at most 126 bytes, and 38 more for each body.
pub fn encode_frame<'o>(
    version: Version,
    number: u32,
    bodies: &[Body],
    buffer: &'o mut [u8],
) -> Result<&'o [u8], Error> {
    if !version.is_supported() {
        return Err(Error::UnsupportedVersion);
    }
    // After the bodies come skeletons, labelled markers, force plates and devices, then time stamps, flags
    // and an end mark. 4.1 adds a section of assets and a precision time stamp.
    let (section_header_bytes, later_sections, ending_bytes) =
        if version.has_section_sizes() { (8, 5, 54) } else { (4, 4, 46) };
    let tail_bytes = later_sections * section_header_bytes + ending_bytes;
    let body_bytes = bodies.len() * BODY_BYTES;
    let length = 4 + 3 * section_header_bytes + body_bytes + tail_bytes;

    let mut out = Writer::new(buffer);
    out.put(FRAME_ID.to_le_bytes());
    out.put(u16::try_from(length).map_err(|_| Error::Unrepresentable)?.to_le_bytes());
    out.put(number.to_le_bytes());
    out.zeros(2 * section_header_bytes);
    out.put((bodies.len() as u32).to_le_bytes());
    if version.has_section_sizes() {
        out.put((body_bytes as u32).to_le_bytes());
    }
    bodies.iter().for_each(|body| write_body(&mut out, body));
    out.zeros(tail_bytes);
    out.finish()
}

fn write_body(out: &mut Writer<'_>, body: &Body) {
    let pose = body.pose.unwrap_or(Pose { position_m: [0.0; 3], quaternion_xyzw: [0.0, 0.0, 0.0, 1.0] });
    let mean_error_m = 0.0;
    out.put(body.id.to_le_bytes());
    for number in pose.position_m.into_iter().chain(pose.quaternion_xyzw).chain([mean_error_m]) {
        out.put(number.to_le_bytes());
    }
    out.put(if body.pose.is_some() { TRACKED_FLAG } else { 0 }.to_le_bytes());
}
