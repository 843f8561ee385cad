/* Paths, saving and locking on Windows. Given arguments, this program is one of its own children.
 */
#include "base/clock.h"
#include "base/lock.h"
#include "base/update.h"
#include "support/rig.h"
#include "windows/child.h"

#define SELF "test_windows_files.exe"
/* A Latin letter, a Han character and an emoji: no one code page has them all. */
#define FOREIGN "\xc3\xa9\xe6\xbc\xa2\xf0\x9f\x98\x80"
#define FOREIGN_WIDE L"\x00e9\x6f22\xd83d\xde00"

enum { WRITERS = 4, SAVES = 6, KILLED = 99 };

static double second_is_faster(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    return (double)dims[0] * (variant ? 1 : 2);
}

static hwpick_status open_op(struct rig *rig, const char *name, const char *path)
{
    static const struct hwpick_variant variants[] = {{.name = "slow"}, {.name = "fast"}};
    *rig = (struct rig){.cost_ns = second_is_faster};
    return rig_try_open(rig, (struct hwpick_params){.app = "rig", .profile_path = path},
                        HWPICK_OP(.name = name, .dims = "bytes", HWPICK_VARIANTS(variants)));
}

static hwpick_status save_op(const char *name, const char *path)
{
    struct rig rig;
    assert_ok(open_op(&rig, name, path));
    rig_import(&rig, 1024, 3);
    hwpick_status status = hwpick_profile_save(rig.context, NULL);
    rig_close(&rig);
    return status;
}

static bool is_saved(const char *name, const char *path)
{
    struct rig rig;
    assert_ok(open_op(&rig, name, path));
    bool measured = hwpick_pick(rig.op, 100) == 1;
    rig_close(&rig);
    return measured;
}

static void the_default_profile_is_under_localappdata_in_any_script(void **state)
{
    (void)state;
    wchar_t folder[MAX_PATH];
    assert_true(GetFullPathNameW(FOREIGN_WIDE, MAX_PATH, folder, NULL));
    assert_true(SetEnvironmentVariableW(L"LOCALAPPDATA", folder));
    assert_ok(save_op("count", NULL));
    assert_int_not_equal(GetFileAttributesW(FOREIGN_WIDE L"\\hwpick\\rig.profile"),
                         INVALID_FILE_ATTRIBUTES);
    assert_true(is_saved("count", FOREIGN "/hwpick/rig.profile"));
    assert_null(strchr(read_file(FOREIGN "/hwpick/rig.profile"), '\r'));

    setenv("LOCALAPPDATA", "relative", 1);
    assert_fails(save_op("count", NULL), HWPICK_ERR_NOT_FOUND, "LOCALAPPDATA");
}

static void a_path_may_be_longer_than_max_path(void **state)
{
    (void)state;
    struct hwpick__buffer path = {0};
    for (int i = 0; i < 8; i++)
        hwpick__buffer_printf(&path, "%060d/", i);
    hwpick__buffer_puts(&path, "rig.profile");
    assert_ok(save_op("first", path.text));
    assert_ok(save_op("second", path.text));
    assert_true(is_saved("first", path.text) && is_saved("second", path.text));
    hwpick__buffer_release(&path);
}

static void what_is_not_a_writable_file_is_refused_and_kept(void **state)
{
    (void)state;
    write_file("folder/file", "");
    assert_fails(save_op("count", "folder"), HWPICK_ERR_IO, "not a regular file");
    assert_fails(save_op("count", "new\\"), HWPICK_ERR_IO, "not a regular file");
    assert_fails(save_op("count", "NUL"), HWPICK_ERR_IO, "not a regular file");
    assert_fails(save_op("count", "folder/file/below"), HWPICK_ERR_IO, "cannot ");
    assert_fails(save_op("count", "caf\xe9"), HWPICK_ERR_IO, "not UTF-8");
    struct hwpick__file file;
    assert_fails(hwpick__file_open(&file, "folder"), HWPICK_ERR_IO, "it is a folder");
    assert_fails(hwpick__file_open(&file, "no/file"), HWPICK_ERR_NOT_FOUND,
                 "cannot open no/file: ");

    assert_ok(save_op("first", "rig.profile"));
    const char *before = read_file("rig.profile");
    assert_true(SetFileAttributesW(L"rig.profile", FILE_ATTRIBUTE_READONLY));
    assert_fails(save_op("second", "rig.profile"), HWPICK_ERR_IO, "cannot write rig.profile");
    assert_string_equal(read_file("rig.profile"), before);
}

