/* Counts a rank's point-to-point messages through MPI's profiling interface. At the end it adds a line
 * to $COUNT_FILE: the rank, the messages sent, their bytes, the bytes received, the bytes written
 * to files, and the peak of its own memory. */
#define _GNU_SOURCE
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <unistd.h>

static long messages, bytes, received, written;

static long size_of(int items, MPI_Datatype type) {
    int size;
    PMPI_Type_size(type, &size);
    return (long)items * size;
}

static void count(int items, MPI_Datatype type) {
    messages++;
    bytes += size_of(items, type);
}

int MPI_Send(const void *data, int items, MPI_Datatype type, int to, int tag, MPI_Comm team) {
    count(items, type);
    return PMPI_Send(data, items, type, to, tag, team);
}

int MPI_Ssend(const void *data, int items, MPI_Datatype type, int to, int tag, MPI_Comm team) {
    count(items, type);
    return PMPI_Ssend(data, items, type, to, tag, team);
}

int MPI_Isend(const void *data, int items, MPI_Datatype type, int to, int tag, MPI_Comm team,
              MPI_Request *request) {
    count(items, type);
    return PMPI_Isend(data, items, type, to, tag, team, request);
}

int MPI_Irecv(void *room, int items, MPI_Datatype type, int from, int tag, MPI_Comm team,
              MPI_Request *request) {
    received += size_of(items, type);
    return PMPI_Irecv(room, items, type, from, tag, team, request);
}

int MPI_Imrecv(void *room, int items, MPI_Datatype type, MPI_Message *message,
               MPI_Request *request) {
    received += size_of(items, type);
    return PMPI_Imrecv(room, items, type, message, request);
}

int MPI_Mrecv(void *room, int items, MPI_Datatype type, MPI_Message *message, MPI_Status *status) {
    received += size_of(items, type);
    return PMPI_Mrecv(room, items, type, message, status);
}

/* HDF5 and the checkpoints write with one of these two. */
ssize_t pwrite(int file, const void *data, size_t length, off_t offset) {
    written += length;
    return syscall(SYS_pwrite64, file, data, length, offset);
}

ssize_t pwrite64(int file, const void *data, size_t length, off64_t offset) {
    return pwrite(file, data, length, offset);
}

int MPI_Finalize(void) {
    int rank;
    struct rusage usage;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    getrusage(RUSAGE_SELF, &usage);
    FILE *file = fopen(getenv("COUNT_FILE"), "a");
    if (!file) abort();
    fprintf(file, "%d %ld %ld %ld %ld %ld\n", rank, messages, bytes, received, written,
            1024 * usage.ru_maxrss);
    fclose(file);
    return PMPI_Finalize();
}
