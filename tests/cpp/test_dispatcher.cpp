#include <hwpick.hpp>

#include <future>
#include <optional>
#include <set>

extern "C" {
#include "support/test.h"
}

namespace
{

using counter = hwpick::dispatcher<uint64_t(uint64_t)>;
using hwpick::terms;

/* The scripted clock, which the variants advance by what they cost. */
uint64_t clock_ns;

hwpick::context scripted(hwpick::context::logger log = nullptr)
{
    hwpick::params settings("test");
    settings.now_ns = [](void *) { return clock_ns += 10; };
    settings.sleep_ns = [](void *, uint64_t duration_ns) { clock_ns += duration_ns; };
    settings.lock_path = "lock";
    return hwpick::context(settings, std::move(log));
}

uint64_t same(uint64_t n)
{
    return n;
}
uint64_t linear(uint64_t n)
{
    return clock_ns += 1000 * n, n;
}
uint64_t flat(uint64_t n)
{
    return clock_ns += 100000, n;
}
uint64_t call(const counter &op, uint64_t n)
{
    return op.select(n)(n);
}
uint64_t run(const counter::function &code, hwpick::trial &trial)
{
    return code(trial.sizes[0]);
}

counter pair_of(const hwpick::context &context, counter::function first, counter::function second)
{
    return {context, {"op", "n"}, {{"a", std::move(first)}, {"b", std::move(second)}}};
}

hwpick::workload up_to_1000()
{
    return {{1}, {1000}};
}

template <class Call> void assert_throws(hwpick_status status, const char *part, Call attempt)
{
    std::optional<hwpick::error> caught;
    try {
        attempt();
    } catch (const hwpick::error &thrown) {
        caught = thrown;
    }
    assert_status(caught ? caught->status() : HWPICK_OK, status);
    assert_contains(caught ? caught->what() : "", part);
}

void functions_and_lambdas_of_every_kind_are_routed_by_size(void **)
{
    auto owner = [held = std::make_unique<uint64_t>(7)](uint64_t) { return *held; };
    const counter op(scripted(), {"op", "n"},
                     {{"function", same},
                      {"plain", [](uint64_t) { return 5u; }, terms().when("n >= 10")},
                      {"owner", std::move(owner), terms().when("n >= 20").version(2)},
                      {"never", same, terms().needs("cpu.threads < 1")}});
    assert_int_equal(call(op, 9), 9);
    assert_int_equal(call(op, 10), 5);
    assert_int_equal(call(op, 19), 5);
    assert_int_equal(call(op, 20), 7);
    assert_false(op.eligible("never"));
}

void there_may_be_any_number_of_dimensions(void **)
{
    const auto context = scripted();
    const hwpick::dispatcher<int()> none(context, "none",
                                         {{"a", [] { return 0; }}, {"b", [] { return 1; }}});
    assert_int_equal(none.select()(), 1);
    assert_int_equal(none.explain()->variant, 1);

    const auto create = [&](const char *dims, const char *rule) {
        return hwpick::dispatcher<int()>(
            context, {"op", dims},
            {{"a", [] { return 0; }}, {"b", [] { return 1; }, terms().when(rule)}});
    };
    const auto two = create("x, y", "x >= 2 && y >= 8");
    assert_int_equal(two.select(2, 8)(), 1);
    assert_int_equal(two.select(8, 2)(), 0);
    assert_int_equal(two.select(-1, 8)(), 0);
    const auto three = create("x, y, z", "z >= 4");
    assert_int_equal(three.select(9, 9, 3)(), 0);
    assert_int_equal(three.select(0, 0, 4)(), 1);
    assert_int_equal(three.explain(0, 0, 4)->variant, 1);
    const auto five = create("x, y, z, type:{a,b}, share:real", "type == 'b' && share > 0.5");
    assert_int_equal(five.select(0, 0, 0, 1, hwpick_real(0.75))(), 1);
    assert_int_equal(five.select(0, 0, 0, 1, hwpick_real(-0.75))(), 0);
    assert_int_equal(five.explain(0, 0, 0, 0, hwpick_real(0.75))->variant, 0);
}

void validity_that_is_declared_in_c_binds_a_force_and_shows_in_the_routes(void **)
{
    hwpick_variant variants[2] = {};
    variants[0].name = "any";
    variants[1].name = "even";
    variants[1].valid = "n % 2 == 0";
    hwpick::op_params declaration("op", "n");
    declaration.variants = variants;
    declaration.variant_count = 2;
    hwpick::operation op(scripted(), declaration);
    op.force("even");
    assert_int_equal(op.pick(4), 1);
    assert_int_equal(op.pick(5), 0);
    const auto table = op.routes();
    assert_non_null(table->routes[0]->condition);
}

counter::function tally(uint64_t start)
{
    return [sum = start](uint64_t n) mutable { return sum += n; };
}

void lambdas_of_one_type_keep_their_own_state_as_others_come_and_go(void **)
{
    std::optional<counter::function> first = tally(100);
    const auto second = tally(200);
    std::optional<counter::function> copy = first;
    assert_int_equal((*first)(1), 101);
    assert_int_equal(second(1), 201);
    first.reset();
    const auto third = tally(300);
    assert_int_equal((*copy)(1), 102);
    copy.reset();
    const auto fourth = tally(400);
    assert_int_equal(second(1), 202);
    assert_int_equal(third(1), 301);
    assert_int_equal(fourth(1), 401);
}

void threads_make_and_call_lambdas_of_one_type(void **)
{
    const auto count_mistakes = [](uint64_t start) {
        unsigned mistakes = 0;
        for (int i = 0; i < 20000; i++)
            mistakes += tally(start)(1) != start + 1;
        return mistakes;
    };
    auto other = std::async(std::launch::async, count_mistakes, 100u);
    assert_int_equal(count_mistakes(200) + other.get(), 0);
}

void references_and_move_only_arguments_pass_through(void **)
{
    using box = std::unique_ptr<int>;
    const auto store = [added = 1](box from, int &to) { return to = *from + added; };
    const hwpick::dispatcher<void(box, int &)> op(scripted(), {"op", "n"}, {{"store", store}});
    int result = 0;
    op.select(1)(std::make_unique<int>(41), result);
    assert_int_equal(result, 42);

    const hwpick::function<box && (box &&)> pass = [&](box &&given) -> box && {
        return result++, std::move(given);
    };
    box kept;
    box &&passed = pass(std::move(kept));
    assert_ptr_equal(&passed, &kept); /* NOLINT(bugprone-use-after-move) */
}

void a_dispatcher_outlives_its_context_and_moves(void **)
{
    counter op = pair_of(scripted(), same, same);
    op = pair_of(scripted(), same, [](uint64_t n) { return n + 1; });
    const counter moved = std::move(op);
    assert_int_equal(call(moved, 1), 2);
}

void variants_are_forced_and_disabled_by_name(void **)
{
    counter op = pair_of(scripted(), same, [](uint64_t n) { return n + 1; });
    op.force("a");
    assert_int_equal(call(op, 1), 1);
    assert_int_equal(op.explain(1)->source, HWPICK_SOURCE_FORCED);
    op.unforce();
    assert_int_equal(call(op, 1), 2);
    op.disable("b");
    assert_int_equal(call(op, 1), 1);
    assert_throws(HWPICK_ERR_UNAVAILABLE, "b", [&] { op.force("b"); });
    op.enable("b");
    assert_int_equal(call(op, 1), 2);
    assert_throws(HWPICK_ERR_INVALID, "'c'", [&] { op.force("c"); });
}

void mistakes_throw_a_status_and_a_message(void **)
{
    auto context = scripted();
    assert_throws(HWPICK_ERR_NOT_FOUND, "absent", [&] { context.load_profile("absent"); });
    assert_throws(HWPICK_ERR_INVALID, "variant", [&] { return counter(context, "op", {}); });
    assert_throws(HWPICK_ERR_INVALID, "null", [&] {
        return pair_of(context, same, static_cast<uint64_t (*)(uint64_t)>(nullptr));
    });
    assert_throws(HWPICK_ERR_INVALID, "negative", [&] {
        pair_of(context, same, same).calibrate(up_to_1000(), run, {std::chrono::seconds(-1)});
    });
}

void calibration_finds_the_crossover_once(void **)
{
    counter first = pair_of(scripted(), linear, flat);
    assert_true(first.calibrate_if_needed(up_to_1000(), run));
    assert_int_equal(first.explain(80)->variant, 0);
    assert_int_equal(first.explain(125)->variant, 1);

    counter second = pair_of(scripted(), linear, flat);
    unsigned runs = 0;
    assert_true(second.calibrate_if_needed(up_to_1000(), [&](auto &, auto &) { runs++; }));
    assert_int_equal(runs, 0);
    assert_int_equal(second.explain(80)->source, HWPICK_SOURCE_MEASURED);
}

void variants_agree_on_fresh_inputs_in_four_dimensions(void **)
{
    counter op(scripted(), {"op", "a, b, c, n"}, {{"linear", linear}, {"flat", flat}});
    std::set<uint64_t> inputs;
    op.calibrate({{1, 1, 1, 1}, {1, 1, 1, 1000}}, [&](auto &code, hwpick::trial &trial) {
        inputs.insert(trial.input);
        return code(trial.sizes[3]) + trial.input;
    });
    assert_true(inputs.size() > 10);
    assert_int_equal(op.pick(1, 1, 1, 80), 0);
    assert_int_equal(op.pick(1, 1, 1, 125), 1);
}

void a_wrong_result_is_rejected_unless_agree_accepts_it(void **)
{
    const auto off_by_one = [](uint64_t n) { return flat(n) + 1; };
    hwpick::workload work = up_to_1000();
    const auto survives = [&] {
        counter op = pair_of(scripted(), linear, off_by_one);
        op.calibrate(work, run);
        return op.eligible("b");
    };
    assert_false(survives());
    work.agree = [](auto &reference, auto &actual) { return actual.result - reference.result < 2; };
    assert_true(survives());
    work.agree = [](auto &, auto &actual) { return actual.variant == 0 ? true : throw 1; };
    assert_false(survives());
}

uint64_t broken(uint64_t)
{
    throw std::range_error("it broke");
}

void a_variant_that_throws_is_rejected_with_its_message(void **)
{
    std::string log;
    const auto context = scripted([&](hwpick_log_level, const char *message) {
        log += message;
        throw std::range_error("so did the logger");
    });
    counter op = pair_of(context, linear, broken);
    op.calibrate(up_to_1000(), run);
    assert_false(op.eligible("b"));
    assert_contains(log.c_str(), "it broke");
}

void other_exceptions_end_the_calibration_and_reject_nothing(void **)
{
    assert_throws(HWPICK_ERR_WORKLOAD, "it broke",
                  [] { pair_of(scripted(), broken, flat).calibrate(up_to_1000(), run); });

    counter op = pair_of(scripted(), linear, flat);
    using hwpick::workload;
    for (const auto step : {&workload::prepare, &workload::reset, &workload::setup}) {
        workload work = up_to_1000();
        work.*step = [](hwpick::trial &) { throw 1; };
        assert_throws(HWPICK_ERR_WORKLOAD, "unknown type", [&] { op.calibrate(work, run); });
    }

    hwpick::calibrate_params settings;
    settings.progress = [](const hwpick_progress &) { return broken(0) != 0; };
    assert_throws(HWPICK_ERR_CANCELLED, "it broke",
                  [&] { op.calibrate(up_to_1000(), run, settings); });
    assert_throws(HWPICK_ERR_CANCELLED, "stopped", [&] {
        op.calibrate(up_to_1000(), [](auto &, hwpick::trial &trial) { trial.cancelled = true; });
    });
}

void running_out_of_memory_is_no_fault_of_a_variant(void **)
{
    counter op = pair_of(scripted(), linear, [](uint64_t) -> uint64_t { throw std::bad_alloc(); });
    assert_throws(HWPICK_ERR_NO_MEMORY, "out of memory", [&] { op.calibrate(up_to_1000(), run); });
    assert_true(op.eligible("b"));

    op = pair_of(scripted(), linear, flat);
    hwpick::workload work = up_to_1000();
    work.agree = [](auto &, auto &) -> bool { throw std::bad_alloc(); };
    assert_throws(HWPICK_ERR_NO_MEMORY, "out of memory", [&] { op.calibrate(work, run); });
    assert_true(op.eligible("b"));
    work.prepare = [](auto &) { throw std::bad_alloc(); };
    assert_throws(HWPICK_ERR_NO_MEMORY, "out of memory", [&] { op.calibrate(work, run); });
}

void an_exception_in_an_ordinary_call_reaches_the_caller_as_it_is(void **)
{
    std::string message;
    try {
        call(pair_of(scripted(), same, broken), 1);
    } catch (const std::range_error &thrown) {
        message = thrown.what();
    }
    assert_string_equal(message.c_str(), "it broke");
}

void valid_and_allowed_narrow_the_choice(void **)
{
    const counter op(
        scripted(), {"op", "n"},
        {{"a", same}, {"even", [](uint64_t) { return 0u; }, terms().valid("n % 2 == 0")}});
    assert_int_equal(call(op, 4), 0);
    assert_int_equal(call(op, 5), 5);
    const bool allowed[] = {true, false};
    assert_int_equal(op.select_among(allowed, 4)(4), 4);
    assert_false(op.explain_among(allowed, 4)->candidates[1]->allowed);
}

void only_calls_that_meet_where_or_are_listed_are_made(void **)
{
    using calls = std::set<std::pair<uint64_t, uint64_t>>;
    const auto made_by = [](const hwpick::workload &work) {
        counter op(scripted(), {"op", "n, k"}, {{"a", linear}, {"b", flat}});
        calls made;
        op.calibrate(work, [&](auto &code, hwpick::trial &trial) {
            made.emplace(trial.sizes[0], trial.sizes[1]);
            return run(code, trial);
        });
        return made;
    };
    hwpick::workload ranged{{1, 1}, {3, 3}}, listed;
    ranged.where = "k > n";
    assert_true((made_by(ranged) == calls{{1, 2}, {1, 3}, {2, 3}}));
    listed.calls = {{5, 7}, {900, 2}};
    assert_true((made_by(listed) == calls{{5, 7}, {900, 2}}));
}

template <class Real, class Agree> bool survives_an_error_of(Real error, Agree agree)
{
    counter op = pair_of(scripted(), linear, flat);
    hwpick::workload work = up_to_1000();
    work.output_bytes = sizeof(Real);
    work.agree = agree;
    op.calibrate(work, [&](auto &code, hwpick::trial &trial) {
        *static_cast<Real *>(trial.output) = trial.variant ? 1 + error : 1;
        return run(code, trial);
    });
    return op.eligible("b");
}

void floating_point_agrees_to_the_root_of_its_precision(void **)
{
    assert_true(survives_an_error_of(1e-5f, hwpick::agree_floats));
    assert_false(survives_an_error_of(1e-5, hwpick::agree_doubles));
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        scratch_test(functions_and_lambdas_of_every_kind_are_routed_by_size),
        scratch_test(there_may_be_any_number_of_dimensions),
        scratch_test(validity_that_is_declared_in_c_binds_a_force_and_shows_in_the_routes),
        scratch_test(lambdas_of_one_type_keep_their_own_state_as_others_come_and_go),
        scratch_test(threads_make_and_call_lambdas_of_one_type),
        scratch_test(references_and_move_only_arguments_pass_through),
        scratch_test(a_dispatcher_outlives_its_context_and_moves),
        scratch_test(variants_are_forced_and_disabled_by_name),
        scratch_test(mistakes_throw_a_status_and_a_message),
        scratch_test(calibration_finds_the_crossover_once),
        scratch_test(variants_agree_on_fresh_inputs_in_four_dimensions),
        scratch_test(a_wrong_result_is_rejected_unless_agree_accepts_it),
        scratch_test(a_variant_that_throws_is_rejected_with_its_message),
        scratch_test(other_exceptions_end_the_calibration_and_reject_nothing),
        scratch_test(running_out_of_memory_is_no_fault_of_a_variant),
        scratch_test(an_exception_in_an_ordinary_call_reaches_the_caller_as_it_is),
        scratch_test(valid_and_allowed_narrow_the_choice),
        scratch_test(only_calls_that_meet_where_or_are_listed_are_made),
        scratch_test(floating_point_agrees_to_the_root_of_its_precision),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
