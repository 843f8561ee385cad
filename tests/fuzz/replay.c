/* Usage: fuzz_replay TARGET FILE...
 * Runs a target on saved inputs, with any compiler. */
#include "base/file.h"
#include "harness.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    fuzz_fn *target = fuzz_start(argc > 1 ? argv[1] : NULL);
    REQUIRE(argc > 2);
    for (int i = 2; i < argc; i++) {
        fprintf(stderr, "%s\n", argv[i]);
        struct hwpick__buffer input = {0};
        REQUIRE_OK(hwpick__file_read(argv[i], SIZE_MAX, &input));
        fuzz_run(target, (struct hwpick__span){input.text, input.len});
        hwpick__buffer_release(&input);
    }
    return 0;
}
