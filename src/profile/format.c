#include "profile/format.h"

/* clang-format off */
#define TEXT_FIELD(key, type, member) {key, offsetof(struct type, member), false}
#define NUMBER_FIELD(key, type, member) {key, offsetof(struct type, member), true}
#define RECORD(keyword, fields) {keyword, fields, HWPICK__COUNT(fields)}
/* clang-format on */

static const struct hwpick__field op_fields[] = {
    TEXT_FIELD("", hwpick__entry, declaration.name),
    TEXT_FIELD("app", hwpick__entry, app),
    NUMBER_FIELD("version", hwpick__entry, declaration.version),
    TEXT_FIELD("dims", hwpick__entry, declaration.dims),
    TEXT_FIELD("configuration", hwpick__entry, declaration.configuration),
    TEXT_FIELD("hint", hwpick__entry, declaration.hint),
    TEXT_FIELD("override_variable", hwpick__entry, declaration.override_variable),
    NUMBER_FIELD("expected_calls", hwpick__entry, declaration.expected_calls),
    NUMBER_FIELD("idle_ns", hwpick__entry, declaration.idle_ns),
    NUMBER_FIELD("flags", hwpick__entry, declaration.flags),
    NUMBER_FIELD("updated_us", hwpick__entry, updated_us),
};
static const struct hwpick__field variant_fields[] = {
    TEXT_FIELD("", hwpick_variant, name),       NUMBER_FIELD("version", hwpick_variant, version),
    TEXT_FIELD("needs", hwpick_variant, needs), TEXT_FIELD("when", hwpick_variant, when),
    TEXT_FIELD("valid", hwpick_variant, valid),
};
static const struct hwpick__field switch_fields[] = {
    TEXT_FIELD("", hwpick_switch, variable),
    TEXT_FIELD("on", hwpick_switch, on),
    TEXT_FIELD("off", hwpick_switch, off),
    TEXT_FIELD("replaced_by", hwpick_switch, replaced_by),
    TEXT_FIELD("removed_in", hwpick_switch, removed_in),
};
static const struct hwpick__field series_fields[] = {
    TEXT_FIELD("", hwpick__series, variant),
    NUMBER_FIELD("version", hwpick__series, version),
    NUMBER_FIELD("idle_ns", hwpick__series, idle_ns),
    NUMBER_FIELD("setup_ps", hwpick__series, setup_ps),
    NUMBER_FIELD("budget_ns", hwpick__series, budget_ns),
    NUMBER_FIELD("updated_us", hwpick__series, updated_us),
};
static const struct hwpick__field verdict_fields[] = {
    TEXT_FIELD("", hwpick__series, variant),
    NUMBER_FIELD("version", hwpick__series, version),
    TEXT_FIELD("rejected", hwpick__series, rejection),
    NUMBER_FIELD("updated_us", hwpick__series, updated_us),
};
static const struct hwpick__field fact_fields[] = {
    TEXT_FIELD("", hwpick__condition, name),
    TEXT_FIELD("value", hwpick__condition, value),
};

const struct hwpick__record hwpick__op_record = RECORD("op", op_fields);
const struct hwpick__record hwpick__variant_record = RECORD("variant", variant_fields);
const struct hwpick__record hwpick__switch_record = RECORD("switch", switch_fields);
const struct hwpick__record hwpick__series_record = RECORD("series", series_fields);
const struct hwpick__record hwpick__verdict_record = RECORD("verdict", verdict_fields);
const struct hwpick__record hwpick__fact_record = RECORD("fact", fact_fields);

const char *hwpick__mark_name(unsigned bit)
{
    static const char names[][12] = {"short", "interrupted", "disturbed"};
    return bit < HWPICK__COUNT(names) ? names[bit] : NULL;
}
