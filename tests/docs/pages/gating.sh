# shellcheck shell=bash disable=SC2016
before() {
    result 1000 >old.json
    result 1010 >new.json
    stand_in bench 'for last; do :; done; cp old.json "${last#--benchmark_out=}"'
}

run_the_workflow_s_steps() {
    block github-actions | sed -z 's/run: >\n *\([^\n]*\)\n */run: \1 /' |
        sed -n 's/.* run: //p' >steps
    GITHUB_STEP_SUMMARY=summary bash -e steps
    test -s summary
    test -d benchmarks
}

judge_by_the_sample_files() {
    local class limits run status=0
    { read -r class _ && read -r limits _ && read -r run; } < <(block layout)
    mkdir -p "${limits%/*}"
    block layout-2 >"$class"
    block layout-3 >"$limits"
    result 52400 >within.json
    result 52600 >beyond.json
    hwpick gate check --suite core --hardware h200 within.json
    hwpick gate check --suite core --hardware h200 beyond.json || status=$?
    [ "$status" = 1 ]
    hwpick gate record --suite core --hardware h200 within.json
    local recorded=("${run%/*}"/run-*)
    [ "${#recorded[0]}" = "${#run}" ]
}

after() {
    rm -r benchmarks
    run_the_workflow_s_steps
    judge_by_the_sample_files
}
