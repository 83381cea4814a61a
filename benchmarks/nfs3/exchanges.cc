// NFSv3 READ and WRITE with AUTH_SYS and attributes: encode the call, serve it, decode the reply.
//
// libtirpc is given memory for all that it decodes, so it never allocates. It copies the payload
// twice, which we borrow; the rows of 64 bytes show the codecs without that.

#include <cstring>
#include <string>
#include <vector>

#include "benchmarks/support/comparison.h"
#include "nfsxdr/proto/nfs3.h"
#include "nfsxdr/rpc/rpc.h"
#include "nfsxdr/rpc/whole_message.h"
#include "tests/reference/reference.h"

namespace nfsxdr::bench {
namespace {

using Flat = std::span<const std::byte>;

constexpr size_t kLargestPayload = 64 << 10;

// It is in memory, so nothing is a constant to the compiler.
struct Scene {
  explicit Scene(size_t size) : payload(size, 'p') {
    const uint32_t groups[] = {4, 24, 27};
    (void)MakeCredential(AuthsysParms{0, "client", 1000, 1000, groups}, storage, credential);
  }

  uint32_t xid = 0x12345678;
  CredentialStorage storage{};
  OpaqueAuth credential;
  NfsFh3 handle{"0123456789abcdef0123456789ab"};
  uint64_t offset = 1 << 20;
  std::string payload;
  Fattr3 ours = {Ftype3::kReg, 0644, 1,  1000,   100,    1 << 30, 1 << 29,
                 {},           7,    99, {1, 2}, {3, 4}, {5, 6}};
  fattr3 theirs = {NF3REG, 0644, 1, 1000, 100, 1 << 30, 1 << 29, {}, 7, 99, {1, 2}, {3, 4}, {5, 6}};
  Writeverf3 verifier{std::byte{9}};
};

// What a leg sends, and the sum of all that the legs decoded.
struct Workspace {
  alignas(64) std::byte scratch[kLargestPayload + 4096];
  iovec fragments[8];
  std::span<const iovec> sent;
  char data[kLargestPayload];
  uint64_t sum = 0;
};

inline Flat AfterMark(Flat record) { return record.subspan(kRecordMarkSize); }

inline uint64_t Glance(const void* start, size_t size) {
  return size + *static_cast<const uint8_t*>(start);
}
inline uint64_t Glance(const Bytes& bytes) {
  return Glance((*bytes.chunks()).data(), bytes.size());
}
inline uint64_t SumOfTimes(const auto& file) {
  return file.size + file.mtime.seconds + file.mtime.nseconds + file.ctime.seconds +
         file.ctime.nseconds;
}
inline uint64_t SumOfAll(const auto& file) {
  return SumOfTimes(file) + static_cast<uint32_t>(file.type) + file.mode + file.nlink + file.uid +
         file.gid + file.used + file.rdev.specdata1 + file.rdev.specdata2 + file.fsid +
         file.fileid + file.atime.seconds + file.atime.nseconds;
}

template <bool kWrites>
struct Ours {
  template <class Header, class Body>
  static void Send(const Header& header, const Body& body, Workspace& space) {
    XdrBuf buf({.scratch = space.scratch, .fragments = space.fragments});
    if (EncodeRecord(buf, header, body).ok()) space.sent = buf.fragments();
  }

  static void Call(Scene& scene, Workspace& space) {
    const CallHeader call = {scene.xid, kNfs3Program, kNfsV3,
                             kWrites ? kNfsproc3Write : kNfsproc3Read, scene.credential};
    const auto count = static_cast<uint32_t>(scene.payload.size());
    if constexpr (kWrites) {
      Send(call, Write3Args{scene.handle, scene.offset, count, StableHow::kUnstable, scene.payload},
           space);
    } else {
      Send(call, Read3Args{scene.handle, scene.offset, count}, space);
    }
  }

  static void Serve(Scene& scene, Flat message, Workspace& space) {
    Decoder decoder(message);
    CallHeader call;
    ReplyHeader reply;
    std::conditional_t<kWrites, Write3Args, Read3Args> args;
    if (ScreenCall(decoder, {kNfs3Program, {3, 3}, kNfsproc3Commit}, call, reply) !=
            CallVerdict::kServe ||
        !decoder.Get(args)) {
      return;
    }
    space.sum += Glance(call.cred.body) + Glance(args.file.span()) + args.offset;
    std::conditional_t<kWrites, Write3Res, Read3Res> result;
    auto& ok = result.emplace_ok();
    ok.count = args.count;
    if constexpr (kWrites) {
      space.sum += Glance(args.data);
      ok.file_wcc.before = WccAttr{scene.ours.size, scene.ours.mtime, scene.ours.ctime};
      ok.file_wcc.after = scene.ours;
      ok.committed = args.stable;
      ok.verf = scene.verifier;
    } else {
      ok.file_attributes = scene.ours;
      ok.data = Bytes(scene.payload.data(), args.count);
    }
    Send(reply, result, space);
  }

