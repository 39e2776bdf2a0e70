/* Two models on worlds other than the square lattice, with a byte for each site. It shares no code
 * with rps-hpc.
 *
 *     worlds cube 256 2 10 1          the contact process at birth = 2 on a cubic torus of side 256
 *     worlds graph 10000 2 10 1       the same on a random graph of 10,000 nodes and degree 4
 *     worlds fixation 10 7 100000 1   death-birth updating at b = 7 on a triangular torus of side 10
 *
 * The last two numbers are the most generations, and the runs. */
#include <string.h>

#include "common.h"

#define INLINE static inline __attribute__((always_inline))

enum { COOPERATOR = 1, DEFECTOR };

static const int DX[] = {1, -1, 0, 0, 0, 0}, DY[] = {0, 0, 1, -1, 0, 0}, DZ[] = {0, 0, 0, 0, 1, -1};
static const double SELECTION = 0.025;

typedef struct {
    int side, sites;
    /* The birth rate, or b. */
    double gain;
    uint8_t *restrict site;
    /* The neighbours of each site in turn, where the world has a table of them. */
    int *restrict neighbours;
} World;

INLINE int wrap(int at, int side) { return at < 0 ? side - 1 : at == side ? 0 : at; }

/* Two random cycles through all nodes. Only a few of their edges coincide. */
static void draw_graph(World world, uint64_t *rng) {
    int *order = malloc(world.sites * sizeof(int));
    for (int cycle = 0; cycle < 2; cycle++) {
        for (int node = 0; node < world.sites; node++) {
            int place = random_below(rng, node + 1);
            order[node] = place < node ? order[place] : node, order[place] = node;
        }
        for (int place = 0; place < world.sites; place++) {
            int here = order[place], next = order[wrap(place + 1, world.sites)];
            world.neighbours[4 * here + 2 * cycle] = next;
            world.neighbours[4 * next + 2 * cycle + 1] = here;
        }
    }
    free(order);
}

static void list_triangles(World world) {
    for (int site = 0; site < world.sites; site++)
        for (int direction = 0; direction < 6; direction++) {
            int x = site % world.side + DX[direction] + DZ[direction];
            int y = site / world.side + DY[direction] - DZ[direction];
            world.neighbours[6 * site + direction] = wrap(y, world.side) * world.side + wrap(x, world.side);
        }
}

/* One generation. An occupied site dies, or else breeds into a neighbour. */
INLINE void contact(int is_cube, World world, uint64_t *seed) {
    uint64_t rng = *seed, deaths = 0x1p32 / (1 + world.gain), side = world.side;
    for (long attempt = (1 + world.gain) * world.sites; attempt > 0; attempt--) {
        uint64_t where = random_bits(&rng);
        int x = (where >> 43) * side >> 21, y = (where >> 22 & 0x1fffff) * side >> 21;
        int z = (where & 0x1fffff) * side >> 21;
        int here = is_cube ? (z * side + y) * side + x : (where >> 32) * side >> 32;
        if (!world.site[here]) continue;
        uint64_t what = random_bits(&rng);
        int way = (what & UINT32_MAX) * (is_cube ? 6 : 4) >> 32;
        if (what >> 32 < deaths)
            world.site[here] = EMPTY;
        else if (is_cube)
            world.site[(wrap(z + DZ[way], side) * side + wrap(y + DY[way], side)) * side + wrap(x + DX[way], side)] = 1;
        else
            world.site[world.neighbours[4 * here + way]] = 1;
    }
    *seed = rng;
}

INLINE int cooperators_around(World world, int site) {
    int count = 0;
    for (int direction = 0; direction < 6; direction++)
        count += world.site[world.neighbours[6 * site + direction]] == COOPERATOR;
    return count;
}

/* One generation. A site dies, and a neighbour fills it in proportion to its fitness. Returns the
 * change in the number of cooperators. */
static int death_birth(World world, uint64_t *seed) {
    uint64_t rng = *seed;
    int change = 0;
    for (int attempt = world.sites; attempt > 0; attempt--) {
        int here = random_below(&rng, world.sites), was = world.site[here] == COOPERATOR;
        if (cooperators_around(world, here) == 6 * was) continue;
        double fitness[2] = {0, 0};
        for (int direction = 0; direction < 6; direction++) {
            int rival = world.neighbours[6 * here + direction], pays = world.site[rival] == COOPERATOR;
            fitness[pays] += 1 + SELECTION * (world.gain / 6 * cooperators_around(world, rival) - pays);
        }
        int is = random_unit(&rng) * (fitness[0] + fitness[1]) < fitness[1];
        world.site[here] = is ? COOPERATOR : DEFECTOR, change += is - was;
    }
    *seed = rng;
    return change;
}

int main(int argc, char **argv) {
    const char *usage = "worlds cube|graph|fixation SIZE RATE GENERATIONS RUNS";
    expect_arguments(argc == 6, usage);
    int is_cube = !strcmp(argv[1], "cube"), is_graph = !strcmp(argv[1], "graph"), side = atoi(argv[2]);
    expect_arguments((is_cube || is_graph || !strcmp(argv[1], "fixation")) && side > 2, usage);
    int sites = is_graph ? side : is_cube ? side * side * side : side * side, limit = atoi(argv[4]);
    World world = {side, sites, atof(argv[3]), malloc(sites), malloc(is_cube ? 1 : 6 * sites * sizeof(int))};
    if (!is_cube && !is_graph) list_triangles(world);

    uint64_t seeds = 1;
    for (int run = 0; run < atoi(argv[5]); run++) {
        uint64_t rng = random_bits(&seeds);
        if (is_graph) draw_graph(world, &rng);
        double began = now();
        int generation = 0;
        memset(world.site, is_cube || is_graph ? 1 : DEFECTOR, sites);
        if (is_cube || is_graph) {
            for (; generation < limit; generation++) is_cube ? contact(1, world, &rng) : contact(0, world, &rng);
        } else {
            world.site[0] = COOPERATOR;
            for (int cooperators = 1; generation < limit && cooperators % sites > 0; generation++)
                cooperators += death_birth(world, &rng);
        }
        double seconds = now() - began;
        int count[WALL] = {0};
        for (int site = 0; site < sites; site++) count[world.site[site]]++;
        report(run, generation, count, seconds);
    }
}
