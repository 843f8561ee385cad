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
    NUMBER_FIELD("live", hwpick__entry, live),
    NUMBER_FIELD("updated_us", hwpick__entry, updated_us),
    TEXT_FIELD("build", hwpick__entry, build),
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
    TEXT_FIELD("", hwpick__series_line, series.variant),
    NUMBER_FIELD("version", hwpick__series_line, series.version),
    NUMBER_FIELD("idle_ns", hwpick__series_line, series.idle_ns),
    TEXT_FIELD("valid", hwpick__series_line, series.valid),
    NUMBER_FIELD("setup_ps", hwpick__series_line, series.setup_ps),
    NUMBER_FIELD("budget_ns", hwpick__series_line, series.budget_ns),
    TEXT_FIELD("asked", hwpick__series_line, series.coverage.asked),
    TEXT_FIELD("checked", hwpick__series_line, series.coverage.checked),
    TEXT_FIELD("seen", hwpick__series_line, series.coverage.seen),
    NUMBER_FIELD("bulk", hwpick__series_line, series.coverage.bulk),
    NUMBER_FIELD("workload", hwpick__series_line, series.coverage.workload),
    NUMBER_FIELD("short_checks", hwpick__series_line, series.coverage.short_checks),
    NUMBER_FIELD("round_checks", hwpick__series_line, series.coverage.round_checks),
    NUMBER_FIELD("starts", hwpick__series_line, series.coverage.starts),
    NUMBER_FIELD("column", hwpick__series_line, column),
    NUMBER_FIELD("points", hwpick__series_line, point_count),
    NUMBER_FIELD("digest", hwpick__series_line, digest),
    NUMBER_FIELD("rules", hwpick__series_line, series.summary.rules),
    TEXT_FIELD("timed", hwpick__series_line, series.summary.timed),
    NUMBER_FIELD("tried_terms", hwpick__series_line, series.summary.tried_terms),
    NUMBER_FIELD("tested_sides", hwpick__series_line, series.summary.tested_sides),
    NUMBER_FIELD("updated_us", hwpick__series_line, series.updated_us),
};
static const struct hwpick__field verdict_fields[] = {
    TEXT_FIELD("", hwpick__series_line, series.variant),
    NUMBER_FIELD("version", hwpick__series_line, series.version),
    TEXT_FIELD("valid", hwpick__series_line, series.valid),
    TEXT_FIELD("reference", hwpick__series_line, series.reference),
    NUMBER_FIELD("reference_version", hwpick__series_line, series.reference_version),
    TEXT_FIELD("rejected", hwpick__series_line, series.rejection),
    TEXT_FIELD("failure", hwpick__series_line, series.fault.failure),
    TEXT_FIELD("calls", hwpick__series_line, series.fault.calls),
    NUMBER_FIELD("input", hwpick__series_line, series.fault.input),
    TEXT_FIELD("aside", hwpick__series_line, series.fault.aside),
    NUMBER_FIELD("tries", hwpick__series_line, series.fault.tries),
    NUMBER_FIELD("deaths", hwpick__series_line, series.fault.deaths),
    NUMBER_FIELD("barred", hwpick__series_line, series.fault.barred),
    NUMBER_FIELD("updated_us", hwpick__series_line, series.updated_us),
};
static const struct hwpick__field live_fields[] = {
    TEXT_FIELD("", hwpick__series_line, series.variant),
    NUMBER_FIELD("version", hwpick__series_line, series.version),
    NUMBER_FIELD("idle_ns", hwpick__series_line, series.idle_ns),
    NUMBER_FIELD("setup_ps", hwpick__series_line, series.setup_ps),
    NUMBER_FIELD("summary", hwpick__series_line, series.live_id),
    NUMBER_FIELD("updated_us", hwpick__series_line, series.updated_us),
};
static const struct hwpick__field fact_fields[] = {
    TEXT_FIELD("", hwpick__condition, name),
    TEXT_FIELD("value", hwpick__condition, value),
};
static const struct hwpick__field tree_fields[] = {
    NUMBER_FIELD("leaves", hwpick__tree_line, leaf_count),
    NUMBER_FIELD("ranks", hwpick__tree_line, rank_count),
    NUMBER_FIELD("expected_calls", hwpick__tree_line, expected_calls),
    NUMBER_FIELD("updated_us", hwpick__tree_line, updated_us),
};
static const struct hwpick__field root_fields[] = {
    TEXT_FIELD("", hwpick__root, variant),
    NUMBER_FIELD("series", hwpick__root, series),
    TEXT_FIELD("valid", hwpick__root, valid),
    NUMBER_FIELD("elsewhere", hwpick__root, elsewhere),
};

const struct hwpick__record hwpick__op_record = RECORD("op", op_fields);
const struct hwpick__record hwpick__variant_record = RECORD("variant", variant_fields);
const struct hwpick__record hwpick__switch_record = RECORD("switch", switch_fields);
const struct hwpick__record hwpick__series_record = RECORD("series", series_fields);
const struct hwpick__record hwpick__verdict_record = RECORD("verdict", verdict_fields);
const struct hwpick__record hwpick__live_record = RECORD("live", live_fields);
const struct hwpick__record hwpick__fact_record = RECORD("fact", fact_fields);
const struct hwpick__record hwpick__tree_record = RECORD("tree", tree_fields);
const struct hwpick__record hwpick__root_record = RECORD("from", root_fields);

const char *hwpick__mark_name(unsigned bit)
{
    static const char names[][12] = {"short", "interrupted", "disturbed",
                                     "rough", "unchecked",   "outrun"};
    return bit < HWPICK__COUNT(names) ? names[bit] : NULL;
}

const char hwpick__fork_keywords[HWPICK__FORK_KINDS][8] = {
    [HWPICK__FORK_LEAF] = "pick",       [HWPICK__FORK_AT_MOST] = "upto",
    [HWPICK__FORK_ALIGNED] = "aligned", [HWPICK__FORK_AMONG] = "among",
    [HWPICK__FORK_PRODUCT] = "product", [HWPICK__FORK_RATIO] = "ratio"};

uint64_t hwpick__place_of_call(const uint64_t *call, size_t rank)
{
    uint64_t place = 1;
    for (size_t axis = 0; axis < rank; axis++)
        place = hwpick__mix(place, call[axis]);
    return place;
}

/* Compilers make one load of this. */
static uint64_t little_endian_word(const char *text)
{
    const unsigned char *at = (const unsigned char *)text;
    return at[0] | (uint64_t)at[1] << 8 | (uint64_t)at[2] << 16 | (uint64_t)at[3] << 24 |
           (uint64_t)at[4] << 32 | (uint64_t)at[5] << 40 | (uint64_t)at[6] << 48 |
           (uint64_t)at[7] << 56;
}

uint64_t hwpick__seal_checksum(struct hwpick__span text, const char *machine, uint64_t records)
{
    /* Four chains, so that the multiplications overlap. */
    uint64_t a = hwpick__mix_string(0, machine), b = records, c = text.len, d = 0;
    const char *at = text.at;
    const char *end = at + text.len;
    for (; end - at >= 32; at += 32) {
        a = hwpick__mix(a, little_endian_word(at));
        b = hwpick__mix(b, little_endian_word(at + 8));
        c = hwpick__mix(c, little_endian_word(at + 16));
        d = hwpick__mix(d, little_endian_word(at + 24));
    }
    for (; at < end; at++)
        d = hwpick__mix(d, (unsigned char)*at);
    return hwpick__mix(hwpick__mix(hwpick__mix(hwpick__mix(0, a), b), c), d) | 1;
}
