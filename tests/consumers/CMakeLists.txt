# A user's project. It fetches nfsxdr from SOURCE, or else finds it installed.
cmake_minimum_required(VERSION 3.24)
project(consumer C CXX)

if(SOURCE)
  include(FetchContent)
  FetchContent_Declare(nfsxdr ${SOURCE})
  FetchContent_MakeAvailable(nfsxdr)
else()
  find_package(nfsxdr 0.2 REQUIRED COMPONENTS testing interop benchmark)
  add_executable(optional_parts optional_parts.cc)
  target_link_libraries(optional_parts nfsxdr::testing nfsxdr::interop nfsxdr::benchmark)
endif()

add_executable(round_trip round_trip.cc)
target_link_libraries(round_trip nfsxdr::nfsxdr)

add_executable(round_trip_c round_trip.c)
target_link_libraries(round_trip_c nfsxdr::c)
