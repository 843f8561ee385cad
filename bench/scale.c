/* Each reader at a usual size and at ten times that: the ratios of CPU time and of peak memory.
 * With an argument, only the readers whose names contain it. */
#include "program.h"
#include "timing.h"

#include "base/file.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { GROWTH = 10, ROUNDS = 3 };

/* Sorting and the processor's caches add a little to ten. */
#define MOST_RATIO 15.0

#define TUNE "tune --budget 4 --finalists 0 --metric stdout "
#define READ "gate read --json input"
#define CHECK "gate check --json --hardware h100 --suite s input"
#define BENCHMARK_ROWS                                                                             \
    {                                                                                              \
        "input", "name,value,unit\n", "b#,#,ns\n", ""                                              \
    }

#define STORED_SUM                                                                                 \
    {                                                                                              \
        "stored", "hwpick-profile 1\nmachine m\nop sum dims=n,t:{x,y}\n variant a\n variant b\n",  \
            "", "end\n"                                                                            \
    }

/* In `row`, '#' is the row's number from 1, and '@' is that from 0. */
struct sample {
    const char *path, *head, *row, *tail;
};

/* clang-format off */
static const struct reader {
    const char *name;
    unsigned usual_rows;
    const char *arguments;
    struct sample samples[2];
} readers[] = {
    {"timings CSV", 10000, "calibrate --profile output --op sum --from input",
     {{"input", "size,variant,time_ns\n", "#,a,#0\n#,b,50000\n", ""}}},
    {"timings CSV, kinds", 5000,
     "calibrate --profile output --op sum --dims m,n,t:{x,y},r:real --from input",
     {{"input", "m,n,t,r,variant,time_ns\n", "#,7@,x,0.#5,a,#0\n#,7@,x,0.#5,b,20000\n", ""}}},
    {"calls CSV", 3000, "explain --json --profile stored --op sum --calls input",
     {{"input", "n,t,among\n", "#,y,a b\n", ""}, STORED_SUM}},
    {"timings to score", 10000, "evaluate --json --profile stored --op sum --from input",
     {{"input", "n,t,variant,time_ns\n", "#,x,a,#0\n#,x,b,50000\n", ""}, STORED_SUM}},
    {"candidates CSV", 30000, TUNE "--candidates input -- echo {x}",
     {{"input", "x,y\n", "#,v#\n", ""}}},
    {"warm-start CSV", 30000, TUNE "--candidates space --warm input -- echo {x}",
     {{"input", "x,cost\n", "#,#\n", ""}, {"space", "x\n", "#\n", ""}}},
    {"journal", 10000, TUNE "--candidates space --warm input -- echo {x}",
     {{"input", "{\"hwpick_journal\":1,\"hardware\":\"h\",\"commands\":\"0\"}\n",
       "{\"config\":{\"x\":\"#\"},\"cost\":#}\n{\"config\":{\"x\":\"#5\"},\"cost\":null,\"final\":true}\n", ""},
      {"space", "x\n", "#\n", ""}}},
    {"GPU names", 10000, "identify --json -", {{"input", "", "NVIDIA GeForce RTX #\n", ""}}},
    {"catalogue, rows", 3000, "identify --json --catalog input Acme1x",
     {{"input", "hwpick-catalog 1\nvendor other\n", "name acme#x tier=mid\n", ""}}},
    {"profile, machines", 5000, "merge --output output input",
     {{"input", "hwpick-profile 1\n",
       "machine m#\nop sum dims=n\n variant a\n series a\n  at 1 # 1 1\n  at 9 #0 1 1\n", "end\n"}}},
    {"profile, operations", 10000, "explain --profile input --op o1",
     {{"input", "hwpick-profile 1\nmachine m\n", "op o# dims=n\n variant a\n variant b\n", "end\n"}}},
    {"capture, facts", 50000, "probe --json",
     {{"capture", "hwpick-capture 1\nos/arch aarch64\n", "sys/unread/# #\n", "end\n"}}},
    {"copied tree, CPUs", 800, "probe --json --root tree",
     {{"tree/proc/cpuinfo", "",
       "processor: @\nCPU implementer: 0x41\nCPU part: 0xd0c\nphysical id: 0\ncore id: @\n\n", ""}}},
    {"CSV result", 10000, READ, {BENCHMARK_ROWS}},
    {"JSON result", 10000, READ, {{"input", "", "{\"name\":\"b#\",\"value\":#}\n", ""}}},
    {"Google Benchmark", 10000, READ,
     {{"input", "{\"context\":{},\"benchmarks\":[", "{\"name\":\"b#\",\"real_time\":#},\n",
       "{\"name\":\"b\",\"real_time\":1}]}"}}},
    {"hyperfine", 5000, READ,
     {{"input", "{\"results\":[",
       "{\"command\":\"c\",\"parameters\":{\"n\":\"#\"},\"times\":[1,2,#]},\n",
       "{\"command\":\"b\",\"times\":[1]}]}"}}},
    {"pytest-benchmark", 5000, READ,
     {{"input", "{\"benchmarks\":[", "{\"name\":\"b#\",\"stats\":{\"median\":#,\"rounds\":5}},\n",
       "{\"name\":\"b\",\"stats\":{\"median\":1}}]}"}}},
    {"nvbench", 3000, READ,
     {{"input", "{\"meta\":{\"version\":{\"nvbench\":{}}},\"devices\":[],"
                "\"benchmarks\":[{\"name\":\"b\",\"states\":[",
       "{\"name\":\"N=#\",\"summaries\":[{\"tag\":\"nv/cold/time/gpu/mean\","
       "\"data\":[{\"name\":\"value\",\"value\":\"#\"}]}]},\n", "{\"is_skipped\":true}]}]}"}}},
    {"llama-bench", 3000, READ,
     {{"input", "",
       "{\"model_type\":\"m\",\"n_prompt\":8,\"n_threads\":#,\"avg_ns\":1,\"avg_ts\":#}\n", ""}}},
    {"go test", 5000, READ,
     {{"input", "", "pkg: p#\nBenchmarkSum-8 1000 # ns/op 8 B/op\nok  p# 1s\n", ""}}},
    {"cargo bench", 5000, READ, {{"input", "", "b#  time: [# ns #0 ns #00 ns]\n", ""}}},
    {"recorded run", 5000, CHECK,
     {BENCHMARK_ROWS,
      {"benchmarks/h100/s/run-1.json", "{\"hwpick_run\":1,\"benchmarks\":[",
       "[\"b#\",#,\"ns\",\"lower\"],\n", "[\"b1\",1,\"ns\",\"lower\"]]}"}}},
    {"BENCH.toml", 3000, CHECK,
     {BENCHMARK_ROWS,
      {"benchmarks/h100/s/BENCH.toml", "",
       "[[benchmarks]]\nname = \"b#\"\n[benchmarks.metrics.value]\nmin = 0\nmax = #\n", ""}}},
    {"BENCH.toml, dotted", 3000, CHECK,
     {BENCHMARK_ROWS,
      {"benchmarks/h100/s/BENCH.toml", "",
       "[[benchmarks]]\nname = \"b#\"\nmetrics.value.min = 0\nmetrics.value.max = #\n", ""}}},
    {"HARDWARE.toml, keys", 20000, "gate list --json",
     {{"benchmarks/h100/HARDWARE.toml", "[hardware]\nmatches = [\n", "\"k#\",\n", "]\n"}}},
};
/* clang-format on */

