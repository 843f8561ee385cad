"""Exported headers, compiled and compared with what the library chooses."""

import pathlib
import random
import re
import shutil

import pytest
from conftest import BUILD, SANITIZED, SOURCE, hwpick, run
from routing import (
    PROFILE,
    chequered_table,
    explain,
    import_csv,
    import_kinds,
    objects,
    table,
)

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Wundef", "-pedantic-errors", "-Werror"]
INCLUDE = ["-I", SOURCE / "include"]
CHECKED = ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")

HEAD = "hwpick-profile 1\nmachine any\n"
EVERY_KIND_OF_ROW = """kernel k flags=2 defaults="threads=128, items=8, how=tree" \
scaled=threads,items fits="how != 'wide' || items * 8 <= gpu.thread_registers"
 row threads=2048 vendor=nvidia arch=100
 row "threads=1024, items=40" vendor=nvidia arch=70 measured_on=a100
 row "threads=512, how=warp" vendor=nvidia arch=86 when="operation == 'MAX' || size > gpu.l2_bytes"
 row threads=96 vendor=nvidia
 row threads=96 vendor=amd arch=900
 row "items=48, how=wide" vendor=amd arch=908
 row threads=160 vendor=amd arch=1030 when="element_bytes == 8"
 row threads=320 vendor=amd
 row threads=48 vendor=intel arch=1200
 row "items=9, how=wide" vendor=apple
 row items=24 product=bi_v100 when="size * element_bytes >= 1Mi"
 row items=3 product="RTX 3070" measured_on="RTX 3070"
 row threads=192 when="!(gpu.compute_units > 40)"
tuned k product=nvidia-l4 vendor=nvidia arch=89 when="size < 1Mi" values=threads=64
tuned k product=amd-mi300x vendor=amd arch=942 values="threads=256, items=64"
tuned k product=acme-z9 values=threads=7
"""
WORKLOADS = [(0, 4, "sum"), (1, 1, "max"), (1 << 20, 8, "sum"), (1 << 30, 2, ""), (5, 200, ""),
             (9, 5000, "max"), (2**64 - 1, 4, ""), (0, 1 << 20, "")]


def policy(*arguments, kernel="k", **how):
    return hwpick("policy", "--profile", PROFILE, "--kernel", kernel, *arguments, **how)


def workload_options(workload):
    size, element_bytes, operation = workload
    options = ["--size", size, "--element-bytes", element_bytes]
    return options + (["--operation", operation] if operation else [])


def library_rows(devices, workloads):
    """For each workload and device: the workload, and what the library chose."""
    return [
        (workload, row)
        for workload in workloads
        for row in objects(policy("--json", *devices, *workload_options(workload), status=None))
    ]


def catalogued_devices():
    """Every target, every architecture and product that the tables name, and some strangers."""
    text = "".join(path.read_text() for path in (SOURCE / "data").glob("*.txt"))
    names = {row["device"] for row in objects(policy("--json", "--all"))}
    names |= set(re.findall(r"\b(?:sm_\d+|gfx\d+[a-f]?)\b", text))
    names |= set(re.findall(r"\bproduct=([a-z0-9-]+)\s", text))
    names |= {"RTX 3070", "NVIDIA H20-3e", "Apple M3 Max", "Mali-G78", "llvmpipe", "Acme Z9"}
    return [f"--device={name}" for name in sorted(names)]


def descriptor(row):
    vendor, *figures = row["capability"].values()
    figures = ", ".join(str(-1 if figure is None else figure) for figure in figures)
    return f"{{HWPICK_VENDOR_{(vendor or 'unknown').upper()}, 0, 0, {figures}}}"


def arguments(workload):
    return f'{workload[0]}u, {workload[1]}, "{workload[2]}"'


def summary(row):
    if row["level"] == "none":
        return "none"
    fields = [*row["values"].values(), row["level"], int(row["measured"]), int(row["scaled"])]
    return " ".join(map(str, fields))


