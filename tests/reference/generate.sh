#!/bin/bash
# Usage: generate.sh OUT_DIR rpc.x FILE.x...
# Writes rpcgen's header and routines for the files, taken together, as nfs4_rpcgen.{h,c}.
set -euo pipefail

out=$(realpath "$1")
rpc=$2
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

{
  # libtirpc knows this structure by its older name.
  echo '%typedef struct authunix_parms authsys_parms;'
  echo '%#define xdr_authsys_parms xdr_authunix_parms'
  # Of rpc.x, it lacks only the RPCSEC_GSS credential.
  sed -n '/^const RPCSEC_GSS_VERS_1/,/rpc_gss_cred_vers_1_t vers_1;/p' "$rpc" |
    sed 's/int version)/int gss_version)/' # a keyword to rpcgen
  echo '};'
  cat "$@"
} > "$work/nfs4_rpcgen.x"

cd "$work"
rpcgen -h nfs4_rpcgen.x > header
{
  cat header
  echo '/* Calls X(name) for each type above. */'
  echo "#define RPCGEN_FOR_EACH_TYPE(X) \\"
  sed -n 's/^extern  *bool_t xdr_\([A-Za-z0-9_]*\) (XDR.*/  X(\1) \\/p' header
  echo
} > "$out/nfs4_rpcgen.h"
rpcgen -c nfs4_rpcgen.x > "$out/nfs4_rpcgen.c"
