/* Counts a rank's point-to-point messages through MPI's profiling interface. At the end it adds a
 * line with the rank, the messages and their bytes to $COUNT_FILE. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static long messages, bytes;

static void count(int items, MPI_Datatype type) {
    int size;
    PMPI_Type_size(type, &size);
    messages++;
    bytes += (long)items * size;
}

int MPI_Send(const void *data, int items, MPI_Datatype type, int to, int tag, MPI_Comm team) {
    count(items, type);
    return PMPI_Send(data, items, type, to, tag, team);
}

int MPI_Isend(const void *data, int items, MPI_Datatype type, int to, int tag, MPI_Comm team,
              MPI_Request *request) {
    count(items, type);
    return PMPI_Isend(data, items, type, to, tag, team, request);
}

int MPI_Sendrecv(const void *data, int items, MPI_Datatype type, int to, int tag, void *room,
                 int most, MPI_Datatype room_type, int from, int from_tag, MPI_Comm team,
                 MPI_Status *status) {
    count(items, type);
    return PMPI_Sendrecv(data, items, type, to, tag, room, most, room_type, from, from_tag, team,
                         status);
}

int MPI_Finalize(void) {
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    FILE *file = fopen(getenv("COUNT_FILE"), "a");
    if (!file) abort();
    fprintf(file, "%d %ld %ld\n", rank, messages, bytes);
    fclose(file);
    return PMPI_Finalize();
}