  static void ReadReply(const Scene& scene, Flat message, Workspace& space) {
    std::conditional_t<kWrites, Write3Res, Read3Res> result;
    if (!DecodeResult(message, scene.xid, result).ok() || result.if_resok() == nullptr) return;
    const auto& ok = *result.if_resok();
    if constexpr (kWrites) {
      space.sum += SumOfTimes(ok.file_wcc.before.value()) + SumOfAll(ok.file_wcc.after.value()) +
                   static_cast<uint32_t>(ok.committed) + Glance(ok.verf);
    } else {
      space.sum += SumOfAll(ok.file_attributes.value()) + (ok.eof ? 1 : 0) + Glance(ok.data);
    }
    space.sum += scene.xid + ok.count;
  }
};

template <bool kWrites>
struct Tirpc {
  using Args = std::conditional_t<kWrites, WRITE3args, READ3args>;
  using Res = std::conditional_t<kWrites, WRITE3res, READ3res>;

  static char* Chars(const void* bytes) { return static_cast<char*>(const_cast<void*>(bytes)); }
  static XDR Stream(Flat memory, xdr_op direction) {
    XDR stream;
    xdrmem_create(&stream, Chars(memory.data()), memory.size(), direction);
    return stream;
  }
  static void Sent(XDR& stream, Workspace& space) {
    const uint32_t mark = htonl(0x80000000 | xdr_getpos(&stream));
    std::memcpy(space.scratch, &mark, sizeof mark);
    space.fragments[0] = {space.scratch, sizeof mark + xdr_getpos(&stream)};
    space.sent = {space.fragments, 1};
  }
  static bool Code(XDR& stream, READ3args& args) { return xdr_READ3args(&stream, &args) != 0; }
  static bool Code(XDR& stream, WRITE3args& args) { return xdr_WRITE3args(&stream, &args) != 0; }
  static rpc_msg ReplyAround(Res& result) {
    rpc_msg reply{};
    reply.rm_direction = REPLY;
    reply.acpted_rply.ar_results.where = Chars(&result);
    reply.acpted_rply.ar_results.proc =
        reinterpret_cast<xdrproc_t>(kWrites ? reinterpret_cast<void (*)()>(xdr_WRITE3res)
                                            : reinterpret_cast<void (*)()>(xdr_READ3res));
    return reply;
  }

  static void Call(Scene& scene, Workspace& space) {
    rpc_msg call;
    call.rm_xid = scene.xid;
    call.rm_direction = CALL;
    call.rm_call = {
        2,
        NFS3_PROGRAM,
        NFS_V3,
        kWrites ? NFSPROC3_WRITE : NFSPROC3_READ,
        {AUTH_SYS, Chars(scene.storage.data()), static_cast<u_int>(scene.credential.body.size())},
        {}};
    Args args{};
    args.file = {static_cast<u_int>(scene.handle.size()), Chars(scene.handle.span().data())};
    args.offset = scene.offset;
    args.count = scene.payload.size();
    if constexpr (kWrites) args.data = {args.count, scene.payload.data()};
    XDR out = Stream(AfterMark(space.scratch), XDR_ENCODE);
    if (xdr_callmsg(&out, &call) != 0 && Code(out, args)) Sent(out, space);
  }

