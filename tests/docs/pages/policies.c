#include "program.h"

static void launch(int64_t threads, const char *algorithm)
{
    assert(threads > 0 && strcmp(algorithm, "tree") == 0);
}

static void explain_a_choice(void)
{
    static const struct hwpick_policy_row rows[] = {
        {.vendor = "nvidia", .arch = 90, .values = "threads=2048"},
        {.vendor = "nvidia",
         .arch = 80,
         .when = "size >= 1Mi",
         .values = "threads=512, algorithm=warp",
         .measured_on = "A100-SXM4-40GB"},
    };
    hwpick_policy *policy;
    const struct hwpick_policy_choice *choice;
    hwpick_open(&hw, NULL);
    hwpick_policy_create(hw, &policy,
                         HWPICK_POLICY(.name = "reduce", HWPICK_ROWS(rows),
                                       .defaults = "threads=128, items=8, algorithm=tree",
                                       .scaled = "threads, items"));
    hwpick_policy_select(policy, &choice,
                         HWPICK_QUERY(.device = "H100 PCIe", .size = 1 << 20, .element_bytes = 8));
    puts(choice->text);
}

int main(void)
{
    hwpick_policy *policy;
    uint64_t n = 1 << 20;
    open_mytool();
#include "policy-tables.block"
    assert(hwpick_profile_save(hw, NULL) == HWPICK_OK);
    explain_a_choice();
}
