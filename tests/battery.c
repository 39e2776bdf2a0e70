/* battery small|crush: runs a battery of TestU01 on the bytes of standard input.
   It fails if a p-value is within 1e-5 of 0 or 1, as one of Crush's 144 is once in 350 runs by chance. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <testu01/bbattery.h>
#include <testu01/swrite.h>

static unsigned next(void) {
    enum { WORDS = 1 << 14 };
    static uint32_t words[WORDS];
    static size_t used = WORDS;
    if (used == WORDS) {
        if (fread(words, sizeof words, 1, stdin) != 1) exit(1);
        used = 0;
    }
    return words[used++];
}

int main(int count, char **arguments) {
    if (count != 2) return 2;
    unif01_Gen *input = unif01_CreateExternGenBits("standard input", next);
    swrite_Basic = FALSE;
    if (strcmp(arguments[1], "crush") == 0) {
        bbattery_Crush(input);
    } else {
        bbattery_SmallCrush(input);
    }
    for (int test = 0; test < bbattery_NTests; test++) {
        if (bbattery_pVal[test] < 1e-5 || bbattery_pVal[test] > 1 - 1e-5) return 1;
    }
    return 0;
}
