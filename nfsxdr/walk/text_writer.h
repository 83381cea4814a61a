// Writes values for people to read: one field a line, indented by depth.

#ifndef NFSXDR_WALK_TEXT_WRITER_H_
#define NFSXDR_WALK_TEXT_WRITER_H_

#include <string>
#include <vector>

#include "nfsxdr/walk/walker.h"

namespace nfsxdr::internal {

class TextWriter final : public Visitor {
 public:
  // Longer opaques, and the bits of fuller bitmaps, are cut short. Strings never are.
  static constexpr size_t kMaxShownBytes = 128;
  static constexpr size_t kMaxShownBits = 128;

  // Appends to `out`, whose owner may empty it at any time.
  explicit TextWriter(std::string& out, Drain drain = nullptr) : out_(out), drain_(drain) {}

  void BeginObject(std::string_view name, bool wrapper) override;
  void EndObject() override;
  void BeginArray(std::string_view name) override;
  void EndArray() override;
  void Absent(std::string_view name) override;
  void Number(std::string_view name, const schema::Type& type, uint64_t bits) override;
  void Opaque(std::string_view name, bool is_text, ByteSpan bytes, ByteSpan padding) override;
  void Bitmap(std::string_view name, ByteSpan words) override;

 private:
  struct Level {
    size_t indent = 0;
    bool is_array = false;
    std::string label{};  // An array has no line of its own: its elements carry its label.
    size_t count = 0;
  };

  // Valid until the next call.
  std::string_view NextLabel(std::string_view name);
  void Line(std::string_view label, std::string_view value, std::string_view prefix = {});

  std::string& out_;
  Drain drain_;
  std::vector<Level> levels_ = {{}};
  std::string element_label_;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_WALK_TEXT_WRITER_H_
