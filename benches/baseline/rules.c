/* A model of docs/rules.md on a torus, on the exact schedule: a byte a site, and random sequential
 * updates. It shares no code with rps-hpc, and gives the reference figures of that page.
 *
 *     rules 256 256 4 65536 50,200 10 1:0@1 10:11@2
 *
 * is the contact process from a full lattice, reported after 50 and 200 generations of 10 runs. A
 * state is a digit, and 0 is empty. With 2 neighbours, each row is a ring. */
#include <string.h>

#include "common.h"

enum { STATES = 10, MOST_RULES = 64, MOST_TIMES = 16 };

static const int DX[] = {1, -1, 0, 0, 1, 1, -1, -1}, DY[] = {0, 0, 1, -1, 1, -1, 1, -1};

/* What can happen to a site and the neighbour that it picks, by the states of the two. An attempt
 * draws a number below the highest total rate, and takes the first event whose bound is above it. */
typedef struct {
    int count;
    double total;
    struct { double bound; uint8_t site, neighbour; } event[MOST_RULES];
} EventList;

static EventList events[STATES][STATES];
static double highest_total;
static int width, height, neighbours, species, start[STATES], reports, times[MOST_TIMES];

static void add_event(int site, int neighbour, int new_site, int new_neighbour, double rate) {
    EventList *list = &events[site][neighbour];
    list->total += rate;
    list->event[list->count].bound = list->total;
    list->event[list->count].site = new_site;
    list->event[list->count++].neighbour = new_neighbour;
    if (list->total > highest_total) highest_total = list->total;
}

/* Returns whether the text is a rule. One for a single site holds beside any neighbour. */
static int add_rule(const char *text) {
    char from[3], to[3];
    double rate;
    if (sscanf(text, "%2[0-9]:%2[0-9]@%lf", from, to, &rate) != 3) return 0;
    if (strlen(from) != strlen(to) || !(rate > 0)) return 0;
    if (from[1]) add_event(from[0] - '0', from[1] - '0', to[0] - '0', to[1] - '0', rate);
    for (int any = 0; !from[1] && any < STATES; any++)
        add_event(from[0] - '0', any, to[0] - '0', any, rate);
    return 1;
}

/* Returns how many whole numbers the text has between commas, or 0 if they are over the most. */
static int read_list(char *text, int *numbers, int most) {
    int count = 0;
    for (char *item = strtok(text, ","); item; item = strtok(NULL, ",")) {
        if (count == most) return 0;
        numbers[count++] = atoi(item);
    }
    return count;
}

static inline int wrap(int x, int size) { return x < 0 ? size - 1 : x == size ? 0 : x; }

/* A row of CSV. A wall lies between two unlike neighbours in a row. */
static void report_state(int generation, const uint8_t *site, double seconds) {
    int count[STATES] = {0}, walls = 0;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            count[site[y * width + x]]++;
            walls += site[y * width + x] != site[y * width + wrap(x + 1, width)];
        }
    printf("%d,%d", generation, walls);
    for (int state = 1; state <= species; state++) printf(",%d", count[state]);
    printf(",%.9f\n", seconds);
}

static void play(uint64_t rng) {
    int sites = width * height, filled = 0;
    uint8_t *site = calloc(sites, 1);
    for (int state = 1; state <= species; state++) {
        memset(site + filled, state, start[state]);
        filled += start[state];
    }
    for (int last = sites - 1; last > 0; last--) {
        int other = random_below(&rng, last + 1), state = site[last];
        site[last] = site[other];
        site[other] = state;
    }
    int64_t attempts = sites * highest_total + 0.5;
    double began = now();
    for (int report = 0, generation = 0; report < reports; report++) {
        for (; generation < times[report]; generation++)
            for (int64_t attempt = 0; attempt < attempts; attempt++) {
                /* One draw gives the site, and one the neighbour and the event. */
                uint64_t where = random_bits(&rng), what = random_bits(&rng);
                int x = (where >> 32) * width >> 32, y = (where & UINT32_MAX) * height >> 32;
                int direction = what & (neighbours - 1);
                int next_x = wrap(x + DX[direction], width), next_y = wrap(y + DY[direction], height);
                uint8_t *a = &site[y * width + x], *b = &site[next_y * width + next_x];
                EventList *list = &events[*a][*b];
                double drawn = (what >> 11) * 0x1p-53 * highest_total;
                if (drawn >= list->total) continue;
                int n = 0;
                while (drawn >= list->event[n].bound) n++;
                *a = list->event[n].site;
                *b = list->event[n].neighbour;
            }
        report_state(generation, site, now() - began);
    }
    free(site);
}

int main(int argc, char **argv) {
    const char *usage = "rules WIDTH HEIGHT 2|4|8 COUNT,... GENERATION,... RUNS FROM:TO@RATE...";
    expect_arguments(argc > 7 && argc <= 7 + MOST_RULES, usage);
    width = atoi(argv[1]), height = atoi(argv[2]), neighbours = atoi(argv[3]);
    species = read_list(argv[4], start + 1, STATES - 1);
    reports = read_list(argv[5], times, MOST_TIMES);
    expect_arguments(neighbours == 2 || neighbours == 4 || neighbours == 8, usage);
    expect_arguments(width > 2 && height > (neighbours == 2 ? 0 : 2) && species && reports, usage);
    int64_t room = (int64_t)width * height;
    expect_arguments(room <= INT32_MAX, usage);
    for (int state = 1; state <= species; state++)
        expect_arguments(start[state] >= 0 && (room -= start[state]) >= 0, usage);
    for (int n = 7; n < argc; n++) expect_arguments(add_rule(argv[n]), usage);

    printf("steps,walls");
    for (int state = 1; state <= species; state++) printf(",count_%d", state);
    puts(",seconds");
    uint64_t seeds = 1;
    for (int run = 0; run < atoi(argv[6]); run++) play(random_bits(&seeds));
}
