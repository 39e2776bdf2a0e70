/* Gives Open MPI's TCP transport a latency of $DELAY_US microseconds, between ranks on one machine.
 *
 * The sender never waits. Each of its writes begins with the time at which it is due, and the
 * receiver is told that nothing has come until then. A thread that held the bytes back would have to
 * compete with the ranks for a core. */
#define _GNU_SOURCE
#include <errno.h>
#include <poll.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum { MOST_FILES = 1024, MOST_PIECES = 16 };

typedef struct {
    int64_t due_nanoseconds;
    size_t bytes;
} Frame;

/* For each socket, what is left of the frame that is being written, and of the one being read. */
static Frame outgoing[MOST_FILES], incoming[MOST_FILES];

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static int is_early(const Frame *frame) { return frame->bytes > 0 && now() < frame->due_nanoseconds; }

/* The launcher's sockets belong to other threads, and their other ends know nothing of frames. */
static int is_of_transport(int file) {
    int domain;
    socklen_t length = sizeof domain;
    return file < MOST_FILES && syscall(SYS_gettid) == getpid() &&
           !getsockopt(file, SOL_SOCKET, SO_DOMAIN, &domain, &length) && domain == AF_INET;
}

/* Reads or writes no more than the rest of a frame. */
static ssize_t transfer(long call, int file, const struct iovec *pieces, int number, Frame *frame) {
    struct iovec within[MOST_PIECES];
    size_t left = frame->bytes;
    int used = 0;
    for (; used < number && used < MOST_PIECES && left > 0; used++) {
        within[used] = pieces[used];
        if (within[used].iov_len > left) within[used].iov_len = left;
        left -= within[used].iov_len;
    }
    ssize_t done = syscall(call, file, within, used);
    if (done > 0) frame->bytes -= done;
    return done;
}

ssize_t writev(int file, const struct iovec *pieces, int number) {
    if (!is_of_transport(file)) return syscall(SYS_writev, file, pieces, number);
    if (outgoing[file].bytes == 0) {
        Frame frame = {now() + 1000 * atol(getenv("DELAY_US")), 0};
        for (int piece = 0; piece < number; piece++) frame.bytes += pieces[piece].iov_len;
        ssize_t sent = send(file, &frame, sizeof frame, MSG_MORE);
        if (sent < 0) return sent;
        if (sent != sizeof frame) abort();
        outgoing[file] = frame;
    }
    return transfer(SYS_writev, file, pieces, number, &outgoing[file]);
}

ssize_t readv(int file, const struct iovec *pieces, int number) {
    int is_in_frame = file < MOST_FILES && incoming[file].bytes > 0;
    if (!is_in_frame && !is_of_transport(file)) return syscall(SYS_readv, file, pieces, number);
    if (incoming[file].bytes == 0) {
        Frame frame;
        ssize_t seen = recv(file, &frame, sizeof frame, MSG_PEEK);
        if (seen <= 0) return seen;
        if (seen == sizeof frame) recv(file, &incoming[file], sizeof frame, 0);
    }
    if (incoming[file].bytes == 0 || is_early(&incoming[file])) {
        errno = EAGAIN;
        return -1;
    }
    return transfer(SYS_readv, file, pieces, number, &incoming[file]);
}

/* Open MPI keeps reading for as long as a socket seems ready, which would hold the receiver up. */
int poll(struct pollfd *files, nfds_t number, int milliseconds) {
    struct timespec limit = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    int ready = ppoll(files, number, milliseconds < 0 ? NULL : &limit, NULL);
    for (nfds_t n = 0; ready > 0 && n < number; n++) {
        int file = files[n].fd;
        if (!(files[n].revents & POLLIN) || file >= MOST_FILES || !is_early(&incoming[file])) continue;
        files[n].revents &= ~POLLIN;
        ready -= files[n].revents == 0;
    }
    return ready;
}
