//! tiptilt's JSON pose, an object a datagram or line: `{"frame": 7, "x": 0.1, "y": -0.2, "yaw": 0.5}`.
//!
//! `t`, in seconds, and `valid` are optional, and other keys are ignored. With `"valid": false` the pose may
//! be left out. A pose of `null`, `NaN` or `Infinity` is lost. So is one of exactly zero throughout, unless
//! it says `"valid": true`, because that is how motion capture bridges pass on a hidden body.

use serde::{Deserialize, Deserializer};

use super::PlanarPose;
use crate::Error;
use crate::bytes::Writer;
use crate::lines::MAX_LINE_BYTES;

/// One object.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Frame {
    /// The sender's count of frames.
    pub number: u64,
    /// When it was captured, on the sender's clock.
    pub time_s: Option<f64>,
    /// `None` when the body is lost.
    pub pose: Option<PlanarPose>,
}

#[derive(Deserialize)]
struct Object {
    frame: u64,
    t: Option<f64>,
    valid: Option<bool>,
    #[serde(default, deserialize_with = "null_as_nan")]
    x: Option<f64>,
    #[serde(default, deserialize_with = "null_as_nan")]
    y: Option<f64>,
    #[serde(default, deserialize_with = "null_as_nan")]
    yaw: Option<f64>,
}

/// Tells `null`, which is a lost body, from a missing key, which is a mistake.
fn null_as_nan<'de, D: Deserializer<'de>>(value: D) -> Result<Option<f64>, D::Error> {
    Ok(Some(Option::deserialize(value)?.unwrap_or(f64::NAN)))
}

/// Reads one object of at most [`MAX_LINE_BYTES`].
pub fn decode(text: &[u8]) -> Result<Frame, Error> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    // C senders often include the NUL that ends their string.
    let text = text.strip_suffix(b"\0").unwrap_or(text).trim_ascii();
    if text.len() > MAX_LINE_BYTES {
        return Err(Error::TooLong);
    }
    let mut buffer = [0; MAX_LINE_BYTES * 4 / 3];
    let strict = non_finite_to_null(text, &mut buffer)?;
    let (object, _) = serde_json_core::from_slice::<Object>(strict).map_err(|_| Error::Malformed)?;

    let pose = match (object.valid, object.x, object.y, object.yaw) {
        (Some(false), ..) | (None, Some(0.0), Some(0.0), Some(0.0)) => None,
        (_, Some(x_m), Some(y_m), Some(yaw_rad)) => Some(PlanarPose { x_m, y_m, yaw_rad }),
        _ => return Err(Error::Malformed),
    };
    Ok(Frame {
        number: object.frame,
        time_s: object.t.filter(|time_s| time_s.is_finite()),
        pose: pose.filter(PlanarPose::is_finite),
    })
}

/// Python and `printf` write words that JSON lacks. Changing them inside strings too is harmless: none is used.
fn non_finite_to_null<'o>(mut text: &[u8], buffer: &'o mut [u8]) -> Result<&'o [u8], Error> {
    const WORDS: [&str; 7] = ["NaN", "nan", "-nan", "Infinity", "-Infinity", "inf", "-inf"];
    let mut out = Writer::new(buffer);
    while let [first, after_first @ ..] = text {
        match WORDS.iter().find_map(|word| text.strip_prefix(word.as_bytes())) {
            Some(after_word) => {
                out.put("null");
                text = after_word;
            }
            None => {
                out.put([*first]);
                text = after_first;
            }
        }
    }
    out.finish()
}

/// Writes one object and a line feed, to send as a datagram or a line. 256 bytes always suffice.
pub fn encode<'o>(frame: &Frame, buffer: &'o mut [u8]) -> Result<&'o [u8], Error> {
    let mut out = Writer::new(buffer);
    write!(out, r#"{{"frame":{}"#, frame.number);
    if let Some(time_s) = frame.time_s.filter(|time_s| time_s.is_finite()) {
        write!(out, r#","t":{time_s:?}"#);
    }
    match frame.pose.filter(PlanarPose::is_finite) {
        Some(PlanarPose { x_m, y_m, yaw_rad }) => {
            write!(out, r#","x":{x_m:?},"y":{y_m:?},"yaw":{yaw_rad:?},"valid":true"#);
        }
        None => out.put(r#","valid":false"#),
    }
    out.put("}\n");
    out.finish()
}
