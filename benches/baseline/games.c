/* The games of examples/ on a square torus, with a byte for each site. It shares no code with rps-hpc.
 *
 *     games dilemma 128 1.02 0.1 400 10
 *
 * plays 10 runs of 400 generations at size 128, with b = 1.02 and K = 0.1. For goods, the first of
 * those two numbers is r. A site does not play itself in dilemma and loners. These three have random
 * sequential updates. In life and nowak-may all sites act at once, and have eight neighbours. */
#include <math.h>
#include <string.h>

#include "common.h"

#define INLINE static inline __attribute__((always_inline))

typedef enum { DILEMMA, LONERS, GOODS, LIFE, NOWAK_MAY, GAMES } Game;
enum { COOPERATOR = 1, DEFECTOR, LONER };

static const char *NAMES[] = {"dilemma", "loners", "goods", "life", "nowak-may"};
static const int DX[] = {1, -1, 0, 0}, DY[] = {0, 0, 1, -1};
static const double LONERS_PAY = 0.3;

typedef struct {
    int size;
    /* b or r, and K. */
    double gain, noise;
    uint8_t *restrict site, *restrict next;
    double *restrict score;
} World;

INLINE int wrap(int at, int size) { return at < 0 ? size - 1 : at == size ? 0 : at; }

/* The index of the site one step from (x, y). */
INLINE int beside(const World *world, int x, int y, int direction) {
    return wrap(y + DY[direction], world->size) * world->size + wrap(x + DX[direction], world->size);
}

INLINE int count_around(const World *world, int x, int y, int state) {
    int count = 0;
    for (int direction = 0; direction < 4; direction++)
        count += world->site[beside(world, x, y, direction)] == state;
    return count;
}

INLINE int contributors(const World *world, int x, int y) {
    return count_around(world, x, y, COOPERATOR) + (world->site[y * world->size + x] == COOPERATOR);
}

INLINE double payoff(Game game, const World *world, int x, int y) {
    int state = world->site[y * world->size + x];
    if (game == GOODS) {
        int paid = contributors(world, x, y);
        for (int direction = 0; direction < 4; direction++)
            paid += contributors(world, wrap(x + DX[direction], world->size),
                                 wrap(y + DY[direction], world->size));
        return world->gain * 0.2 * paid - 5 * (state == COOPERATOR);
    }
    if (game == LONERS && state == LONER) return 4 * LONERS_PAY;
    double earned = count_around(world, x, y, COOPERATOR) * (state == DEFECTOR ? world->gain : 1);
    return game == LONERS ? earned + LONERS_PAY * count_around(world, x, y, LONER) : earned;
}

/* One attempt for each site. A site copies a random neighbour with Fermi's chance. */
INLINE void imitate(Game game, World world, uint64_t *seed) {
    uint64_t rng = *seed;
    for (int attempt = world.size * world.size; attempt > 0; attempt--) {
        /* One draw gives the site, and its lowest bits give the direction. */
        uint64_t where = random_bits(&rng);
        int x = (where >> 33) * world.size >> 31, y = (where >> 2 & INT32_MAX) * world.size >> 31;
        int to_x = wrap(x + DX[where & 3], world.size), to_y = wrap(y + DY[where & 3], world.size);
        uint8_t *own = &world.site[y * world.size + x], model = world.site[to_y * world.size + to_x];
        if (*own == model) continue;
        double lead = payoff(game, &world, x, y) - payoff(game, &world, to_x, to_y);
        if (random_unit(&rng) * (1 + exp(lead / world.noise)) < 1) *own = model;
    }
    *seed = rng;
}

/* Where the rows above, at and below y begin, and the columns left of, at and right of x. */
#define ROWS(y) {wrap(y - 1, world.size) * world.size, y * world.size, wrap(y + 1, world.size) * world.size}
#define COLUMNS(x) {wrap(x - 1, world.size), x, wrap(x + 1, world.size)}

/* The sum of the states of a site and of its eight neighbours. */
INLINE int sum_of_nine(const uint8_t *site, const int *rows, const int *columns) {
    int sum = 0;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++) sum += site[rows[row] + columns[column]];
    return sum;
}

static void life(World world) {
    for (int y = 0; y < world.size; y++)
        for (int x = 0; x < world.size; x++) {
            int rows[] = ROWS(y), columns[] = COLUMNS(x), here = rows[1] + x;
            int alive = sum_of_nine(world.site, rows, columns);
            world.next[here] = (alive == 3) | ((alive == 4) & world.site[here]);
        }
}

static void nowak_may(World world) {
    double per_partner[] = {[COOPERATOR] = 1, [DEFECTOR] = world.gain};
    for (int y = 0; y < world.size; y++)
        for (int x = 0; x < world.size; x++) {
            int rows[] = ROWS(y), columns[] = COLUMNS(x), here = rows[1] + x;
            int cooperators = 9 * DEFECTOR - sum_of_nine(world.site, rows, columns);
            world.score[here] = cooperators * per_partner[world.site[here]];
        }
    for (int y = 0; y < world.size; y++)
        for (int x = 0; x < world.size; x++) {
            int rows[] = ROWS(y), columns[] = COLUMNS(x), best = rows[1] + x;
            for (int row = 0; row < 3; row++)
                for (int column = 0; column < 3; column++) {
                    int rival = rows[row] + columns[column];
                    if (world.score[rival] > world.score[best]) best = rival;
                }
            world.next[rows[1] + x] = world.site[best];
        }
}

static int first_state(Game game, uint64_t *rng) {
    if (game == LIFE) return random_unit(rng) < 0.3;
    if (game == NOWAK_MAY) return random_unit(rng) < 0.9 ? COOPERATOR : DEFECTOR;
    return 1 + random_below(rng, game == LONERS ? 3 : 2);
}

int main(int argc, char **argv) {
    const char *usage = "games dilemma|loners|goods|life|nowak-may SIZE B K GENERATIONS RUNS";
    expect_arguments(argc == 7, usage);
    Game game = 0;
    while (game < GAMES && strcmp(argv[1], NAMES[game])) game++;
    int size = atoi(argv[2]), generations = atoi(argv[5]);
    expect_arguments(game < GAMES && size > 2 && size <= 40000, usage);
    int sites = size * size;
    World world = {size, atof(argv[3]), atof(argv[4]), malloc(sites), malloc(sites),
                   malloc(game == NOWAK_MAY ? sites * sizeof(double) : 1)};

    uint64_t seeds = 1;
    for (int run = 0; run < atoi(argv[6]); run++) {
        uint64_t rng = random_bits(&seeds);
        for (int site = 0; site < sites; site++) world.site[site] = first_state(game, &rng);
        double began = now();
        for (int generation = 0; generation < generations; generation++) {
            if (game == DILEMMA) imitate(DILEMMA, world, &rng);
            if (game == LONERS) imitate(LONERS, world, &rng);
            if (game == GOODS) imitate(GOODS, world, &rng);
            if (game < LIFE) continue;
            game == LIFE ? life(world) : nowak_may(world);
            uint8_t *old = world.site;
            world.site = world.next, world.next = old;
        }
        double seconds = now() - began;
        /* The states 1, 2 and 3 are reported under the names rock, paper and scissors. */
        int count[WALL] = {0};
        for (int site = 0; site < sites; site++) count[world.site[site]]++;
        report(run, generations, count, seconds);
    }
}
