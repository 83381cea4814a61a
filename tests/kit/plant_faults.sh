#!/bin/bash
# Prints one copy of the example's C codec for each fault that has shipped in some NFS codec. In
# each, the names start with the fault's name instead of "my".
#
# Usage: plant_faults.sh my_codec.c
set -euo pipefail
shopt -u patsub_replacement 2>/dev/null || true
source=$(sed 's|"my_codec.h"|"examples/fuzz_encoder/my_codec.h"|' "$1")

# plant NAME RIGHT WRONG [RIGHT WRONG]...
plant() {
  local name=$1 text=$source
  for ((i = 2; i < $#; i += 2)); do
    local right=${*:i:1} wrong=${*:i+1:1}
    if [[ $text != *"$right"* ]]; then
      echo "plant_faults.sh: for $name, the codec lacks: $right" >&2
      exit 1
    fi
    text=${text//"$right"/$wrong}
  done
  sed -E "s/\bmy_([a-z0-9_]+)\(/${name}_\1(/g" <<<"$text"
}

readonly TRIM='xdr_setpos(xdr, start + MY_DATA_HEADER_SIZE + RNDUP(got));'
readonly ZERO_PAD='memset(data + got, 0, RNDUP(got) - got);'

plant untrimmed "$TRIM" ''
plant stale_pad "$ZERO_PAD" ''
plant missing_pad "$TRIM" 'xdr_setpos(xdr, start + MY_DATA_HEADER_SIZE + got);' \
  '(char*)xdr_inline(xdr, RNDUP(wanted))' 'xdr->x_private'
plant stale_tag_pad 'xdr_opaque(&xdr, (char*)request->tag, request->tag_size);' \
  'memcpy(xdr_inline(&xdr, RNDUP(request->tag_size)), request->tag, request->tag_size);'
plant eof_kept 'my_min(at, end) >= size' 'end >= size'
plant trusts_old_seek 'if (data > at) {' 'if (hole == at && at < size) {'
plant looks_empty 'while (at < end) {' \
  'my_put32(xdr, MY_DATA); my_put64(xdr, 0); my_put32(xdr, 0); segments = 1;
   if (limit < xdr_getpos(xdr)) return MY_ERR_REP_TOO_BIG;
   for (size = 0; false;) {'
plant unflushed_hole 'at, true)' 'at, false)'
plant misplaced_patch 'my_patch(xdr, header + 4, segments);' \
  'my_patch(xdr, header + (segments > 1 ? 8 : 4), segments);'
plant wrong_room 'const u_int room = limit -' 'const u_int room = limit + 4 -'
plant page_base_lost 'file->pread(file->context, at,' 'file->pread(file->context, at & ~(uint64_t)3,'

plant hole_offset_ignored 'length - (at - offset), request' 'length, request'
plant pad_not_skipped '!xdr_opaque(&xdr, to + done, length)' '!XDR_GETBYTES(&xdr, to + done, length)'
plant slice_ignores_range 'done += length;' 'memcpy(to + done, result, length); done += length;'
