// Reads an encoding by its schema type, and reports each value on the way. Unlike the typed
// decoder, it goes as far as the bytes allow, and looks inside attribute lists and layout bodies.
// Its depth is that of the type: lists are walked in a loop.

#ifndef NFSXDR_WALK_WALKER_H_
#define NFSXDR_WALK_WALKER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nfsxdr/schema/schema.h"
#include "nfsxdr/walk/wire.h"

namespace nfsxdr::internal {

// The member, after the values of a body with a bitmap, that holds the bytes that did not decode.
inline constexpr std::string_view kUndecoded = "undecoded";

// Every Begin gets its End, even after an error. An array's elements have empty names.
class Visitor {
 public:
  virtual ~Visitor() = default;

  // `wrapper` marks a union arm whose name adds nothing to its discriminant's, such as resok4.
  virtual void BeginObject(std::string_view /*name*/, bool /*wrapper*/) {}
  virtual void EndObject() {}
  virtual void BeginArray(std::string_view /*name*/) {}
  virtual void EndArray() {}
  virtual void Absent(std::string_view /*name*/) {}
  // An integer, bool or enum. Signed types come sign-extended.
  virtual void Number(std::string_view /*name*/, const schema::Type& /*type*/, uint64_t /*bits*/) {}
  // `padding` is empty unless a byte of it is not zero.
  virtual void Opaque(std::string_view /*name*/, bool /*is_text*/, ByteSpan /*bytes*/,
                      ByteSpan /*padding*/) {}
  virtual void Bitmap(std::string_view /*name*/, ByteSpan /*words*/) {}
};

// Takes the text that a writer has made so far, once there is kDrainSize of it, and clears it.
using Drain = void (*)(std::string& text);
inline constexpr size_t kDrainSize = 64 << 10;

struct WalkFault {
  size_t offset = 0;
  std::string path;
  std::string cause;

  // For example "offset 96, resarray[2].rpr_eof: 7 is not a bool".
  std::string ToString() const;
};

struct WalkResult {
  static constexpr size_t kMaxWarnings = 20;

  size_t end = 0;  // Where the value ends, or the walk stopped.
  std::optional<WalkFault> error;
  // The first few bodies that were shown as bytes because they did not decode.
  std::vector<WalkFault> warnings;
};

// Walks the value that begins at `start`. More bytes may follow it.
WalkResult WalkPrefix(const schema::Type& type, std::string_view name, ByteSpan bytes, size_t start,
                      Visitor& visitor);

// The same, but bytes left over are an error.
WalkResult WalkAll(const schema::Type& type, std::string_view name, ByteSpan bytes, size_t start,
                   Visitor& visitor);

}  // namespace nfsxdr::internal

#endif  // NFSXDR_WALK_WALKER_H_