def run_c(source, *flags):
    pathlib.Path("main.c").write_text(f"#include <stdio.h>\n{source}\n")
    run("cc", "-std=c11", *flags, *CHECKED, "main.c")
    return run("./a.out").stdout.splitlines()


def printer(prefix):
    return f"""static void print_{prefix}(struct {prefix}_choice c) {{
        if (c.level == {prefix.upper()}_LEVEL_NONE) puts("none");
        else printf("%ld %ld %s %s %d %d\\n", (long)c.threads, (long)c.items,
                    {prefix}_name_of_how(c.how), {prefix}_name_of_level(c.level), c.measured,
                    c.scaled);
    }}"""


def check_c_selector(cases, *flags):
    policy("--export", "c", "--prefix", "p", "--output", "p.h")
    rows = ",\n".join(f'{{{descriptor(r)}, "{r["product"]}", {arguments(w)}}}' for w, r in cases)
    printed = run_c(
        f"""#include "p.h"
        {printer("p")}
        static const struct {{
            struct hwpick_capability device; const char *product; uint64_t size, bytes;
            const char *operation;
        }} cases[] = {{{rows}}};
        int main(void) {{
            for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
                print_p(p_select(cases[i].device, cases[i].product, cases[i].size, cases[i].bytes,
                                 cases[i].operation));
        }}""",
        *INCLUDE,
        *flags,
    )
    assert printed == [summary(row) for _, row in cases]


def assertion(call, row):
    level = row["level"].replace("default", "default_")
    checks = [f"c.level == p::kind_of_level::{level}"]
    if row["values"]:
        values = row["values"]
        checks += [f"c.threads == {values['threads']}", f"c.items == {values['items']}"]
        checks += [f"c.how == p::kind_of_how::{values['how']}", f"c.scaled == {row['scaled']:d}"]
        checks += [f"c.measured == {row['measured']:d}"]
    return f"{{ constexpr auto c = {call}; static_assert({' && '.join(checks)}); }}\n"


@pytest.fixture
def every_kind_of_row():
    PROFILE.write_text(f"{HEAD}{EVERY_KIND_OF_ROW}end\n")


def test_c_and_constexpr_selectors_agree_on_every_catalogued_device(every_kind_of_row):
    cases = library_rows(catalogued_devices(), WORKLOADS)
    assert len({row["level"] for _, row in cases}) == 6
    check_c_selector(cases, *STRICT)

    policy("--export", "c++", "--prefix", "p", "--output", "p.hpp")
    checks = "".join(
        assertion(f'p::select({descriptor(row)}, "{row["product"]}", {arguments(workload)})', row)
        for workload, row in cases
    )
    pathlib.Path("main.cpp").write_text(f'#include "p.hpp"\nint main() {{\n{checks}}}\n')
    run("c++", "-std=c++17", "-fsyntax-only", *STRICT, *INCLUDE, "main.cpp")


def test_a_header_for_one_target_agrees_and_needs_nothing(every_kind_of_row):
    cases = library_rows(["--all"], WORKLOADS)
    source = ""
    for workload, row in cases:
        if workload == WORKLOADS[2]:
            name = row["device"]
            source += policy("--export", "c", "--device", name, "--prefix", name,
                             *workload_options(workload)).stdout + printer(name)
            source += f"\n_Static_assert({name.upper()}_ITEMS == {row['values']['items']}, \"\");\n"
    calls = "".join(f"print_{r['device']}({r['device']}_select({arguments(w)}));" for w, r in cases)
    printed = run_c(f"{source}int main(void) {{ {calls} }}", *STRICT)
    assert printed == [summary(row) for _, row in cases]