static HANDLE hold_as_an_editor_does(const wchar_t *path)
{
    HANDLE file = CreateFileW(path, GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
    assert_true(file != INVALID_HANDLE_VALUE);
    return file;
}

/* Lets go once the new contents are written, when only the rename is left. */
static DWORD WINAPI close_once_written(void *file)
{
    WIN32_FILE_ATTRIBUTE_DATA temp;
    while (!GetFileAttributesExW(L"rig.profile.hwpick-new", GetFileExInfoStandard, &temp) ||
           !temp.nFileSizeLow)
        Sleep(1);
    Sleep(20);
    return !CloseHandle(file);
}

static void a_save_waits_for_a_reader_and_loses_nothing_if_that_stays(void **state)
{
    (void)state;
    assert_ok(save_op("first", "rig.profile"));
    HANDLE closer =
        CreateThread(NULL, 0, close_once_written, hold_as_an_editor_does(L"rig.profile"), 0, NULL);
    assert_ok(save_op("second", "rig.profile"));
    WaitForSingleObject(closer, INFINITE);
    CloseHandle(closer);

    const char *before = read_file("rig.profile");
    HANDLE held = hold_as_an_editor_does(L"rig.profile");
    assert_fails(save_op("third", "rig.profile"), HWPICK_ERR_IO, "cannot replace");
    CloseHandle(held);
    assert_string_equal(read_file("rig.profile"), before);
    assert_false(file_exists("rig.profile.hwpick-new"));
}

static int save_entries(const char *writer)
{
    for (int i = 0; i < SAVES; i++) {
        char name[32];
        snprintf(name, sizeof name, "op%s-%d", writer, i);
        if (save_op(name, "rig.profile") != HWPICK_OK)
            return fprintf(stderr, "%s\n", hwpick_last_error()), 1;
    }
    return 0;
}

static void no_save_is_lost_among_several_processes(void **state)
{
    (void)state;
    HANDLE writers[WRITERS];
    for (int i = 0; i < WRITERS; i++)
        writers[i] = child_start(SELF, (char[]){(char)('0' + i), '\0'}, NULL);
    for (int i = 0; i < WRITERS; i++)
        assert_int_equal(child_finish(writers[i]), 0);
    const struct hwpick_profile_index *index;
    assert_ok(hwpick_profile_index_create(&index, "rig.profile"));
    assert_int_equal(index->entry_count, WRITERS * SAVES);
    hwpick_profile_index_destroy(index);
    assert_false(file_exists("rig.profile.hwpick-new"));
}

/* Stops half-way through a long save, with the calibration lock too. */
static int hold_everything(void)
{
    static const char half[1 << 16] = "hwpick-pro";
    struct hwpick__lock lock;
    struct hwpick__update update;
    DWORD put;
    if (hwpick__lock_open(&lock, "lock", true) != HWPICK_OK ||
        hwpick__lock_take(&lock, "lock") != HWPICK_OK ||
        hwpick__update_begin(&update, "rig.profile", 0) != HWPICK_OK ||
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        !WriteFile((HANDLE)update.fd, half, sizeof half, &put, NULL))
        return 1;
    CreateDirectoryW(L"holding", NULL);
    Sleep(120000);
    return 1;
}

static void a_killed_process_frees_its_locks_and_harms_no_later_save(void **state)
{
    (void)state;
    assert_ok(save_op("first", "rig.profile"));
    HANDLE holder = child_start(SELF, "hold", NULL);
    while (!file_exists("holding"))
        assert_int_equal(WaitForSingleObject(holder, 1), WAIT_TIMEOUT);
    struct hwpick__lock lock;
    struct hwpick__update update;
    assert_ok(hwpick__lock_open(&lock, "lock", true));
    assert_fails(hwpick__lock_take(&lock, "lock"), HWPICK_ERR_BUSY, "another process holds");
    assert_fails(hwpick__update_begin(&update, "RIG.profile", HWPICK_MS), HWPICK_ERR_BUSY,
                 "another process is writing");
    hwpick__update_end(&update);

    TerminateProcess(holder, KILLED);
    assert_int_equal(child_finish(holder), KILLED);
    assert_ok(save_op("second", "rig.profile"));
    assert_true(is_saved("first", "rig.profile") && is_saved("second", "rig.profile"));
    assert_ok(hwpick__lock_take(&lock, "lock"));
    hwpick__lock_release(&lock);
}

static void a_program_calibrates_through_the_dll_and_its_next_run_loads_that(void **state)
{
    (void)state;
    setenv("HWPICK_LOCK", "lock", 1);
    assert_int_equal(child_finish(child_start("minimal.exe", "", "first.txt")), 0);
    const char *profile = read_file("cache/hwpick/minimal.profile");
    assert_contains(profile, " series insertion");
    assert_contains(profile, " series counting");
    assert_contains(read_file("first.txt"), "1024 bytes: ");
    /* On a busy machine, up to eight starts go on with the calibration. */
    for (int start = 1;
         start < 8 && (strstr(profile, "mark short") || strstr(profile, "mark rough")); start++) {
        assert_int_equal(child_finish(child_start("minimal.exe", "", "first.txt")), 0);
        profile = read_file("cache/hwpick/minimal.profile");
    }
    assert_int_equal(child_finish(child_start("minimal.exe", "", "second.txt")), 0);
    assert_string_equal(read_file("second.txt"), read_file("first.txt"));
    assert_string_equal(read_file("cache/hwpick/minimal.profile"), profile);
}

int main(int count, char **words)
{
    if (count > 1)
        return strcmp(words[1], "hold") == 0 ? hold_everything() : save_entries(words[1]);
    const struct CMUnitTest tests[] = {
        scratch_test(the_default_profile_is_under_localappdata_in_any_script),
        scratch_test(a_path_may_be_longer_than_max_path),
        scratch_test(what_is_not_a_writable_file_is_refused_and_kept),
        scratch_test(a_save_waits_for_a_reader_and_loses_nothing_if_that_stays),
        scratch_test(no_save_is_lost_among_several_processes),
        scratch_test(a_killed_process_frees_its_locks_and_harms_no_later_save),
        scratch_test(a_program_calibrates_through_the_dll_and_its_next_run_loads_that),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
