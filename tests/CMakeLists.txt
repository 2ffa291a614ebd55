pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

folder_library(support support)
target_link_libraries(support PUBLIC cli PkgConfig::cmocka)
target_compile_definitions(support PUBLIC PROJECT_FOLDER="${PROJECT_SOURCE_DIR}")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
target_link_options(twin_test PRIVATE
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc,--wrap=reallocarray)

# Debian's own Python is the one that its python3-* packages are installed for.
find_program(python python3 HINTS /usr/bin REQUIRED)
file(GLOB scenarios CONFIGURE_DEPENDS scenario/test_*.py)
foreach(source ${scenarios})
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME ${name} COMMAND ${python} -B -m pytest -q -p no:cacheprovider ${source})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
                       "MELTWIN_BUILD=${PROJECT_BINARY_DIR};MELTWIN_SANITIZE=${MELTWIN_SANITIZE}")
endforeach()

# Its machines keep real time, so they need the cores to themselves.
if(NOT MELTWIN_SANITIZE)
  set_tests_properties(test_armed PROPERTIES RUN_SERIAL ON)
endif()

file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.c)
add_executable(bench ${bench_sources})
target_link_libraries(bench PRIVATE support)

add_library(fuzz_targets OBJECT fuzz/fuzz.c)
target_link_libraries(fuzz_targets PUBLIC bridge cli service)
if(MELTWIN_SANITIZE MATCHES fuzzer)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz_targets)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