def random_expression(chance, depth):
    if not depth:
        return chance.choice(["size", "element_bytes", "gpu.memory_bytes", "gpu.thread_registers",
                              "0", "1", "8", "4Ti", "(operation != 'Max')"])
    sign = chance.choice("+ - * / % == != < <= > >= && || && || ! neg".split())
    left = random_expression(chance, chance.randrange(depth))
    if sign in ("!", "neg"):
        return f"({sign.replace('neg', '-')}{left})"
    return f"({left} {sign} {random_expression(chance, depth - 1)})"


def test_random_conditions_agree_even_where_they_overflow_or_are_unknown():
    chance = random.Random(1)
    devices = ["h100", "apple_m1", "Acme"]
    # A size for each condition, so that none hides another.
    conditions = [random_expression(chance, 3) for _ in range(80)]
    rows = "".join(
        f' row threads={i + 1} when="operation != \'\' && size % 1000 == {i} && {condition}"\n'
        for i, condition in enumerate(conditions)
    )
    PROFILE.write_text(f'{HEAD}kernel k defaults="threads=0, items=0, how=x"\n{rows}end\n')
    workloads = [(chance.choice([0, 10**18]) + i, 8, chance.choice(["max", "sum"]))
                 for i in range(len(conditions))]
    cases = library_rows([f"--device={name}" for name in devices], workloads)
    assert 50 < sum(row["values"]["threads"] > 0 for _, row in cases) < 190
    check_c_selector(cases, "-w")


KERNEL_TEMPLATE = """#include "p.hpp"
#include "one.hpp"
constexpr auto chosen = p::select_for_target(0, sizeof(float));
static_assert(chosen.threads == 64 && chosen.measured);
static_assert(one::select(0, 8).items == 32);
template <int Threads, p::kind_of_how How> KERNEL void fill(long *out, unsigned size)
{
    constexpr auto inside = p::select(HWPICK_TARGET_h100, "h100", 0, sizeof(double));
    out[Threads] = inside.items + one::select(size).threads + p::select_for_target(size).items;
}
template KERNEL void fill<chosen.threads, chosen.how>(long *, unsigned);
"""


@pytest.mark.parametrize("compiler", ["c++", "nvcc"])
def test_choices_are_template_arguments(every_kind_of_row, compiler):
    if compiler == "nvcc" and not NVCC:
        pytest.skip("no nvcc")
    policy("--export", "c++", "--prefix", "p", "--output", "p.hpp")
    policy("--export", "c++", "--prefix", "one", "--device", "mi300x", "--output", "one.hpp",
           "--element-bytes", 8)
    pathlib.Path("k.cpp").write_text(KERNEL_TEMPLATE)
    command = (
        [NVCC, "-x", "cu", "--ptx", "-Werror", "all-warnings", "-DKERNEL=__global__"]
        if compiler == "nvcc"
        else ["c++", "-fsyntax-only", "-DKERNEL=", *STRICT]
    )
    run(*command, "-std=c++17", "-DHWPICK_TARGET=l4", *INCLUDE, "k.cpp")


AWKWARD = ['*/ #error "x" /*', "a\\", "??/", "$x @y", "%s%n", "größe", "int", "a b", "a_b", "A-B",
           "9", "h", "_"]


def escaped(text):
    return '"' + text.replace("\\", "\\x5c").replace('"', "\\x22") + '"'


