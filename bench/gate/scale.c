/* The time and memory of `hwpick gate check` on large Google Benchmark files, each against five
 * recorded runs. */
#include "program.h"
#include "timing.h"

#include "stats/random.h"

#include <stdio.h>

enum { RECORDED_RUNS = 5, LARGEST = 100000 };

static void write_result(unsigned count, uint64_t *seed)
{
    FILE *file = fopen("result.json", "w");
    program_require(file != NULL, "write a result");
    fputs("{\n  \"context\": {\"num_cpus\": 8},\n  \"benchmarks\": [\n", file);
    for (unsigned i = 0; i < count; i++) {
        double time_ns = (100 + i % 997) * (1 + 0.04 * hwpick__random_unit(seed));
        fprintf(file,
                "    {\n      \"name\": \"BM_kernel/%u\",\n      \"family_index\": 0,\n"
                "      \"per_family_instance_index\": %u,\n      \"run_name\": \"BM_kernel/%u\",\n"
                "      \"run_type\": \"iteration\",\n      \"repetitions\": 1,\n"
                "      \"repetition_index\": 0,\n      \"threads\": 1,\n"
                "      \"iterations\": 100000,\n      \"real_time\": %.16e,\n"
                "      \"cpu_time\": %.16e,\n      \"time_unit\": \"ns\"\n    }%s\n",
                i, i, i, time_ns, time_ns, i + 1 < count ? "," : "");
    }
    fputs("  ]\n}\n", file);
    program_require(fclose(file) == 0, "write a result");
}

static struct program_cost run_gate(const char *action, const char *suite)
{
    char arguments[128];
    snprintf(arguments, sizeof arguments, "gate %s --json --hardware h100 --suite %s result.json",
             action, suite);
    return program_run(arguments, "/dev/null");
}

static struct program_cost measure(unsigned count)
{
    char suite[16];
    snprintf(suite, sizeof suite, "%u", count);
    uint64_t seed = count;
    for (int run = 0; run < RECORDED_RUNS; run++) {
        write_result(count, &seed);
        run_gate("record", suite);
    }
    write_result(count, &seed);
    struct program_cost cost = run_gate("check", suite);
    printf("%10u  %7.2f s  %6.0f MB\n", count, cost.seconds, cost.megabytes);
    return cost;
}

int main(void)
{
    program_enter_scratch();
    puts("benchmarks       time     memory");
    struct program_cost quarter = measure(LARGEST / 4), whole = measure(LARGEST);
    program_leave_scratch();
    bool met = bench_verdict("seconds for 100,000 benchmarks", whole.seconds, 5);
    met &= bench_verdict("megabytes for 100,000 benchmarks", whole.megabytes, 500);
    met &= bench_verdict("time a benchmark, 100,000 / 25,000", whole.seconds / quarter.seconds / 4,
                         1.5);
    return met ? 0 : 1;
}
