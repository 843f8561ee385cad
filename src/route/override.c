#include "route/override.h"

#include "profile/declaration.h"
#include "route/op.h"

#include <string.h>

static const char dispatch_variable[] = "HWPICK_DISPATCH";

static struct hwpick__setting *setting_get(struct hwpick__settings *settings, const char *name)
{
    for (struct hwpick__setting *setting = settings->list; setting; setting = setting->next)
        if (strcmp(setting->name, name) == 0)
            return setting;

    const char *value = strcmp(name, dispatch_variable) == 0
                            ? settings->env->values[HWPICK__ENV_DISPATCH]
                            : hwpick__env_copy(settings->env, name, &settings->arena);
    struct hwpick__setting fresh = {.next = settings->list,
                                    .name = hwpick__arena_strdup(&settings->arena, name),
                                    .value = value};
    struct hwpick__setting *setting = hwpick__arena_alloc(&settings->arena, 1, sizeof *setting);
    if (settings->arena.failed)
        return NULL;
    *setting = fresh;
    return settings->list = setting;
}

/* A variant whose name holds a comma is written in double quotes. */
static bool next_override(struct hwpick__span *rest, struct hwpick__span *text)
{
    struct hwpick__span all = *rest;
    if (!hwpick__span_next(rest, ',', text))
        return false;
    const char *colon = memchr(text->at, ':', text->len);
    const char *open = colon ? colon + 1 + strspn(colon + 1, " \t") : NULL;
    const char *close = open && *open == '"' ? strchr(open + 1, '"') : NULL;
    if (close && close > text->at + text->len) {
        *rest = hwpick__span_of(close);
        hwpick__span_next(rest, ',', text);
        *text = (struct hwpick__span){all.at, (size_t)(close - all.at) + text->len};
    }
    return true;
}

static struct hwpick__override override_parse(struct hwpick__arena *arena, struct hwpick__span text)
{
    struct hwpick__override override = {.text = hwpick__arena_strndup(arena, text.at, text.len)};
    struct hwpick__span op;
    hwpick__span_next(&text, ':', &op);
    op = hwpick__span_trim(op);
    struct hwpick__span variant = hwpick__span_trim(text);
    if (variant.len > 2 && memchr(variant.at, ',', variant.len) &&
        variant.at[variant.len - 1] == '"')
        variant = (struct hwpick__span){variant.at + 1, variant.len - 2};
    if (op.len && variant.len) {
        override.op = hwpick__arena_strndup(arena, op.at, op.len);
        override.variant = hwpick__arena_strndup(arena, variant.at, variant.len);
    }
    return override;
}

static bool setting_parse_overrides(struct hwpick__router *router, struct hwpick__setting *setting)
{
    struct hwpick__arena *arena = &router->settings.arena;
    if (setting->overrides || !setting->value)
        return true;
    size_t capacity = 1;
    for (const char *at = setting->value; *at; at++)
        capacity += *at == ',';
    struct hwpick__override *overrides = hwpick__arena_alloc(arena, capacity, sizeof *overrides);
    size_t count = 0;
    struct hwpick__span rest = hwpick__span_of(setting->value);
    for (struct hwpick__span text; overrides && next_override(&rest, &text);)
        if (hwpick__span_trim(text).len)
            overrides[count++] = override_parse(arena, hwpick__span_trim(text));
    if (arena->failed)
        return false;

    setting->overrides = overrides;
    setting->override_count = count;
    for (size_t i = 0; i < count; i++)
        if (!overrides[i].op)
            hwpick__log(router->log, HWPICK_LOG_WARNING, HWPICK__MALFORMED_OVERRIDE, setting->name,
                        overrides[i].text);
    return true;
}

enum override_reach { BY_NAME, BY_APP_WILDCARD, BY_WILDCARD, NO_MATCH };

static enum override_reach override_reach(const hwpick_op *op, const char *target)
{
    struct hwpick__span span = hwpick__span_of(target);
    if (hwpick__span_is_nocase(span, op->declaration.name))
        return BY_NAME;
    if (hwpick__span_is(span, "*"))
        return BY_WILDCARD;
    const char *app = op->router->store.app;
    size_t len = app ? strlen(app) : 0;
    if (!app || span.len <= len || span.at[len] != '.' || !hwpick__span_starts_nocase(span, app))
        return NO_MATCH;
    span = hwpick__span_of(span.at + len + 1);
    if (hwpick__span_is_nocase(span, op->declaration.name))
        return BY_NAME;
    return hwpick__span_is(span, "*") ? BY_APP_WILDCARD : NO_MATCH;
}

static bool pin_add(hwpick_op *op, struct hwpick__pin pin, const char *variant)
{
    struct hwpick__pins *pins = &op->pins;
    if (!hwpick__reserve(&pins->pins, &pins->capacity, pins->count + 1, sizeof pin))
        return false;
    pin.variant = hwpick__declaration_find(&op->declaration, hwpick__span_of(variant));
    pins->pins[pins->count++] = pin;
    return true;
}

