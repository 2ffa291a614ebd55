cmake_minimum_required(VERSION 3.22)
project(meltwin VERSION 0.1.0 LANGUAGES C)

option(MELTWIN_WERROR "Treat warnings as errors" OFF)
option(MELTWIN_TESTS "Build the tests and benchmarks" OFF)
set(MELTWIN_SANITIZE "" CACHE STRING "Sanitizers, as in address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O3 -g")
set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE MELTWIN_VERSION="${PROJECT_VERSION}")
# Callbacks share their signatures, and tables leave their last fields zero: hence the two -Wno.
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
                    -Wvla -Wno-unused-parameter -Wno-missing-field-initializers -fno-math-errno)
add_compile_options(-fstack-protector-strong -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_link_options(LINKER:--as-needed)
if(MELTWIN_WERROR)
  add_compile_options(-Werror)
endif()
if(MELTWIN_SANITIZE)
  add_compile_options(-fsanitize=${MELTWIN_SANITIZE} -fno-sanitize-recover=all -O2 -g1)
  add_link_options(-fsanitize=${MELTWIN_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
foreach(library inih jansson lapacke libmicrohttpd libmodbus libmosquitto libsystemd libzmq libzstd msgpack ompi-c openblas sqlite3 xgboost)
  pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
endforeach()
find_library(libcsv csv REQUIRED)
find_library(libsvm svm REQUIRED)
find_path(DYGRAPHS_FOLDER dygraph.min.js PATHS /usr/share/javascript/dygraphs REQUIRED)

# A library of all the C files in some folders.
function(folder_library name)
  list(TRANSFORM ARGN APPEND /*.c OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  list(FILTER sources EXCLUDE REGEX "/(main|kernel_set)\\.c$")
  add_library(${name} STATIC ${sources})
endfunction()

# A source file that builds other files into the program with EMBED.
function(embeds source)
  file(GLOB files ${ARGN})
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${files}")
endfunction()

set(patterns base proto models twin sim daemon bridge cli)
list(TRANSFORM patterns APPEND /*.[ch])
file(GLOB_RECURSE all_sources CONFIGURE_DEPENDS ${patterns})
add_custom_command(OUTPUT includes.checked COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-includes
                   COMMAND ${CMAKE_COMMAND} -E touch includes.checked
                   DEPENDS ${all_sources} scripts/check-includes)
add_custom_target(includes DEPENDS includes.checked)

folder_library(base base)
target_link_libraries(base PUBLIC m Threads::Threads PkgConfig::jansson)
add_dependencies(base includes)

folder_library(proto proto proto/files proto/toolpath)
target_link_libraries(proto PUBLIC base ${libcsv} PkgConfig::inih)

folder_library(wire proto/wire)
target_link_libraries(wire PUBLIC proto PkgConfig::libzmq PkgConfig::msgpack)

folder_library(models models/beads models/heat models/kernels models/network models/search models/surrogate)
target_link_libraries(models PUBLIC proto)
embeds(models/surrogate/model_file.c models/surrogate/default.safetensors)

function(kernel_set name)
  add_library(kernels_${name} OBJECT models/kernels/kernel_set.c)
  target_compile_options(kernels_${name} PRIVATE -ffp-contract=fast ${ARGN})
  target_sources(models PRIVATE $<TARGET_OBJECTS:kernels_${name}>)
endfunction()
kernel_set(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  kernel_set(avx2 -mavx2 -mfma)
  kernel_set(avx512 -mavx512f -mavx512bw -mavx512vnni -mfma)
endif()

folder_library(twin twin twin/alerts twin/arrival twin/control twin/machine twin/sensors)
target_link_libraries(twin PUBLIC models)

folder_library(sim sim sim/campaign)
target_link_libraries(sim PUBLIC models wire PRIVATE PkgConfig::ompi-c)

# Apart from the models, so that the daemon does not need OpenBLAS.
folder_library(training models/beads/fitting models/training)
target_link_libraries(training PUBLIC models PRIVATE ${libsvm} PkgConfig::lapacke PkgConfig::openblas PkgConfig::xgboost)

folder_library(recording daemon/recording)
target_link_libraries(recording PUBLIC proto PRIVATE PkgConfig::sqlite3 PkgConfig::libzstd)

folder_library(service daemon/config daemon/service daemon/web)
target_link_libraries(service PUBLIC recording twin wire PRIVATE PkgConfig::libmicrohttpd PkgConfig::libsystemd)
target_compile_definitions(service PRIVATE DYGRAPHS_FOLDER="${DYGRAPHS_FOLDER}")
embeds(daemon/web/server.c daemon/web/dashboard/*)

add_executable(meltwind daemon/main.c)
target_link_libraries(meltwind PRIVATE service)

folder_library(bridge bridge)
target_link_libraries(bridge PUBLIC wire PkgConfig::libmodbus PRIVATE PkgConfig::libmosquitto)

add_executable(meltwin-bridge bridge/main.c)
target_link_libraries(meltwin-bridge PRIVATE bridge PkgConfig::libsystemd)

folder_library(cli cli cli/beads cli/drawing cli/paper cli/report)
target_link_libraries(cli PUBLIC recording sim training twin)

add_executable(meltwin cli/main.c)
target_link_libraries(meltwin PRIVATE cli)

include(packaging/install.cmake)

if(MELTWIN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
