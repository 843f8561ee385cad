"""hwpick calibrate --from, and CSV files as people save them."""

import pathlib

import pytest
from conftest import hwpick
from routing import (
    KINDS_HEADER,
    KINDS_TIMINGS,
    PROFILE,
    TIMINGS,
    chequered_table,
    explain,
    import_csv,
    import_kinds,
    objects,
    table,
    winners,
)

CLEAN = table()
HEADER = "size,variant,time_ns\n"


def stored_times(size):
    return {each["name"]: each["time_ns"] for each in explain(size)[0]["candidates"]}


def spelt(spell, delimiter):
    rows = [(spell(size), variant, spell(time_ns)) for size, variant, time_ns in TIMINGS]
    return table(rows, delimiter=delimiter)


def grouped(thousands, decimal):
    return lambda number: f"{number:,}".translate({ord(","): thousands, ord("."): decimal})


SAME = {
    "clean": CLEAN,
    "bom_and_crlf": "\ufeff" + table(end="\r\n"),
    "old_mac_line_ends": table(end="\r"),
    "no_final_line_end": CLEAN.strip(),
    "utf16_tabs": table(delimiter="\t", end="\r\n").encode("utf-16"),
    "utf16_big_endian_no_bom": CLEAN.encode("utf-16-be"),
    "windows_1252_title": ("Mesures d’été\n" + CLEAN).encode("cp1252"),
    "decimal_commas": spelt(grouped("", ","), ";"),
    "quoted_decimal_commas": spelt(lambda number: f'"{grouped("", ",")(number)}"', ","),
    "thousands_points": spelt(grouped(".", ","), ";"),
    "thousands_commas": spelt(lambda number: f'"{number:,}"', ","),
    "thousands_no_break_spaces": spelt(grouped("\xa0", ","), ";"),
    "exponents": spelt(lambda number: f"{number:.9E}", ","),
    "sep_line": "sep=|\n" + table(delimiter="|"),
    "title_rows": '"Run 3: size, variant and time\nby variant, on my laptop,,\n,,\n' + CLEAN,
    "blank_rows_and_columns": table(end=",,\n\n") + ",,,,\n   \n",
    "spaces": table(delimiter=" , "),
    "other_order_and_case": table([row[::-1] for row in TIMINGS], ("Time (ns)", "VARIANT", "Size")),
    "index_and_notes": table(
        [(i, *row, '"a ""b"",\nc"') for i, row in enumerate(TIMINGS)],
        ("", "size", "variant", "time_ns", "notes"),
    ),
    "time_in_us": table([(s, v, t / 1000) for s, v, t in TIMINGS], ("size", "variant", "time_us")),
    **{
        name: table([(s, v, t / unit) for s, v, t in TIMINGS], ("size", "variant", heading))
        for name, heading, unit in [
            ("micro_sign", "Time (\xb5s)", 1e3),
            ("greek_mu", "time/\u03bcs", 1e3),
            ("unit_in_brackets", "time [us]", 1e3),
            ("time_in_ms", "Time (ms)", 1e6),
        ]
    },
    "files_joined": table(TIMINGS[:4]) + "\ufeff" + table(TIMINGS[4:]),
    "comments_and_fence": "```csv\n# size,variant,time_ns are below\n" + CLEAN + "# end, ok\n```\n",
    "variant_in_other_case": CLEAN.replace("2000,small", "2000,Small"),
    "size_suffix": CLEAN.replace("2000,", "2k,"),
}


@pytest.mark.parametrize("form", SAME)
def test_reads_as_the_clean_file_does(form):
    assert not import_csv(SAME[form]).stderr
    assert stored_times(2000) == pytest.approx({"small": 5000.25, "large": 3000.25})
    assert winners(500, 2000) == ["small", "large"]


