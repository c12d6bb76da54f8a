/* A PD law in C: cc pd.c -o pd -lm && tiptilt run move.toml --controller ./pd */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Reads the numbers that follow a key. tiptilt writes no spaces, and an observation nests nothing. */
static void field(const char *line, const char *key, const char *format, double *first, double *second) {
    const char *found = strstr(line, key);
    if (!found || sscanf(found + strlen(key), format, first, second) < 1) {
        fprintf(stderr, "the observation has no %s\n", key);
        exit(1);
    }
}

int main(void) {
    static char line[65536];
    while (fgets(line, sizeof line, stdin)) {
        if (strstr(line, "\"type\":\"hello\"")) {
            puts("{\"log\": [\"distance_m\"]}");
        } else {
            double seq, x, y, vx, vy, to_x, to_y;
            field(line, "\"seq\":", "%lf", &seq, NULL);
            field(line, "\"position_m\":", "[%lf,%lf]", &x, &y);
            field(line, "\"velocity_m_s\":", "[%lf,%lf]", &vx, &vy);
            field(line, "\"target_m\":", "[%lf,%lf]", &to_x, &to_y);
            printf("{\"seq\": %.0f, \"accel_m_s2\": [%.17g, %.17g], \"log\": {\"distance_m\": %.17g}}\n", seq,
                   1.2 * (to_x - x) - 1.8 * vx, 1.2 * (to_y - y) - 1.8 * vy, hypot(to_x - x, to_y - y));
        }
        fflush(stdout);
    }
    return 0;
}
