# shellcheck shell=bash disable=SC2016
before() {
    cp "$BUILD/tests/cli/mock_plugin.so" libapp-calibrate.so
    timings >timings.csv
    stand_in sort 'case $1 in --quick) sleep 0.02 ;; esac'
    stand_in fft 'printf abcd >"$2"'
    stand_in fft-simd 'sleep 0.02; printf bbcd >"$2"'
    printf '%s\n' size,patterns,variant,time_ns 1,1,scalar,10 |
        hwpick calibrate --profile app.profile --op scan --dims size,patterns --from -
    cp timings.csv other-timings.csv
    printf '%s\n' rows,dtype,density,variant,time_ns 1,f32,0.5,csr,10 >calls.csv
    hwpick calibrate --profile app.profile --op spmv --dims 'rows,dtype:{f32},density:real' \
        --from calls.csv
    stand_in_nvcc
}

# Without MPI, one rank runs.
mpirun() {
    if type -P mpirun && [ -e "$BUILD/hwpick-mpi.so" ]; then
        OMPI_MCA_btl=self,vader \
            command mpirun --allow-run-as-root --oversubscribe --bind-to none "$@"
    else
        "${@:3}"
    fi
}