BAD = [
    ("", "t.csv is empty"),
    (HEADER, "t.csv:1: there are no rows"),
    ("1,2,3\n4,5,6\n", "no row of column names"),
    ("size,time_ns\n1,2\n", "t.csv:1: there is no column 'variant'"),
    ("size,variant,time\n1,a,2\n", "may also be in 'time_us', 'time_ms' or 'time_s'"),
    ("size,variant,time_ns,Size\n1,a,2,3\n", "columns 1 and 4 are both called 'size'"),
    (HEADER + "1,a,2\n\n2,a,n/a\n", "t.csv:4: time_ns 'n/a' is not a number"),
    (HEADER + "1,a,nan\n", "t.csv:2: time_ns 'nan' is not a number"),
    (HEADER + "1,a,1e999\n", "t.csv:2: time_ns '1e999' is not a number"),
    (HEADER + "1,a,0\n", "t.csv:2: time_ns '0' is out of range"),
    (HEADER + "1,a,-3\n", "t.csv:2: time_ns '-3' is out of range"),
    (HEADER + "1,a\n", "t.csv:2: time_ns is empty"),
    (HEADER + "1,,2\n", "t.csv:2: the variant has no name"),
    (HEADER + "1,a\ab,2\n", "t.csv:2: the variant 'a?b'"),
    (HEADER + "-1,a,2\n", "t.csv:2: size '-1' is not a whole number"),
    (HEADER + "4.096,a,2\n", "t.csv:2: size '4.096' is not a whole number"),
    (HEADER + "18446744073709551616,a,2\n", "is not a whole number"),
    (HEADER + "#N/A,a,2\n", "t.csv:2: size '#N/A'"),
    (HEADER + "1,a,12,5\n", "t.csv:2: this row has 4 cells"),
    ("size,variant,time_ns,note\n1,a,2,\n2,a,12,5,\n", "t.csv:3: this row has 5 cells"),
    (HEADER + '1,"a,2\n2,a,3\n', "t.csv:2: a quote is never closed"),
    (HEADER + '1,"a"b,2\n', "t.csv:2: there is text after a closing quote"),
    (HEADER + '1,a,"12,34,5"\n', "is not a number"),
    (HEADER + '1,a,"1,234"\n', "t.csv:2: time_ns '1,234' is ambiguous"),
    ("size;variant;time_ns\n1;a;950\n2;a;1.234\n", "t.csv:3: time_ns '1.234' is ambiguous"),
    (HEADER + "1,a\0,2\n", "t.csv:2: a NUL byte"),
    ("PK\3\4\0\0", "t.csv is a workbook"),
    (HEADER + "".join(f"1,v{i},2\n" for i in range(257)), "t.csv:258: 'v256' is one more"),
]


@pytest.mark.parametrize("content, message", BAD, ids=[message for _, message in BAD])
def test_bad_file_is_refused_by_line_and_stores_nothing(content, message):
    done = import_csv(content, status=2)
    assert message in done.stderr and not done.stdout and not PROFILE.exists()


@pytest.mark.parametrize("mark, time_ns", [("point", 1234), ("comma", 1.234)])
def test_stated_decimal_mark_settles_an_ambiguous_number(mark, time_ns):
    import_csv(HEADER + '1,a,"1,234"\n', "--decimal", mark)
    assert stored_times(1) == pytest.approx({"a": time_ns})


@pytest.mark.parametrize("row", ["1;a;1,234", "1;a;1.234", "1,a,1.234"])
def test_three_decimals_follow_the_delimiters_convention(row):
    import_csv(HEADER.replace(",", row[1]) + row)
    assert stored_times(1) == pytest.approx({"a": 1.234})


def test_names_keep_their_letters_in_every_encoding():
    for encoding, name in (("cp1252", "œuvre€"), ("utf-16", "速い🚀"), ("utf-8", 'a"b\\')):
        import_csv((HEADER + f"1,{name},2\n").encode(encoding), op=encoding)
        assert winners(1, op=encoding) == [name]


def test_reads_standard_input_and_prints_routes_as_json():
    done = hwpick(*f"calibrate --profile {PROFILE} --op sum --from - --json".split(), stdin=CLEAN)
    (result,) = objects(done)
    first, second = result["routes"]
    assert (first["variant"], second["variant"]) == ("small", "large")
    assert first["min"] == [0] and second["max"] == [None] and result["rejected"] == []
    assert 900 < second["min"][0] == first["max"][0] + 1 < 1100


def test_quiet_prints_nothing():
    done = import_csv(CLEAN, "--quiet")
    assert done.stdout + done.stderr == "" and winners(1) == ["small"]


