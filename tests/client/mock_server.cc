#include "tests/client/mock_server.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/nfs4/readdir.h"

namespace nfsxdr::testing {
namespace {

constexpr size_t kBlock = 4096;

std::string Copy(const Bytes& bytes) {
  std::string text(bytes.size(), '\0');
  bytes.CopyTo(std::as_writable_bytes(std::span(text)));
  return text;
}

Attributes AttributesOf(NfsFtype4 type, uint64_t size, uint32_t max_io) {
  Attributes attributes;
  attributes.set_type(type);
  attributes.set_size(size);
  attributes.set_mode(0640);
  attributes.set_maxread(max_io);
  attributes.set_maxwrite(max_io);
  attributes.set_time_modify({.seconds = 86400});
  return attributes;
}

Attributes Decoded(const Fattr4& encoded) {
  Attributes attributes;
  if (!DecodeAttributes(encoded, attributes).ok()) std::abort();
  return attributes;
}

// Clients send each record as one fragment.
bool ReceiveMessage(int connection, std::string& message) {
  uint32_t mark = 0;
  if (recv(connection, &mark, sizeof mark, MSG_WAITALL) != sizeof mark) return false;
  message.resize(ntohl(mark) & 0x7fffffff);
  return recv(connection, message.data(), message.size(), MSG_WAITALL) == std::ssize(message);
}

}  // namespace

LoopbackSocket::LoopbackSocket() : fd_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address = {};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(fd_, generic, size) != 0 || getsockname(fd_, generic, &size) != 0) std::abort();
  port_ = ntohs(address.sin_port);
}

LoopbackSocket::~LoopbackSocket() { close(fd_); }

std::string LoopbackSocket::Url(const std::string& path) const {
  return "nfs://127.0.0.1:" + std::to_string(port_) + "/" + path;
}

void MockServer::Start() {
  listen(listener_.fd(), 1);
  thread_ = std::thread([this] {
    for (int left = connections; left != 0; --left) {
      sockaddr_in peer = {};
      socklen_t size = sizeof peer;
      const int connection =
          accept4(listener_.fd(), reinterpret_cast<sockaddr*>(&peer), &size, SOCK_CLOEXEC);
      if (connection < 0) return;
      client_ports.push_back(ntohs(peer.sin_port));
      if (left == 1) shutdown(listener_.fd(), SHUT_RDWR);
      Serve(connection);
      close(connection);
    }
  });
}

void MockServer::Stop() {
  shutdown(listener_.fd(), SHUT_RDWR);
  if (thread_.joinable()) thread_.join();
}

void MockServer::Serve(int connection) {
  std::string held;
  NfsOpnum4 last{};
  for (std::string message; last != hang_up_after && ReceiveMessage(connection, message);) {
    std::string record = Execute(message, last);
    if (tamper) tamper(last, record);
    held.insert(0, record);
    const bool is_read = last == NfsOpnum4::kRead || last == NfsOpnum4::kReadPlus;
    if (is_read && reads_to_gather != 0) {
      if (--reads_to_gather != 0) continue;
    }
    send(connection, held.data(), held.size(), MSG_NOSIGNAL);
    held.clear();
  }
  // Closing with calls unread would reset the connection, and might drop the last reply.
  shutdown(connection, SHUT_WR);
  for (std::string message; ReceiveMessage(connection, message);) continue;
}

std::string MockServer::Execute(const Bytes& message, NfsOpnum4& last) {
  Decoder decoder(message);
  CallHeader call;
  if (!decoder.Get(call)) std::abort();
  if (AuthsysParms user; Decoder(call.cred.body).Get(user)) last_uid = user.uid;
  InlineXdrBuf<64 << 10, 256> buf;
  Encoder encoder(buf);
  const auto mark = BeginRecord(encoder);
  encoder.Put(ReplyHeader{.xid = call.xid});
  CompoundServer compound(decoder, encoder, {.max_minor_version = max_minor_version});
  while (const NfsArgop4* op = compound.Next()) {
    ++seen[last = op->argop()];
    if (!script || !script(*op, compound)) Answer(*op, compound);
  }
  if (!compound.Finish() || !FinishRecord(encoder, mark)) std::abort();
  return Copy(buf.bytes());
}

