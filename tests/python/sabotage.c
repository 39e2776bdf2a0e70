/* Preloaded into the program, to strike at an exact moment instead of a lucky one.
 *
 * SIGNAL_AT_CHECKPOINT=N raises SIGUSR1 when the Nth checkpoint is renamed into place.
 * KILL_AT_WRITE=N raises SIGKILL before the Nth change to a file whose name has "run.h5" in it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static void count(const char *variable, long *seen, int signal) {
    if (getenv(variable) && ++*seen == atol(getenv(variable))) raise(signal);
}

static void change(const char *path) {
    static long seen;
    if (strstr(path, "run.h5")) count("KILL_AT_WRITE", &seen, SIGKILL);
}

static void change_open(int file) {
    char link[64], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (readlink(link, path, sizeof path - 1) > 0) change(path);
}

ssize_t write(int file, const void *bytes, size_t length) {
    change_open(file);
    return REAL(write)(file, bytes, length);
}

ssize_t pwrite64(int file, const void *bytes, size_t length, off64_t offset) {
    change_open(file);
    return REAL(pwrite64)(file, bytes, length, offset);
}

ssize_t pwrite(int file, const void *bytes, size_t length, off_t offset) {
    return pwrite64(file, bytes, length, offset);
}

int ftruncate64(int file, off64_t length) {
    change_open(file);
    return REAL(ftruncate64)(file, length);
}

int ftruncate(int file, off_t length) { return ftruncate64(file, length); }

int unlink(const char *path) {
    change(path);
    return REAL(unlink)(path);
}

int rename(const char *from, const char *to) {
    static long checkpoints;
    change(to);
    if (strstr(to, ".checkpoint")) count("SIGNAL_AT_CHECKPOINT", &checkpoints, SIGUSR1);
    return REAL(rename)(from, to);
}
