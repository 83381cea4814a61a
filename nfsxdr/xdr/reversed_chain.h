// ReversedChain: a linked list whose link is the first member of its node, and its codec.
#ifndef NFSXDR_XDR_REVERSED_CHAIN_H_
#define NFSXDR_XDR_REVERSED_CHAIN_H_

#include <cstddef>

#include "nfsxdr/xdr/containers.h"

namespace nfsxdr {

// On the wire all the links come first, and then the nodes' other members, from the last node to
// the first. The elements are in that order. T lacks the link. Its length costs no stack.
template <class T>
class ReversedChain : public List<T> {
 public:
  using List<T>::List;
};

template <class T>
struct internal::Codec<ReversedChain<T>>
    : Layout<4, kUnboundedSize, Codec<T>::kFlags & kHasPayload> {
  template <class In>
  static bool Read(In& in, ReversedChain<T>& chain) {
    size_t count = 0;
    for (bool more = false;; ++count) {
      if (!in.GetElement(count, more)) return false;
      if (!more) break;
      if (!in.Claim(4)) return false;
    }
    if (!in.Claim(count * Codec<T>::kMinSize)) return false;
    const Cursor start = PositionOf(in);
    for (size_t index = 0; index < count; ++index) {
      T element;
      if (!in.GetElement(index, element)) return false;
    }
    SequenceAccess::SetEncoded(chain, ReadSince(in, start), count);
    return true;
  }

  template <class Out>
  static bool Write(Out& out, const ReversedChain<T>& chain) {
    if (!out.Claim(chain.size() * (4 + Codec<T>::kMinSize))) return false;
    for (size_t index = 0; index <= chain.size(); ++index) {
      if (!out.PutElement(index, index < chain.size())) return false;
    }
    return SequenceAccess::WriteEach(out, chain, [](Out& to, size_t index, const T& element) {
      return to.PutElement(index, element);
    });
  }
};

}  // namespace nfsxdr

#endif  // NFSXDR_XDR_REVERSED_CHAIN_H_
