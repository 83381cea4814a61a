#include "nfsxdr/schema/schema.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

namespace nfsxdr::schema {

const Type* FindType(std::string_view name) {
  const std::span<const Type* const> types = Types();
  const auto found =
      std::lower_bound(types.begin(), types.end(), name,
                       [](const Type* type, std::string_view key) { return type->name < key; });
  return found != types.end() && (*found)->name == name ? *found : nullptr;
}

std::span<const BodyCase> Attributes() { return FindType("fattr4")->fields.back().body->cases; }

const Field* FindArm(const Type& type, uint32_t discriminant) {
  for (const Arm& arm : type.arms) {
    if (arm.value == discriminant) return &arm.field;
  }
  return type.default_arm;
}

std::string_view EnumeratorName(const Type& type, int32_t value) {
  for (const Enumerator& enumerator : type.enumerators) {
    if (enumerator.value == value) return enumerator.name;
  }
  return {};
}

const BodyCase* FindCase(const Body& body, uint32_t value) {
  for (const BodyCase& body_case : body.cases) {
    if (body_case.value == value) return &body_case;
  }
  return nullptr;
}

}  // namespace nfsxdr::schema
