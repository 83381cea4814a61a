#!/bin/bash
# Makes NAME.pem and NAME.key in a folder, for two authorities and for what they sign.
#
# Usage: tests/tls/certificates.sh FOLDER
set -euo pipefail
cd "$1"
new_key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes)

for name in ca other_ca; do
  openssl req -x509 "${new_key[@]}" -subj "/CN=$name" -keyout $name.key -out $name.pem 2>/dev/null
done

# sign NAME AUTHORITY DAYS EXTENSION...
sign() {
  openssl req -new "${new_key[@]}" -subj "/CN=$1" -keyout "$1.key" 2>/dev/null |
    openssl x509 -req -CA "$2.pem" -CAkey "$2.key" -days "$3" -out "$1.pem" \
      -extfile <(printf '%s\n' "${@:4}") 2>/dev/null
}

# QEMU's guests see the host at 10.0.2.2.
here=subjectAltName=DNS:localhost,IP:127.0.0.1,IP:10.0.2.2
sign server ca 30 $here
sign client ca 30 extendedKeyUsage=clientAuth
sign expired ca -1 $here
sign foreign other_ca 30 $here
sign elsewhere ca 30 subjectAltName=DNS:elsewhere.example
sign name_only ca 30 subjectAltName=DNS:localhost
sign rpc_server ca 30 $here extendedKeyUsage=1.3.6.1.5.5.7.3.34
sign rpc_client ca 30 $here extendedKeyUsage=1.3.6.1.5.5.7.3.33