static void write_sample(const struct sample *sample, unsigned rows)
{
    bench_require(hwpick__file_make_parents(sample->path));
    FILE *file = fopen(sample->path, "w");
    program_require(file != NULL, "write a sample");
    fputs(sample->head, file);
    for (unsigned row = 0; row < rows; row++)
        for (const char *at = sample->row; *at; at++)
            if (*at == '#' || *at == '@')
                fprintf(file, "%u", row + (*at == '#'));
            else
                fputc(*at, file);
    fputs(sample->tail, file);
    program_require(fclose(file) == 0, "write a sample");
}

static struct program_cost least_cost(const struct reader *reader, unsigned rows)
{
    program_enter_scratch();
    for (size_t i = 0; i < HWPICK__COUNT(reader->samples) && reader->samples[i].path; i++)
        write_sample(&reader->samples[i], rows);
    bool replays = hwpick__compare_strings(reader->samples[0].path, "capture") == 0;
    setenv("HWPICK_MACHINE", replays ? "capture" : "", 1);
    struct program_cost least = {.cpu_seconds = INFINITY};
    for (int round = 0; round < ROUNDS; round++) {
        remove("output");
        struct program_cost cost =
            program_run(reader->arguments, access("input", F_OK) == 0 ? "input" : "/dev/null");
        least = cost.cpu_seconds < least.cpu_seconds ? cost : least;
    }
    program_leave_scratch();
    return least;
}

int main(int argc, char **argv)
{
    double worst_time = 0, worst_memory = 0;
    puts("reader                  rows       CPU    memory   x10: time  memory");
    for (size_t i = 0; i < HWPICK__COUNT(readers); i++) {
        const struct reader *reader = &readers[i];
        if (argc > 1 && !strstr(reader->name, argv[1]))
            continue;
        struct program_cost usual = least_cost(reader, reader->usual_rows);
        struct program_cost large = least_cost(reader, GROWTH * reader->usual_rows);
        double time = large.cpu_seconds / usual.cpu_seconds;
        double memory = large.megabytes / usual.megabytes;
        printf("%-20s  %6u  %5.0f ms  %5.0f MB  %9.1fx  %5.1fx\n", reader->name, reader->usual_rows,
               usual.cpu_seconds * 1e3, usual.megabytes, time, memory);
        fflush(stdout);
        worst_time = fmax(worst_time, time);
        worst_memory = fmax(worst_memory, memory);
    }
    bool met = bench_verdict("worst growth of time", worst_time, MOST_RATIO);
    met &= bench_verdict("worst growth of memory", worst_memory, MOST_RATIO);
    return met ? 0 : 1;
}