  static void Serve(Scene& scene, Flat message, Workspace& space) {
    char auth[2][MAX_AUTH_BYTES];
    char handle[NFS3_FHSIZE];
    rpc_msg call;
    call.rm_call.cb_cred.oa_base = auth[0];
    call.rm_call.cb_verf.oa_base = auth[1];
    Args args;
    args.file.nfs_fh3_val = handle;
    if constexpr (kWrites) args.data.data_val = space.data;
    XDR in = Stream(message, XDR_DECODE);
    if (xdr_callmsg(&in, &call) == 0 || !Code(in, args)) return;
    space.sum += Glance(auth[0], call.rm_call.cb_cred.oa_length) +
                 Glance(handle, args.file.nfs_fh3_len) + args.offset;

    Res result;
    wcc_attr before = {scene.theirs.size, scene.theirs.mtime, scene.theirs.ctime};
    if constexpr (kWrites) {
      space.sum += Glance(space.data, args.data.data_len);
      result = {NFS3_OK, {{{&before, &scene.theirs}, args.count, args.stable, {}}}};
      std::memcpy(result.WRITE3res_u.resok.verf, scene.verifier.data(), scene.verifier.size());
    } else {
      result = {NFS3_OK, {{&scene.theirs, args.count, FALSE, {args.count, scene.payload.data()}}}};
    }
    rpc_msg reply = ReplyAround(result);
    reply.rm_xid = call.rm_xid;
    XDR out = Stream(AfterMark(space.scratch), XDR_ENCODE);
    if (xdr_replymsg(&out, &reply) != 0) Sent(out, space);
  }

  static void ReadReply(const Scene& scene, Flat message, Workspace& space) {
    wcc_attr before;
    fattr3 after;
    Res result;
    if constexpr (kWrites) {
      result.WRITE3res_u.resok.file_wcc = {&before, &after};
    } else {
      result.READ3res_u.resok = {&after, 0, FALSE, {0, space.data}};
    }
    rpc_msg reply = ReplyAround(result);
    XDR in = Stream(message, XDR_DECODE);
    if (xdr_replymsg(&in, &reply) == 0 || reply.rm_xid != scene.xid || result.status != NFS3_OK)
      return;
    space.sum += reply.rm_xid + SumOfAll(after);
    if constexpr (kWrites) {
      const WRITE3resok& ok = result.WRITE3res_u.resok;
      space.sum += SumOfTimes(before) + ok.count + ok.committed + Glance(ok.verf, sizeof ok.verf);
    } else {
      const READ3resok& ok = result.READ3res_u.resok;
      space.sum += ok.count + ok.eof + Glance(space.data, ok.data.data_len);
    }
  }
};

std::vector<std::byte> CopyOfSent(const Workspace& space) {
  std::vector<std::byte> copy(Bytes(space.sent).size());
  Bytes(space.sent).CopyTo(copy);
  return copy;
}

// Each leg reads a message in one piece of memory, as if it had just arrived.
template <class Legs>
struct Exchange {
  explicit Exchange(Scene& scene) : scene(scene) {
    Legs::Call(scene, space);
    call = CopyOfSent(space);
    Legs::Serve(scene, AfterMark(call), space);
    reply = CopyOfSent(space);
  }

  uint64_t Run() {
    space.sum = 0;
    Legs::Call(scene, space);
    benchmark::ClobberMemory();
    Legs::Serve(scene, AfterMark(call), space);
    benchmark::ClobberMemory();
    Legs::ReadReply(scene, AfterMark(reply), space);
    return space.sum;
  }

  Scene& scene;
  Workspace space;
  std::vector<std::byte> call;
  std::vector<std::byte> reply;
};

template <bool kWrites>
void AddExchange(const std::string& name, size_t size, double target) {
  AddRow(name, [=](benchmark::State& state) {
    Scene scene(size);
    Exchange<Ours<kWrites>> ours(scene);
    Exchange<Tirpc<kWrites>> theirs(scene);
    if (!Require(state, ours.call == theirs.call && ours.reply == theirs.reply,
                 "the bytes differ") ||
        !Require(state, ours.Run() == theirs.Run() && ours.Run() > scene.xid,
                 "the values differ")) {
      return;
    }
    Compare(state, [&] { return ours.Run(); },
            {Peer("libtirpc", [&] { return theirs.Run(); }, target)});
  });
}

}  // namespace

void AddRows() {
  AddExchange<false>("NFSv3 READ of 4 KiB, call and reply", 4096, 10);
  AddExchange<true>("NFSv3 WRITE of 4 KiB, call and reply", 4096, 10);
  AddExchange<false>("NFSv3 READ of 64 KiB, call and reply", kLargestPayload, 10);
  AddExchange<true>("NFSv3 WRITE of 64 KiB, call and reply", kLargestPayload, 10);
  AddExchange<false>("NFSv3 READ of 64 bytes, call and reply", 64, 0);
  AddExchange<true>("NFSv3 WRITE of 64 bytes, call and reply", 64, 0);
}

}  // namespace nfsxdr::bench
