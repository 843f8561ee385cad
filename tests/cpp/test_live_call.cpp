#include <hwpick.hpp>

#include <future>
#include <optional>

extern "C" {
#include "support/test.h"
}

namespace
{

using namespace std::chrono_literals;
using counter = hwpick::dispatcher<unsigned(uint64_t)>;

constexpr unsigned SLOW = 0, FAST = 1, CALLS = 2000;
constexpr uint64_t SIZE = 100;

/* The scripted clock, which the variants advance by what they cost. */
uint64_t clock_ns;

hwpick::context scripted()
{
    hwpick::params settings("test");
    settings.now_ns = [](void *) { return clock_ns += 10; };
    settings.sleep_ns = [](void *, uint64_t duration_ns) { clock_ns += duration_ns; };
    settings.profile_path = "profile";
    return hwpick::context(settings);
}

unsigned slow(uint64_t)
{
    return clock_ns += 3000000, SLOW;
}
unsigned fast(uint64_t)
{
    return clock_ns += 1000000, FAST;
}

/* The rules name the first variant. */
counter pair_in(const hwpick::context &context, counter::function second = fast,
                const char *rule = "n >= 1Mi")
{
    return {
        context,
        {"op", "n"},
        {{"slow", slow}, {"fast", std::move(second), hwpick::terms().when(rule).valid("n > 0")}}};
}

unsigned fast_calls_of(const counter &op)
{
    unsigned count = 0;
    for (unsigned i = 0; i < CALLS; i++)
        count += op.learning(SIZE)(SIZE) == FAST;
    return count;
}

/* Gives `use` the first call that is timed, and returns how many timings that added. */
template <class Use> uint64_t timings_from(const counter &op, Use use)
{
    const uint64_t before = op.live_totals().timed_calls;
    for (unsigned i = 0; i < 1000 * CALLS; i++) {
        try {
            hwpick::live_call call = op.begin(SIZE);
            if (!call.is_timed())
                continue;
            op.code_of(call)(SIZE);
            use(call);
        } catch (const std::runtime_error &) {
        }
        return op.live_totals().timed_calls - before;
    }
    return UINT64_MAX;
}

void nothing(hwpick::live_call &)
{
}

[[noreturn]] void throw_up(hwpick::live_call &)
{
    throw std::runtime_error("failed");
}

void the_routes_move_and_the_next_run_starts_from_them(void **)
{
    auto context = scripted();
    const counter op = pair_in(context);
    assert_int_equal(op.pick(SIZE), SLOW);
    assert_true(fast_calls_of(op) > CALLS / 2);
    assert_int_equal(op.select(SIZE)(SIZE), FAST);
    assert_true(op.explain(SIZE)->live_calls > 0);
    const hwpick_live_totals totals = op.live_totals();
    assert_true(totals.trials > 0 && totals.route_changes > 0);
    assert_true(totals.time_ns < totals.rules_time_ns);

    context.save_profile();
    assert_int_equal(pair_in(scripted()).pick(SIZE), FAST);
}

void a_variant_that_throws_at_once_is_not_taken_for_a_fast_one(void **)
{
    const counter op =
        pair_in(scripted(), [](uint64_t) -> unsigned { throw std::range_error(""); });
    unsigned thrown = 0;
    for (unsigned i = 0; i < CALLS; i++) {
        try {
            op.learning(SIZE)(SIZE);
        } catch (const std::range_error &) {
            thrown++;
        }
    }
    assert_in_range(thrown, 1, CALLS / 10);
    assert_int_equal(op.pick(SIZE), SLOW);
}

void a_guard_ends_its_call_once_unless_it_is_abandoned_or_unwound(void **)
{
    const counter op = pair_in(scripted());
    assert_int_equal(timings_from(op, nothing), 1);
    assert_int_equal(timings_from(op, throw_up), 0);
    assert_int_equal(timings_from(op, [](auto &call) { call.abandon(), call.end(); }), 0);
    assert_int_equal(timings_from(op, [](auto &call) { call.end(), call.end(1ms); }), 1);
    assert_int_equal(timings_from(op, [](auto &call) { call.end(), throw_up(call); }), 1);
    assert_int_equal(timings_from(op, [](auto &call) { call.end(-1ms); }), 0);
}

template <class Work> void while_unwinding(Work work)
{
    struct on_exit {
        Work &work;
        ~on_exit()
        {
            try {
                work();
            } catch (const std::exception &failure) {
                print_error("%s\n", failure.what());
            }
        }
    };
    try {
        const on_exit guard{work};
        throw std::range_error("unwinding");
    } catch (const std::range_error &) {
        return;
    }
}

void in_a_destructor_only_the_calls_own_exception_counts(void **)
{
    const counter op = pair_in(scripted());
    uint64_t finished = 9, thrown = 9;
    while_unwinding([&] {
        finished = timings_from(op, nothing);
        thrown = timings_from(op, throw_up);
    });
    assert_int_equal(finished, 1);
    assert_int_equal(thrown, 0);

    const counter other = pair_in(scripted());
    while_unwinding([&] { fast_calls_of(other); });
    assert_int_equal(other.pick(SIZE), FAST);
}

void a_guard_moves_and_ends_on_another_thread(void **)
{
    const counter op = pair_in(scripted());
    const auto elsewhere = [](auto use) {
        return [use](hwpick::live_call &call) {
            std::async(std::launch::async, [&] {
                hwpick::live_call moved = std::move(call);
                use(moved);
            }).get();
        };
    };
    assert_int_equal(timings_from(op, elsewhere(nothing)), 1);
    uint64_t thrown = 9;
    while_unwinding([&] { thrown = timings_from(op, elsewhere(throw_up)); });
    assert_int_equal(thrown, 0);

    std::optional<hwpick::live_call> kept;
    assert_int_equal(timings_from(op, [&](auto &call) { kept = std::move(call); }), 0);
    assert_true(kept->is_timed());
    assert_int_equal(timings_from(op, [&](auto &call) { kept = std::move(call); }), 1);
    assert_true(kept->is_timed());
}

void a_time_of_the_callers_replaces_the_clocks(void **)
{
    const counter op = pair_in(scripted(), fast, "n >= 1");
    assert_int_equal(op.pick(SIZE), FAST);
    for (unsigned i = 0; i < CALLS; i++) {
        auto call = op.begin(SIZE);
        if (op.code_of(call)(SIZE) == SLOW)
            call.end(500us);
        else
            call.end(std::chrono::duration<float, std::milli>(1.5f));
    }
    assert_int_equal(op.pick(SIZE), SLOW);
    assert_in_range(op.live_totals().time_ns / CALLS, 400000, 1500000);
}

void only_what_is_allowed_is_tried(void **)
{
    const counter op = pair_in(scripted());
    const bool allowed[] = {true, false};
    for (unsigned i = 0; i < CALLS; i++) {
        assert_int_equal(op.learning_among(allowed, SIZE)(SIZE), SLOW);
        auto call = op.begin_among(allowed, SIZE);
        assert_int_equal(op.code_of(call)(SIZE), SLOW);
    }
    assert_true(op.live_totals().timed_calls > 0);
}

void freezing_holds_until_it_is_undone(void **)
{
    auto context = scripted();
    const counter op = pair_in(context);
    context.set_learning(HWPICK_LEARN_FROZEN);
    assert_int_equal(fast_calls_of(op), 0);
    assert_int_equal(op.live_totals().timed_calls, 0);
    context.set_learning(HWPICK_LEARN_IN_END);
    assert_true(fast_calls_of(op) > CALLS / 2);
}

void on_request_the_routes_move_only_in_learn(void **)
{
    auto context = scripted();
    const counter op = pair_in(context);
    context.set_learning(HWPICK_LEARN_ON_REQUEST);
    fast_calls_of(op);
    assert_int_equal(op.pick(SIZE), SLOW);
    for (unsigned i = 0; i < CALLS; i++) {
        op.learning(SIZE)(SIZE);
        context.learn();
    }
    assert_int_equal(op.pick(SIZE), FAST);
}

void a_trial_share_of_nothing_tries_nothing_and_a_bad_one_throws(void **)
{
    counter op = pair_in(scripted());
    op.set_trial_share(0);
    assert_int_equal(fast_calls_of(op), 0);
    hwpick_status status = HWPICK_OK;
    try {
        op.set_trial_share(0.75);
    } catch (const hwpick::error &thrown) {
        status = thrown.status();
    }
    assert_status(status, HWPICK_ERR_INVALID);
}

void any_signature_and_any_number_of_dimensions_learn(void **)
{
    const auto context = scripted();
    const hwpick::dispatcher<void()> none(context, "none",
                                          {{"fast", [] { fast(0); }}, {"slow", [] { slow(0); }}});
    using keep = int &(int &, std::unique_ptr<int>);
    const hwpick::dispatcher<keep> three(
        context, {"three", "x, y, z"},
        {{"only", [](int &into, std::unique_ptr<int> from) -> int & { return into = *from; }}});
    assert_int_equal(none.pick(), 1);
    for (unsigned i = 0; i < CALLS; i++)
        none.learning()();
    assert_int_equal(none.pick(), 0);
    int into = 0;
    assert_ptr_equal(&three.learning(1, -2, 3u)(into, std::make_unique<int>(7)), &into);
    assert_int_equal(into, 7);
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        scratch_test(the_routes_move_and_the_next_run_starts_from_them),
        scratch_test(a_variant_that_throws_at_once_is_not_taken_for_a_fast_one),
        scratch_test(a_guard_ends_its_call_once_unless_it_is_abandoned_or_unwound),
        scratch_test(in_a_destructor_only_the_calls_own_exception_counts),
        scratch_test(a_guard_moves_and_ends_on_another_thread),
        scratch_test(a_time_of_the_callers_replaces_the_clocks),
        scratch_test(only_what_is_allowed_is_tried),
        scratch_test(freezing_holds_until_it_is_undone),
        scratch_test(on_request_the_routes_move_only_in_learn),
        scratch_test(a_trial_share_of_nothing_tries_nothing_and_a_bad_one_throws),
        scratch_test(any_signature_and_any_number_of_dimensions_learn),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
