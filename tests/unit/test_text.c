/* Reading and writing numbers and names. */
#include "support/test.h"

#include "base/buffer.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/width.h"

static void sizes_are_read_exactly_or_refused(void **state)
{
    (void)state;
    static const uint64_t sizes[] = {0, 1023, 1024, 1536, 3 << 20, UINT64_C(1) << 63, UINT64_MAX};
    uint64_t size;
    for (size_t i = 0; i < HWPICK__COUNT(sizes); i++) {
        assert_true(hwpick__parse_size(hwpick__span_of(hwpick__size_text(sizes[i]).text), &size));
        assert_true(size == sizes[i]);
    }
    static const char *const refused[] = {"",          "-1",    "+1",  " 1",
                                          "1 ",        "1K",    "Ki",  ".5Ki",
                                          "0.3Ki",     "1..5k", "1e3", "18446744073709551616",
                                          "16777216Ti"};
    for (size_t i = 0; i < HWPICK__COUNT(refused); i++)
        assert_false(hwpick__parse_size(hwpick__span_of(refused[i]), &size));
}

static void durations_have_three_digits(void **state)
{
    (void)state;
    assert_string_equal(hwpick__duration_text(0.456).text, "0.46 ns");
    assert_string_equal(hwpick__duration_text(99.96).text, "100 ns");
    assert_string_equal(hwpick__duration_text(999.7).text, "1.00 us");
    assert_string_equal(hwpick__duration_text(12.04e6).text, "12.0 ms");
    assert_string_equal(hwpick__duration_text(3e12).text, "3000 s");
    assert_string_equal(hwpick__decimal_text(-1.005001, 2).text, "-1.01");
    assert_string_equal(hwpick__decimal_text(1e30, 2).text, "?");
}

static void control_characters_and_broken_utf8_are_replaced(void **state)
{
    (void)state;
    char text[] = "\xc3\xa9 \xf0\x9f\x99\x82 \033 \xc2\x9b \xc0\xaf \xed\xa0\x80 \xe2\x82";
    assert_false(hwpick__is_printable(hwpick__span_of(text)));
    hwpick__make_printable(text);
    assert_string_equal(text, "\xc3\xa9 \xf0\x9f\x99\x82 ? ?? ?? ??? ??");
}

static void text_is_as_wide_as_a_terminal_shows_it(void **state)
{
    (void)state;
    assert_int_equal(hwpick__text_width("gr\xc3\xb6\xc3\x9f"), 4);
    assert_int_equal(hwpick__text_width("o\xcc\x88"), 1);
    assert_int_equal(hwpick__text_width("\xe8\xa1\x8c\xe5\x88\x97 \xf0\x9f\x9a\x80"), 7);
    assert_int_equal(hwpick__text_width("\xff\xe2\x82"), 3);
    assert_int_equal(hwpick__padding("long", 2), 0);
}

static void the_hash_is_fnv_1a(void **state)
{
    (void)state;
    assert_true(hwpick__hash_add(HWPICK__HASH_START, "foobar", 6) == UINT64_C(0x85944171f73967e8));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_read_exactly_or_refused),
        cmocka_unit_test(durations_have_three_digits),
        cmocka_unit_test(control_characters_and_broken_utf8_are_replaced),
        cmocka_unit_test(text_is_as_wide_as_a_terminal_shows_it),
        cmocka_unit_test(the_hash_is_fnv_1a),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
