//! The RTU client against a scripted line, whose frames are written out byte by byte.

use std::time::Duration;

use serialport::SerialPort as _;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_serial::SerialStream;

use super::*;
use crate::plants::Clock;
use crate::plants::hardware::plan::{BusPlan, Endpoint, SerialPort};
use crate::plants::hardware::profile::{DriveProfile, Operands};
use crate::settings::Framing;
use crate::settings::ModbusTable::HoldingRegister;
use crate::settings::WordOrder;

/// A link, the far end of its line, and the handle that keeps the line open.
async fn line(timeout_s: f64, echo: bool) -> (Link<Connection>, SerialStream, SerialStream) {
    let (far, near) = SerialStream::pair().unwrap();
    let port = SerialPort { path: near.name().unwrap(), baud: 115_200, framing: Framing::default() };
    (open(&plan(Endpoint::Rtu(port), timeout_s, echo)).await, far, near)
}

fn plan(endpoint: Endpoint, timeout_s: f64, echo: bool) -> BusPlan {
    let (remote_line, drives, inputs, transmitter) = (None, Vec::new(), None, None);
    BusPlan { endpoint, remote_line, timeout_s, gap_s: 0.0, echo, drives, inputs, transmitter }
}

async fn open(plan: &BusPlan) -> Link<Connection> {
    Link::new(plan, Clock::start(), Connection::open(plan).await.unwrap())
}

async fn request<const N: usize>(far: &mut (impl AsyncReadExt + Unpin)) -> [u8; N] {
    let mut bytes = [0; N];
    far.read_exact(&mut bytes).await.map(|_| bytes).unwrap()
}

fn with_crc(bytes: &[u8]) -> Vec<u8> {
    [bytes, &crc::Crc::<u16>::new(&crc::CRC_16_MODBUS).checksum(bytes).to_le_bytes()].concat()
}

#[tokio::test]
async fn the_frame_in_leadshines_manual_is_sent_and_its_reply_is_taken() {
    let text = include_str!("../../../../configs/drives/leadshine-rs.toml");
    let profile =
        DriveProfile::parse(&text.replace("0x0011", "1").replace("50, 50", "10000, 10000")).unwrap();
    let registers =
        profile.move_to[0].render(Operands { target: 10_000, speed: 0, counter: 0 }, profile.write_order);
    let (mut link, mut far, _near) = line(30.0, false).await;
    let (result, sent) = tokio::join!(link.write(7, &registers), async {
        let sent = request::<25>(&mut far).await;
        far.write_all(b"\x07\x10\x62\x00\x00\x08\xDE\x11").await.map(|()| sent).unwrap()
    });
    let manual = "07 10 62 00 00 08 10 00 01 00 00 27 10 00 00 27 10 27 10 00 00 00 10 8D 50";
    assert_eq!(sent.map(|byte| format!("{byte:02X}")).join(" "), manual);
    assert_eq!(result, Ok(()));
}

#[tokio::test]
async fn a_late_reply_is_never_taken_for_a_later_request() {
    let (mut link, mut far, _near) = line(0.2, false).await;
    let drive = async {
        // It stays one reply behind for a while. Each reply holds the number of its request.
        let mut owed = Vec::new();
        for number in 0.. {
            let [unit, function, _, _, _, count, ..] = request::<8>(&mut far).await;
            owed.push(with_crc(
                &[vec![unit, function, 2 * count], [0, number].repeat(count.into())].concat(),
            ));
            match number {
                0 => {}
                1 => far.write_all(&owed.remove(0)).await.unwrap(),
                _ => far.write_all(&owed.split_off(owed.len() - 1)[0]).await.unwrap(),
            }
        }
    };
    let client = async {
        assert_eq!(link.read(1, HoldingRegister, 0, 1).await, Err(LinkError::Silent));
        assert!(link.read(1, HoldingRegister, 0, 1).await.is_err());
        loop {
            if let Ok(words) = link.read(1, HoldingRegister, 0, 1).await {
                break assert!(words[0] >= 3, "that answers request {}", words[0]);
            }
        }
    };
    tokio::select! { () = drive => {}, () = client => {} }
}

#[tokio::test]
async fn an_echo_with_no_drive_is_never_an_answer() {
    for (is_declared, error) in [(false, LinkError::Echo), (true, LinkError::Silent)] {
        let (mut link, mut far, _near) = line(0.5, is_declared).await;
        let (result, ()) = tokio::join!(link.read(1, HoldingRegister, 0x602C, 2), async {
            let sent = request::<8>(&mut far).await;
            far.write_all(&sent).await.unwrap();
        });
        assert_eq!(result, Err(error));
    }
    assert!(LinkError::Echo.to_string().contains("echo = true"));
}

#[tokio::test]
async fn stray_bytes_around_a_reply_are_passed_over() {
    for (before, echo) in [(&[0][..], false), (&[3], false), (&[0xFF, 3, 3], false), (&[0], true)] {
        let (mut link, mut far, _near) = line(30.0, echo).await;
        let (result, ()) = tokio::join!(link.read(3, HoldingRegister, 0x1003, 1), async {
            let sent = request::<8>(&mut far).await;
            let echoed = if echo { &sent[..] } else { &[] };
            far.write_all(&[before, echoed, before, &with_crc(&[3, 3, 2, 0, 6]), &[0]].concat())
                .await
                .unwrap();
        });
        assert_eq!(result, Ok(vec![6]), "{before:?}");
    }
}

#[tokio::test]
async fn a_serial_server_gets_rtu_frames_and_a_gateway_that_miscounts_is_named() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut bus = plan(Endpoint::Tcp(listener.local_addr().unwrap().to_string()), 30.0, false);

    let (mut link, (mut far, _)) = (open(&bus).await, listener.accept().await.unwrap());
    let (result, ()) = tokio::join!(link.read(1, HoldingRegister, 0x1003, 1), async {
        let [high, low, ..] = request::<12>(&mut far).await;
        far.write_all(&[high, low + 1, 0, 0, 0, 5, 1, 3, 2, 0, 6]).await.unwrap();
    });
    assert_eq!(result, Err(LinkError::WrongHeader));

    bus.remote_line = Some(SerialPort { path: String::new(), baud: 115_200, framing: Framing::default() });
    let (mut link, (mut far, _)) = (open(&bus).await, listener.accept().await.unwrap());
    let (result, ()) = tokio::join!(link.read(1, HoldingRegister, 0x1003, 1), async {
        assert_eq!(request::<8>(&mut far).await[..], with_crc(&[1, 3, 0x10, 3, 0, 1]));
        far.write_all(&with_crc(&[1, 3, 2, 0, 6])).await.unwrap();
    });
    assert_eq!(result, Ok(vec![6]));
}

#[tokio::test]
async fn a_port_that_goes_away_takes_the_link_down_at_once() {
    let (mut link, far, _near) = line(60.0, false).await;
    drop(far);
    let result = tokio::time::timeout(Duration::from_secs(30), link.read(1, HoldingRegister, 0, 1)).await;
    assert!(matches!(result, Ok(Err(LinkError::Down(_)))), "{result:?}");
}

#[test]
fn words_join_in_either_order_and_keep_their_sign() {
    assert_eq!(join(&[0xFC2D, 0xFFFF], WordOrder::LowFirst).cast_signed(), -979);
    assert_eq!(join(&[0xFFFF, 65_015], WordOrder::HighFirst).cast_signed(), -521);
}
