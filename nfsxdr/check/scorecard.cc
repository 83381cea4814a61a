#include "nfsxdr/check/scorecard.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "nfsxdr/walk/escape.h"

namespace nfsxdr::check {
namespace {

// NFSv4.0 has the same rules in an RFC of its own.
Fault ForMinorVersion0(Fault fault) {
  fault.rfc = absl::StrReplaceAll(fault.Source(), {{"5661 §16.2.3", "7530 §15.2.4"},
                                                   {"5661 §14.5", "7530 §12.7"},
                                                   {"5661 §5.8.1.", "7530 §5.8.1."},
                                                   {"5661 §18.3.3", "7530 §16.3.4"},
                                                   {"5661 §18.4.3", "7530 §16.4.4"},
                                                   {"5661 §18.16.3", "7530 §16.16.5"},
                                                   {"5661 §18.22.3", "7530 §16.23.4"},
                                                   {"5661 §18.23.3", "7530 §16.24.4"},
                                                   {"5661 §18.32.3", "7530 §16.36.4"}});
  return fault;
}

}  // namespace

bool Scorecard::Record(Rule rule, const std::optional<Fault>& fault) const {
  if (fault) {
    findings_.Break(Locate(*fault));
  } else {
    findings_.Pass(rule);
  }
  return !fault;
}

Finding Scorecard::Locate(const Fault& fault) const {
  constexpr size_t kBefore = 12;
  constexpr size_t kShown = 32;
  const std::span<const std::byte> bytes = message_.bytes();
  const size_t word = std::min(fault.at, bytes.size()) / 4 * 4;
  const size_t from = word - std::min(word, kBefore);
  const auto shown = bytes.subspan(from, std::min(kShown, bytes.size() - from));
  const bool is_v40 = compound_ != nullptr && compound_->minor_version == 0;
  return {.fault = is_v40 ? ForMinorVersion0(fault) : fault,
          .place = PlaceText(message_.place),
          .xid = message_.xid(),
          .call = compound_ != nullptr ? compound_->Summary() : "",
          .bytes_from = from,
          .bytes = {shown.begin(), shown.end()}};
}

std::string PlaceText(const capture::Place& place) {
  const std::string name = place.Name();
  const std::string quoted = internal::Quote(name);
  const bool is_plain = quoted.size() == name.size() + 2;
  return absl::StrFormat("%s, offset %d", is_plain ? name : quoted, place.offset);
}

}  // namespace nfsxdr::check
