#include "nfsxdr/remote/internal/pnfs/data_server.h"

#include <netdb.h>

#include <algorithm>

#include "nfsxdr/remote/internal/compound.h"
#include "nfsxdr/session/sparse/internal/chunk.h"

namespace nfsxdr::internal::remote {
namespace {

class Nfs4Server final : public DataServer {
 public:
  Nfs4Server(std::vector<SocketAddress> addresses, const ClientOptions& options)
      : DataServer(std::move(addresses)), session_(options) {}

  Channel& channel() override { return channel_; }
  const ClientSession* session() const override { return &session_; }

  Task<ClientError> Read(const DataFile& file, const ClientFile& open, DataRead& read,
                         ReadStats& stats) override {
    Reading reading(*this, file, open, read, stats);
    ReadChunk& chunk = reading.chunk;
    for (bool at_end = false; chunk.rest().length != 0 && !at_end;) {
      NFSXDR_CO_TRY(co_await Uncancelled());
      reading.answer.reset();
      session_.Submit(chunk, ClientCall::Effect::kNone);
      NFSXDR_CO_TRY(co_await Drain([&] { return reading.answer.has_value(); },
                                   [&](const ClientError&) {
                                     chunk.Discard();
                                     session_.Withdraw(chunk);
                                   }));
      NFSXDR_CO_TRY(reading.TakeAnswer(at_end));
    }
    read.count = read.memory.size() - static_cast<size_t>(chunk.rest().length);
    read.holes.assign(chunk.holes().begin(), chunk.holes().end());
    co_return ClientError();
  }

  Task<ClientOr<DataWritten>> Write(const DataFile& file, const ClientFile& open, uint64_t offset,
                                    Bytes data, StableHow4 how) override {
    Bytes sent;
    Compound write(session_, Compound::Effect::kRepeatable, [&](ClientRequest& request) {
      sent = data.Slice(0, std::min(file.max_write, session_.io_size()));
      request.Add(Putfh4Args{file.handle}, Write4Args{file.StateidFor(open), offset, how, sent});
    });
    NFSXDR_CO_TRY(co_await write.Run());
    const auto result = write.Get<Write4Args>(2);
    NFSXDR_CO_TRY(result);
    NFSXDR_CO_TRY(CheckWritten(result->count, sent.size()));
    DataWritten written = {result->count};
    if (result->committed != StableHow4::kFileSync) written.verifier = result->writeverf;
    co_return written;
  }

  Task<ClientOr<Verifier4>> Commit(const DataFile& file) override {
    return CommitFile(session_, file.handle);
  }

 private:
  struct Reading final : ReadChunk::Owner {
    Reading(Nfs4Server& server, const DataFile& file, const ClientFile& open, DataRead& read,
            ReadStats& stats)
        : server(server), file(file), open(open), read(read), stats(stats) {
      chunk.Prepare(*this, read.fills_holes ? 0 : read.memory.size() / 1024 + 8);
      chunk.Reset({read.offset, 0}, {read.offset, read.memory.size()},
                  read.fills_holes ? read.memory.data() : nullptr);
    }

    ReadChunk::Source ChooseSource() override {
      const bool read_plus = read.read_plus && file.may_have_read_plus && !doubts_end &&
                             !server.lacks_read_plus_ && server.session_.minor_version() >= 2;
      ++(read_plus ? stats.read_plus_calls : stats.read_calls);
      stateid = file.StateidFor(open);
      return {file.handle, stateid, std::min(file.max_read, server.session_.io_size()), read_plus};
    }
    std::byte* LendBuffer() override { return read.memory.data(); }
    void Answered(ReadChunk& /*chunk*/, const ReadChunk::Answer& given) override { answer = given; }

    // Some servers' READ_PLUS says that a file ends where it does not, so only READ is believed.
    ClientError TakeAnswer(bool& at_end) {
      const ReadOutcome& got = answer->outcome;
      const bool read_plus = chunk.asked_read_plus();
      if (read_plus && answer->error.ToErrno() == ENOTSUP) {
        server.lacks_read_plus_ = true;
        return {};
      }
      if (!answer->error.ok()) return answer->error.Within(read_plus ? "READ_PLUS" : "READ");
      chunk.Accept(got.bytes);
      stats.data_segments += answer->data_segments;
      stats.hole_segments += answer->hole_segments;
      if (read_plus) {
        was_empty = got.bytes == 0;
        doubts_end = got.eof || was_empty;
        return {};
      }
      if (was_empty && got.bytes != 0) server.lacks_read_plus_ = true;
      at_end = got.eof;
      if (at_end || got.bytes != 0) return {};
      return {ClientError::Kind::kBadReply, "READ: the server makes no progress"};
    }

    Nfs4Server& server;
    const DataFile& file;
    const ClientFile& open;
    DataRead& read;
    ReadStats& stats;
    ReadChunk chunk;
    Stateid4 stateid;
    std::optional<ReadChunk::Answer> answer;
    bool doubts_end = false;
    bool was_empty = false;  // the latest READ_PLUS
  };

  ClientSession session_;
  SessionChannel channel_{session_};
  bool lacks_read_plus_ = false;
};

}  // namespace

OpaqueAuth LayoutUser::Credential(CredentialStorage& storage) const {
  OpaqueAuth credential;
  const AuthsysParms user = {.machinename = "nfsxdr", .uid = uid, .gid = gid};
  static_cast<void>(MakeCredential(user, storage, credential));  // all is within bounds
  return credential;
}

std::string DataServer::name() const {
  const SocketAddress& address = addresses.front();
  char host[NI_MAXHOST] = "";
  char port[NI_MAXSERV] = "";
  getnameinfo(address.get(), address.size(), host, sizeof host, port, sizeof port,
              NI_NUMERICHOST | NI_NUMERICSERV);
  return address.storage.ss_family == AF_INET6 ? std::string("[") + host + "]:" + port
                                               : std::string(host) + ":" + port;
}

std::unique_ptr<DataServer> MakeNfs4Server(std::vector<SocketAddress> addresses,
                                           const ClientOptions& options) {
  return std::make_unique<Nfs4Server>(std::move(addresses), options);
}

}  // namespace nfsxdr::internal::remote
