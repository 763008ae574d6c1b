cmake_minimum_required(VERSION 3.18)
project(fawheel VERSION 0.2.0 LANGUAGES C)

option(FAWHEEL_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(FAWHEEL_TESTS "Build the tests (needs cmocka)" OFF)
option(FAWHEEL_FUZZ "Build the libFuzzer target (needs clang and FAWHEEL_SANITIZE)" OFF)
option(FAWHEEL_WERROR "Treat warnings as errors" ${FAWHEEL_TESTS})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 FW_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wformat=2 -Wstrict-prototypes
                    -Wmissing-prototypes -Wvla -Wwrite-strings)
if(FAWHEEL_WERROR)
  add_compile_options(-Werror)
endif()
if(FAWHEEL_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
if(FAWHEEL_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Iconv REQUIRED)
pkg_check_modules(LIBS REQUIRED IMPORTED_TARGET libcurl>=7.61 jansson>=2.13 libgit2>=1.1
                  libarchive>=3.3.3 nettle>=3.4 libelf)

# The driver, the Dockerfiles, the facts, the projects and the search page travel inside the binary.
file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     docker/*.py docker/*.sh docker/*.ps1 docker/*Dockerfile matrix/facts.json
     matrix/projects/*.json src/pages/*.html src/pages/*.css src/pages/*.js)
list(TRANSFORM embedded PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE embedded_paths)
add_custom_command(
  OUTPUT embedded_files.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${embedded}"
          -DOUTPUT=embedded_files.c -P ${PROJECT_SOURCE_DIR}/scripts/embed.cmake
  DEPENDS ${embedded_paths} scripts/embed.cmake
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(REMOVE_ITEM sources ${PROJECT_SOURCE_DIR}/src/cli/main.c)
add_library(fawheel_core STATIC ${sources} embedded_files.c)
target_include_directories(fawheel_core PUBLIC include PRIVATE src)
target_link_libraries(fawheel_core PUBLIC PkgConfig::LIBS Iconv::Iconv Threads::Threads m)

add_executable(fawheel src/cli/main.c)
target_link_libraries(fawheel PRIVATE fawheel_core)
include(scripts/packaging.cmake)

if(FAWHEEL_TESTS)
  enable_testing()
  pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

  # The suites are cmocka's. A probe lets pytest drive one module against its test servers.
  file(GLOB_RECURSE suites CONFIGURE_DEPENDS tests/unit/test_*.c)
  file(GLOB probes CONFIGURE_DEPENDS tests/support/probes/*.c)
  foreach(source ${suites} ${probes})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_include_directories(${name} PRIVATE src tests/unit)
    target_link_libraries(${name} PRIVATE fawheel_core PkgConfig::CMOCKA)
    if(source IN_LIST suites)
      add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    endif()
  endforeach()
endif()

if(FAWHEEL_FUZZ OR FAWHEEL_TESTS)
  add_executable(fuzz tests/fuzz/targets.c)
  target_include_directories(fuzz PRIVATE src)
  target_link_libraries(fuzz PRIVATE fawheel_core)
  if(FAWHEEL_FUZZ)
    target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz PRIVATE tests/fuzz/replay.c)
  endif()
endif()
