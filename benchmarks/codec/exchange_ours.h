// Our side of an exchange: the RPC header, SEQUENCE and PUTFH, around `Ops`, which does the rest.
#ifndef BENCHMARKS_CODEC_EXCHANGE_OURS_H_
#define BENCHMARKS_CODEC_EXCHANGE_OURS_H_

#include <cstdint>

#include "benchmarks/codec/exchange.h"
#include "nfsxdr/nfsxdr.h"

namespace nfsxdr::bench {

inline uint64_t Sum(const Stateid4& stateid) {
  return stateid.seqid + Ends(stateid.other.data(), stateid.other.size());
}

template <class Ops>
struct Ours {
  static Message Call(const Scene& scene, Workspace& space) {
    XdrBuf buf({.scratch = space.scratch, .fragments = space.fragments});
    Encoder encoder(buf);
    encoder.Put(CallHeader{
        .xid = scene.xid, .prog = 100003, .vers = 4, .proc = 1, .cred = scene.credential});
    CompoundClient client(encoder);
    client.Add(scene.sequence);
    client.Add(Putfh4Args{scene.handle});
    Ops::Add(scene, client);
    return encoder.Finish() ? buf.fragments() : Message();
  }

  template <class Input>
  static Message Serve(const Scene& scene, Input call, Workspace& space) {
    Decoder decoder(call);
    CallHeader header;
    ReplyHeader reply;
    if (ScreenCall(decoder, {.program = 100003, .versions = {4, 4}, .last_procedure = 1}, header,
                   reply) != CallVerdict::kServe)
      return {};
    uint64_t sum = Glance(header.cred.body);
    XdrBuf buf({.scratch = space.scratch, .fragments = space.fragments});
    Encoder encoder(buf);
    encoder.Put(reply);
    CompoundServer server(decoder, encoder);
    while (const NfsArgop4* op = server.Next()) {
      if (const Sequence4Args* args = op->if_sequence()) {
        if (server.ApplySessionLimits(scene.channel, args->cachethis) != Nfsstat4::kOk) return {};
        server.Reply(Sequence4Res::Ok({args->sessionid, args->sequenceid, args->slotid,
                                       args->highest_slotid, args->highest_slotid, 0}));
      } else if (const Putfh4Args* putfh = op->if_putfh()) {
        sum += Glance(putfh->object.span().data(), putfh->object.size());
        server.Reply(Putfh4Res{});
      } else {
        sum += Ops::Answer(scene, *op, server);
      }
    }
    space.sum = sum;
    return server.Finish() && encoder.Finish() ? buf.fragments() : Message();
  }

  template <class Input>
  static uint64_t ReadReply(const Scene& scene, Input bytes) {
    Decoder decoder(bytes);
    ReplyHeader header;
    if (!decoder.Get(header) || !header.ok()) return 0;
    CompoundReply reply(decoder);
    const auto sequence = reply.Get(OpHandle<Sequence4Args>{0});
    if (!sequence.ok() || !reply.Get(OpHandle<Putfh4Args>{1}).ok()) return 0;
    return header.xid + Ends(sequence->sessionid.data(), 16) + sequence->sequenceid +
           sequence->slotid + sequence->highest_slotid + sequence->target_highest_slotid +
           sequence->status_flags + Ops::Read(scene, decoder, reply);
  }

  static Exchange Against(const char* name, const Legs& tirpc, const Legs& floor = {}) {
    using Flat = std::span<const std::byte>;
    return {name,
            {Call, Serve<Flat>, ReadReply<Flat>},
            tirpc,
            floor,
            Serve<const Bytes&>,
            ReadReply<const Bytes&>};
  }
};

}  // namespace nfsxdr::bench

#endif  // BENCHMARKS_CODEC_EXCHANGE_OURS_H_
