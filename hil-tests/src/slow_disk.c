/* A disk that stalls: fsync and fdatasync wait for as long as the file named in STALL exists. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int after_stall(long call, int fd) {
    const char *flag = getenv("STALL");
    while (flag && access(flag, F_OK) == 0) usleep(5000);
    return (int)syscall(call, fd);
}

int fsync(int fd) { return after_stall(SYS_fsync, fd); }
int fdatasync(int fd) { return after_stall(SYS_fdatasync, fd); }
