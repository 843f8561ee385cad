/* Usage: gpu_host STEP...
 * Takes each step in turn. "cuda" prints CUDA's status, gpu.cuda, and whether libcuda is loaded.
 * A step that is not known is a path, onto which next.txt is moved. */
#include <dlfcn.h>
#include <hwpick.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

static hwpick_status show_cuda(hwpick_context *context)
{
    const struct hwpick_gpus *gpus;
    bool holds;
    hwpick_status status = hwpick_gpu_list(context, &gpus);
    if (status == HWPICK_OK && (status = hwpick_holds(context, "gpu.cuda", &holds)) == HWPICK_OK)
        printf("%s, %d, %s\n", hwpick_driver_status_name(gpus->drivers[HWPICK_API_CUDA]->status),
               holds, dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) ? "loaded" : "not loaded");
    return status;
}

static hwpick_status take_step(hwpick_context *context, const char *step)
{
    struct hwpick_ask_params ask = {.struct_size = sizeof ask,
                                    .apis = HWPICK_API_BIT(HWPICK_API_CUDA)};
    ask.flags = strcmp(step, "ask-here") == 0 ? HWPICK_ASK_IN_PROCESS : 0;
    ask.timeout_ns = strcmp(step, "ask-briefly") == 0 ? 200 * HWPICK_MS : 60000 * HWPICK_MS;
    if (strncmp(step, "ask", 3) == 0)
        return hwpick_gpu_ask_drivers(context, &ask);
    if (strcmp(step, "cuda") == 0)
        return show_cuda(context);
    if (strcmp(step, "ignore-children") == 0)
        signal(SIGCHLD, SIG_IGN);
    else if (strcmp(step, "children") == 0)
        puts(waitpid(-1, NULL, WNOHANG) < 0 ? "no children" : "children");
    else if (rename("next.txt", step) != 0)
        return HWPICK_ERR_IO;
    return HWPICK_OK;
}

int main(int count, char **words)
{
    hwpick_context *context;
    hwpick_status status = hwpick_open(&context, HWPICK_PARAMS(.flags = HWPICK_OPEN_DRY_RUN));
    for (int i = 1; status == HWPICK_OK && i < count; i++)
        status = take_step(context, words[i]);
    if (status != HWPICK_OK)
        fprintf(stderr, "%s\n", hwpick_last_error());
    hwpick_close(context);
    return status != HWPICK_OK;
}