@pytest.mark.parametrize("language", ["c", "c++"])
def test_names_in_a_table_stay_text(language):
    values = [escaped(f"class='{text}'") for text in AWKWARD]
    rows = "".join(
        f" row {value} when={escaped(f'size == {i} && operation != {chr(39)}{text}{chr(39)}')}\n"
        for i, (value, text) in enumerate(zip(values, AWKWARD))
    )
    defaults = "class=x, level=x, Level=1, measured=-1, linux=1, UNKNOWN=1, int64_t=1, __=1, h=1"
    head = f'kernel {escaped(AWKWARD[0])} defaults="{defaults}" fits="class != \'?\'"'
    PROFILE.write_text(f"{HEAD}{head}\n{rows}end\n", encoding="utf-8")
    header = policy("--export", language, "--device", "t4", kernel=AWKWARD[0]).stdout
    prefix = "error_x_policy" + ("_" if language == "c" else "::")
    pathlib.Path("main.c").write_text(
        f"""{header}#include <stdio.h>
        int main(void) {{
            for (unsigned i = 0; i < {len(AWKWARD)}; i++)
                puts({prefix}name_of_class_({prefix}select(i, 4, "").class_));
        }}\n"""
    )
    standard = "-std=c11" if language == "c" else "-std=c++17"
    run("cc" if language == "c" else "c++", "-x", language, standard, *STRICT, "main.c")
    assert run("./a.out").stdout.splitlines() == AWKWARD


def export_routes(*options, op="sum", **how):
    return hwpick("policy", "--profile", PROFILE, "--op", op, "--export", "c", *options, **how)


def edges_of_routes(**how):
    """The sizes at and beside both ends of every route's sides."""
    done = hwpick("explain", "--profile", PROFILE, "--op", "sum", "--json", **how)
    numbers = {int(text) for text in re.findall(r"(?<![.\d])\d+(?![.\d])", done.stdout)}
    near = {number + step for number in numbers | {0, 2**64 - 1} for step in (-1, 0, 1)}
    return sorted(size for size in near if 0 <= size < 2**64)


def check_routes(calls, extra="", **how):
    picked = [row["variant"] for row in explain(*("x".join(map(str, c)) for c in calls), **how)]
    header = export_routes(**how).stdout
    lines = "".join(
        f"puts(sum_route_name(sum_route_pick({', '.join(f'{size}u' for size in call)}{extra})));\n"
        for call in calls
    )
    assert run_c(f"{header}int main(void) {{\n{lines}}}", *STRICT) == picked
    return set(picked)


def test_exported_routes_agree_with_measured_picks_and_keep_names_as_text():
    names = AWKWARD[:10]
    sizes = [4**i for i in range(len(names))]
    quoted = ['"' + name.replace('"', '""') + '"' for name in names]
    import_csv(table([(size, name, 1000 * (1 + abs(i - j)))
                      for i, size in enumerate(sizes) for j, name in enumerate(quoted)]))
    assert check_routes([(size,) for size in edges_of_routes()]) == set(names)


def write_rules(dims, *rules):
    variants = "".join(f' variant v{i} when="{rule}"\n' for i, rule in enumerate(rules))
    PROFILE.write_text(f"hwpick-profile 1\nmachine m\nop sum {dims}\n variant v\n{variants}end\n")


def test_exported_routes_agree_in_three_dimensions():
    write_rules("dims=m,int,M", "m > 10 && int < 5", "M >= 7 && m != 20", "int == 9 || M == 3")
    sizes = [0, 3, 4, 5, 7, 9, 10, 11, 20, 2**64 - 1]
    assert len(check_routes([(m, n, k) for m in sizes for n in sizes for k in sizes])) == 4
    assert "these routes are its rules" in export_routes().stderr


@pytest.mark.parametrize("core, argument", [("in-order", ", 1"), ("out-of-order", ", 0")])
def test_routes_by_core_take_the_kind_of_core(core, argument):
    write_rules("dims=n", "core.in_order && n > 5", "!core.in_order && n > 50")
    assert len(check_routes([(0,), (6,), (51,)], argument, env={"HWPICK_CORE": core})) == 2


def test_an_override_that_would_be_baked_in_is_warned_of():
    import_csv(table())
    assert not export_routes().stderr
    assert "an override" in export_routes(env={"HWPICK_DISPATCH": "sum:small"}).stderr


