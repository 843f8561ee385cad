#!/bin/sh
# Usage: coverage.sh BUILD_DIR
# Runs the tests without the corpus, prints the share of each layer's lines that they reach, and
# fails if that of all src/ is under 90%. BUILD_DIR/coverage.txt lists the lines never reached.
set -eu
mkdir -p "$1"
build=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

cc -c tests/coverage/exit.c -o "$build/exit.o"
cmake -S . -B "$build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_C_FLAGS=--coverage -DCMAKE_CXX_FLAGS=--coverage \
    -DCMAKE_EXE_LINKER_FLAGS="-Wl,--wrap=_exit $build/exit.o --coverage" \
    -DHWPICK_BUILD_EXAMPLES=ON -DHWPICK_BUILD_TESTS=ON -DHWPICK_CORPUS="$build/no-corpus"
cmake --build "$build"

# Left out: tests of the installed files, to which the counting adds symbols; one that would fail the
# counting's own allocations; and one that would write all the counts a thousand times.
left_out='layers|releases|manual|cli_test_install|cli_test_faults|stress_unload'
find "$build" -name '*.gcda' -delete
status=0
LDFLAGS=--coverage ctest --test-dir "$build" --output-on-failure --parallel "$(nproc)" \
    --exclude-regex "^($left_out)\$" || status=$?

# Threads race on the counts, which can leave one negative. Atomic ones are far slower.
gcovr --root . --filter src/ --gcov-ignore-parse-errors --csv "$build/coverage.csv" \
    --txt "$build/coverage.txt" "$build/src"
awk -F , '
    function show(name, reached, lines) {
        printf "%-12s %5d of %5d lines  %5.1f%%\n", name, reached, lines, 100 * reached / lines
    }
    NR > 1 {
        split($1, path, "/")
        if (!(path[2] in lines))
            layers[++count] = path[2]
        lines[path[2]] += $2; reached[path[2]] += $3
        all_lines += $2; all_reached += $3
    }
    END {
        for (i = 1; i <= count; i++)
            show("src/" layers[i], reached[layers[i]], lines[layers[i]])
        show("total", all_reached, all_lines)
        exit all_reached < 0.9 * all_lines
    }' "$build/coverage.csv"
exit $status