void MockServer::Answer(const NfsArgop4& op, CompoundServer& compound) {
  if (const auto* sequence = op.if_sequence()) return AnswerSequence(*sequence, compound);
  if (const auto* read = op.if_read_plus()) return AnswerReadPlus(*read, compound);
  if (const auto* readdir = op.if_readdir()) return AnswerReaddir(*readdir, compound);
  if (op.if_seek() != nullptr || op.if_deallocate() != nullptr)
    return compound.Fail(Nfsstat4::kNotsupp);

  // An operation that is not named below has no body in its result.
  Encoder& out = compound.BeginResult();
  Nfsstat4 status = Nfsstat4::kOk;
  const auto enter = [&](const Bytes& name) {
    current_ = Copy(name);
    if (!files.contains(current_)) status = Nfsstat4::kNoent;
  };
  if (op.if_exchange_id() != nullptr) {
    out.Put(ExchangeId4Resok{.clientid = 1});
  } else if (const auto* create = op.if_create_session()) {
    last_in_slot_.clear();
    ChannelAttrs4 channel = create->fore_chan_attrs;
    channel.maxrequests = slots = std::min(slots, channel.maxrequests);
    out.Put(CreateSession4Resok{.fore_chan_attrs = channel});
  } else if (op.if_test_stateid() != nullptr) {
    status = Nfsstat4::kNotsupp;
  } else if (op.argop() == NfsOpnum4::kPutrootfh) {
    current_ = "/";
  } else if (const auto* putfh = op.if_putfh()) {
    current_ = Copy(putfh->object.span());
  } else if (op.argop() == NfsOpnum4::kGetfh) {
    out.Put(Getfh4Resok{current_});
  } else if (const auto* lookup = op.if_lookup()) {
    enter(lookup->objname);
  } else if (const auto* open = op.if_open()) {
    if (const Createhow4* how = open->openhow.if_how()) {
      const std::string name = Copy(*open->claim.if_file());
      if (files.try_emplace(name).second) modes[name] = *Decoded(*how->if_createattrs()).if_mode();
    }
    if (const auto* name = open->claim.if_file()) enter(*name);
    out.Put(Open4Resok{});
  } else if (op.if_close() != nullptr) {
    out.Put(Stateid4{});
  } else if (const auto* getattr = op.if_getattr()) {
    Attributes attributes = current_ == "/"
                                ? AttributesOf(NfsFtype4::kDir, 0, max_io)
                                : AttributesOf(NfsFtype4::kReg, files[current_].size(), max_io);
    if (modes.contains(current_)) attributes.set_mode(modes[current_]);
    attributes.set_change(change);
    if (space_used) attributes.set_space_used(*space_used);
    status = EncodeAttributes(out, attributes, getattr->attr_request);
  } else if (const auto* setattr = op.if_setattr()) {
    const Attributes attributes = Decoded(setattr->obj_attributes);
    if (const auto* mode = attributes.if_mode()) modes[current_] = *mode;
    if (const auto* size = attributes.if_size()) files[current_].resize(*size);
    out.Put(attributes.mask());
  } else if (const auto* read = op.if_read()) {
    const Bytes file = files[current_];
    status = EncodeRead(out, *read, file.size(), file.Slice(read->offset));
  } else if (const auto* write = op.if_write()) {
    const std::string data = Copy(write->data);
    std::string& file = files[current_];
    file.resize(std::max<size_t>(file.size(), write->offset + data.size()));
    file.replace(write->offset, data.size(), data);
    out.Put(Write4Resok{.count = static_cast<uint32_t>(data.size())});
  } else if (op.if_commit() != nullptr) {
    out.Put(Commit4Resok{});
  } else if (const auto* rename = op.if_rename()) {
    files[Copy(rename->newname)] = files.extract(Copy(rename->oldname)).mapped();
    modes[Copy(rename->newname)] = modes[Copy(rename->oldname)];
    out.Put(Rename4Resok{});
  } else if (const auto* remove = op.if_remove()) {
    files.erase(Copy(remove->target));
    out.Put(Remove4Resok{});
  }
  compound.EndResult(status);
}

void MockServer::AnswerSequence(const Sequence4Args& args, CompoundServer& compound) {
  if (args.slotid >= slots) return compound.Fail(Nfsstat4::kBadslot);
  uint32_t& last = last_in_slot_[args.slotid];
  if (args.sequenceid == last) return compound.Fail(Nfsstat4::kRetryUncachedRep);
  if (args.sequenceid != ++last) return compound.Fail(Nfsstat4::kSeqMisordered);
  compound.Reply(Sequence4Res::Ok({.sequenceid = args.sequenceid,
                                   .slotid = args.slotid,
                                   .highest_slotid = slots - 1,
                                   .target_highest_slotid = slots - 1,
                                   .status_flags = status_flags}));
}

// A segment for each block of data, and a whole hole for each run of zero blocks.
void MockServer::AnswerReadPlus(const ReadPlus4Args& args, CompoundServer& compound) {
  const std::string& file = files[current_];
  const uint64_t end = std::min<uint64_t>(args.offset + args.count, file.size());
  std::vector<ReadPlusContent> contents;
  for (uint64_t offset = args.offset; offset < end;) {
    const size_t data = file.find_first_not_of('\0', offset);
    uint64_t next = data == std::string::npos ? file.size() : data / kBlock * kBlock;
    if (next > offset) {
      contents.push_back(ReadPlusContent::Hole({offset, next - offset}));
    } else {
      next = std::min(next + kBlock, end);
      contents.push_back(ReadPlusContent::Data({offset, Bytes(file).Slice(offset, next - offset)}));
    }
    offset = next;
  }
  compound.Reply(ReadPlus4Res::Ok({.eof = end == file.size(), .contents = contents}));
}

// Two entries at a time.
void MockServer::AnswerReaddir(const Readdir4Args& args, CompoundServer& compound) {
  constexpr NfsCookie4 kFirstCookie = 3;
  ReaddirBuilder builder(compound.BeginResult(), args);
  NfsCookie4 cookie = std::max(args.cookie, kFirstCookie);
  auto file = std::next(files.begin(), static_cast<int>(cookie - kFirstCookie));
  for (int count = 0; count < 2 && file != files.end(); ++count, ++file) {
    Attributes attributes;
    if (file->first == unreadable) {
      attributes.set_rdattr_error(Nfsstat4::kAccess);
    } else {
      attributes = AttributesOf(NfsFtype4::kReg, file->second.size(), max_io);
    }
    builder.Add(++cookie, file->first, attributes);
  }
  compound.EndResult(builder.Finish(file == files.end()));
}

}  // namespace nfsxdr::testing
