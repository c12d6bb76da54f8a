/* A PD law as a co-simulation FMU, for FMI 2 or 3. The test supplies the functions that go unused. */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { X, Y, VX, VY, TO_X, TO_Y, ACCEL_X, ACCEL_Y, DISTANCE, KP, COUNT };

static double values[COUNT];

static int set(const unsigned *references, size_t count, const double *given) {
    for (size_t index = 0; index < count; index++) values[references[index]] = given[index];
    return 0;
}

static int get(const unsigned *references, size_t count, double *wanted) {
    for (size_t index = 0; index < count; index++) wanted[index] = values[references[index]];
    return 0;
}

static int step(void) {
    values[ACCEL_X] = values[KP] * (values[TO_X] - values[X]) - 1.8 * values[VX];
    values[ACCEL_Y] = values[KP] * (values[TO_Y] - values[Y]) - 1.8 * values[VY];
    values[DISTANCE] = hypot(values[TO_X] - values[X], values[TO_Y] - values[Y]);
    return 0;
}

static void *instantiate(void) {
    puts("an FMU may print");
    fflush(stdout);
    return values;
}

#if FMI == 2
void *fmi2Instantiate() { return instantiate(); }
int fmi2SetupExperiment() { return 0; }
int fmi2EnterInitializationMode() { return 0; }
int fmi2ExitInitializationMode() { return 0; }
int fmi2SetReal(void *self, const unsigned *references, size_t count, const double *given) { return set(references, count, given); }
int fmi2GetReal(void *self, const unsigned *references, size_t count, double *wanted) { return get(references, count, wanted); }
int fmi2DoStep() { return step(); }
int fmi2Terminate() { return 0; }
void fmi2FreeInstance() {}
#else
void *fmi3InstantiateCoSimulation() { return instantiate(); }
int fmi3EnterInitializationMode() { return 0; }
int fmi3ExitInitializationMode() { return 0; }
int fmi3SetFloat64(void *self, const unsigned *references, size_t count, const double *given) { return set(references, count, given); }
int fmi3GetFloat64(void *self, const unsigned *references, size_t count, double *wanted) { return get(references, count, wanted); }
int fmi3DoStep() { return step(); }
int fmi3Terminate() { return 0; }
void fmi3FreeInstance() {}
#endif
