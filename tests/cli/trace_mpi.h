/* MPI's profiling interface: a preloaded MPI_X takes the program's calls, and PMPI_X is the real one.
 * TRACE(X) logs the name to $TRACE_FILE and passes the call on. MPI's arguments are all integers or
 * pointers, at most 13 of them, so one signature forwards any function. */
#include <stdio.h>
#include <stdlib.h>

static void note(const char *name) {
    FILE *log = fopen(getenv("TRACE_FILE"), "a");
    if (!log) abort();
    fprintf(log, "%s\n", name);
    fclose(log);
}

#define PARAMETERS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, long m
#define TRACE(name)                                                \
    long PMPI_##name(PARAMETERS);                                  \
    long MPI_##name(PARAMETERS) {                                  \
        note(#name);                                               \
        return PMPI_##name(a, b, c, d, e, f, g, h, i, j, k, l, m); \
    }