# Asks the library and the exported function about random calls, awkward values among them.
COMPARER = r"""
#include "routes.h"
#include <hwpick.h>
#include <math.h>
#include <stdio.h>

static uint64_t next(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state ^ state >> 29;
}

static uint64_t value_of(hwpick_dim_kind kind)
{
    static const uint64_t sizes[] = {UINT64_MAX, UINT64_MAX - 15, INT64_MAX, INT64_MAX + 1ull,
                                     3037000499, 3037000500, 1ull << 62, 1ull << 32};
    static const double reals[] = {NAN, INFINITY, -INFINITY, 0, -0.0, 1e308, 5e-324, 0.5, 3};
    uint64_t way = next() % 8, bits = next();
    if (kind == HWPICK_DIM_CATEGORY)
        return way ? bits % 4 : bits << 32;
    if (kind == HWPICK_DIM_REAL)
        return hwpick_real(way < 2 ? reals[bits % 9] : (bits % 999 - 99.) / (1 << next() % 19));
    return !way ? sizes[bits % 8] : way < 3 ? bits % 20 : bits >> (way < 7 ? 48 : 0) >> next() % 16;
}

int main(int argc, char **argv)
{
    const struct hwpick_profile_index *index;
    hwpick_context *context;
    hwpick_op *op;
    if (hwpick_profile_index_create(&index, argv[argc - 1]) ||
        hwpick_open(&context, HWPICK_PARAMS(.profile_path = argv[argc - 1])))
        return 1;
    for (size_t i = 0; i < index->entry_count; i++) {
        if (hwpick_op_create(context, &op, index->entries[i]->params))
            return 1;
        uint64_t seen = 0, v[HWPICK_MAX_DIMS] = {0};
        for (int round = 0; round < 100000; round++) {
            size_t rank = 0;
            for (; hwpick_op_dim(op, rank); rank++)
                v[rank] = value_of(hwpick_op_dim(op, rank)->kind);
            unsigned picked = hwpick_pick_n(op, v, rank);
            seen |= 1ull << picked;
            if (picked != EXPORTED(index->entries[i]->params->name))
                return printf("%s differs in round %d\n", index->entries[i]->params->name, round);
        }
        printf("%d\n", __builtin_popcountll(seen));
    }
}
"""


def compare_with_library(names, arguments):
    """Returns how many variants each operation chose."""
    headers = "".join(export_routes(op=name).stdout for name in names)
    pathlib.Path("alone.c").write_text('#include "alone.h"\nint main(void) { return 0; }\n')
    pathlib.Path("alone.h").write_text(headers)
    pedantic = [*STRICT, "-Wfloat-equal", "-fsyntax-only", "alone.c"]
    for compiler in filter(shutil.which, ["cc", "clang"]):
        run(compiler, "-std=c99", *pedantic)
        run(compiler, "-x", "c++", "-std=c++11", *pedantic)
    choice = "".join(f'!strcmp(op, "{n}") ? {n}_route_pick({arguments}) : ' for n in names)
    pathlib.Path("routes.h").write_text(
        f"{headers}#include <string.h>\n#define EXPORTED(name) (__extension__({{ "
        f"const char *op = name; {choice}999; }}))\n"
    )
    pathlib.Path("compare.c").write_text(COMPARER)
    library = ["-L", BUILD, f"-Wl,-rpath,{BUILD}", "-lhwpick"]
    checks = [*CHECKED, "-fsanitize=float-divide-by-zero"]
    run("cc", *checks, *INCLUDE, "compare.c", *library, "-o", "compare")
    return [int(line) for line in run("./compare", PROFILE).stdout.split()]


