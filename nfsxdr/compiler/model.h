// A specification in memory. The parser fills in what the text says; the annotations, the resolver
// and the namer each add their part; the emitters only read.

#ifndef NFSXDR_COMPILER_MODEL_H_
#define NFSXDR_COMPILER_MODEL_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "nfsxdr/compiler/expression.h"
#include "nfsxdr/compiler/source.h"

namespace nfsxdr::compiler {

struct Definition;

enum class Base : uint8_t {
  kVoid,
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kFloat,
  kDouble,
  kQuadruple,
  kBool,
  kOpaque,
  kString,
  kNamed,
};

enum class Shape : uint8_t {
  kSingle,    // T x
  kFixed,     // T x[n]
  kVariable,  // T x<n>
  kOptional,  // T *x
  kChain,     // T *x, where T is the node of a linked list
};

// How annotations ask for a variable-length item to be held in C++.
enum class Storage : uint8_t { kUsual, kPayload, kSmall, kBitmap };

inline constexpr uint32_t kNoBound = 0xffffffff;
inline constexpr uint64_t kUnbounded = uint64_t{1} << 32;

// What the runtime must know of a type's encoding.
struct Layout {
  // The bytes that a reader may take without a check. For anything that starts with a count or a
  // discriminant this is 4, whatever must follow.
  uint64_t min = 0;
  uint64_t max = 0;  // At most kUnbounded.
  bool any_bits_valid = true;
  bool has_payload = false;
  bool borrows = false;    // Holds a string, an opaque or a list, which are views.
  bool comparable = true;  // Holds no list and no union, so it has operator==.
};

// A constant, an enumerator, or the number of a program, version or procedure.
struct Constant {
  std::string name;
  Location location;
  Expression expression;
  size_t module = 0;
  Definition* enumeration = nullptr;
  const Constant* previous = nullptr;  // The enumerator that one without a value counts on from.
  std::string version;                 // Of a procedure.

  std::optional<Integer> value;  // Stays empty for a string.
  std::string cpp_name;
};

struct BodyCase {
  uint32_t value = 0;
  std::string name;
  const Definition* type = nullptr;
};

// The types that an opaque member may hold.
struct Body {
  std::string selector;
  const Definition* carrier = nullptr;        // The type that has the selector.
  const Definition* selector_type = nullptr;  // Null unless it is an enum.
  bool by_bitmap = false;
  std::vector<BodyCase> cases;
};

// A member, an arm, a discriminant, or what a typedef stands for.
struct Declaration {
  std::string name;
  Location location;
  Base base = Base::kVoid;
  std::string type_name;
  Location type_location;
  Shape shape = Shape::kSingle;
  Expression bound_expression;

  Definition* type = nullptr;
  uint32_t bound = kNoBound;
  const Constant* bound_constant = nullptr;
  const Definition* node = nullptr;  // Of a chain: `type`, seen through typedefs.
  Storage storage = Storage::kUsual;
  std::optional<Body> body;
  std::string cpp_name;

  bool is_void() const { return base == Base::kVoid; }
  bool is_bytes() const { return base == Base::kOpaque || base == Base::kString; }
  // `T *x` and `T x<1>` are the same on the wire.
  bool is_optional() const {
    return shape == Shape::kOptional || (shape == Shape::kVariable && bound == 1 && !is_bytes());
  }
};

struct Label {
  Expression expression;

  uint32_t value = 0;                  // As on the wire.
  const Constant* constant = nullptr;  // For an enum, always its enumerator if it has one.
  std::string factory;                 // Ok
  std::string emplacer;                // emplace_ok
};

struct Arm {
  std::vector<Label> labels;  // None for the default arm.
  Declaration member;
  std::string getter;   // if_resok4
  std::string storage;  // resok4_

  bool is_default() const { return labels.empty(); }
};

struct Definition {
  enum Kind : uint8_t { kEnum, kStruct, kUnion, kTypedef };

  Kind kind = kStruct;
  std::string name;  // An inline body is named after its place: rpc_msg_body.
  Location location;
  size_t module = 0;
  bool is_inline = false;
  std::vector<Constant*> enumerators;
  std::vector<Declaration> members;
  Declaration subject;    // A union's discriminant, or what a typedef stands for.
  std::vector<Arm> arms;  // The default arm comes last.

  bool open = false;                  // An enum whose undeclared values are valid.
  bool hot = false;                   // Its codec is inline.
  std::vector<std::string> prefixes;  // What an enum's enumerators lose.

