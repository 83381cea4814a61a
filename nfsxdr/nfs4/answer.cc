#include "nfsxdr/nfs4/answer.h"

#include <cstdint>

#include "nfsxdr/nfs4/read_builder.h"
#include "nfsxdr/nfs4/segment_writer.h"

namespace nfsxdr::internal {

void AnswerFrom(CompoundServer& server, const Read4Args& args, ReadSource& source) {
  server.EndResult(EncodeRead(server.BeginResult(), args, source));
}

void AnswerFrom(CompoundServer& server, const Read4Args& args, uint64_t file_size,
                const Bytes& data) {
  server.EndResult(EncodeRead(server.BeginResult(), args, file_size, data));
}

void AnswerFrom(CompoundServer& server, const ReadPlus4Args& args, ReadSource& source,
                const ReadPlusPolicy& policy) {
  server.EndResult(EncodeReadPlus(server.BeginResult(), args, source, policy));
}

void AnswerFrom(CompoundServer& server, const ReadPlus4Args& args, uint64_t file_size,
                const Bytes& data) {
  SegmentWriter writer(server.BeginResult(), args, file_size);
  writer.AppendData(data);
  server.EndResult(writer.Finish());
}

void AnswerFrom(CompoundServer& server, const Getattr4Args& args, const Attributes& attributes) {
  server.EndResult(EncodeAttributes(server.BeginResult(), attributes, args.attr_request));
}

}  // namespace nfsxdr::internal
