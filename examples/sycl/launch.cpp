// Direct launch or graph replay in SYCL, with the sycl_ext_oneapi_graph extension. A frame is
// smoothed a few times, and each strategy is checked against the CPU.
#include <hwpick.h>
#include <sycl/sycl.hpp>

#include <cstdio>
#include <memory>
#include <optional>
#include <stdexcept>
#include <vector>

namespace graphs = sycl::ext::oneapi::experimental;

namespace
{

constexpr unsigned launches = 8;
constexpr size_t least_area = 320 * 240, most_area = 3840 * 2160;

uint8_t smooth(const uint8_t *from, size_t at, size_t area)
{
    return uint8_t((from[at ? at - 1 : 0] + 2 * from[at] + from[at + 1 < area ? at + 1 : at]) / 4);
}

void require(hwpick_status status)
{
    if (status != HWPICK_OK)
        throw std::runtime_error(hwpick_last_error());
}

class Feature
{
  public:
    sycl::queue queue{[](const sycl::exception_list &errors) {
                          for (const std::exception_ptr &error : errors)
                              std::rethrow_exception(error);
                      },
                      sycl::property::queue::in_order{}};
    const bool has_graphs = queue.get_device().has(sycl::aspect::ext_oneapi_limited_graph);

    Feature()
    {
        if (!frames)
            throw std::runtime_error("out of device memory");
        for (size_t at = 0; at < noise.size(); at++)
            noise[at] = uint8_t(at * 2654435761U >> 13);
    }

    // Gives the device a frame of the current size, from the place in the noise that `number`
    // picks.
    void send(uint64_t number)
    {
        input = noise.data() + number % places;
        queue.copy(input, frame(0), area).wait_and_throw();
    }

    void resize(size_t new_area)
    {
        area = new_area;
        if (!has_graphs)
            return;
        graphs::command_graph recording{queue.get_context(), queue.get_device()};
        recording.begin_recording(queue);
        submit();
        recording.end_recording();
        graph = recording.finalize();
    }

    // With `output`, it clears the last result first and fetches the new one.
    void run(unsigned strategy, uint8_t *output)
    {
        if (output)
            queue.memset(frame(launches), 0, area);
        if (strategy == HWPICK_LAUNCH_GRAPH)
            queue.ext_oneapi_graph(graph.value());
        else
            submit();
        if (output)
            queue.copy(frame(launches), output, area);
        queue.wait_and_throw();
    }

    std::vector<uint8_t> run_on_cpu() const
    {
        std::vector<uint8_t> from(input, input + area), to(area);
        for (unsigned step = 0; step < launches; step++, from.swap(to)) {
            for (size_t at = 0; at < area; at++)
                to[at] = smooth(from.data(), at, area);
        }
        return from;
    }

  private:
    struct Free {
        sycl::queue queue;
        void operator()(uint8_t *memory) const
        {
            sycl::free(memory, queue);
        }
    };
    std::unique_ptr<uint8_t, Free> frames{sycl::malloc_device<uint8_t>(3 * most_area, queue),
                                          Free{queue}};
    static constexpr size_t places = 65536;
    std::vector<uint8_t> noise = std::vector<uint8_t>(places + most_area);
    const uint8_t *input = noise.data();
    std::optional<graphs::command_graph<graphs::graph_state::executable>> graph;
    size_t area = 0;

    // The input stays, and the steps write to two other frames in turn.
    uint8_t *frame(unsigned step) const
    {
        return frames.get() + (step ? 1 + step % 2 : 0) * most_area;
    }

    void submit()
    {
        for (unsigned step = 0; step < launches; step++) {
            queue.parallel_for(area, [from = frame(step), to = frame(step + 1), count = area](
                                         sycl::id<1> at) { to[at] = smooth(from, at, count); });
        }
    }
};

// No exception may cross the library, which is C.
template <void (*step)(Feature &, hwpick_trial &)> int guarded(hwpick_trial *trial)
{
    try {
        step(*static_cast<Feature *>(trial->user), *trial);
        return 0;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "launch: %s\n", error.what());
        trial->cancelled = true;
        return 1;
    }
}

void prepare(Feature &feature, hwpick_trial &trial)
{
    feature.resize(trial.sizes[0]);
    trial.output_bytes = trial.sizes[0];
}

// Each call gets a new frame, as in a video. Sending it is not timed.
void reset(Feature &feature, hwpick_trial &trial)
{
    feature.send(trial.input);
}

void run(Feature &feature, hwpick_trial &trial)
{
    feature.run(trial.variant, trial.checking ? static_cast<uint8_t *>(trial.output) : nullptr);
}

hwpick_op *calibrate(hwpick_context *context, Feature &feature)
{
    hwpick_launch_params params{};
    params.struct_size = sizeof params;
    params.name = "smooth";
    params.api = "sycl";
    params.launches = launches;
    hwpick_op *op;
    require(hwpick_launch_create(context, &op, &params));
    if (!feature.has_graphs) {
        std::puts("The device has no graphs, which leaves direct launch.");
        require(hwpick_op_disable(op, HWPICK_LAUNCH_GRAPH));
        return op;
    }
    hwpick_workload workload{};
    workload.struct_size = sizeof workload;
    workload.user = &feature;
    workload.min[0] = least_area;
    workload.max[0] = most_area;
    workload.prepare = guarded<prepare>;
    workload.reset = guarded<reset>;
    workload.run = guarded<run>;
    require(hwpick_calibrate(op, &workload, nullptr));
    return op;
}

void print_choice(hwpick_op *op, Feature &feature, unsigned width, unsigned height)
{
    uint64_t area = hwpick_area(width, height);
    feature.resize(area);
    feature.send(0);
    std::vector<uint8_t> expected = feature.run_on_cpu(), output(area);
    for (unsigned strategy : {HWPICK_LAUNCH_DIRECT, HWPICK_LAUNCH_GRAPH}) {
        if (!hwpick_op_eligible(op, strategy))
            continue;
        feature.run(strategy, output.data());
        if (output != expected)
            throw std::runtime_error("the device differs from the CPU");
    }
    const hwpick_explanation *choice;
    require(hwpick_explain(op, &choice, &area, 1));
    std::printf("%ux%u: %s (%s%s), equal to the CPU\n", width, height,
                hwpick_op_variant_name(op, choice->variant), hwpick_source_name(choice->source),
                choice->tie ? ", a tie" : "");
    hwpick_explanation_destroy(choice);
}

} // namespace

int main()
try {
    Feature feature;
    std::puts(feature.queue.get_device().get_info<sycl::info::device::name>().c_str());
    hwpick_context *context;
    require(hwpick_open(&context, nullptr));
    std::unique_ptr<hwpick_context, decltype(&hwpick_close)> closer{context, hwpick_close};
    hwpick_op *op = calibrate(context, feature);
    for (auto [width, height] : {std::pair{320U, 240U}, {1280U, 720U}, {3840U, 2160U}})
        print_choice(op, feature, width, height);
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "launch: %s\n", error.what());
    return 1;
}
