#!/bin/sh
# paper-figure.sh RANKS PROGRAM FOLDER PICTURE [FLAGS OF SWEEP]
# The extinction curves at sizes 40 and 100, and a point at 200, over the published points. The runs
# are kept in FOLDER, so after an interruption it carries on.
set -eu
ranks=$1 program=$2 folder=$3 picture=$4 scripts=$(dirname "$0")
shift 4

sweep() {
    size=$1
    shift
    "$scripts/launch.sh" "$ranks" "$program" sweep --config "$scripts/../examples/extinction.toml" \
        --size "$size" --generations $((size * size)) --output "$folder/size-$size.csv" "$@"
}

mkdir -p "$folder"
sweep 40 "$@"
sweep 100 "$@"
sweep 200 --vary mobility=7.07e-5 --runs 512 "$@"
"$program" plot "$folder/size-40.csv" "$folder/size-100.csv" "$folder/size-200.csv" --panel one-species --width 1200 \
    --reference "$scripts/../examples/extinction-published.csv" --force --output "$picture"
