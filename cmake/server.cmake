# The part "server". Asio is only headers, and stays out of the installed ones.

find_path(NFSXDR_ASIO_INCLUDE_DIR asio/io_context.hpp REQUIRED)
find_path(NFSXDR_URING_INCLUDE_DIR liburing.h REQUIRED)
nfsxdr_files(server nfsxdr/server)
nfsxdr_split(server "/network/internal/.*\\.h$" server_private_headers)
nfsxdr_library(server FILES ${server} PARTS session tls TARGETS uring -pthread PACKAGES liburing
               DESCRIPTION "An NFSv4.2 server for any storage")
target_include_directories(nfsxdr-server SYSTEM PRIVATE ${NFSXDR_ASIO_INCLUDE_DIR}
                                                        ${NFSXDR_URING_INCLUDE_DIR})
