//! Compiles the C encoder and the sketch, and reads what they send.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::board::{decode_all, described, vectors};

const STRICT: [&str; 6] = ["-O1", "-Wall", "-Wextra", "-Wconversion", "-Wpedantic", "-Werror"];
const ENCODER: &str = "c/hx711_board/tiptilt_board.c";

fn compile(compiler: &str, arguments: &[&str], name: &str) -> PathBuf {
    let product = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let mut command = Command::new(compiler);
    command.args(STRICT).args(["-Ic/hx711_board", "-Itests/c"]).args(arguments).arg("-o").arg(&product);
    assert!(command.status().expect("the compiler is installed").success(), "{command:?}");
    product
}

fn run(program: &Path, input: &str) -> Vec<u8> {
    let input_path = program.with_extension("txt");
    fs::write(&input_path, input).unwrap();
    let output = Command::new(program).stdin(File::open(input_path).unwrap()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[test]
#[cfg_attr(not(unix), ignore = "needs cc, which on Unix is Rust's linker")]
fn the_c_encoder_writes_the_vectors_and_rust_reads_it() {
    let program = compile("cc", &["-std=c99", "tests/c/encode.c", ENCODER], "encode");

    let (descriptions, wires): (Vec<_>, Vec<_>) = vectors().unzip();
    assert_eq!(run(&program, &descriptions.join("\n")), wires.concat());

    // These put zeros in every position of a frame, the CRC included.
    let many: Vec<_> =
        (0..5000_i64).map(|n| format!("counts {} {} {}", n * 13, n * n * 171, (n - 2500) * n * 64)).collect();
    let frames = decode_all(&run(&program, &many.join("\n")));
    assert!(frames.into_iter().eq(many.iter().map(|description| Ok(described(description)))));
}

#[test]
#[ignore = "needs a C++ compiler"]
fn the_sketch_reads_a_model_of_the_hx711() {
    let encoder = compile("cc", &["-c", ENCODER], "tiptilt_board.o");
    let program = compile("c++", &["-std=c++11", "tests/c/arduino.cpp", encoder.to_str().unwrap()], "sketch");

    let conversions = format!("81234 -979 8388607 -8388608 stuck-low {} 0", "unplugged ".repeat(50));
    let expected = [
        "boot 0 4294947296",
        "counts 1 4294959796 81234",
        "counts 2 5000 -979",
        "overload 3 17500",
        "overload 4 30000",
        "sensor-error 5 42500",
        "sensor-error 6 642500",
        "counts 7 680000 0",
    ];
    assert_eq!(decode_all(&run(&program, &conversions)), expected.map(|frame| Ok(described(frame))));
}
