/* The host's locale changes nothing that the library reads, says or stores. */
#include "ground.h"

#include "base/buffer.h"
#include "support/profiles.h"

#include <ctype.h>
#include <float.h>
#include <locale.h>

static void drop_numbers_after(char *text, const char *key)
{
    for (char *at = text; (at = strstr(at, key));) {
        at += strlen(key);
        const char *rest = at + strspn(at, "0123456789");
        memmove(at, rest, strlen(rest) + 1);
    }
}

/* Times of day, and the checksums that cover them, are all that may differ between two lives. */
static char *without_stamps(const char *profile)
{
    char *copy = strdup(without_seals(profile));
    assert_non_null(copy);
    drop_numbers_after(copy, "updated_us=");
    drop_numbers_after(copy, "series=");
    return copy;
}

static char *live_and_store(struct life *life)
{
    ground_prepare();
    *life = (struct life){0};
    assert_ok(life_run(life));
    return without_stamps(read_file(LIFE_FLEET));
}

static void reals_have_a_point(void)
{
    static const struct {
        const char *text;
        double value;
    } reals[] = {{"0.02", 0.02},
                 {"-1234.5", -1234.5},
                 {"1234567", 1234567},
                 {"1.5e-9", 1.5e-9},
                 {"0.30000000000000004", 0.30000000000000004},
                 {"1.7976931348623157e308", DBL_MAX}};
    double value;
    for (size_t i = 0; i < sizeof reals / sizeof *reals; i++) {
        assert_string_equal(hwpick__real_text(reals[i].value).text, reals[i].text);
        assert_true(hwpick__parse_real(hwpick__span_of(reals[i].text), &value));
        assert_true(value == reals[i].value);
    }
    assert_false(hwpick__parse_real(hwpick__span_of("1,5"), &value));
}

static void lives_as_in_c(const char *locale)
{
    static struct life plain;
    static struct life local;
    char *plain_profile = live_and_store(&plain);
    assert_contains(plain.transcript, "nvidia-titan-rtx");

    assert_non_null(setlocale(LC_ALL, locale));
    assert_string_equal(localeconv()->decimal_point, ",");
    assert_true((tolower('I') != 'i') == (locale[0] == 't'));
    reals_have_a_point();
    char *local_profile = live_and_store(&local);
    assert_string_equal(setlocale(LC_ALL, NULL), locale);
    setlocale(LC_ALL, "C");

    assert_string_equal(local.transcript, plain.transcript);
    assert_string_equal(local_profile, plain_profile);
    free(plain_profile);
    free(local_profile);
}

static void german_commas_change_nothing(void **state)
{
    (void)state;
    lives_as_in_c("de_DE");
}

static void turkish_letters_change_nothing(void **state)
{
    (void)state;
    lives_as_in_c("tr_TR");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(german_commas_change_nothing),
        scratch_test(turkish_letters_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