CONDITIONS = [
    "m % 16 == 0 && n % 3 != 1",
    "m * n >= 1Mi || m < n",
    "!(m * n < 4096)",
    "m / (n - 3) > 2",
    "m % (n - 7) == 1 || -m + n < -5",
    "(m - n) * (n - m) * m < -100",
    "(-9223372036854775807 - 1 + m % 2) / (n % 3 - 1) < 0",
    "m + 1 > 5 && m <= 9223372036854775807 && n >= 0",
    "m % n > 4 || m > 9223372036854775807",
    "a == 'y' || b != 'Y'",
    "a == b",
    "!(a == b) && m",
    "(a == 'x') + (b != 'w') + (m < n || x > 1) + !n >= 2",
    "x <= 0.25 && x != 0",
    "x == 0.5 || x < -0.001",
    "!(x * m > 100) || 1 / x > 1000",
    "x * x - x + 1 > 1 && x",
    "1.0 * m * n <= 4096 || m <= 0.37 * n",
    "m > x && -x < 0",
    "m * 1e300 > n",
    "m > 4 * cpu.threads || gpu.l2_bytes > n",
]
needs_plain_library = pytest.mark.skipif(SANITIZED, reason="it links the library unsanitized")


@needs_plain_library
def test_exported_conditions_agree_with_the_library_on_random_calls():
    operations = "".join(
        f'op op{i:02} dims="m,n,a:{{x,y,z}},b:{{Y,w,x}},x:real"\n variant plain\n'
        f' variant guessed when="{CONDITIONS[i - 1]}"\n variant bound valid="{condition}"\n'
        for i, condition in enumerate(CONDITIONS)
    )
    PROFILE.write_text(f"hwpick-profile 1\nmachine m\n{operations}end\n")
    names = [f"op{i:02}" for i in range(len(CONDITIONS))]
    chosen = compare_with_library(names, "v[0], v[1], v[2], v[3], hwpick_real_value(v[4])")
    assert len(chosen) == len(names) and min(chosen) >= 2


@needs_plain_library
def test_exported_trees_agree_with_the_library_on_random_calls():
    import_kinds()
    assert compare_with_library(["sum"], "v[0], v[1], hwpick_real_value(v[2])") == [3]
    header = export_routes().stdout
    assert "SUM_ROUTE_DTYPE_4X4 = 2" in header and "double density" in header
    PROFILE.unlink()
    import_csv(chequered_table(), "--dims", "m,n", "--valid", "c=m * n % 7 != 0")
    assert compare_with_library(["sum"], "v[0], v[1]") == [3]


@pytest.mark.parametrize("arch, flags, needs, lacking", [
    ("x86_64", "flags: sse sse2 pni ssse3 sse4_1 sse4_2 avx avx2", "cpu.avx2", "IvyBridge"),
    ("x86_64", "flags: sse sse2 pni ssse3 sse4_1 sse4_2 avx", "cpu.vector_bits > 128", "Nehalem"),
    ("aarch64", "Features: fp asimd asimddp\n| CPU implementer: 0x41", "cpu.dotprod", "cortex-a53"),
])
def test_exported_routes_ask_the_cpu_for_a_variants_features(arch, flags, needs, lacking):
    compiler, emulator = f"{arch}-linux-gnu-gcc", f"qemu-{arch}"
    if not shutil.which(compiler) or not shutil.which(emulator):
        pytest.skip(f"it needs {compiler} and {emulator}")
    capture = f"hwpick-capture 1\nos/arch {arch}\nproc/cpuinfo\n| processor: 0\n| {flags}\nend\n"
    pathlib.Path("machine").write_text(capture)
    variants = f' variant plain\n variant wide needs="{needs}"\n'
    PROFILE.write_text(f"hwpick-profile 1\nmachine m\nop sum dims=n\n{variants}end\n")
    export_routes("--output", "sum.h", env={"HWPICK_MACHINE": "machine"})
    main = "int main(void) { return (int)(sum_route_pick(1) + sum_route_pick(2)); }"
    pathlib.Path("main.c").write_text(f'#include "sum.h"\n{main}\n')
    run(compiler, "-std=c99", "-static", *STRICT, "main.c")
    run(emulator, "-cpu", "max", "./a.out", status=2)
    run(emulator, "-cpu", lacking, "./a.out", status=0)
