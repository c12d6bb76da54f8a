// Runs the sketch against a model of the HX711's two wires, with its serial port on standard output.
// Each word of standard input is a conversion, 12.5 ms after the last: a number, "stuck-low" or "unplugged".
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hx711_board.ino"

// Close to wrapping, as a board's clock is after 71 minutes.
static uint32_t clock_us = UINT32_MAX - 19999;
static uint32_t conversion;
static int pulses = 25;
static bool stuck_low, clock_is_output, interrupts_on = true;
SerialPort Serial;

void pinMode(uint8_t pin, uint8_t mode) { clock_is_output |= pin == SCK_PIN && mode == OUTPUT; }
uint32_t micros() { return clock_us; }
void delayMicroseconds(unsigned int duration_us) { assert(duration_us < 50); }
void noInterrupts() { interrupts_on = false; }
void interrupts() { interrupts_on = true; }
void SerialPort::begin(unsigned long baud) { assert(baud == 115200); }
size_t SerialPort::write(const uint8_t *bytes, size_t length) { return fwrite(bytes, 1, length, stdout); }

void digitalWrite(uint8_t pin, uint8_t level) {
  assert(pin == SCK_PIN && clock_is_output);
  if (level == HIGH) {
    assert(!interrupts_on);
    pulses++;
  }
}

// Low when a conversion is ready. Each pulse shifts out a bit, the highest first, and the 25th raises it.
int digitalRead(uint8_t pin) {
  assert(pin == DOUT_PIN);
  if (stuck_low || pulses == 0) return LOW;
  return pulses > 24 ? 1 : (conversion >> (24 - pulses)) & 1;
}

int main() {
  setup();
  for (char word[32]; scanf("%31s", word) == 1;) {
    clock_us += 12500;
    stuck_low = !strcmp(word, "stuck-low");
    conversion = static_cast<uint32_t>(atol(word));
    pulses = strcmp(word, "unplugged") ? 0 : 25;
    loop();
    assert(pulses == 25 && interrupts_on);
  }
}
