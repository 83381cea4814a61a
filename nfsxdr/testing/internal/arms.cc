#include "nfsxdr/testing/internal/arms.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "nfsxdr/testing/internal/runnable.h"
#include "nfsxdr/walk/escape.h"

namespace nfsxdr::internal {
namespace {

using schema::Kind;
using schema::Type;
using testing::ArbitraryOptions;
using testing::ForcedArm;

// Values that the discriminant may have: all of an enum or a bool, and enough of an integer.
std::vector<uint32_t> ValuesOfDiscriminant(const Type& type) {
  const Type& discriminant = *type.fields[0].type;
  if (discriminant.kind == Kind::kBool) return {0, 1};
  std::vector<uint32_t> values;
  for (const schema::Enumerator& it : discriminant.enumerators) values.push_back(it.value);
  if (discriminant.kind == Kind::kEnum) return values;
  for (const schema::Arm& arm : type.arms) values.insert(values.end(), {arm.value, arm.value + 1});
  return values;
}

std::optional<uint32_t> DefaultArmOf(const Type& type, const ArbitraryOptions& options) {
  if (type.default_arm == nullptr || HasForcedArm(type, options)) return std::nullopt;
  for (const uint32_t value : ValuesOfDiscriminant(type)) {
    if (schema::FindArm(type, value) == type.default_arm && !IsExcluded(type, value, options)) {
      return value;
    }
  }
  return std::nullopt;
}

class WayFinder {
 public:
  explicit WayFinder(const ArbitraryOptions& options) : options_(options) {}

  std::vector<std::vector<ForcedArm>> Run(const Type& type) {
    if (!Visit(&type)) ways_.emplace_back();
    return std::move(ways_);
  }

 private:
  // Returns whether it met a union.
  bool Visit(const Type* type) {
    if (type == nullptr) return false;
    if (type->kind != Kind::kUnion) {
      bool met = Visit(type->element);
      for (const schema::Field& field : type->fields) met = Visit(field.type) || met;
      return met;
    }
    std::vector<uint32_t> arms = AllowedArms(*type, options_, options_.minor_version);
    const std::optional<uint32_t> other = DefaultArmOf(*type, options_);
    if (other && arms.back() != *other) arms.push_back(*other);
    for (const uint32_t arm : arms) {
      way_.push_back({type, arm});
      if (!Visit(schema::FindArm(*type, arm)->type)) ways_.push_back(way_);
      way_.pop_back();
    }
    return true;
  }

