/* Doubles to and from text. Only the decimal point depends on the locale, so the C library converts
 * a form that has none: digits and an exponent. */
#include "base/buffer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_REAL_BYTES = 400, MOST_EXPONENT = 100000, ROUND_TRIP_DIGITS = 17 };

static struct hwpick__span take_digits(struct hwpick__span *rest)
{
    struct hwpick__span digits = {rest->at, hwpick__leading_digits(*rest)};
    *rest = (struct hwpick__span){rest->at + digits.len, rest->len - digits.len};
    return digits;
}

static bool take_minus(struct hwpick__span *rest)
{
    return !hwpick__span_skip(rest, "+") && hwpick__span_skip(rest, "-");
}

bool hwpick__parse_real(struct hwpick__span span, double *out)
{
    if (!span.len || span.len > MOST_REAL_BYTES)
        return false;
    bool negative = take_minus(&span);
    struct hwpick__span whole = take_digits(&span);
    struct hwpick__span fraction = hwpick__span_of(NULL);
    if (hwpick__span_skip(&span, "."))
        fraction = take_digits(&span);
    uint64_t power = 0;
    bool divides = false;
    if (hwpick__span_skip(&span, "e") || hwpick__span_skip(&span, "E")) {
        divides = take_minus(&span);
        if (!hwpick__parse_u64(take_digits(&span), &power) || power > MOST_EXPONENT)
            return false;
    }
    if (span.len || !(whole.len + fraction.len))
        return false;
    char plain[MOST_REAL_BYTES + 16];
    snprintf(plain, sizeof plain, "%s%.*s%.*se%d", negative ? "-" : "", (int)whole.len, whole.at,
             (int)fraction.len, fraction.at,
             (divides ? -(int)power : (int)power) - (int)fraction.len);
    *out = strtod(plain, NULL);
    return isfinite(*out);
}

/* Of a positive `value`, to `count` significant digits, with no point. Returns the first's power of
 * ten. */
static int significant_digits(double value, int count, char digits[ROUND_TRIP_DIGITS + 1])
{
    char printed[64];
    snprintf(printed, sizeof printed, "%.*e", count - 1, value);
    const char *exponent = strrchr(printed, 'e');
    for (const char *at = printed; at < exponent; at++)
        if (hwpick__is_digit(*at))
            *digits++ = *at;
    *digits = '\0';
    struct hwpick__span rest = hwpick__span_of(exponent + 1);
    bool divides = take_minus(&rest);
    uint64_t power = 0;
    hwpick__parse_u64(rest, &power);
    return divides ? -(int)power : (int)power;
}

static struct hwpick__number_text rounded_text(double value, int count)
{
    char digits[ROUND_TRIP_DIGITS + 1];
    int power = significant_digits(fabs(value), count, digits);
    const char *sign = value < 0 ? "-" : "";
    char text[96];
    if (power < -5 || power > 14)
        snprintf(text, sizeof text, "%s%c%s%se%d", sign, digits[0], count > 1 ? "." : "",
                 digits + 1, power);
    else if (power < 0)
        snprintf(text, sizeof text, "%s0.%.*s%s", sign, -power - 1, "0000", digits);
    else if (power + 1 < count)
        snprintf(text, sizeof text, "%s%.*s.%s", sign, power + 1, digits, digits + power + 1);
    else
        snprintf(text, sizeof text, "%s%s%.*s", sign, digits, power + 1 - count, "00000000000000");
    struct hwpick__number_text out;
    snprintf(out.text, sizeof out.text, "%.31s", text);
    return out;
}

struct hwpick__number_text hwpick__real_text(double value)
{
    if (isnan(value))
        return (struct hwpick__number_text){"NaN"};
    if (isinf(value))
        return value < 0 ? (struct hwpick__number_text){"-inf"}
                         : (struct hwpick__number_text){"inf"};
    for (int count = 1;; count++) {
        struct hwpick__number_text text = rounded_text(value, count);
        double back;
        if (count == ROUND_TRIP_DIGITS || (hwpick__parse_real(hwpick__span_of(text.text), &back) &&
                                           !(back < value || back > value)))
            return text;
    }
}
