//! tiptilt's JSON pose format, with one object per datagram or line:
//! `{"frame": 7, "x": 0.1, "y": -0.2, "yaw": 0.5}`.
//!
//! `t`, in seconds, and `valid` are optional, and other keys are ignored. With `"valid": false` the pose may
//! be omitted. A pose with `null`, `NaN` or `Infinity` means that the body is lost. So does a pose of all
//! zeros without `"valid": true`, because motion capture bridges report a hidden body that way. A receiver
//! that knows the body's last position can tell the two apart with [`decode_tagged`].

use arrayvec::ArrayString;
use serde::{Deserialize, Deserializer};

use super::PlanarPose;
use crate::Error;
use crate::bytes::Writer;
use crate::lines::MAX_LINE_BYTES;

/// One decoded JSON object.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Frame {
    /// The sender's frame counter.
    pub number: u64,
    /// When the frame was captured, on the sender's clock.
    pub time_s: Option<f64>,
    /// The pose, or `None` when the body is lost.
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

/// Distinguishes `null`, which means a lost body, from a missing key, which is an error.
fn null_as_nan<'de, D: Deserializer<'de>>(value: D) -> Result<Option<f64>, D::Error> {
    Ok(Some(Option::deserialize(value)?.unwrap_or(f64::NAN)))
}

/// A frame, with what a receiver needs to follow one body through a stream.
#[derive(Debug, Clone, PartialEq)]
pub struct Tagged {
    /// The frame, as [`decode`] returns it.
    pub frame: Frame,
    /// Whether the pose counts as lost only because it is all zeros.
    pub is_all_zero: bool,
    /// The value of its `body` key.
    pub body: Option<Tag>,
    /// The value of its `id` key, or else of its `name`.
    pub alias: Option<Tag>,
}

/// A body's identifier, which is an integer or a string, as text.
pub type Tag = ArrayString<64>;

#[derive(Deserialize)]
struct BodyKey<T> {
    body: T,
}

#[derive(Deserialize)]
struct IdKey<T> {
    id: T,
}

#[derive(Deserialize)]
struct NameKey<T> {
    name: T,
}

/// Reads a tag. The parser cannot read a value of unknown type, so the key is tried as a number and then as a
/// string.
fn find_tag<'a, N: Deserialize<'a>, S: Deserialize<'a>>(
    text: &'a [u8],
    number: impl Fn(N) -> i64,
    string: impl Fn(S) -> &'a str,
) -> Option<Tag> {
    if let Ok((found, _)) = serde_json_core::from_slice(text) {
        let mut tag = Tag::new();
        return core::fmt::Write::write_fmt(&mut tag, format_args!("{}", number(found))).ok().map(|()| tag);
    }
    Tag::from(string(serde_json_core::from_slice(text).ok()?.0)).ok()
}

/// Reads one object of at most [`MAX_LINE_BYTES`].
pub fn decode(text: &[u8]) -> Result<Frame, Error> {
    decode_tagged(text).map(|tagged| tagged.frame)
}

/// Like [`decode`], but also returns the keys that identify the body.
pub fn decode_tagged(text: &[u8]) -> Result<Tagged, Error> {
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
    Ok(Tagged {
        frame: Frame {
            number: object.frame,
            time_s: object.t.filter(|time_s| time_s.is_finite()),
            pose: pose.filter(PlanarPose::is_finite),
        },
        is_all_zero: pose.is_none() && object.valid.is_none(),
        body: find_tag(strict, |key: BodyKey<i64>| key.body, |key: BodyKey<&str>| key.body),
        alias: find_tag(strict, |key: IdKey<i64>| key.id, |key: IdKey<&str>| key.id)
            .or_else(|| find_tag(strict, |key: NameKey<i64>| key.name, |key: NameKey<&str>| key.name)),
    })
}

/// Replaces the `NaN` and infinities that Python and `printf` write, which are not valid JSON, with `null`.
fn non_finite_to_null<'o>(mut text: &[u8], buffer: &'o mut [u8]) -> Result<&'o [u8], Error> {
    const WORDS: [&str; 7] = ["NaN", "nan", "-nan", "Infinity", "-Infinity", "inf", "-inf"];
    let mut out = Writer::new(buffer);
    let (mut in_string, mut is_escaped) = (false, false);
    while let [first, after_first @ ..] = text {
        match WORDS.iter().filter(|_| !in_string).find_map(|word| text.strip_prefix(word.as_bytes())) {
            Some(after_word) => {
                out.put("null");
                text = after_word;
            }
            None => {
                out.put([*first]);
                in_string ^= *first == b'"' && !is_escaped;
                is_escaped = *first == b'\\' && !is_escaped;
                text = after_first;
            }
        }
    }
    out.finish()
}

/// Writes one object and a line feed, to send as a datagram or a line. A buffer of 256 bytes is always large
/// enough.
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
