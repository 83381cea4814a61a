#include "nfsxdr/nfs4/serving/answer.h"

#include <cstdint>
#include <optional>

#include "nfsxdr/nfs4/read_builder.h"
#include "nfsxdr/nfs4/reads/segment_writer.h"

namespace nfsxdr::internal {
namespace {

// `source`, except that it lends nothing.
class CopyingSource final : public ReadSource {
 public:
  explicit CopyingSource(ReadSource& source) : source_(source) {}

  Size GetSize() override { return source_.GetSize(); }
  std::optional<FileRange> FindHole(FileRange within) override { return source_.FindHole(within); }
  void Read(DataSlot& slot) override { source_.Read(slot); }

 private:
  ReadSource& source_;
};

}  // namespace

void AnswerFrom(CompoundServer& server, const Read4Args& args, ReadSource& source) {
  CopyingSource copying(source);
  server.EndResult(EncodeRead(server.BeginResult(), args, server.may_lend() ? source : copying));
}

void AnswerFrom(CompoundServer& server, const Read4Args& args, uint64_t file_size,
                const Bytes& data) {
  server.EndResult(EncodeRead(server.BeginResult(), args, file_size, data));
}

void AnswerFrom(CompoundServer& server, const ReadPlus4Args& args, ReadSource& source,
                const ReadPlusPolicy& policy) {
  CopyingSource copying(source);
  server.EndResult(
      EncodeReadPlus(server.BeginResult(), args, server.may_lend() ? source : copying, policy));
}

void AnswerFrom(CompoundServer& server, const ReadPlus4Args& args, uint64_t file_size,
                const Bytes& data) {
  SegmentWriter writer(server.BeginResult(), args, file_size);
  writer.AppendData(data);
  server.EndResult(writer.Finish());
}

void AnswerFrom(CompoundServer& server, const Getattr4Args& args, const Attributes& attributes) {
  const Nfsstat4 status = CheckAttributesToGet(args.attr_request, server.minor_version());
  if (status != Nfsstat4::kOk) return server.Fail(status);
  // The newest minor version is still being extended, and a proxy may hold what we do not know.
  const Bitmap known = server.minor_version() == kNewestMinorVersion
                           ? args.attr_request
                           : args.attr_request & AttributesOfMinorVersion(server.minor_version());
  server.EndResult(EncodeAttributes(server.BeginResult(), attributes, known));
}

}  // namespace nfsxdr::internal