  const ArbitraryOptions& options_;
  std::vector<ForcedArm> way_;
  std::vector<std::vector<ForcedArm>> ways_;
};

bool IsSameName(std::string_view a, std::string_view b) {
  const auto upper = [](char c) { return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c; };
  return a.size() == b.size() && std::ranges::equal(a, b, {}, upper, upper);
}

std::optional<uint32_t> ArmCalled(const Type& type, std::string_view name) {
  static constexpr schema::Enumerator kBools[] = {{.name = "FALSE", .value = 0},
                                                  {.name = "TRUE", .value = 1}};
  const Type& of = *type.fields[0].type;
  for (const schema::Enumerator& known : of.kind == Kind::kBool ? kBools : of.enumerators) {
    const bool matches = IsSameName(known.name, name) ||
                         (known.name.starts_with("OP_") && IsSameName(known.name.substr(3), name));
    if (matches && schema::FindArm(type, known.value) != nullptr) return known.value;
  }
  return std::nullopt;
}

std::string AddArmByName(const Type& type, std::string_view text, bool excluded,
                         ArbitraryOptions& options) {
  const size_t colon = text.find(':');
  const bool names_union = colon != std::string_view::npos;
  const Type* only = names_union ? schema::FindType(text.substr(0, colon)) : nullptr;
  if (names_union && (only == nullptr || only->kind != Kind::kUnion)) {
    return std::string("no union is called ").append(QuoteStart(text.substr(0, colon)));
  }
  const std::string_view name = names_union ? text.substr(colon + 1) : text;
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
  const bool is_number = names_union && error == std::errc() && end == name.data() + name.size();

  std::vector<const Type*> found;
  AnyUnionIn(&type, [&](const Type& inner) {
    const auto is_this = [&](const Type* other) { return IsSameUnion(inner, *other); };
    if ((names_union && !is_this(only)) || std::ranges::any_of(found, is_this)) return false;
    if (const std::optional<uint32_t> arm = is_number ? number : ArmCalled(inner, name)) {
      options.arms.push_back({&inner, *arm, excluded});
      found.push_back(&inner);
    }
    return false;
  });
  if (!found.empty()) return {};
  return std::string("no union in ")
      .append(type.name)
      .append(" has the arm ")
      .append(QuoteStart(text));
}

std::string AddArmsByName(const Type& type, std::string_view list, bool excluded,
                          ArbitraryOptions& options) {
  constexpr std::string_view kSeparators = ", \t\r\n";
  for (size_t begin = list.find_first_not_of(kSeparators); begin != std::string_view::npos;) {
    const size_t end = list.find_first_of(kSeparators, begin);
    std::string fault = AddArmByName(type, list.substr(begin, end - begin), excluded, options);
    if (!fault.empty()) return fault;
    begin = list.find_first_not_of(kSeparators, end);
  }
  return {};
}

}  // namespace

bool AnyUnionIn(const Type* type, const std::function<bool(const Type&)>& test) {
  if (type == nullptr) return false;
  const auto in_field = [&](const schema::Field& field) { return AnyUnionIn(field.type, test); };
  if (type->kind != Kind::kUnion) {
    return AnyUnionIn(type->element, test) || std::ranges::any_of(type->fields, in_field);
  }
  return test(*type) || (type->default_arm != nullptr && in_field(*type->default_arm)) ||
         std::ranges::any_of(type->arms, in_field, &schema::Arm::field);
}

bool HasForcedArm(const Type& type, const ArbitraryOptions& options) {
  return std::ranges::any_of(options.arms, [&](const ForcedArm& arm) {
    return !arm.excluded && IsSameUnion(type, *arm.type);
  });
}

bool IsExcluded(const Type& type, uint32_t discriminant, const ArbitraryOptions& options) {
  return std::ranges::any_of(options.arms, [&](const ForcedArm& arm) {
    return arm.excluded && arm.discriminant == discriminant && IsSameUnion(type, *arm.type);
  });
}

std::vector<uint32_t> AllowedArms(const Type& type, const ArbitraryOptions& options,
                                  std::optional<uint32_t> minor_version) {
  std::vector<uint32_t> arms;
  for (const ForcedArm& arm : options.arms) {
    if (!arm.excluded && IsSameUnion(type, *arm.type)) arms.push_back(arm.discriminant);
  }
  if (arms.empty()) {
    for (const schema::Arm& arm : type.arms) arms.push_back(arm.value);
  }
  std::erase_if(arms, [&](uint32_t arm) { return IsExcluded(type, arm, options); });
  if (arms.empty()) {
    if (const std::optional<uint32_t> other = DefaultArmOf(type, options)) arms.push_back(*other);
  }
  const auto is_lacking = [&](uint32_t arm) {
    return !IsInMinorVersion(type, arm, *minor_version);
  };
  if (minor_version && !std::ranges::all_of(arms, is_lacking)) std::erase_if(arms, is_lacking);
  return arms;
}

std::string FaultOfTypeName(std::string_view name) {
  const Type* type = schema::FindType(name);
  if (type == nullptr) {
    return std::string("no type is called ")
        .append(QuoteStart(name))
        .append("; use a name from the RFCs, such as COMPOUND4args");
  }
  // The schema's node lacks the link that other codecs give it.
  if (type->link.empty()) return {};
  return std::string(name).append(" is the node of a list; use a type that holds the list");
}

std::string FaultOfOptions(const Type& type, const ArbitraryOptions& options) {
  for (const ForcedArm& arm : options.arms) {
    if (arm.type == nullptr || schema::FindArm(*arm.type, arm.discriminant) == nullptr) {
      return std::string("the union has no arm for ").append(std::to_string(arm.discriminant));
    }
  }
  if (options.minor_version > kLatestMinorVersion) return "the minor version must be 0, 1 or 2";
  const bool in_one_version = options.minor_version && OperationsToRun(type, options) != nullptr;
  for (const ForcedArm& arm : options.arms) {
    const std::vector<uint32_t> left = AllowedArms(*arm.type, options, options.minor_version);
    if (left.empty()) return std::string("no arm of ").append(arm.type->name).append(" is left");
    const uint32_t needed = arm.excluded ? left[0] : arm.discriminant;
    if (in_one_version && !IsInMinorVersion(*arm.type, needed, *options.minor_version)) {
      return std::string("a server of minor version ")
          .append(std::to_string(*options.minor_version))
          .append(" does not run ")
          .append(NameOfArm(*arm.type, needed));
    }
  }
  return {};
}

std::vector<ArbitraryOptions> EveryWayThrough(const Type& type, const ArbitraryOptions& options) {
  std::vector<ArbitraryOptions> all;
  for (const std::vector<ForcedArm>& way : WayFinder(options).Run(type)) {
    ArbitraryOptions& next = all.emplace_back(options);
    next.runnable = options.runnable.value_or(true);
    for (const ForcedArm& step : way) {
      std::erase_if(next.arms, [&](const ForcedArm& arm) {
        return !arm.excluded && IsSameUnion(*step.type, *arm.type);
      });
      next.arms.push_back(step);
    }
  }
  return all;
}

std::string NameOfArm(const Type& type, uint32_t discriminant) {
  const Type& of = *type.fields[0].type;
  if (of.kind == Kind::kBool) return discriminant != 0 ? "TRUE" : "FALSE";
  const std::string_view name = schema::EnumeratorName(of, static_cast<int32_t>(discriminant));
  return name.empty() ? std::to_string(discriminant) : std::string(name);
}

std::string RestrictArms(const Type& type, std::string_view only, std::string_view exclude,
                         ArbitraryOptions& options) {
  std::string fault = AddArmsByName(type, only, false, options);
  if (fault.empty()) fault = AddArmsByName(type, exclude, true, options);
  return fault.empty() ? FaultOfOptions(type, options) : fault;
}

}  // namespace nfsxdr::internal
