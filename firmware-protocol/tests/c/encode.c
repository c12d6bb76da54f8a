/* Encodes each line of standard input, "KIND SEQUENCE TIME_US VALUES...", to standard output. */
#include <stdio.h>
#include <string.h>

#include "tiptilt_board.h"

int main(void) {
    char line[256], kind[32];
    while (fgets(line, sizeof line, stdin)) {
        unsigned long sequence, time;
        double a = 0, b = 0, c = 0;
        if (sscanf(line, "%31s %lu %lu %lf %lf %lf", kind, &sequence, &time, &a, &b, &c) < 3) return 1;

        tiptilt_board board = {(uint16_t)sequence};
        const uint32_t time_us = (uint32_t)time;
        uint8_t out[TIPTILT_FRAME_BYTES];
        size_t length = 0;
        if (!strcmp(kind, "boot")) length = tiptilt_boot(&board, time_us, out);
        if (!strcmp(kind, "counts")) length = tiptilt_counts(&board, time_us, (int32_t)a, out);
        if (!strcmp(kind, "newtons")) length = tiptilt_newtons(&board, time_us, (float)a, out);
        if (!strcmp(kind, "overload")) length = tiptilt_overload(&board, time_us, out);
        if (!strcmp(kind, "sensor-error")) length = tiptilt_sensor_error(&board, time_us, out);
        if (!strcmp(kind, "pose")) length = tiptilt_pose(&board, time_us, (float)a, (float)b, (float)c, out);
        if (!strcmp(kind, "pose-lost")) length = tiptilt_pose_lost(&board, time_us, out);
        if (length == 0 || length > sizeof out || board.sequence != (uint16_t)(sequence + 1)) return 1;
        fwrite(out, 1, length, stdout);
    }
    return 0;
}
