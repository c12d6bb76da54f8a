/* Encodes tiptilt's sensor board protocol, version 1. C99, with no heap and no tables.
 *
 * Each function writes one frame to `out`, which must hold TIPTILT_FRAME_BYTES, and returns its length.
 * Send the frame whole. `time_us` is when the sample was taken, on any microsecond clock that wraps at 2^32.
 */
#ifndef TIPTILT_BOARD_H
#define TIPTILT_BOARD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TIPTILT_FRAME_BYTES 27

typedef struct {
    uint16_t sequence;
} tiptilt_board;

/* Call this first: it restarts the sequence. Call it again if the board ever moves its own zero. */
size_t tiptilt_boot(tiptilt_board *board, uint32_t time_us, uint8_t *out);

size_t tiptilt_counts(tiptilt_board *board, uint32_t time_us, int32_t counts, uint8_t *out);
size_t tiptilt_newtons(tiptilt_board *board, uint32_t time_us, float tension_n, uint8_t *out);
size_t tiptilt_overload(tiptilt_board *board, uint32_t time_us, uint8_t *out);
size_t tiptilt_sensor_error(tiptilt_board *board, uint32_t time_us, uint8_t *out);

size_t tiptilt_pose(tiptilt_board *board, uint32_t time_us, float x_m, float y_m, float yaw_rad, uint8_t *out);
size_t tiptilt_pose_lost(tiptilt_board *board, uint32_t time_us, uint8_t *out);

#ifdef __cplusplus
}
#endif

#endif
