# Defines and installs the parts that CMakeLists.txt lists. Part X is the target nfsxdr::X.

include(CheckLinkerFlag)
include(CMakePackageConfigHelpers)

set(nfsxdr_config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/nfsxdr")

# Sets `result` to the sources and headers in these folders, at any depth.
function(nfsxdr_files result)
  set(patterns)
  foreach(folder IN LISTS ARGN)
    list(APPEND patterns "${folder}/*.cc" "${folder}/*.h")
  endforeach()
  file(GLOB_RECURSE files RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS ${patterns})
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# Moves the files that match `regex` from the list `from` to the list `to`.
function(nfsxdr_split from regex to)
  set(moved ${${from}})
  set(kept ${${from}})
  list(FILTER moved INCLUDE REGEX "${regex}")
  list(FILTER kept EXCLUDE REGEX "${regex}")
  set(${from} ${kept} PARENT_SCOPE)
  set(${to} ${moved} PARENT_SCOPE)
endfunction()

function(nfsxdr_add_include_root target)
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>"
                                              "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
endfunction()

# The file finds the prefix from its own place, so an installed tree may be moved.
function(nfsxdr_install_pkg_config name description requires libs)
  file(RELATIVE_PATH to_includedir "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
       "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  string(REPLACE ";" " " requires "${requires}")
  configure_file(cmake/part.pc.in ${name}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

# Each part is exported by itself, so that its dependencies are looked for only by those who use it.
function(nfsxdr_export part target)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${part})
  if(NFSXDR_INSTALL)
    install(TARGETS ${target} EXPORT nfsxdr-${part})
    install(EXPORT nfsxdr-${part} NAMESPACE nfsxdr:: FILE part.cmake
            DESTINATION "${nfsxdr_config_dir}/${part}")
  endif()
endfunction()

# A static library. It needs other PARTS, and TARGETS, which pkg-config knows as PACKAGES.
function(nfsxdr_library part)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" DESCRIPTION "FILES;PARTS;TARGETS;PACKAGES")
  string(REPLACE nfsxdr-nfsxdr nfsxdr name nfsxdr-${part})
  list(TRANSFORM arg_PARTS REPLACE "^(.+)$" "nfsxdr-\\1")
  list(TRANSFORM arg_PARTS REPLACE nfsxdr-nfsxdr nfsxdr)

  add_library(${name} STATIC ${arg_FILES})
  add_library(nfsxdr::${part} ALIAS ${name})
  nfsxdr_add_include_root(${name})
  target_compile_features(${name} PUBLIC cxx_std_20)
  # So that a program keeps only the codecs that it uses.
  target_compile_options(${name} PRIVATE -ffunction-sections -fno-semantic-interposition)
  # posix/ asks for this itself, but too late in a unity build.
  target_compile_definitions(${name} PRIVATE _FILE_OFFSET_BITS=64)
  target_link_libraries(${name} PUBLIC ${arg_PARTS} ${arg_TARGETS})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  nfsxdr_export(${part} ${name})
  if(NOT NFSXDR_INSTALL)
    return()
  endif()

  nfsxdr_split(arg_FILES "\\.h$" headers)
  foreach(header IN LISTS headers)
    get_filename_component(folder ${header} DIRECTORY)
    install(FILES ${header} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/${folder}")
  endforeach()
  # A C compiler does not link the C++ runtime by itself.
  set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
  list(FILTER runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")
  list(TRANSFORM runtime PREPEND " -l")
  string(JOIN "" libs -l${name} ${runtime})
  nfsxdr_install_pkg_config(${name} "${arg_DESCRIPTION}" "${arg_PARTS};${arg_PACKAGES}" "${libs}")
endfunction()

# The C functions OF a static library, which unlike its C++ has a stable ABI. What it takes from
# other TARGETS stays hidden.
function(nfsxdr_shared_c_library part)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OF;DESCRIPTION" TARGETS)
  set(name nfsxdr-${part})
  set(exports "${PROJECT_SOURCE_DIR}/cmake/c_exports.map")
  add_library(${name} SHARED $<TARGET_OBJECTS:${arg_OF}>)
  add_library(nfsxdr::${part} ALIAS ${name})
  nfsxdr_add_include_root(${name})
  target_link_options(${name} PRIVATE "LINKER:--version-script=${exports}" LINKER:--gc-sections
                                      LINKER:--as-needed LINKER:--exclude-libs=ALL)
  target_link_libraries(${name} PRIVATE ${arg_TARGETS})
  # So that it needs only libc, it keeps a private copy of the little that it uses of the C++ runtime.
  check_linker_flag(CXX -static-libstdc++ NFSXDR_HAS_STATIC_RUNTIME)
  if(NFSXDR_HAS_STATIC_RUNTIME)
    target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
  set_target_properties(${name} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION 0 LINKER_LANGUAGE CXX LINK_DEPENDS "${exports}")
  nfsxdr_export(${part} ${name})
  if(NFSXDR_INSTALL)
    nfsxdr_install_pkg_config(${name} "${arg_DESCRIPTION}" "" -l${name})
  else()
    set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

function(nfsxdr_program part file_name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "FILES;TARGETS")
  add_executable(nfsxdr-${part} ${arg_FILES})
  add_executable(nfsxdr::${part} ALIAS nfsxdr-${part})
  target_include_directories(nfsxdr-${part} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_features(nfsxdr-${part} PRIVATE cxx_std_20)
  target_link_libraries(nfsxdr-${part} PRIVATE ${arg_TARGETS})
  target_link_options(nfsxdr-${part} PRIVATE LINKER:--gc-sections LINKER:--as-needed)
  set_target_properties(nfsxdr-${part} PROPERTIES OUTPUT_NAME ${file_name})
  nfsxdr_export(${part} nfsxdr-${part})
endfunction()

function(nfsxdr_install_package)
  write_basic_package_version_file(nfsxdr-config-version.cmake COMPATIBILITY SameMajorVersion)
  install(FILES cmake/nfsxdr-config.cmake "${PROJECT_BINARY_DIR}/nfsxdr-config-version.cmake"
          DESTINATION "${nfsxdr_config_dir}")
  install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}" RENAME copyright)
  install(DIRECTORY spec/ DESTINATION "${CMAKE_INSTALL_DATADIR}/nfsxdr/spec"
          FILES_MATCHING PATTERN "*.x" PATTERN "*.annotations")
  install(FILES README.md CHANGELOG.md LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}")
  install(DIRECTORY docs DESTINATION "${CMAKE_INSTALL_DOCDIR}" FILES_MATCHING
    PATTERN "*.md" PATTERN "*.svg")

  set(examples "${CMAKE_INSTALL_DATADIR}/nfsxdr/examples")
  install(DIRECTORY examples/ DESTINATION "${examples}" USE_SOURCE_PERMISSIONS PATTERN BUILD EXCLUDE)
  # So that the manual's links to examples work as they do in the checkout.
  file(RELATIVE_PATH to_examples "${CMAKE_INSTALL_FULL_DOCDIR}"
       "${CMAKE_INSTALL_FULL_DATADIR}/nfsxdr/examples")
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/doc")
  file(CREATE_LINK "${to_examples}" "${PROJECT_BINARY_DIR}/doc/examples" SYMBOLIC)
  install(DIRECTORY "${PROJECT_BINARY_DIR}/doc/" DESTINATION "${CMAKE_INSTALL_DOCDIR}")
  # And the examples' links to the manual.
  file(RELATIVE_PATH to_docs "${CMAKE_INSTALL_FULL_DATADIR}/nfsxdr" "${CMAKE_INSTALL_FULL_DOCDIR}/docs")
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/data")
  file(CREATE_LINK "${to_docs}" "${PROJECT_BINARY_DIR}/data/docs" SYMBOLIC)
  install(DIRECTORY "${PROJECT_BINARY_DIR}/data/" DESTINATION "${CMAKE_INSTALL_DATADIR}/nfsxdr")
  # What sparse_copy and block_client share with the command.
  install(DIRECTORY nfsxdr/transfer DESTINATION "${examples}/borrowed/nfsxdr" FILES_MATCHING
          REGEX "/(descriptor|input_file|interrupt|output_file|read_op|remote|report|sink|status)\\.")
  # What c_read_plus shares with the tests, under the names that it includes.
  install(FILES tests/reference/reference.h tests/reference/generate.sh
          DESTINATION "${examples}/borrowed/tests/reference")
endfunction()
