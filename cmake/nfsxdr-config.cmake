# find_package(nfsxdr) gives nfsxdr::nfsxdr, and each other installed part that needs no other
# package. Ask for the two that do by name: find_package(nfsxdr COMPONENTS interop benchmark).

include(CMakeFindDependencyMacro)

# Each comes after those that it links.
set(_nfsxdr_parts nfsxdr c nfs3 session tls server remote remote-c rdma print testing testing-c
                  command xdrc)
if(interop IN_LIST nfsxdr_FIND_COMPONENTS)
  find_dependency(absl)
  list(APPEND _nfsxdr_parts interop)
endif()
if(benchmark IN_LIST nfsxdr_FIND_COMPONENTS)
  find_dependency(benchmark)
  list(APPEND _nfsxdr_parts benchmark)
endif()

foreach(_nfsxdr_part IN LISTS _nfsxdr_parts)
  include("${CMAKE_CURRENT_LIST_DIR}/${_nfsxdr_part}/part.cmake" OPTIONAL)
endforeach()

foreach(_nfsxdr_part IN LISTS nfsxdr_FIND_COMPONENTS)
  if(TARGET nfsxdr::${_nfsxdr_part})
    set(nfsxdr_${_nfsxdr_part}_FOUND TRUE)
  elseif(nfsxdr_FIND_REQUIRED_${_nfsxdr_part})
    set(nfsxdr_FOUND FALSE)
    set(nfsxdr_NOT_FOUND_MESSAGE "This installation of nfsxdr has no part '${_nfsxdr_part}'.")
  endif()
endforeach()
unset(_nfsxdr_parts)