  std::optional<Declaration> link;  // Taken from the members of a linked list's node.
  bool link_is_first = false;
  Definition* back = nullptr;  // The members after a link that is in the middle.
  Layout layout;
  std::string cpp_name;
  std::string subject_storage;

  bool has_members_after_link() const { return link_is_first || back != nullptr; }
  const Arm* default_arm() const {
    return !arms.empty() && arms.back().is_default() ? &arms.back() : nullptr;
  }
  const Arm* FindArm(uint32_t value) const {
    for (const Arm& arm : arms) {
      const auto matches = [&](const Label& label) { return label.value == value; };
      if (std::any_of(arm.labels.begin(), arm.labels.end(), matches)) return &arm;
    }
    return default_arm();
  }
  const Constant* FindEnumerator(uint32_t value) const {
    for (const Constant* enumerator : enumerators) {
      if (static_cast<uint32_t>(enumerator->value.value_or(0)) == value) return enumerator;
    }
    return nullptr;
  }
  // Members, arms and the subject, without void ones.
  std::vector<Declaration*> Declarations() {
    std::vector<Declaration*> all = {&subject};
    for (Declaration& member : members) all.push_back(&member);
    for (Arm& arm : arms) all.push_back(&arm.member);
    std::erase_if(all, [](const Declaration* declaration) { return declaration->is_void(); });
    return all;
  }
};

// What `declaration` is once the typedefs that only rename are seen through.
inline const Declaration& Underlying(const Declaration& declaration) {
  const Declaration* at = &declaration;
  // The limit ends a cycle, which the resolver reports later.
  for (int depth = 0; depth <= kMaxNesting; ++depth) {
    if (at->shape != Shape::kSingle || at->type == nullptr) break;
    if (at->type->kind != Definition::kTypedef) break;
    at = &at->type->subject;
  }
  return *at;
}

// The enum, struct or union that `declaration` is exactly one of, or null.
inline Definition* SingleType(const Declaration& declaration) {
  const Declaration& underlying = Underlying(declaration);
  return underlying.shape == Shape::kSingle ? underlying.type : nullptr;
}

// The input files that become one header and one source file.
struct Module {
  std::string output;  // The path without an extension.
  std::vector<std::string> inputs;
  bool is_separate = false;  // It uses no other module.
  bool keeps_member_names = false;
};

// Its types are given by name, which is empty for void or a type that is built in.
struct Procedure {
  const Constant* program = nullptr;
  const Constant* version = nullptr;
  const Constant* number = nullptr;
  std::string arguments;
  std::string results;
};

// A pair of unions such as nfs_argop4 and nfs_resop4.
struct OperationSet {
  Definition* arguments = nullptr;
  Definition* results = nullptr;
};

// What a server must know of an operation, beyond its types.
struct OperationFacts {
  uint32_t minor_version = 0;
  std::optional<uint32_t> usual_size;  // Of a success, with its opcode.
  std::set<std::string> marks;         // The names of the directives that list it.
};

struct Attribute {
  enum Access : uint8_t { kGetOnly, kGetAndSet, kSetOnly };

  std::string name;  // time_modify
  uint32_t number = 0;
  const Definition* type = nullptr;
  Access access = kGetOnly;
  uint32_t minor_version = 0;
};

struct Model {
  std::string cpp_namespace;
  std::vector<Module> modules;  // Each may use those before it.
  std::deque<Definition> definitions;
  std::deque<Constant> constants;
  std::vector<Procedure> procedures;
  std::map<std::string, const Definition*> typedefs;  // The first of each name.
  std::map<std::string, Expression> header_macros;

  // From the resolver.
  std::map<std::string, Definition*> types_by_name;
  std::map<std::string, Constant*> constants_by_name;
  std::vector<Definition*> types;  // Each comes after those it uses.

  // From annotations. An output that is empty is not wanted.
  bool strip_prefixes = false;
  std::vector<std::string> words_to_keep;
  std::string schema_output;
  std::string operations_output;
  std::vector<OperationSet> operation_sets;
  std::map<const Constant*, OperationFacts> operation_facts;  // By opcode.
  std::string bodies_output;
  std::set<const Definition*> body_selectors;  // The enums whose bodies go there.
  std::string attributes_output;
  std::vector<Attribute> attributes;  // By ascending number.
};

}  // namespace nfsxdr::compiler

#endif  // NFSXDR_COMPILER_MODEL_H_
