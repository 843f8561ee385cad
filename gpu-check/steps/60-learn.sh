#!/bin/sh
# Learns the CPU against CUDA from the device's events, and scores the routes beside a rule.
# LEARN_OPTIONS can change the number of calls and the most items in one.
set -eu
table=$(mktemp)
trap 'rm -f "$table"' EXIT

# shellcheck disable=SC2086
"$1/learn-offload" ${LEARN_OPTIONS:-100000 1048576} >"$table"
awk -f "$(dirname "$0")/target.awk" "$table"
