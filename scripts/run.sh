#!/bin/sh
# run.sh RANKS PROGRAM [FLAGS]
# Plays the grid, then draws the sheet of the run file that it left.
set -eu
ranks=$1 program=$2
shift 2

output='' previous=''
for word; do
    case $previous in -o | --output) output=$word ;; esac
    case $word in --output=*) output=${word#*=} ;; -o?*) output=${word#-o} ;; --no-output) unwritten=yes ;; esac
    previous=$word
done

before=$(mktemp)
trap 'rm -f "$before"' EXIT
"$(dirname "$0")/launch.sh" "$ranks" "$program" grid "$@"
[ -z "${unwritten:-}" ] || exit 0
# Its usual name has the seed in it, which the program may have drawn, and a config file may give another.
[ -n "$output" ] || output=$(find . -maxdepth 1 -name '*.h5' -newer "$before" | head -n 1)
if [ -n "$output" ]; then
    "$program" plot "${output#./}" --force
else
    echo "No new run file is in this folder, so no figure was drawn. For one: $program plot FILE" >&2
fi
