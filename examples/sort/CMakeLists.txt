add_library(sort_operation STATIC sorts.c keys.c)
target_include_directories(sort_operation PUBLIC .)
target_link_libraries(sort_operation PUBLIC hwpick_static m)

add_executable(sort main.c)
target_link_libraries(sort PRIVATE sort_operation)
