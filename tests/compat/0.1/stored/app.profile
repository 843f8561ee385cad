hwpick-profile 1
# at SIZE... PICOSECONDS SPREAD_PER_MILLE SAMPLES

machine aarch64-example
device nvidia-l4 api=cuda driver=580.65.06 startup_ns=1 launch_ns=2 next_launch_ns=3 replay_ns=4 next_replay_ns=5 upload_ns=6 upload_bytes_per_s=7 pinned_upload_bytes_per_s=8 download_ns=9 download_bytes_per_s=10 pinned_download_bytes_per_s=11 stream_bytes_per_s=12 updated_us=9
op "two words" app=tool version=3 dims=x,y configuration="4 launches" hint="\x22q\x22 é" override_variable=TOOL_ROUTES expected_calls=1 idle_ns=5 flags=1 updated_us=9
 variant plain version=4
 variant "\x22q\x22 é" version=2 needs=cpu.neon when="x >= 1"
 switch TOOL_FAST on="\x22q\x22 é" off=plain replaced_by=TOOL_ROUTES removed_in=2.0
 verdict "\x22q\x22 é" version=2 rejected="a wrong result" updated_us=9
 series plain version=4 idle_ns=5 setup_ps=7 budget_ns=8 updated_us=9
  fact core.in_order value=1
  mark short
  mark interrupted
  mark disturbed
  at 9 1 100 5 3
  at 18446744073709551615 2 200 0 1

machine any
kernel reduce app=tool flags=2 defaults="threads=64, items=4" fits="items >= 2" scaled="threads, items" updated_us=9
 row "threads=512, items=16" vendor=nvidia arch=80 when="size >= 1Mi" measured_on=a100 note="a note"
 row "threads=256" product=mi300x
tuned reduce app=tool product=nvidia-l4 vendor=nvidia arch=89 values="threads=128, items=8" note="128, the best of 2" updated_us=1798210516760360
kernel tile app=tool version=2 flags=1 defaults="x=8, y=8" threads="x * y" shared_bytes="x * element_bytes" updated_us=9
tuned tile app=tool version=2 flags=1 product=x86_64-amd-23-49-0 when="size >= 4Ki" values="x=16, y=4" updated_us=9

machine x86_64-amd-23-49-0
op check app=tool dims=bytes updated_us=9
 variant plain
 variant mended
 variant wrong
 verdict mended updated_us=9
 verdict wrong rejected="a wrong result" updated_us=9
op scan app=tool dims=bytes updated_us=1798210516745007
 variant scalar
 variant threads needs="cpu.threads > 1"
 variant cuda needs=gpu.cuda
 series cuda updated_us=1798210516745007
  fact gpu.card value=nvidia-h100-sxm5-80gb
  at 64 900003000 0 1
  at 4096 900204000 0 1
  at 262144 913107000 0 1
  at 16777216 1738860000 0 1
 series scalar updated_us=1798210516745007
  at 64 64000 0 1
  at 4096 4096000 0 1
  at 262144 262144000 0 1
  at 16777216 16777216000 0 1
 series threads updated_us=1798210516745007
  fact cpu.threads value=2
  at 64 20032000 0 1
  at 4096 22048000 0 1
  at 262144 151072000 0 1
  at 16777216 8408608000 0 1

end
