#include "nfsxdr/server/network/internal/peer_trust.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <optional>

#include "nfsxdr/server/internal/system.h"

namespace nfsxdr::internal::serving {
namespace {

// An IPv4 address that is mapped into IPv6 counts as IPv4.
struct SocketEnd {
  bool IsLoopback() const {
    return family == AF_INET ? ntohl(address[0]) >> 24 == 127
                             : std::memcmp(address, &in6addr_loopback, sizeof address) == 0;
  }

  uint8_t family = AF_INET;
  uint16_t port = 0;  // in network order
  uint32_t address[4] = {};
  uint32_t interface = 0;
};

std::optional<SocketEnd> EndOf(int socket, decltype(getpeername) ask) {
  sockaddr_in6 six = {};
  socklen_t size = sizeof six;
  if (ask(socket, reinterpret_cast<sockaddr*>(&six), &size) != 0) return std::nullopt;
  SocketEnd end = {.port = six.sin6_port};  // where IPv4 has it too
  if (six.sin6_family == AF_INET) {
    sockaddr_in four = {};
    std::memcpy(&four, &six, sizeof four);
    end.address[0] = four.sin_addr.s_addr;
  } else if (IN6_IS_ADDR_V4MAPPED(&six.sin6_addr)) {
    end.address[0] = six.sin6_addr.s6_addr32[3];
  } else {
    end.family = AF_INET6;
    end.interface = six.sin6_scope_id;
    std::memcpy(end.address, &six.sin6_addr, sizeof end.address);
  }
  return end;
}

// The user whose socket on this machine is connected from `from` to `to`.
std::optional<uint32_t> OwnerOfSocket(const SocketEnd& from, const SocketEnd& to) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } question = {};
  question.header.nlmsg_len = sizeof question;
  question.header.nlmsg_type = SOCK_DIAG_BY_FAMILY;
  question.header.nlmsg_flags = NLM_F_REQUEST;
  question.body.sdiag_family = from.family;
  question.body.sdiag_protocol = IPPROTO_TCP;
  question.body.idiag_states = UINT32_MAX;
  inet_diag_sockid& id = question.body.id;
  id = {from.port, to.port, {}, {}, from.interface, {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}};
  std::ranges::copy(from.address, id.idiag_src);
  std::ranges::copy(to.address, id.idiag_dst);
  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } answer = {};
  const OwnedFd kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  // The kernel says "root" of a socket that its program has closed, and gives a listening one if it
  // has no other. Neither is established.
  if (send(kernel.get(), &question, sizeof question, 0) != sizeof question ||
      recv(kernel.get(), &answer, sizeof answer, MSG_DONTWAIT) != sizeof answer ||
      answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY ||
      answer.body.idiag_state != TCP_ESTABLISHED) {
    return std::nullopt;
  }
  return answer.body.idiag_uid;
}

// Containers often let anyone have any port.
bool NeedsRoot(unsigned local_port) {
  unsigned first_free = 0;
  std::ifstream("/proc/sys/net/ipv4/ip_unprivileged_port_start") >> first_free;
  return local_port < first_free;
}

}  // namespace

Trust TrustOfPeer(int socket, const TrustPolicy& policy) {
  const std::optional<SocketEnd> peer = EndOf(socket, getpeername);
  const std::optional<SocketEnd> self = EndOf(socket, getsockname);
  if (!peer || !self) return Trust::kNobody;
  const std::optional<uint32_t> owner = OwnerOfSocket(*peer, *self);
  const bool is_reserved = ntohs(peer->port) < IPPORT_RESERVED;
  if (!owner && !peer->IsLoopback() && !std::ranges::equal(peer->address, self->address))
    return is_reserved ? policy.remote : policy.others;
  return owner == 0U || owner == geteuid() || (is_reserved && NeedsRoot(ntohs(peer->port)))
             ? policy.local
             : policy.others;
}

}  // namespace nfsxdr::internal::serving
