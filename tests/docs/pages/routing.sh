# shellcheck shell=bash
before() {
    run_program routing.c
    replay_zen2
    export HWPICK_PROFILE=count.profile
    cat >count.profile <<'END'
hwpick-profile 1
machine x86_64-amd-23-49-0
op count app=mytool dims=bytes
 variant scalar
 variant avx2 needs=cpu.avx2
 variant threads needs="cpu.threads > 1" when="bytes >= 1Mi"
 series scalar
  at 4096 1080000 0 9
 series avx2
  fact cpu.avx2 value=1
  at 4096 118000 0 9
 series threads
  fact cpu.threads value=2
  at 4096 5900000 0 9
end
END
}
