/* A static program on a C library with no dlopen(). `static drivers` says what becomes of asking
 * them. `static environment` says whether the system holds it privileged, and which profile it
 * would read. */
#include <hwpick.h>

#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static hwpick_status show_opencl(const char *where, uint32_t flags)
{
    hwpick_context *context;
    const struct hwpick_gpus *gpus = NULL;
    hwpick_status status = hwpick_open(&context, NULL);
    if (status == HWPICK_OK)
        status = hwpick_gpu_ask_drivers(
            context, HWPICK_ASK(.apis = HWPICK_API_BIT(HWPICK_API_OPENCL), .flags = flags));
    if (status == HWPICK_OK)
        status = hwpick_gpu_list(context, &gpus);
    if (gpus)
        printf("%s: %s\n", where,
               hwpick_driver_status_name(gpus->drivers[HWPICK_API_OPENCL]->status));
    hwpick_close(context);
    return status;
}

static hwpick_status show_profile(void)
{
    /* After this, comparing the ids would tell nothing. */
    if (setregid(getegid(), getegid()) != 0 || setreuid(geteuid(), geteuid()) != 0)
        return HWPICK_ERR_UNAVAILABLE;
    hwpick_context *context;
    hwpick_status status = hwpick_open(&context, NULL);
    const char *path = hwpick_profile_path(context);
    printf("%s, %s\n", getauxval(AT_SECURE) ? "privileged" : "ordinary", path ? path : "none");
    hwpick_close(context);
    return status;
}

int main(int count, char **words)
{
    if (count == 2 && strcmp(words[1], "environment") == 0)
        return show_profile() != HWPICK_OK;
    return show_opencl("in the helper", 0) != HWPICK_OK ||
           show_opencl("in process", HWPICK_ASK_IN_PROCESS) != HWPICK_OK;
}
