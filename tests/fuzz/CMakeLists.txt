# Every target is in one program, which needs only one link. Each folder of inputs/ is a test.
file(GLOB fuzz_sources CONFIGURE_DEPENDS targets/*.c)
add_library(fuzz_targets OBJECT harness.c command.c routing.c ${fuzz_sources})
target_include_directories(fuzz_targets PUBLIC .)
target_link_libraries(fuzz_targets PUBLIC hwpick_commands)
target_link_options(fuzz_targets INTERFACE
                    "LINKER:--wrap=process_run,--wrap=hwpick_gpu_ask_drivers,--wrap=open64")

add_executable(fuzz_replay replay.c)
target_link_libraries(fuzz_replay PRIVATE fuzz_targets)

file(GLOB input_folders CONFIGURE_DEPENDS inputs/*)
foreach(folder IN LISTS input_folders)
    get_filename_component(name ${folder} NAME)
    file(GLOB inputs CONFIGURE_DEPENDS ${folder}/*)
    add_test(NAME fuzz_${name} COMMAND fuzz_replay ${name} ${inputs})
    set_tests_properties(fuzz_${name} PROPERTIES LABELS fuzz TIMEOUT 300)
endforeach()

if(HWPICK_SANITIZE MATCHES "fuzzer-no-link")
    add_executable(fuzzer libfuzzer.c)
    target_link_libraries(fuzzer PRIVATE fuzz_targets)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
    # Compiled, so that it cannot rot.
    add_library(fuzzer OBJECT libfuzzer.c)
    target_link_libraries(fuzzer PRIVATE fuzz_targets)
endif()
