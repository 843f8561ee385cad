hwpick-profile 1
# at SIZE... PICOSECONDS SPREAD_PER_MILLE SAMPLES

alike x86_64-amd-23-49-13 x86_64-amd-23-49-12 x86_64-amd-23-49-11 x86_64-amd-23-49-10 x86_64-amd-23-49-9 x86_64-amd-23-49-8 x86_64-amd-23-49-7 x86_64-amd-23-49-6 x86_64-amd-23-49-5 x86_64-amd-23-49-4 x86_64-amd-23-49-3 x86_64-amd-23-49-2 x86_64-amd-23-49-1

machine x86_64-amd-23-49-1
op scan dims=bytes updated_us=1
 variant a
 series a updated_us=1
  at 1 1000 0 1

machine x86_64-amd-23-49-10
op scan dims=bytes updated_us=10
 variant a
 series a updated_us=10
  at 1 1000 0 1

machine x86_64-amd-23-49-11
op scan dims=bytes updated_us=11
 variant a
 series a updated_us=11
  at 1 1000 0 1

machine x86_64-amd-23-49-12
op scan dims=bytes updated_us=12
 variant a
 series a updated_us=12
  at 1 1000 0 1

machine x86_64-amd-23-49-13
op scan dims=bytes updated_us=13
 variant a
 series a updated_us=13
  at 1 1000 0 1

machine x86_64-amd-23-49-2
op scan dims=bytes updated_us=2
 variant a
 series a updated_us=2
  at 1 1000 0 1

machine x86_64-amd-23-49-3
op scan dims=bytes updated_us=3
 variant a
 series a updated_us=3
  at 1 1000 0 1

machine x86_64-amd-23-49-4
op scan dims=bytes updated_us=4
 variant a
 series a updated_us=4
  at 1 1000 0 1

machine x86_64-amd-23-49-5
op scan dims=bytes updated_us=5
 variant a
 series a updated_us=5
  at 1 1000 0 1

machine x86_64-amd-23-49-6
op scan dims=bytes updated_us=6
 variant a
 series a updated_us=6
  at 1 1000 0 1

machine x86_64-amd-23-49-7
op scan dims=bytes updated_us=7
 variant a
 series a updated_us=7
  at 1 1000 0 1

machine x86_64-amd-23-49-8
op scan dims=bytes updated_us=8
 variant a
 series a updated_us=8
  at 1 1000 0 1

machine x86_64-amd-23-49-9
op scan dims=bytes updated_us=9
 variant a
 series a updated_us=9
  at 1 1000 0 1

end
