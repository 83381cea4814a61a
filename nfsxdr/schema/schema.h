// Constant tables that describe every type in spec/, for code that walks XDR at run time: printers,
// JSON and random values. All names keep the RFCs' spelling.

#ifndef NFSXDR_SCHEMA_SCHEMA_H_
#define NFSXDR_SCHEMA_SCHEMA_H_

#include <cstdint>
#include <span>
#include <string_view>

namespace nfsxdr::schema {

struct Type;

// Which of XDR's forms a type has.
enum class Kind : uint8_t {
  kInt32,        // `int`
  kUint32,       // `unsigned int`
  kInt64,        // `hyper`
  kUint64,       // `unsigned hyper`
  kFloat,        // `float`
  kDouble,       // `double`
  kQuadruple,    // `quadruple`
  kBool,         // `bool`
  kEnum,         // One of `enumerators`.
  kFixedOpaque,  // Exactly `bound` bytes.
  kOpaque,       // At most `bound` bytes.
  kString,       // The same on the wire, but meant as text: `string` and utf8string, for example.
  kFixedArray,   // Exactly `bound` of `element`.
  kArray,        // At most `bound` of `element`; `T<1>` is one of these.
  kBitmap,       // bitmap4: a kArray of words, where bit n is bit n % 32 of word n / 32.
  kOptional,     // `T *`: a bool, then `element` if it is true.
  kChain,        // A linked list: (TRUE, `element`) for each node, then FALSE.
  kStruct,       // Each of `fields`. The node of a kChain lacks its link member.
  kUnion,        // A discriminant, and then the one of `arms` that it selects.
};

// Type::bound where the protocol sets none.
inline constexpr uint32_t kNoBound = 0xffffffff;

// One value of an enum.
struct Enumerator {
  std::string_view name;  // Such as "NFS4ERR_IO".
  int32_t value = 0;      // As on the wire.
};

// One of the types that an opaque may hold.
struct BodyCase {
  uint32_t value = 0;          // The selector's value, or the number of its bit.
  std::string_view name;       // The name of `value`: "AUTH_SYS", or "size" for a bit.
  const Type* type = nullptr;  // What the opaque then holds.
};

// Says that an opaque holds XDR itself, and how to tell of what type.
struct Body {
  // The field that tells: an earlier one of the same struct or, failing that, of the nearest
  // enclosing one.
  std::string_view selector;
  // False: the selector's value picks one case. True: the selector is a bitmap, and the opaque
  // holds one value for each set bit, lowest first. A value with no case leaves the rest opaque.
  bool by_bitmap = false;
  std::span<const BodyCase> cases;  // By ascending value.
};

// A member of a struct, or the discriminant or an arm of a union.
struct Field {
  std::string_view name{};     // As in the RFC.
  const Type* type = nullptr;  // Null only in a void arm.
  const Body* body = nullptr;  // Null unless it is an opaque that holds XDR.
};

// One case label of a union. Labels that share a declaration each have their own Arm.
struct Arm {
  uint32_t value = 0;  // The discriminant as it stands on the wire.
  Field field;         // What follows it.
};

// Describes one XDR type. All of these are constants that live as long as the program. A typedef
// has its own entry: a copy of what it stands for, under the new name.
struct Type {
  std::string_view name{};        // Empty for the unnamed type of a member such as `opaque data<>`.
  Kind kind = Kind::kStruct;      // Says which of the other members apply.
  bool open = false;              // kEnum: undeclared values are valid too.
  uint32_t bound = 0;             // Of an opaque, a string or an array; or kNoBound.
  uint32_t min_size = 0;          // No value has a shorter encoding.
  const Type* element = nullptr;  // Of an array, a kOptional or a kChain.
  std::span<const Enumerator> enumerators{};  // kEnum: the declared values.
  std::span<const Field> fields{};     // kStruct: the members. kUnion: only the discriminant.
  std::span<const Arm> arms{};         // kUnion: one for each case label.
  const Field* default_arm = nullptr;  // Null when other discriminants are errors.
  std::string_view link{};  // The node of a kChain: the name of the member that it lacks.
};

// Every named type, sorted by name.
std::span<const Type* const> Types();

// The type that has this name in the RFC, such as "READ4args"; null if there is none.
const Type* FindType(std::string_view name);

// The attributes of fattr4, named as in RFC 8881 section 5: {4, "size", fattr4_size}.
std::span<const BodyCase> Attributes();

// The member that a discriminant selects in a union, or null if it is not valid.
const Field* FindArm(const Type& type, uint32_t discriminant);

// The name of an enum's value; empty if it is not declared.
std::string_view EnumeratorName(const Type& type, int32_t value);

// The case for a selector's value or bit; null if there is none.
const BodyCase* FindCase(const Body& body, uint32_t value);

}  // namespace nfsxdr::schema

#endif  // NFSXDR_SCHEMA_SCHEMA_H_
