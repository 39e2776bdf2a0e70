/* Preloaded by launch.sh. Through MPI's profiling interface, it turns every standard send into a
 * synchronous one, as any MPI library may. A program that relies on buffering then hangs.
 *
 * Each process adds to the file $RPS_TEST_SEND_LOG, if that is set, the calls that it has had replaced. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* So that it loads into processes that have no MPI. */
#pragma weak PMPI_Ssend
#pragma weak PMPI_Issend

static void log_once(int *is_logged, const char *call) {
    const char *path = getenv("RPS_TEST_SEND_LOG");
    if (*is_logged || !path) return;
    *is_logged = 1;
    FILE *log = fopen(path, "a");
    if (!log) abort();
    fprintf(log, "%s\n", call);
    fclose(log);
}

int MPI_Send(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
    static int is_logged;
    log_once(&is_logged, __func__);
    return PMPI_Ssend(data, count, type, to, tag, comm);
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request) {
    static int is_logged;
    log_once(&is_logged, __func__);
    return PMPI_Issend(data, count, type, to, tag, comm, request);
}
