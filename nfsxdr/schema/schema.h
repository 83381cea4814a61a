// Constant tables that describe every type in spec/, for code that walks XDR at run time: printers,
// JSON and random values. All names keep the RFCs' spelling.

#ifndef NFSXDR_SCHEMA_SCHEMA_H_
#define NFSXDR_SCHEMA_SCHEMA_H_

#include <cstdint>
#include <span>
#include <string_view>

namespace nfsxdr::schema {

struct Type;

enum class Kind : uint8_t {
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kFloat,
  kDouble,
  kQuadruple,
  kBool,
  kEnum,
  kFixedOpaque,  // Exactly `bound` bytes.
  kOpaque,       // At most `bound` bytes.
  kString,       // The same on the wire, but meant as text: `string` and utf8string, for example.
  kFixedArray,   // Exactly `bound` of `element`.
  kArray,        // At most `bound` of `element`; `T<1>` is one of these.
  kBitmap,       // bitmap4: a kArray of words, where bit n is bit n % 32 of word n / 32.
  kOptional,     // `T *`: a bool, then `element` if it is true.
  kChain,        // A linked list: (TRUE, `element`) for each node, then FALSE.
  kStruct,       // The node of a kChain lacks its link member.
  kUnion,
};

inline constexpr uint32_t kNoBound = 0xffffffff;

struct Enumerator {
  std::string_view name;
  int32_t value = 0;
};

// One type that an opaque may hold. `name` is that of `value`: "AUTH_SYS", or "size" for a bit.
struct BodyCase {
  uint32_t value = 0;
  std::string_view name;
  const Type* type = nullptr;
};

// Says that an opaque holds XDR itself, and how to tell of what type.
struct Body {
  // An earlier field of the same struct or, failing that, of the nearest enclosing one.
  std::string_view selector;
  // False: the selector's value picks one case. True: the selector is a bitmap, and the opaque
  // holds one value for each set bit, lowest first. A value with no case leaves the rest opaque.
  bool by_bitmap = false;
  std::span<const BodyCase> cases;  // By ascending value.
};

struct Field {
  std::string_view name{};
  const Type* type = nullptr;  // Null only in a void arm.
  const Body* body = nullptr;
};

// One case label. Labels that share a declaration each have their own Arm.
struct Arm {
  uint32_t value = 0;  // The discriminant as it stands on the wire.
  Field field;
};

// A typedef has its own entry: a copy of what it stands for, under the new name.
struct Type {
  std::string_view name{};  // Empty for the unnamed type of a member such as `opaque data<>`.
  Kind kind = Kind::kStruct;
  bool open = false;  // kEnum: undeclared values are valid too.
  uint32_t bound = 0;
  uint32_t min_size = 0;  // No value has a shorter encoding.
  const Type* element = nullptr;
  std::span<const Enumerator> enumerators{};
  std::span<const Field> fields{};  // kStruct: the members. kUnion: only the discriminant.
  std::span<const Arm> arms{};
  const Field* default_arm = nullptr;  // Null when other discriminants are errors.
  std::string_view link{};  // The node of a kChain: the name of the member that it lacks.
};

// Every named type, sorted by name.
std::span<const Type* const> Types();

// The type of that name, or null.
const Type* FindType(std::string_view name);

// The attributes of fattr4, named as in RFC 8881 section 5: {4, "size", fattr4_size}.
std::span<const BodyCase> Attributes();

// The member that a discriminant selects in a union, or null if it is not valid.
const Field* FindArm(const Type& type, uint32_t discriminant);

// The name of an enum's value; empty if it is not declared.
std::string_view EnumeratorName(const Type& type, int32_t value);

// The case for a selector's value or bit, or null.
const BodyCase* FindCase(const Body& body, uint32_t value);

}  // namespace nfsxdr::schema

#endif  // NFSXDR_SCHEMA_SCHEMA_H_
