// RecordWriter: a record that is written item by item, each on the flat tier if it can be.
#ifndef NFSXDR_NFS4_INTERNAL_RECORD_WRITER_H_
#define NFSXDR_NFS4_INTERNAL_RECORD_WRITER_H_

#include <cstddef>
#include <cstdint>
#include <new>

#include "nfsxdr/rpc/record.h"
#include "nfsxdr/xdr/internal/flat_record.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

// The Encoder is made only for the first item that needs it, and the flat tier then goes on in the
// Encoder's window.
class RecordWriter : public FlatRecord {
 public:
  explicit RecordWriter(XdrBuf& buf) : FlatRecord(buf) {}  // NOLINT: the Encoder stays unwritten

  // Starts the record on the careful tier, in place of anything that has been written.
  NFSXDR_NOINLINE Encoder& BeginCarefully(size_t limit) {
    has_encoder = true;
    ::new (&encoder) Encoder(buf());
    ::new (&mark_) Slot<uint32_t>(BeginRecord(encoder));
    encoder.SetLimit(limit);
    return encoder;
  }
  // Brings the Encoder to the flat tier's place.
  Encoder& HandOver(std::byte* pos) {
    if (has_encoder) {
      WriterOf(encoder).AdvanceTo(pos);
    } else {
      ContinueIn(BeginCarefully(Output::kMaxSize), pos);
    }
    return encoder;
  }
  // Returns the window in which the flat tier may go on.
  OutWindow TakeBack() {
    StopBorrowing();
    return {WriterOf(encoder).pos(), WriterOf(encoder).end()};
  }
  // Completes the record at the Encoder's place.
  NFSXDR_NOINLINE bool FinishCarefully() { return FinishRecord(encoder, mark_); }

  bool has_encoder = false;
  union {
    Encoder encoder;
  };

 private:
  union {
    Slot<uint32_t> mark_;
  };
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_INTERNAL_RECORD_WRITER_H_
