// Streams an HX711's raw counts to tiptilt. It needs no library.
// It neither filters nor tares, so it adds no delay, and a reset under load cannot move the zero.
// Tie the HX711's RATE pin high for 80 samples a second instead of 10.

#include <Arduino.h>

#include "tiptilt_board.h"

const uint8_t DOUT_PIN = 2;
const uint8_t SCK_PIN = 3;
const uint32_t BAUD = 115200;
// The first conversion takes 400 ms at 10 samples a second.
const uint32_t SILENCE_US = 600000;
const int32_t HIGHEST_COUNTS = 0x7FFFFF;
const int32_t LOWEST_COUNTS = -HIGHEST_COUNTS - 1;

tiptilt_board board;
uint8_t frame[TIPTILT_FRAME_BYTES];
uint32_t last_frame_us;

// The HX711 powers down if its clock stays high for 60 us, so no interrupt may stretch a pulse.
bool clock_bit() {
  noInterrupts();
  digitalWrite(SCK_PIN, HIGH);
  delayMicroseconds(1);
  digitalWrite(SCK_PIN, LOW);
  interrupts();
  delayMicroseconds(1);
  return digitalRead(DOUT_PIN) == HIGH;
}

size_t read_into_frame(uint32_t now_us) {
  int32_t counts = clock_bit() ? -1 : 0;  // the sign bit
  for (uint8_t index = 1; index < 24; index++) {
    counts = counts * 2 + clock_bit();
  }
  // The 25th pulse selects channel A at gain 128, and raises DOUT. A line stuck low would read as 0 counts.
  if (!clock_bit()) {
    return tiptilt_sensor_error(&board, now_us, frame);
  }
  if (counts == HIGHEST_COUNTS || counts == LOWEST_COUNTS) {
    return tiptilt_overload(&board, now_us, frame);
  }
  return tiptilt_counts(&board, now_us, counts, frame);
}

void setup() {
  pinMode(DOUT_PIN, INPUT_PULLUP);  // so that a loose wire is silence, not noise
  pinMode(SCK_PIN, OUTPUT);
  digitalWrite(SCK_PIN, LOW);
  Serial.begin(BAUD);
  last_frame_us = micros();
  Serial.write(frame, tiptilt_boot(&board, last_frame_us, frame));
}

void loop() {
  const uint32_t now_us = micros();
  if (digitalRead(DOUT_PIN) == LOW) {
    Serial.write(frame, read_into_frame(now_us));
    last_frame_us = now_us;
  } else if (now_us - last_frame_us >= SILENCE_US) {
    Serial.write(frame, tiptilt_sensor_error(&board, now_us, frame));
    last_frame_us = now_us;
  }
}
