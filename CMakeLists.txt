# Builds and installs nfsxdr for projects that do not use Bazel. The tests need Bazel.
#
# There are no file lists: a part is made of what lies in its folders.
cmake_minimum_required(VERSION 3.18)

file(STRINGS nfsxdr/version.h version_line REGEX "define NFSXDR_VERSION_STRING")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(nfsxdr VERSION ${version} DESCRIPTION "XDR codec for NFSv4.2" LANGUAGES CXX)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
option(NFSXDR_NFS3 "Build the types of NFSv3 and its MOUNT protocol" OFF)
option(NFSXDR_RDMA "Build the framing of RPC-over-RDMA" OFF)
option(NFSXDR_TESTING "Build the test kit and the printer" OFF)
option(NFSXDR_BENCHMARK "Build the kit's benchmark fixture (needs Google Benchmark)" OFF)
option(NFSXDR_INTEROP "Build the adapters for absl::Status and absl::Cord (needs Abseil)" OFF)
option(NFSXDR_SERVER "Build FileSystem and NfsServer (needs Asio, liburing)" OFF)
option(NFSXDR_TLS "Give the server and the client TLS (needs OpenSSL 3)" OFF)
option(NFSXDR_COMMAND "Build the command and the server (needs Abseil, CLI11, nlohmann/json, libpcap, zlib)" OFF)
option(NFSXDR_COMPILER "Build the .x compiler (needs Abseil, CLI11)" OFF)
option(NFSXDR_INSTALL "Add install rules" ${top_level})

if(top_level AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/parts.cmake)

if((NFSXDR_INTEROP OR NFSXDR_COMMAND OR NFSXDR_COMPILER) AND NOT TARGET absl::strings)
  find_package(absl REQUIRED)
endif()
if((NFSXDR_COMMAND OR NFSXDR_COMPILER) AND NOT TARGET CLI11::CLI11)
  find_package(CLI11 REQUIRED)
endif()

# The core needs only the standard library.
nfsxdr_files(core nfsxdr/xdr nfsxdr/proto nfsxdr/rpc nfsxdr/nfs4 nfsxdr/pnfs nfsxdr/posix nfsxdr/c)
list(APPEND core nfsxdr/nfsxdr.h nfsxdr/version.h)
nfsxdr_split(core "/proto/nfs3\\." nfs3)
nfsxdr_split(core "/proto/rdma\\." rdma_header)
nfsxdr_library(nfsxdr FILES ${core} DESCRIPTION "${PROJECT_DESCRIPTION}")
nfsxdr_shared_c_library(c OF nfsxdr DESCRIPTION "nfsxdr's C API, as a shared library")

nfsxdr_files(session nfsxdr/session)
nfsxdr_library(session FILES ${session} PARTS nfsxdr
               DESCRIPTION "NFSv4.1 sessions, for servers and clients")
include(cmake/tls.cmake)
nfsxdr_files(remote nfsxdr/remote)
find_package(Threads REQUIRED)
nfsxdr_library(remote FILES ${remote} PARTS session tls TARGETS ${CMAKE_THREAD_LIBS_INIT}
               DESCRIPTION "An NFSv4.2 client, asynchronous or blocking")
nfsxdr_shared_c_library(remote-c OF nfsxdr-remote TARGETS nfsxdr::session nfsxdr::tls
                        ${CMAKE_THREAD_LIBS_INIT}
                        DESCRIPTION "The C API of nfsxdr's client, as a shared library")

if(NFSXDR_SERVER OR NFSXDR_COMMAND)
  include(cmake/server.cmake)
endif()

# The printer knows every type, so it needs the two parts before it.
if(NFSXDR_TESTING OR NFSXDR_BENCHMARK OR NFSXDR_COMMAND)
  set(needs_printer ON)
else()
  set(needs_printer OFF)
endif()
if(NFSXDR_NFS3 OR NFSXDR_RDMA OR needs_printer)
  nfsxdr_library(nfs3 FILES ${nfs3} PARTS nfsxdr DESCRIPTION "XDR codec for NFSv3")
endif()
if(NFSXDR_RDMA OR needs_printer)
  nfsxdr_files(rdma nfsxdr/rdma)
  nfsxdr_library(rdma FILES ${rdma_header} ${rdma} PARTS nfs3 DESCRIPTION "RPC-over-RDMA framing")
endif()

nfsxdr_files(print nfsxdr/schema nfsxdr/walk nfsxdr/print)
if(needs_printer)
  nfsxdr_library(print FILES ${print} PARTS rdma DESCRIPTION "Prints NFS values")
endif()

# The matchers are templates, so only their users need GoogleTest.
nfsxdr_files(testing nfsxdr/testing)
nfsxdr_split(testing "benchmark" benchmark)
if(needs_printer)
  nfsxdr_library(testing FILES ${testing} PARTS print
                 DESCRIPTION "Tests and fuzzes NFSv4.2 encoders and decoders")
  nfsxdr_shared_c_library(testing-c OF nfsxdr-testing TARGETS nfsxdr::print
                          DESCRIPTION "The C API of nfsxdr's test kit, as a shared library")
endif()
if(NFSXDR_BENCHMARK)
  if(NOT TARGET benchmark::benchmark)
    find_package(benchmark REQUIRED)
  endif()
  nfsxdr_library(benchmark FILES ${benchmark} PARTS testing TARGETS benchmark::benchmark
                 PACKAGES benchmark DESCRIPTION "Times READ_PLUS encoders")
endif()

if(NFSXDR_INTEROP)
  nfsxdr_files(interop nfsxdr/interop)
  nfsxdr_library(interop FILES ${interop} PARTS nfsxdr TARGETS absl::cord absl::statusor
                 PACKAGES absl_cord absl_statusor DESCRIPTION "nfsxdr's adapters for Abseil")
endif()

if(NFSXDR_COMMAND)
  if(NOT TARGET nlohmann_json::nlohmann_json)
    find_package(nlohmann_json REQUIRED)
  endif()
  find_package(ZLIB REQUIRED)
  find_path(NFSXDR_PCAP_INCLUDE_DIR pcap/pcap.h REQUIRED)
  find_library(NFSXDR_PCAP_LIBRARY pcap REQUIRED)
  nfsxdr_files(cli nfsxdr/cli nfsxdr/capture nfsxdr/check nfsxdr/transfer)
  nfsxdr_files(json nfsxdr/json)
  set_source_files_properties(${json} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  nfsxdr_program(command nfsxdr FILES ${cli} ${json}
                 TARGETS nfsxdr::remote nfsxdr::server nfsxdr::testing
                         nlohmann_json::nlohmann_json absl::statusor
                         absl::str_format absl::strings absl::time absl::flat_hash_map
                         absl::cleanup CLI11::CLI11 ZLIB::ZLIB ${NFSXDR_PCAP_LIBRARY})
  target_include_directories(nfsxdr-command SYSTEM PRIVATE ${NFSXDR_PCAP_INCLUDE_DIR})
endif()

if(NFSXDR_COMPILER)
  nfsxdr_files(compiler nfsxdr/compiler)
  nfsxdr_program(xdrc xdrc FILES ${compiler}
                 TARGETS absl::int128 absl::statusor absl::strings CLI11::CLI11)
endif()

if(NFSXDR_INSTALL)
  nfsxdr_install_package()
endif()
