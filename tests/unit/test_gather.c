/* Raw facts of the live system that only some machines' interpretation asks for. */
#include "machine/source.h"
#include "support/test.h"

#if defined(__linux__)
#include <sys/auxv.h>
#include <unistd.h>

static void the_process_reports_what_libc_does(void **state)
{
    (void)state;
    struct hwpick__source live = {0};
    uint64_t number = 0;
    assert_true(hwpick__source_number(&live, &number, "os/online_count"));
    assert_int_equal(number, sysconf(_SC_NPROCESSORS_ONLN));
    number = 0;
    hwpick__source_number(&live, &number, "os/hwcap");
    assert_int_equal(number, getauxval(AT_HWCAP));
    assert_false(hwpick__source_number(&live, &number, "os/nonsense"));
    hwpick__source_release(&live);
}

static void a_library_goes_by_the_name_of_the_file_that_its_link_leads_to(void **state)
{
    (void)state;
    write_file("second/libacme.so.1.7.42", "");
    assert_int_equal(symlink("libacme.so.1.7.42", "second/libacme.so.1"), 0);
    struct hwpick__env env = {.values[HWPICK__ENV_LD_LIBRARY_PATH] = "first::second"};
    struct hwpick__source live = {.env = &env};
    struct hwpick__span file;
    assert_true(hwpick__source_text(&live, &file, "gpu/library/libacme.so.1"));
    assert_true(hwpick__span_is(file, "libacme.so.1.7.42"));
    assert_false(hwpick__source_text(&live, &file, "gpu/library/libacme.so.2"));
    hwpick__source_release(&live);
}
#else
POSIX_ONLY_TEST(the_process_reports_what_libc_does, "the auxiliary vector")
POSIX_ONLY_TEST(a_library_goes_by_the_name_of_the_file_that_its_link_leads_to, "LD_LIBRARY_PATH")
#endif

static void manifests_are_listed_in_order_from_every_folder_of_their_api(void **state)
{
    (void)state;
    write_file("root/usr/share/vulkan/icd.d/intel_icd.json", "");
    write_file("root/etc/vulkan/icd.d/nvidia_icd.json", "");
    write_file("root/etc/vulkan/icd.d/.hidden", "");
    write_file("root/etc/OpenCL/vendors/amdocl64.icd", "");
    struct hwpick__source tree = {0};
    struct hwpick__span names;
    assert_ok(hwpick__source_open(&tree, "root"));
    assert_true(hwpick__source_text(&tree, &names, "gpu/manifests/vulkan"));
    assert_true(hwpick__span_is(names, "intel_icd.json\nnvidia_icd.json"));
    assert_false(hwpick__source_text(&tree, &names, "gpu/manifests/cuda"));
    hwpick__source_release(&tree);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_process_reports_what_libc_does),
        scratch_test(a_library_goes_by_the_name_of_the_file_that_its_link_leads_to),
        scratch_test(manifests_are_listed_in_order_from_every_folder_of_their_api),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
