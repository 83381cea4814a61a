#include "my_codec.h"

#include <rpc/types.h>
#include <rpc/xdr.h>
#include <string.h>

#define MY_OK 0
#define MY_ERR_IO 5
#define MY_ERR_REP_TOO_BIG 10066
#define MY_OP_GETATTR 9
#define MY_OP_PUTFH 22
#define MY_OP_READ_PLUS 68
#define MY_DATA 0
#define MY_HOLE 1
#define MY_DATA_HEADER_SIZE 16
#define MY_HOLE_SIZE 20

static uint64_t my_min(uint64_t a, uint64_t b) { return a < b ? a : b; }
static void my_put32(XDR* xdr, uint32_t value) { xdr_uint32_t(xdr, &value); }
static void my_put64(XDR* xdr, uint64_t value) { xdr_uint64_t(xdr, &value); }

static void my_patch(XDR* xdr, u_int position, uint32_t value) {
  const u_int end = xdr_getpos(xdr);
  xdr_setpos(xdr, position);
  my_put32(xdr, value);
  xdr_setpos(xdr, end);
}

// Reads straight into the reply. Returns the number of bytes; unless that is positive, nothing is
// added.
static int64_t my_put_data(XDR* xdr, const struct my_file* file, uint64_t at, uint32_t wanted) {
  const u_int start = xdr_getpos(xdr);
  my_put32(xdr, MY_DATA);
  my_put64(xdr, at);
  my_put32(xdr, 0);
  char* data = (char*)xdr_inline(xdr, RNDUP(wanted));
  const int64_t got = file->pread(file->context, at, data, wanted);
  if (got <= 0) {
    xdr_setpos(xdr, start);
    return got;
  }
  memset(data + got, 0, RNDUP(got) - got);
  xdr_setpos(xdr, start + MY_DATA_HEADER_SIZE + RNDUP(got));
  my_patch(xdr, start + 12, got);
  return got;
}

// Writes a read_plus_res4 that ends by position `limit`, and returns the status.
static uint32_t my_put_segments(XDR* xdr, const struct my_file* file,
                                const struct my_request* request, u_int limit) {
  const u_int header = xdr_getpos(xdr);
  my_put64(xdr, 0);
  uint64_t size = file->size(file->context);
  uint64_t at = request->offset;
  const uint64_t end = at + my_min(request->count, size - my_min(at, size));
  uint32_t segments = 0;
  uint32_t trouble = MY_OK;
  while (at < end) {
    const u_int room = limit - xdr_getpos(xdr);
    if (room < MY_HOLE_SIZE) {
      trouble = MY_ERR_REP_TOO_BIG;
      break;
    }
    const uint64_t hole = file->seek_hole(file->context, at, true);
    // The file may have changed since the last seek, so this one alone says what is a hole.
    const uint64_t data = my_min(file->seek_data(file->context, at, true), size);
    if (data > at) {
      my_put32(xdr, MY_HOLE);
      my_put64(xdr, at);
      my_put64(xdr, data - at);
      at = data;
    } else {
      const uint64_t stop = hole > at ? my_min(hole, end) : end;
      const int64_t got =
          my_put_data(xdr, file, at, my_min(stop - at, (room - MY_DATA_HEADER_SIZE) & ~3U));
      if (got < 0) trouble = MY_ERR_IO;
      if (got == 0) size = at;
      if (got <= 0) break;
      at += got;
    }
    ++segments;
  }
  if (segments == 0 && trouble != MY_OK) return trouble;
  my_patch(xdr, header, my_min(at, end) >= size);
  my_patch(xdr, header + 4, segments);
  return MY_OK;
}

size_t my_encode_reply(const struct my_file* file, const struct my_request* request, char* out,
                       uint32_t capacity) {
  XDR xdr;
  xdrmem_create(&xdr, out, capacity, XDR_ENCODE);
  my_put32(&xdr, MY_OK);
  my_put32(&xdr, request->tag_size);
  xdr_opaque(&xdr, (char*)request->tag, request->tag_size);
  const u_int count = xdr_getpos(&xdr);
  my_put32(&xdr, 3);
  my_put32(&xdr, MY_OP_PUTFH);
  my_put32(&xdr, MY_OK);

  my_put32(&xdr, MY_OP_READ_PLUS);
  const u_int result = xdr_getpos(&xdr);
  my_put32(&xdr, MY_OK);
  const uint32_t status = my_put_segments(&xdr, file, request, result + request->budget);
  if (status != MY_OK) {
    my_patch(&xdr, 0, status);
    my_patch(&xdr, count, 2);
    my_patch(&xdr, result, status);
    return result + 4;
  }

  my_put32(&xdr, MY_OP_GETATTR);
  my_put32(&xdr, MY_OK);
  my_put64(&xdr, 0);  // no attributes: an empty bitmap, and no values
  return xdr_getpos(&xdr);
}

int64_t my_land(char* result, uint32_t size, const struct my_request* request, char* to,
                bool* eof) {
  XDR xdr;
  xdrmem_create(&xdr, result, size, XDR_DECODE);
  uint32_t status = 0;
  uint32_t at_end = 0;
  uint32_t segments = 0;
  if (!xdr_uint32_t(&xdr, &status) || status != MY_OK || !xdr_uint32_t(&xdr, &at_end) ||
      !xdr_uint32_t(&xdr, &segments)) {
    return -1;
  }
  *eof = at_end != 0;
  uint32_t done = 0;
  for (; segments != 0; --segments) {
    const uint64_t at = request->offset + done;
    uint32_t content = 0;
    uint64_t offset = 0;
    if (!xdr_uint32_t(&xdr, &content) || !xdr_uint64_t(&xdr, &offset)) return -1;
    if (content == MY_HOLE) {
      uint64_t length = 0;
      if (!xdr_uint64_t(&xdr, &length) || offset > at || length < at - offset) return -1;
      const uint32_t zeros = my_min(length - (at - offset), request->count - done);
      memset(to + done, 0, zeros);
      done += zeros;
    } else {
      uint32_t length = 0;
      if (content != MY_DATA || offset != at || !xdr_uint32_t(&xdr, &length)) return -1;
      if (length > request->count - done || !xdr_opaque(&xdr, to + done, length)) return -1;
      done += length;
    }
  }
  return done;
}
