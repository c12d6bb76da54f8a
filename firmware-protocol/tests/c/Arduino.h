// As much of the Arduino API as the sketch uses. arduino.cpp implements it.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { LOW, HIGH };
enum { INPUT, OUTPUT, INPUT_PULLUP };

void pinMode(uint8_t pin, uint8_t mode);
void digitalWrite(uint8_t pin, uint8_t level);
int digitalRead(uint8_t pin);
uint32_t micros();
void delayMicroseconds(unsigned int duration_us);
void noInterrupts();
void interrupts();

struct SerialPort {
  void begin(unsigned long baud);
  size_t write(const uint8_t *bytes, size_t length);
};
extern SerialPort Serial;
