// Writes values as JSON from which XdrFromJson() gets the same bytes. See docs/command.md.

#ifndef NFSXDR_JSON_JSON_WRITER_H_
#define NFSXDR_JSON_JSON_WRITER_H_

#include <string>

#include "nfsxdr/walk/walker.h"

namespace nfsxdr::internal {

class JsonWriter final : public Visitor {
 public:
  // Appends to `out`, whose owner may empty it at any time.
  explicit JsonWriter(std::string& out, Drain drain = nullptr) : out_(out), drain_(drain) {}

  void BeginObject(std::string_view name, bool /*wrapper*/) override { Open(name, "{"); }
  void EndObject() override { Close("}"); }
  void BeginArray(std::string_view name) override { Open(name, "["); }
  void EndArray() override { Close("]"); }
  void Absent(std::string_view name) override { Put(name, "null"); }
  void Number(std::string_view name, const schema::Type& type, uint64_t bits) override;
  void Opaque(std::string_view name, bool is_text, ByteSpan bytes, ByteSpan padding) override;
  void Bitmap(std::string_view name, ByteSpan words) override;

 private:
  void Start(std::string_view name);
  void Put(std::string_view name, std::string_view json, std::string_view quote = {});
  void Open(std::string_view name, std::string_view bracket);
  void Close(std::string_view bracket);

  std::string& out_;
  Drain drain_;
  size_t depth_ = 0;
  bool just_opened_ = false;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_JSON_JSON_WRITER_H_