def test_misspelt_variant_is_pointed_out():
    assert "t.csv:4:" in import_csv(CLEAN.replace("100,small", "100,smal")).stderr


def test_a_lone_row_is_no_surprise_where_other_variants_are_rare_too():
    rows = [(size, "common", 5) for size in range(99)] + [(1, "rare", 4), (2, "rare", 4)]
    assert not import_csv(table([*rows, (3, "lone", 4)])).stderr


def test_two_dimensions_come_from_named_columns():
    rows = [
        (m, n, variant, time_ns)
        for m in (1, 10, 100, 1000)
        for n in (1, 10, 100, 1000)
        for variant, time_ns in (("rows", 10 + m), ("columns", 10 + n))
    ]
    import_csv(table(rows, ("m", "n", "variant", "time_ns")), "--dims", "m,n")
    assert winners("10x1000", "1k,10") == ["rows", "columns"]


def test_variant_whose_needs_fail_is_never_chosen():
    import_csv(CLEAN, "--needs", "large=cpu.threads < 1")
    assert winners("1M") == ["small"]


@pytest.mark.parametrize(
    "option, value, message",
    [("--when", "large=sise > 1", "size"), ("--needs", "lrage=1", "did you mean 'large'?")],
)
def test_wrong_rule_is_refused(option, value, message):
    assert message in import_csv(CLEAN, option, value, status=2).stderr
    assert not PROFILE.exists()


def test_other_operations_survive_both_a_new_import_and_a_bad_one():
    import_csv(CLEAN, op="first")
    import_csv(CLEAN, op="second")
    before = PROFILE.read_bytes()
    import_csv(CLEAN + "5,small,oops\n", op="first", status=2)
    assert PROFILE.read_bytes() == before
    assert winners(1, op="first") == winners(1, op="second") == ["small"]


def test_file_that_is_not_a_profile_is_left_alone():
    PROFILE.write_text("my notes\n")
    assert str(PROFILE) in import_csv(CLEAN, status=2).stderr
    assert PROFILE.read_text() == "my notes\n"


@pytest.mark.parametrize("path", ["missing.csv", "."])
def test_unreadable_file_is_bad_input(path):
    hwpick("calibrate", "--profile", PROFILE, "--op", "sum", "--from", path, status=2)


def test_app_gives_the_default_profile():
    pathlib.Path("t.csv").write_text(CLEAN)
    hwpick("calibrate", "--app", "tool", "--op", "sum", "--from", "t.csv")
    assert pathlib.Path("cache/hwpick/tool.profile").exists()
    assert "large" in hwpick("explain", "--app", "tool", "--op", "sum", "1M").stdout


def test_a_grid_may_have_holes():
    header = ("m", "n", "k", "variant", "time_ns")
    holed = [
        (m, n, 1, name, time_ns)
        for m in range(1, 4000, 5)
        for n in range(m % 7 + 1, 100, 7)
        for name, time_ns in (("a", 20), ("b", 10))
    ]
    import_csv(table(holed, header), "--dims", "m,n,k")
    assert winners("500x50x1") == ["b"]


@pytest.mark.parametrize("delimiter, mark", [(",", "."), (";", ","), ("\t", ","), (";", ".")])
def test_categories_go_by_name_and_reals_by_the_files_decimal_mark(delimiter, mark):
    content = table(KINDS_TIMINGS, KINDS_HEADER, delimiter).replace(".", mark).replace("max", "MAX")
    assert not import_kinds(content=content).stderr
    calls = "4000,f16,0.75", "4000,max,0.75", "4000,4x4,0.00125"
    assert winners(*calls) == ["half", "dense", "sparse"]
    assert stored_times("4000,max,0.25") == pytest.approx(
        {"dense": 16100, "sparse": 40100, "half": None}
    )


