// A server as the manual teaches it, on the session layer, with the files of a recording in memory.
#ifndef BENCHMARKS_CODEC_REAL_SERVER_H_
#define BENCHMARKS_CODEC_REAL_SERVER_H_

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string>
#include <vector>

#include "benchmarks/codec/file_attributes.h"
#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/session/session_call.h"

namespace nfsxdr::bench {

// What storage would find for one call. It is looked up beforehand, so only the library is timed.
struct Findings {
  struct Entry {
    NfsCookie4 cookie;
    Bytes name;
    Attributes attributes;
  };

  const NfsResop4* results = nullptr;  // as recorded, one for each operation
  std::vector<NfsFtype4> types;        // of the file of each PUTFH
  ServedFile named;                    // what LOOKUP, OPEN or CREATE finds
  std::vector<Entry> entries;
};

// The layer answers what it can. GETATTR, READDIR and reads are built; the other operations pass
// the layer's checks, and get their recorded results.
class RealServer final : public SessionCall<RealServer>, private ReadSource {
 public:
  RealServer(SessionServer& sessions, XdrBuf& reply) : SessionCall(sessions, reply) {}

  bool Run(const Bytes& call, const Findings& findings) {
    findings_ = &findings;
    next_type_ = findings.types.data();
    return Serve(call, std::chrono::steady_clock::time_point(std::chrono::hours(1))) ==
           Served::kReply;
  }

  Step On(const ReadPlus4Args& args, Answer<ReadPlus4Res>& answer) {
    return answer.From(args, *this);
  }
  Step On(const Read4Args& args, Answer<Read4Res>& answer) { return answer.From(args, *this); }

  Step On(const Readdir4Args& args, Answer<Readdir4Res>& answer) {
    ReaddirBuilder listing(answer.Begin(), args);
    for (const Findings::Entry& entry : findings_->entries) {
      if (!listing.Add(entry.cookie, entry.name, entry.attributes)) break;
    }
    return answer.End(listing.Finish());
  }

  template <class Args>
    requires(std::is_same_v<Args, Open4Args> || std::is_same_v<Args, Create4Args>)
  Step On(const Args& /*args*/, Answer<ResultOf<Args>>& answer) {
    if (!findings_->named.handle.empty()) SetCurrent(findings_->named);
    return Recorded<Args>(answer);
  }

  template <class Args, class... Served>
  static constexpr bool kIsOneOf = (std::is_same_v<Args, Served> || ...);

  template <class Args>
    requires kIsOneOf<Args, Allocate4Args, Clone4Args, Close4Args, Commit4Args, Copy4Args,
                      Deallocate4Args, Delegreturn4Args, Getxattr4Args, Link4Args, Listxattrs4Args,
                      Lock4Args, Locku4Args, FreeStateid4Args, Readlink4Args, Remove4Args,
                      Removexattr4Args, Rename4Args, Seek4Args, Setattr4Args, Setxattr4Args,
                      Write4Args>
  Step On(const Args& /*args*/, Answer<ResultOf<Args>>& answer) {
    return Recorded<Args>(answer);
  }

 private:
  template <class Args>
  Step Recorded(Answer<ResultOf<Args>>& answer) const {
    const NfsResop4& result = findings_->results[answer.operation_index()];
    return answer.Reply(*(result.*internal::OpTraits<Args>::kResult)());
  }

  Nfsstat4 FindRoot(ServedFile& root) override {
    root.handle = "/";
    return Nfsstat4::kOk;
  }
  Nfsstat4 Find(ServedFile& file) override {
    file.type = *next_type_++;
    return Nfsstat4::kOk;
  }
  Nfsstat4 Lookup(const ServedFile& /*directory*/, const std::string& /*name*/,
                  ServedFile& found) override {
    found = findings_->named;
    return findings_->named.handle.empty() ? Nfsstat4::kNoent : Nfsstat4::kOk;
  }
  Nfsstat4 Describe(const ServedFile& file, const Bitmap& /*wanted*/,
                    Attributes& attributes) override {
    bench::Describe(info_, attributes);
    attributes.set_type(file.type);
    return Nfsstat4::kOk;
  }
  bool AcceptsForeignStateid(const Stateid4& /*stateid*/, uint32_t /*access*/) override {
    return true;
  }

  // A read gives at most 4 KiB, so that copying does not hide the library.
  Size GetSize() override { return {.bytes = UINT64_MAX}; }
  void Read(DataSlot& slot) override {
    const iovec& first = slot.fragments().front();
    const size_t size = std::min<size_t>(first.iov_len, 4096);
    std::memset(first.iov_base, 'd', size);
    slot.Done(size);
  }

  FileInfo info_;
  const Findings* findings_ = nullptr;
  const NfsFtype4* next_type_ = nullptr;
};

}  // namespace nfsxdr::bench

#endif  // BENCHMARKS_CODEC_REAL_SERVER_H_
