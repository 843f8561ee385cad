/* Lets `hwpick calibrate --plugin` measure the scanner. */
#include "operation.h"

const struct hwpick_plugin *hwpick_plugin_v1(void)
{
    static const struct hwpick_plugin_op ops[] = {{&scan_op_params, &scan_workload}};
    static const struct hwpick_plugin plugin = {
        .struct_size = sizeof plugin,
        .app = SCAN_APP,
        HWPICK_PLUGIN_OPS(ops),
    };

    hwpick_context *context;
    hwpick_status status =
        hwpick_open(&context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_DEFAULT_PROFILE));
    if (status == HWPICK_OK)
        status = scan_use_machine(context);
    hwpick_close(context);
    return status == HWPICK_OK ? &plugin : NULL;
}
