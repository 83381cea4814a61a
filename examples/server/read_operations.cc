// READ, READ_PLUS and SEEK.
#include "examples/server/handler.h"
#include "nfsxdr/nfs4/read_builder.h"
#include "nfsxdr/nfs4/read_plus_builder.h"
#include "nfsxdr/posix/file_source.h"

namespace nfsxdr::server {
namespace {

struct Reading {
  Encoder& out;
  OpenFile& file;
  FileSource source;
  Ring& ring;
  const ReadPlusPolicy& policy;
  bool may_lend;

  Nfsstat4 Encode(const Read4Args& args) {
    if (may_lend) return EncodeRead(out, args, source);
    const ReadSource::Size size = source.GetSize();
    RETURN_IF_FAILED(size.status);
    ReadBuilder builder(out, args, size.bytes);
    if (builder.slot().size() != 0) ring.Read(file, {&builder.slot(), 1});
    return builder.Commit();
  }

  Nfsstat4 Encode(const ReadPlus4Args& args) {
    if (may_lend) return EncodeReadPlus(out, args, source, policy);
    const ReadSource::Size size = source.GetSize();
    RETURN_IF_FAILED(size.status);
    DataSlot slots[Ring::kMaxSlots];
    ReadPlusBuilder builder(out, args, size.bytes, slots, policy);
    builder.AddHolesOf(source);
    ring.Read(file, builder.Reserve());
    return builder.Commit();
  }
};

}  // namespace

template <class Args, class Res>
Step Handler::Read(const Args& args, Answer<Res>& answer, uint64_t& counter) {
  Nfsstat4 status = OpenForIo(/*to_write=*/false);
  if (status != Nfsstat4::kOk) return answer.Fail(status);
  // Lent data is read after the COMPOUND is over: it would show a later operation's changes, and
  // the reply cache cannot hold it.
  const bool may_lend =
      lends() && answer.operation_index() + 1 == answer.operation_count() && !caches_reply();
  const FileOptions how = {
      .trust_seeks = service_.options.trust_seeks, .zero_copy = may_lend, .slow_link = slow_link_};
  Encoder& out = answer.Begin();
  const size_t start = out.size();
  status =
      Reading{
          out,     *file_, FileSource(file_->fd.get(), how), worker_->ring, service_.options.policy,
          may_lend}
          .Encode(args);
  if (status == Nfsstat4::kOk) {
    ++counter;
    worker_->counters.read_bytes += out.size() - start;
  }
  return answer.End(status);
}

Step Handler::On(const Read4Args& args, Answer<Read4Res>& answer) {
  return Read(args, answer, worker_->counters.reads);
}

Step Handler::On(const ReadPlus4Args& args, Answer<ReadPlus4Res>& answer) {
  return Read(args, answer, worker_->counters.read_pluses);
}

Seek4Res Handler::On(const Seek4Args& args) {
  RETURN_IF_FAILED(OpenForIo(/*to_write=*/false));
  return FileSource(file_->fd.get(), {.trust_seeks = service_.options.trust_seeks}).Seek(args);
}

}  // namespace nfsxdr::server
