#!/bin/sh
# tutorial.sh commands PROGRAM | tutorial.sh python INTERPRETER
# Follows docs/tutorial.md in the current folder. Its Python reads the files that its commands write.
set -eu
tests=$(cd "$(dirname "$0")" && pwd)

blocks() {
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p;}" "$tests/../docs/tutorial.md"
}

if [ "$1" = python ]; then
    blocks python | "$2" -B -
    exit
fi
blocks toml >sirs.toml
# Every launch goes through launch.sh, which keeps it on loopback and limits its time.
blocks sh | sed -e 's/^rps-hpc/mpirun -n 0 &/' -e 's/^mpirun -n \([0-9]*\) rps-hpc/\1/' |
    while read -r ranks arguments; do
        # shellcheck disable=SC2086 # The arguments are plain words.
        "$tests/launch.sh" "$ranks" "$2" $arguments </dev/null
    done
