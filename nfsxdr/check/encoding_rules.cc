#include "nfsxdr/check/encoding_rules.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "nfsxdr/walk/escape.h"
#include "nfsxdr/walk/walker.h"

namespace nfsxdr::check {
namespace {

// Finds the first padding that is not zero.
class PaddingWatch final : public internal::Visitor {
 public:
  explicit PaddingWatch(const Body& body) : body_(body) {}

  void Opaque(std::string_view name, bool /*is_text*/, internal::ByteSpan bytes,
              internal::ByteSpan padding) override {
    if (padding.empty() || fault_) return;
    fault_ = Fault{
        Rule::kPadding, body_.at + (padding.data() - body_.bytes.data()),
        absl::StrFormat("the %d bytes of %s are padded with %s, not with zeros", bytes.size(),
                        name.empty() ? "an element" : std::string(name), internal::ToHex(padding))};
  }

  const std::optional<Fault>& fault() const { return fault_; }

 private:
  const Body& body_;
  std::optional<Fault> fault_;
};

// An attribute that is newer than our tables hides those after it, through no fault of the server.
bool IsAboutUnknownBit(const internal::WalkFault& warning) {
  return warning.cause.starts_with("nothing is known of bit");
}

}  // namespace

bool Decodes(const schema::Type& type, const Body& body) {
  internal::Visitor silent;
  const internal::WalkResult walk = WalkAll(type, {}, body.bytes, 0, silent);
  return !walk.error && std::ranges::all_of(walk.warnings, IsAboutUnknownBit);
}

bool HasUnknownOperation(const schema::Type& type, const Body& body) {
  internal::Visitor silent;
  const internal::WalkResult walk = WalkAll(type, {}, body.bytes, 0, silent);
  return walk.error && walk.error->path.ends_with("argop");
}

bool JudgeEncoding(const schema::Type& type, const Body& body, const Scorecard& card) {
  PaddingWatch padding(body);
  internal::WalkResult walk = WalkAll(type, {}, body.bytes, 0, padding);
  if (std::erase_if(walk.warnings, IsAboutUnknownBit) != 0) {
    card.findings().Skip("replies' attributes that are newer than this program");
  }
  std::optional<Fault> fault;
  if (walk.error || !walk.warnings.empty()) {
    const internal::WalkFault& first = walk.error ? *walk.error : walk.warnings.front();
    fault = {Rule::kXdr, body.at + first.offset,
             (first.path.empty() ? std::string(type.name) : first.path) + ": " + first.cause};
  }
  card.Record(Rule::kXdr, fault);
  // Padding is judged only in a message that decodes: otherwise any word may be taken for it.
  if (!walk.error) card.Record(Rule::kPadding, padding.fault());
  return !walk.error;
}

}  // namespace nfsxdr::check
