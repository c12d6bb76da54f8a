#include "tiptilt_board.h"

#include <string.h>

enum { VERSION = 1 };
enum kind { BOOT = 1, COUNTS, NEWTONS, OVERLOAD, SENSOR_ERROR, POSE, POSE_LOST };

/* Fails to compile where a float is not 32 bits wide. */
typedef char float_is_32_bits[sizeof(float) == sizeof(uint32_t) ? 1 : -1];

static uint32_t float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint8_t *put_little_endian(uint8_t *at, uint32_t value, int bytes) {
    for (; bytes > 0; bytes--, value >>= 8) {
        *at++ = (uint8_t)value;
    }
    return at;
}

static uint32_t crc32(const uint8_t *at, const uint8_t *end) {
    uint32_t crc = UINT32_C(0xFFFFFFFF);
    for (; at < end; at++) {
        crc ^= *at;
        for (int bit = 0; bit < 8; bit++) {
            crc = (crc & 1) ? (crc >> 1) ^ UINT32_C(0xEDB88320) : crc >> 1;
        }
    }
    return ~crc;
}

/* COBS, in place, for under 254 bytes: `code` and each zero after it become the distance to the next zero. */
static void stuff(uint8_t *code, const uint8_t *final_zero) {
    for (uint8_t *at = code + 1; at <= final_zero; at++) {
        if (*at == 0) {
            *code = (uint8_t)(at - code);
            code = at;
        }
    }
}

static size_t frame(tiptilt_board *board, enum kind kind, uint32_t time_us, const uint32_t *words, int count,
                    uint8_t *out) {
    uint8_t *const contents = out + 2; /* after the opening zero and the first COBS code */
    uint8_t *at = contents;
    *at++ = VERSION;
    *at++ = (uint8_t)kind;
    at = put_little_endian(at, board->sequence++, 2);
    at = put_little_endian(at, time_us, 4);
    for (int word = 0; word < count; word++) {
        at = put_little_endian(at, words[word], 4);
    }
    at = put_little_endian(at, crc32(contents, at), 4);

    out[0] = 0;
    *at = 0;
    stuff(out + 1, at);
    return (size_t)(at - out) + 1;
}

size_t tiptilt_boot(tiptilt_board *board, uint32_t time_us, uint8_t *out) {
    board->sequence = 0;
    return frame(board, BOOT, time_us, NULL, 0, out);
}

size_t tiptilt_counts(tiptilt_board *board, uint32_t time_us, int32_t counts, uint8_t *out) {
    const uint32_t word = (uint32_t)counts;
    return frame(board, COUNTS, time_us, &word, 1, out);
}

size_t tiptilt_newtons(tiptilt_board *board, uint32_t time_us, float tension_n, uint8_t *out) {
    const uint32_t word = float_bits(tension_n);
    return frame(board, NEWTONS, time_us, &word, 1, out);
}

size_t tiptilt_overload(tiptilt_board *board, uint32_t time_us, uint8_t *out) {
    return frame(board, OVERLOAD, time_us, NULL, 0, out);
}

size_t tiptilt_sensor_error(tiptilt_board *board, uint32_t time_us, uint8_t *out) {
    return frame(board, SENSOR_ERROR, time_us, NULL, 0, out);
}

size_t tiptilt_pose(tiptilt_board *board, uint32_t time_us, float x_m, float y_m, float yaw_rad, uint8_t *out) {
    const uint32_t words[] = {float_bits(x_m), float_bits(y_m), float_bits(yaw_rad)};
    return frame(board, POSE, time_us, words, 3, out);
}

size_t tiptilt_pose_lost(tiptilt_board *board, uint32_t time_us, uint8_t *out) {
    return frame(board, POSE_LOST, time_us, NULL, 0, out);
}
