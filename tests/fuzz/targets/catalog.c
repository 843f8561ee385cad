/* GPU names, targets and ids, and files that extend the catalogue.
 * Parts: a name; "target"; "listed", a name from pci.ids; "pci", VENDOR:DEVICE; "extension";
 * "stdin", for `identify -`. */
#include "command.h"
#include "routing.h"

static struct hwpick_evidence evidence_of(struct hwpick__span input)
{
    struct hwpick__span ids = hwpick__span_of(part_text(input, "pci")), vendor_text = {0};
    uint64_t vendor = 0, device = 0;
    if (hwpick__span_next(&ids, ':', &vendor_text) && hwpick__parse_hex(vendor_text, &vendor))
        hwpick__parse_hex(ids, &device);
    return *HWPICK_EVIDENCE(.name = part_text(input, ""), .target = part_text(input, "target"),
                            .listed_name = part_text(input, "listed"),
                            .pci_vendor = (uint16_t)vendor, .pci_device = (uint16_t)device);
}

static const struct hwpick_identity *identify(hwpick_context *context,
                                              const struct hwpick_evidence *evidence)
{
    const struct hwpick_identity *identity;
    REQUIRE_OK(hwpick_identify(context, &identity, evidence));
    REQUIRE(identity->tier && identity->capability->vendor == identity->vendor);
    /* Baselines are filed in a folder of this name. */
    REQUIRE(*identity->key &&
            !identity->key[strspn(identity->key, "abcdefghijklmnopqrstuvwxyz0123456789")]);
    REQUIRE(!identity->class_id ||
            (same_text(identity->class_id, identity->key) && !identity->is_slice));
    require_lines(identity->product);
    require_lines(identity->arch);
    for (hwpick_limit limit = 0; limit < HWPICK_LIMIT_COUNT; limit++) {
        hwpick_origin origin;
        int64_t figure = hwpick_capability_get(identity->capability, limit, &origin);
        REQUIRE(origin == HWPICK_ORIGIN_UNKNOWN ? figure == HWPICK_UNKNOWN : figure > 0);
    }
    return identity;
}

/* The named GPU is the real one, whatever the extension makes of it. */
static void require_safe_extension(const struct hwpick_evidence *evidence,
                                   const struct hwpick_identity *plain)
{
    hwpick_context *context, *real;
    if (!accepted(hwpick_open(&context, HWPICK_PARAMS(.catalog_path = "extension"))))
        return;
    const struct hwpick_identity *extended = identify(context, evidence);
    REQUIRE(same_text(extended->key, plain->key) && same_text(extended->class_id, plain->class_id));
    hwpick_identity_destroy(extended);

    REQUIRE_OK(hwpick_open(&real, NULL));
    REQUIRE_OK(hwpick_gpu_adopt(real, evidence, HWPICK_API_BIT(HWPICK_API_CUDA), NULL));
    REQUIRE_OK(hwpick_gpu_adopt(context, evidence, HWPICK_API_BIT(HWPICK_API_CUDA), NULL));
    require_safe_routes(context, real);
    hwpick_close(real);
    hwpick_close(context);
}

void fuzz_catalog(struct hwpick__span input)
{
    struct hwpick_evidence evidence = evidence_of(input);
    const struct hwpick_identity *identity = identify(real_machine(), &evidence);
    if (part_save(input, "extension"))
        require_safe_extension(&evidence, identity);
    hwpick_identity_destroy(identity);

    if (part_save(input, "stdin")) {
        REQUIRE(freopen("stdin", "rb", stdin));
        REQUIRE(line_run(&identify_command, line_of("--json -")).status == EXIT_FINE);
    }
}