@pytest.mark.parametrize(
    "row, message",
    [
        ("5,f61,0.5", "t.csv:3: dtype has no category 'f61'; did you mean 'f16'?"),
        ("5,0,0.5", "t.csv:3: dtype has no category '0'"),
        ("5,,0.5", "t.csv:3: dtype is empty"),
        ("5,f16,NaN", "t.csv:3: density 'NaN' is not a number"),
        ("5,f16,-inf", "t.csv:3: density '-inf' is not a number"),
        ("5,f16,", "t.csv:3: density is empty"),
        ('5,f16,"1,250"', "t.csv:3: density '1,250' is ambiguous"),
    ],
)
def test_bad_value_is_refused_by_line_and_changes_nothing(row, message):
    import_kinds()
    before = PROFILE.read_bytes()
    content = ",".join(KINDS_HEADER) + f"\n1,f16,1,dense,5\n{row},half,5\n"
    assert message in import_kinds(content=content, status=2).stderr
    assert PROFILE.read_bytes() == before


@pytest.mark.parametrize(
    "options, message",
    [
        (["--dims", "size:int"], "cannot be of the kind 'int'"),
        (["--dims", "size:{a,b"], "no closing brace"),
        (["--dims", ","], "--dims takes one to 32"),
        (["--dims", ",".join(f"d{i}" for i in range(33))], "more than 32"),
        (["--valid", "small=size > 1"], "small"),
        (["--valid", "large=sise > 1"], "did you mean 'size'?"),
        (["--valid", "large=size > 1", "--valid", "large=size < 9"], "--valid is given twice"),
    ],
)
def test_bad_declaration_is_named(options, message):
    assert message in import_csv(CLEAN, *options, status=2).stderr and not PROFILE.exists()


def test_valid_is_stored_and_binds_the_routes():
    import_csv(CLEAN, "--valid", "large=size % 16 == 0")
    assert winners(16000, 16001) == ["large", "small"]


@pytest.mark.parametrize(
    "dims, header",
    [
        ("n,N", "N,n,variant,time_ns"),
        ("in_c,inc", "INC,IN_C,variant,time_ns"),
        ("a_b,ab", "ab,A B,variant,time_ns"),
        ("m,size", "size,m,variant,time_ns"),
        ("m,n", "n,size,variant,time_ns"),
        ("m,variant", "variant,m,Variant,time_ns"),
        ("m,Variant", "Variant,m,variant,time_ns"),
        ("m,time_ns", "time_ns,m,variant,Time (ns)"),
        ("m,setup_ns", "setup_ns,m,variant,time_ns"),
        ("m,n", "n,m,variant,time_ns,N"),
    ],
)
def test_columns_with_like_names_go_to_the_nearest_spelling(dims, header):
    """The second dimension is in the first column."""
    rows = [(500, 1, "a", 10), (500, 1, "b", 20), (1, 500, "a", 40), (1, 500, "b", 30)]
    import_csv(table(rows, header.split(",")), "--dims", dims)
    (answer,) = explain("1x500")
    assert [each["time_ns"] for each in answer["candidates"]] == pytest.approx([10, 20])
    assert [each["setup_ns"] for each in answer["candidates"]] == [0, 0]


@pytest.mark.parametrize(
    "dims, header, message",
    [
        ("ab,AB", "Ab,x,variant,time_ns", "the column 'Ab' could be 'ab' or 'AB'"),
        ("m,ab", "m,Ab,variant,time_ns,aB", "columns 2 and 5 are both called 'ab'"),
        ("m,n", "m,n,variant,time_ns,n", "columns 2 and 5 are both called 'n'"),
        ("n,N", "n,x,variant,time_ns", "no column for 'N', as 'n' holds a dimension"),
        ("m,variant", "m,x,variant,time_ns", "no column for 'variant', as 'variant' holds a dim"),
    ],
)
def test_column_with_two_readings_is_named(dims, header, message):
    assert message in import_csv(f"{header}\n1,2,3,4\n", "--dims", dims, status=2).stderr


def test_many_routes_are_summarised_and_explain_has_them_all():
    summary = import_csv(chequered_table(), "--dims", "m,n").stdout
    count = len(explain()[0]["routes"])
    assert f"{count} routes, decided by m, n." in summary and len(summary.splitlines()) < 10
    whole = hwpick("explain", "--profile", PROFILE, "--op", "sum").stdout
    assert len(whole.splitlines()) > count > 100


def test_timings_count_though_no_variant_has_one_at_the_least_call():
    rows = [(1000, "f16", 0.5, "dense", 9), (2000, "f16", 0.5, "half", 5)]
    assert not import_kinds(content=table(rows, KINDS_HEADER)).stderr
