#include "nfsxdr/remote/internal/tls_setup.h"

#include <sys/socket.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "nfsxdr/rpc/tls.h"
#include "nfsxdr/xdr/printable.h"

namespace nfsxdr::internal::remote {
namespace {

// The probe is the only call on its connection so far.
constexpr uint32_t kProbeXid = 1;

}  // namespace

ClientOr<Security> SecurityOf(const NfsUrl& url, const TlsOptions& options) {
  const auto misuse = [](const std::string& why) {
    return ClientError{ClientError::Kind::kMisuse, Printable(why)};
  };
  if (url.xprtsec == "none" && !options.empty())
    return misuse("the URL has xprtsec=none, but there are files for TLS");
  if (url.xprtsec == "mtls" && options.certificate.empty())
    return misuse("xprtsec=mtls needs the client's certificate and its key");
  if (url.xprtsec != "tls" && options.empty()) return Security();
  std::string error;
  // The zone of an IPv6 address is no part of it.
  Security security = {TlsContext::Load(TlsContext::Side::kClient, options, error),
                       url.host.substr(0, url.host.find('%'))};
  if (security.context == nullptr) return misuse(error);
  return security;
}

Awaits TlsProbeExchange::Fail(std::string why) {
  error_ = std::move(why);
  return Awaits::kFailed;
}

Awaits TlsProbeExchange::Advance(int socket, uint32_t nfs_version) {
  if (!std::exchange(is_sent_, true)) {
    InlineXdrBuf<64> probe;
    Encoder out(probe);
    const Slot<uint32_t> mark = BeginRecord(out);
    out.Put(TlsProbe(kProbeXid, kNfs4Program, nfs_version));
    // A new socket has room for so little.
    if (!FinishRecord(out, mark) ||
        send(socket, probe.fragments()[0].iov_base, probe.size(), MSG_NOSIGNAL) < 0)
      return Fail("cannot send the probe: " + std::generic_category().message(errno));
  }
  // No byte past the reply is taken here, so none can pass for one that came inside TLS.
  while (reader_.ok()) {
    std::span<std::byte> room = reader_.mark_buffer();
    if (room.empty()) {
      reply_.resize(reader_.record_size());
      room = std::span(reply_).last(reader_.wanted());
    }
    const ssize_t count = recv(socket, room.data(), room.size(), 0);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return Awaits::kInput;
    if (count <= 0) return Fail("the server does not offer it: it closed the connection");
    if (reader_.Received(static_cast<size_t>(count))) break;
  }
  return Judge();
}

Awaits TlsProbeExchange::Judge() {
  Decoder in{Bytes(reply_)};
  ReplyHeader header;
  if (!reader_.ok() || !in.Get(header) || header.xid != kProbeXid)
    return Fail("the answer to the probe is no RPC reply");
  if (OffersTls(header)) return Awaits::kNothing;
  return Fail("the server does not offer it, or the probe was changed on its way");
}

}  // namespace nfsxdr::internal::remote
