// Decides how far the credentials on a TCP connection are believed.
#ifndef NFSXDR_SERVER_NETWORK_INTERNAL_PEER_TRUST_H_
#define NFSXDR_SERVER_NETWORK_INTERNAL_PEER_TRUST_H_

#include "nfsxdr/server/server_options.h"

namespace nfsxdr::internal::serving {

Trust TrustOfPeer(int socket, const TrustPolicy& policy);

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_NETWORK_INTERNAL_PEER_TRUST_H_
