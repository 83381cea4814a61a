# The part "tls", which the server and the client link. Without NFSXDR_TLS it only says that it is
# missing. OpenSSL stays out of the installed headers.

nfsxdr_files(tls nfsxdr/tls)
nfsxdr_split(tls "/openssl/" with_openssl)
nfsxdr_split(tls "/without_openssl" without_openssl)
if(NFSXDR_TLS)
  find_package(OpenSSL 3 REQUIRED)
  list(FILTER with_openssl INCLUDE REGEX "\\.cc$")
  nfsxdr_library(tls FILES ${tls} ${with_openssl} PARTS nfsxdr PACKAGES openssl
                 TARGETS ${OPENSSL_SSL_LIBRARY} ${OPENSSL_CRYPTO_LIBRARY}
                 DESCRIPTION "TLS for nfsxdr's server and client")
  target_include_directories(nfsxdr-tls SYSTEM PRIVATE ${OPENSSL_INCLUDE_DIR})
else()
  nfsxdr_library(tls FILES ${tls} ${without_openssl} DESCRIPTION "Stands in for nfsxdr's TLS")
endif()
