// ReversedChain and SplitChain: linked lists whose link is not the last member of their node, and
// their codecs.
#ifndef NFSXDR_XDR_REVERSED_CHAIN_H_
#define NFSXDR_XDR_REVERSED_CHAIN_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/xdr/containers.h"

namespace nfsxdr {

// An XDR linked list whose link is the first member of its node. It is made and read like a List,
// and borrows as one does. On the wire all the links come first, and then the nodes' other members,
// from the last node to the first; the elements are in that order. T is the node without its link.
template <class T>
class ReversedChain : public List<T> {
 public:
  using List<T>::List;
};

// A linked list whose link is in the middle of its node. Each node's members before the link are a
// `Front`, and those after it a `Back`. Both lists are in the order of the wire, so the first of
// `backs` belongs to the last of `fronts`. Encoding fails with kBadValue if their sizes differ.
template <class Front, class Back>
struct SplitChain {
  // From the first node to the last.
  Chain<Front> fronts{};
  // From the last node to the first.
  List<Back> backs{};
};

namespace internal {

// The members that follow the links of a list, which have told how many there are.
template <class T, class In>
bool ReadAfterLinks(In& in, size_t count, List<T>& list) {
  if (!in.Claim(count * Codec<T>::kMinSize)) return false;
  const Cursor start = PositionOf(in);
  for (size_t index = 0; index < count; ++index) {
    T element;
    if (!in.GetElement(index, element)) return false;
  }
  SequenceAccess::SetEncoded(list, ReadSince(in, start), count);
  return true;
}

template <class T, class Out>
bool WriteAfterLinks(Out& out, const List<T>& list) {
  return out.Claim(list.size() * Codec<T>::kMinSize) &&
         SequenceAccess::WriteEach(out, list, [](Out& to, size_t index, const T& element) {
           return to.PutElement(index, element);
         });
}

template <class T>
struct Codec<ReversedChain<T>> : Layout<4, kUnboundedSize, Codec<T>::kFlags & kHasPayload> {
  template <class In>
  static bool Read(In& in, ReversedChain<T>& chain) {
    size_t count = 0;
    for (bool more = false;; ++count) {
      if (!in.GetElement(count, more)) return false;
      if (!more) break;
      if (!in.Claim(4)) return false;
    }
    return ReadAfterLinks<T>(in, count, chain);
  }

  template <class Out>
  static bool Write(Out& out, const ReversedChain<T>& chain) {
    if (!out.Claim(chain.size() * uint64_t{4})) return false;
    for (size_t index = 0; index <= chain.size(); ++index) {
      if (!out.PutElement(index, index < chain.size())) return false;
    }
    return WriteAfterLinks<T>(out, chain);
  }
};

template <class Front, class Back>
struct Codec<SplitChain<Front, Back>>
    : Layout<4, kUnboundedSize, (Codec<Front>::kFlags | Codec<Back>::kFlags) & kHasPayload> {
  template <class In>
  static bool Read(In& in, SplitChain<Front, Back>& chain) {
    return Codec<Chain<Front>>::Read(in, chain.fronts) &&
           ReadAfterLinks(in, chain.fronts.size(), chain.backs);
  }

  template <class Out>
  static bool Write(Out& out, const SplitChain<Front, Back>& chain) {
    if (chain.backs.size() != chain.fronts.size())
      return out.Reject(ErrorCode::kBadValue, chain.backs.size());
    return Codec<Chain<Front>>::Write(out, chain.fronts) && WriteAfterLinks(out, chain.backs);
  }
};

}  // namespace internal
}  // namespace nfsxdr

#endif  // NFSXDR_XDR_REVERSED_CHAIN_H_
