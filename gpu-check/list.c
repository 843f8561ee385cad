/* Usage: list-gpus kernel|cuda|all
 * Prints NVIDIA's devices in the columns of nvidia-smi, with "-" for unknown, after asking no
 * driver, CUDA alone, or all of them. */
#include <hwpick.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

static void print_gpu(const struct hwpick_gpu *gpu)
{
    const struct hwpick_capability *capability = gpu->identity->capability;
    printf("%s, %s, %s, %s, ", or_dash(gpu->uuid), or_dash(gpu->pci_address),
           strcmp(gpu->identity->key, "unknown") != 0 ? or_dash(gpu->name) : "-",
           or_dash(gpu->driver));
    if (capability->version == HWPICK_UNKNOWN)
        printf("-, ");
    else
        printf("%" PRId64 ".%" PRId64 ", ", capability->version / 10, capability->version % 10);
    hwpick_origin origin;
    int64_t bytes = hwpick_capability_get(capability, HWPICK_LIMIT_MEMORY_BYTES, &origin);
    if (origin == HWPICK_ORIGIN_DRIVER)
        printf("%" PRId64 ", ", bytes >> 20);
    else
        printf("-, ");
    bool has_cuda = !gpu->unusable && gpu->apis & HWPICK_API_BIT(HWPICK_API_CUDA);
    printf("%s, %s\n", gpu->identity->is_slice ? "slice" : "card",
           has_cuda ? "usable" : or_dash(gpu->unusable));
}

static void print_message(void *user, hwpick_log_level level, const char *message)
{
    (void)user;
    (void)level;
    fprintf(stderr, "  %s\n", message);
}

int main(int count, char **words)
{
    if (count != 2) {
        fputs("usage: list-gpus kernel|cuda|all\n", stderr);
        return 2;
    }
    hwpick_context *context;
    const struct hwpick_gpus *gpus = NULL;
    uint32_t apis = strcmp(words[1], "cuda") == 0 ? HWPICK_API_BIT(HWPICK_API_CUDA) : 0;
    hwpick_status status =
        hwpick_open(&context, HWPICK_PARAMS(.log = print_message, .log_level = HWPICK_LOG_INFO));
    if (status == HWPICK_OK && strcmp(words[1], "kernel") != 0)
        status = hwpick_gpu_ask_drivers(context,
                                        HWPICK_ASK(.apis = apis, .timeout_ns = 60000 * HWPICK_MS));
    if (status == HWPICK_OK)
        status = hwpick_gpu_list(context, &gpus);
    if (status != HWPICK_OK)
        fprintf(stderr, "list-gpus: %s\n", hwpick_last_error());
    for (size_t i = 0; gpus && i < gpus->device_count; i++)
        if (gpus->devices[i]->identity->vendor == HWPICK_VENDOR_NVIDIA)
            print_gpu(gpus->devices[i]);
    hwpick_close(context);
    return status == HWPICK_OK ? 0 : 5;
}
