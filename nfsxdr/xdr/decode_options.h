// DecodeOptions: how strict a Decoder is.
#ifndef NFSXDR_XDR_DECODE_OPTIONS_H_
#define NFSXDR_XDR_DECODE_OPTIONS_H_

namespace nfsxdr {

// How strict a Decoder is.
struct DecodeOptions {
  // Accepts an enum value that the protocol does not declare, as a client should in results.
  // Otherwise that is kBadEnum.
  bool keep_unknown_enums = false;
  // Fails with kBadPadding on padding that is not zero. It is off because Linux servers have sent
  // such padding.
  bool strict_padding = false;
};

}  // namespace nfsxdr

#endif  // NFSXDR_XDR_DECODE_OPTIONS_H_