static bool collect_overrides(hwpick_op *op, const char *variable)
{
    struct hwpick__setting *setting = setting_get(&op->router->settings, variable);
    if (!setting || !setting_parse_overrides(op->router, setting))
        return false;
    for (enum override_reach reach = BY_NAME; reach < NO_MATCH; reach++) {
        for (size_t i = 0; i < setting->override_count; i++) {
            struct hwpick__override *override = &setting->overrides[i];
            if (override_reach(op, override->op) != reach)
                continue;
            override->matched = true;
            if (!pin_add(op, (struct hwpick__pin){.setting = setting, .override = override},
                         override->variant))
                return false;
        }
    }
    return true;
}

/* The variant that a switch's value asks for, or NULL. */
static const char *switch_opinion(const struct hwpick_switch *toggle, const char *value)
{
    bool on;
    if (!hwpick__env_parse_switch(value, &on))
        return NULL;
    return on ? toggle->on : toggle->off;
}

static bool collect_switch(hwpick_op *op, const struct hwpick_switch *toggle)
{
    struct hwpick__setting *setting = setting_get(&op->router->settings, toggle->variable);
    if (!setting || !setting->value)
        return setting != NULL;
    return pin_add(op, (struct hwpick__pin){.setting = setting, .toggle = toggle},
                   switch_opinion(toggle, setting->value));
}

hwpick_status hwpick__pins_collect(hwpick_op *op)
{
    const struct hwpick_op_params *declaration = &op->declaration;
    /* An earlier operation's failure left nothing half made. */
    op->router->settings.arena.failed = false;
    bool ok =
        !declaration->override_variable || collect_overrides(op, declaration->override_variable);
    ok = ok && collect_overrides(op, dispatch_variable);
    for (size_t i = 0; ok && i < declaration->switch_count; i++)
        ok = collect_switch(op, &declaration->switches[i]);
    return ok ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}

static bool pin_is_usable(const hwpick_op *op, const struct hwpick__pin *pin)
{
    return pin->variant != HWPICK_NO_VARIANT && hwpick__op_eligible(op, pin->variant);
}

void hwpick__pin_describe(const hwpick_op *op, const struct hwpick__pin *pin,
                          struct hwpick__buffer *out)
{
    if (pin->override)
        hwpick__buffer_printf(out, "%s entry '%.400s'", pin->setting->name, pin->override->text);
    else
        hwpick__buffer_printf(out, "%s=%.200s", pin->setting->name, pin->setting->value);
    if (pin_is_usable(op, pin))
        return;
    if (pin->variant != HWPICK_NO_VARIANT) {
        hwpick__buffer_printf(out, " is ignored: %s ", op->declaration.variants[pin->variant].name);
        hwpick__op_why_ineligible(op, pin->variant, out);
    } else if (pin->override) {
        struct hwpick__span asked = hwpick__span_of(pin->override->variant);
        hwpick__buffer_printf(out, " is ignored: %s has no variant '%.*s'; did you mean '%s'?",
                              op->declaration.name, HWPICK__SHOW(asked),
                              hwpick__declaration_nearest(&op->declaration, asked));
    } else {
        hwpick__buffer_puts(out, " gives no opinion");
    }
}

static void warn_unusable(const hwpick_op *op, const struct hwpick__pin *pin)
{
    bool *warned = pin->override ? &pin->override->warned : &pin->setting->warned_unusable;
    if (*warned || !hwpick__log_wants(op->router->log, HWPICK_LOG_WARNING))
        return;
    struct hwpick__buffer message = {0};
    hwpick__pin_describe(op, pin, &message);
    *warned = !message.failed;
    if (*warned)
        hwpick__log(op->router->log, HWPICK_LOG_WARNING, "%s", message.text);
    hwpick__buffer_release(&message);
}

static void warn_deprecated(const hwpick_op *op, const struct hwpick__pin *pin)
{
    const char *replacement = pin->toggle->replaced_by;
    const char *release = pin->toggle->removed_in;
    if (pin->setting->warned_deprecated || (!replacement && !release))
        return;
    pin->setting->warned_deprecated = true;
    hwpick__log(op->router->log, HWPICK_LOG_WARNING, "%s is deprecated%s%s%s%s", pin->setting->name,
                release ? " and will be removed in " : "", release ? release : "",
                replacement ? "; use " : "", replacement ? replacement : "");
}

/* Whether a command that names it leaves no call to those below. */
static bool takes_every_call(const hwpick_op *op, unsigned variant)
{
    return variant != HWPICK_NO_VARIANT && hwpick__op_eligible(op, variant) &&
           !op->declaration.variants[variant].valid;
}

void hwpick__pins_warn(hwpick_op *op)
{
    bool reached = !takes_every_call(op, op->controls.forced);
    for (size_t i = 0; i < op->pins.count; i++) {
        const struct hwpick__pin *pin = &op->pins.pins[i];
        bool named = pin->variant != HWPICK_NO_VARIANT;
        if (reached && pin->toggle)
            warn_deprecated(op, pin);
        /* A misspelling is worth a warning even where an earlier entry hides it. */
        if (named ? reached && !pin_is_usable(op, pin) : pin->override != NULL)
            warn_unusable(op, pin);
        reached &= !takes_every_call(op, pin->variant);
    }
}
