# Builds the examples from an installed copy of this folder, against the installed library.
# In the checkout, Bazel builds them. docs/installing.md has the commands.
cmake_minimum_required(VERSION 3.18)
project(nfsxdr_examples C CXX)

if(NOT EXISTS "${PROJECT_SOURCE_DIR}/borrowed")
  message(FATAL_ERROR "Use the installed share/nfsxdr/examples, or: bazel build //examples/...")
endif()

# The sources include "examples/...", whatever this folder is called.
set(include "${PROJECT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${include}/tests/reference")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}" "${include}/examples" SYMBOLIC)
include_directories("${include}" borrowed)

find_package(absl QUIET)
if(absl_FOUND)
  find_package(nfsxdr 0.3 REQUIRED OPTIONAL_COMPONENTS interop)
else()
  find_package(nfsxdr 0.3 REQUIRED)
endif()
find_package(CLI11 QUIET)
find_package(PkgConfig REQUIRED)
pkg_check_modules(uring QUIET liburing)
pkg_check_modules(sqlite QUIET IMPORTED_TARGET sqlite3)
pkg_check_modules(tirpc QUIET IMPORTED_TARGET libtirpc)
find_program(rpcgen rpcgen)

# add_example(NAME LIBRARY...): a program from the sources in the folder NAME.
function(add_example name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c ${name}/*.cc)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

add_executable(round_trip round_trip/round_trip.cc)
target_link_libraries(round_trip PRIVATE nfsxdr::nfsxdr)
add_executable(round_trip_c round_trip/round_trip.c)
target_link_libraries(round_trip_c PRIVATE nfsxdr::c)

if(TARGET nfsxdr::interop AND CLI11_FOUND)
  file(GLOB common CONFIGURE_DEPENDS common/*.cc borrowed/nfsxdr/transfer/*.cc)
  add_library(common STATIC ${common})
  target_link_libraries(common PUBLIC nfsxdr::interop absl::str_format absl::strings absl::time
                               PRIVATE CLI11::CLI11)

  add_example(sparse_copy common)
  add_example(block_client common nfsxdr::remote)
else()
  message(WARNING "sparse_copy and block_client are left out: they need CLI11 (libcli11-dev), "
                  "Abseil (libabsl-dev), and an nfsxdr that was built with NFSXDR_INTEROP.")
endif()

if(TARGET nfsxdr::server AND uring_FOUND AND sqlite_FOUND)
  add_example(sqlite_server nfsxdr::server PkgConfig::sqlite)
else()
  message(WARNING "sqlite_server is left out: it needs SQLite (libsqlite3-dev), liburing "
                  "(liburing-dev), and an nfsxdr that was built with NFSXDR_SERVER.")
endif()

pkg_check_modules(nbdkit QUIET nbdkit)
if(nbdkit_FOUND)
  add_library(nbdkit-nfsxdr-plugin MODULE nbdkit_plugin/plugin.c)
  set_target_properties(nbdkit-nfsxdr-plugin PROPERTIES PREFIX "")
  target_include_directories(nbdkit-nfsxdr-plugin PRIVATE ${nbdkit_INCLUDE_DIRS})
  target_link_libraries(nbdkit-nfsxdr-plugin PRIVATE nfsxdr::remote-c)
else()
  message(WARNING "nbdkit_plugin is left out: it needs nbdkit (nbdkit-plugin-dev).")
endif()

# c_read_plus has a codec of its own, which rpcgen makes from the installed .x files.
if(tirpc_FOUND AND rpcgen)
  find_path(spec rpc.x PATH_SUFFIXES share/nfsxdr/spec REQUIRED)
  set(protocol types attrs ops_namespace ops_io ops_state ops_sessions ops_pnfs compound)
  list(TRANSFORM protocol REPLACE "^(.+)$" "${spec}/nfs4_\\1.x")
  set(codec "${include}/tests/reference/nfs4_rpcgen")
  add_custom_command(OUTPUT "${codec}.c" "${codec}.h" VERBATIM
    COMMAND bash "${PROJECT_SOURCE_DIR}/borrowed/tests/reference/generate.sh"
            "${include}/tests/reference" "${spec}/rpc.x" ${protocol})
  add_library(rpcgen_codec STATIC "${codec}.c")
  target_link_libraries(rpcgen_codec PUBLIC PkgConfig::tirpc)
  add_example(c_read_plus rpcgen_codec nfsxdr::c)
else()
  message(WARNING "c_read_plus is left out: it needs libtirpc (libtirpc-dev) and rpcgen "
                  "(rpcsvc-proto).")
endif()
