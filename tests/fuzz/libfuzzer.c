/* Usage: fuzzer --target=NAME [LIBFUZZER_OPTION...] [FOLDER...] */
#include "harness.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static fuzz_fn *target;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    /* libFuzzer leaves options with two dashes to us. */
    struct hwpick__span name = hwpick__span_of(*argc > 1 ? (*argv)[1] : NULL);
    target = fuzz_start(hwpick__span_skip(&name, "--target=") ? name.at : NULL);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_run(target, (struct hwpick__span){size ? (const char *)data : "", size});
    return 0;
}
