#include "nfsxdr/compiler/analyzer.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "nfsxdr/compiler/model.h"
#include "nfsxdr/compiler/source.h"

namespace nfsxdr::compiler {
namespace {

uint64_t Capped(uint64_t size) { return std::min(size, kUnbounded); }
uint64_t Padded(uint64_t size) { return (size + 3) / 4 * 4; }

// The enum, struct or union that is one element of `declaration`, or null.
Definition* ElementType(const Declaration& declaration) {
  Definition* type = declaration.type;
  return type != nullptr && type->kind == Definition::kTypedef ? SingleType(type->subject) : type;
}

Layout ElementLayout(const Declaration& declaration) {
  switch (declaration.base) {
    case Base::kNamed:
      return declaration.type->layout;
    case Base::kVoid:
      return {};
    case Base::kInt64:
    case Base::kUint64:
    case Base::kDouble:
      return {.min = 8, .max = 8};
    case Base::kQuadruple:
      return {.min = 16, .max = 16};
    default:
      return {.min = 4, .max = 4, .any_bits_valid = declaration.base != Base::kBool};
  }
}

Layout LayoutOfType(const Definition& type) {
  if (type.kind == Definition::kTypedef) return LayoutOf(type.subject);
  if (type.kind == Definition::kEnum) return {.min = 4, .max = 4, .any_bits_valid = type.open};
  Layout layout;
  if (type.kind == Definition::kUnion) {
    layout = {.min = 4, .max = 4, .any_bits_valid = false, .comparable = false};
  }
  for (const Arm& arm : type.arms) {
    const Layout part = LayoutOf(arm.member);
    layout.max = std::max(layout.max, Capped(4 + part.max));
    layout.has_payload |= part.has_payload;
    layout.borrows |= part.borrows;
  }
  for (const Declaration& member : type.members) {
    const Layout part = LayoutOf(member);
    layout.min = Capped(layout.min + part.min);
    layout.max = Capped(layout.max + part.max);
    layout.any_bits_valid &= part.any_bits_valid;
    layout.has_payload |= part.has_payload;
    layout.borrows |= part.borrows;
    layout.comparable &= part.comparable;
  }
  return layout;
}

class Analyzer {
 public:
  Analyzer(Model& model, Diagnostics& diagnostics) : model_(model), diagnostics_(diagnostics) {}

  void Run() {
    // By index, because the backs of nodes and the heads of lists are appended on the way.
    for (size_t i = 0, count = model_.definitions.size(); i < count; ++i) {
      DetachLink(model_.definitions[i]);
    }
    for (size_t i = 0, count = model_.definitions.size(); i < count; ++i) {
      UseChains(model_.definitions[i]);
    }
    for (Definition& type : model_.definitions) Visit(type, type.location);
    // An inline codec gains nothing if its parts are calls.
    for (auto type = model_.types.rbegin(); type != model_.types.rend(); ++type) {
      if ((*type)->back != nullptr) (*type)->back->hot = (*type)->hot;
      for (const Declaration* part : (*type)->Declarations()) {
        if (part->type != nullptr) part->type->hot |= (*type)->hot;
      }
    }
  }

 private:
  void DetachLink(Definition& type) {
    const auto is_link = [&](const Declaration& member) {
      return Underlying(member).is_optional() && ElementType(Underlying(member)) == &type;
    };
    std::vector<Declaration>& members = type.members;
    auto link = std::find_if(members.begin(), members.end(), is_link);
    if (link == members.end()) return;
    type.link = std::move(*link);
    link = members.erase(link);
    if (link == members.end()) return;
    type.link_is_first = link == members.begin();
    if (type.link_is_first) return;
    // The wire keeps a node's two halves apart, so each is a type.
    type.back = &AddStruct(type, "_back");
    type.back->members.assign(link, members.end());
    members.erase(link, members.end());
  }

  Definition& AddStruct(const Definition& node, const std::string& suffix) {
    Definition& added = model_.definitions.emplace_back();
    added.name = node.name + suffix;
    while (!model_.types_by_name.emplace(added.name, &added).second) added.name += suffix;
    added.location = node.location;
    added.module = node.module;
    return added;
  }

  void UseChains(Definition& type) {
    for (Declaration* declaration : type.Declarations()) {
      Definition* node = ElementType(*declaration);
      if (node == nullptr || !node->link) continue;
      if (declaration->is_optional()) {
        declaration->shape = Shape::kChain;
        declaration->node = node;
      } else if (type.kind != Definition::kTypedef || declaration->shape != Shape::kSingle) {
        declaration->type = &HeadOf(*node, node->link->name);
      }
    }
  }

  // A node lacks its link, so a list that is held by value needs a type that has both.
  Definition& HeadOf(Definition& node, const std::string& link_name) {
    Definition*& head = heads_[&node];
    if (head != nullptr) return *head;
    head = &AddStruct(node, "_head");
    Declaration member;
    member.name = "first";
    member.location = node.location;
    member.base = Base::kNamed;
    member.type = &node;
    head->members = {member, member};
    head->members[1].name = link_name;
    head->members[1].shape = Shape::kChain;
    head->members[1].node = &node;
    if (node.link_is_first) std::swap(head->members[0], head->members[1]);
    if (node.back != nullptr) {
      member.name = "first_back";
      member.type = node.back;
      head->members.push_back(member);
    }
    return *head;
  }

  void Visit(Definition& type, const Location& use) {
    if (heights_.contains(&type) || !diagnostics_.ok()) return;
    if (visiting_.contains(&type)) {
      diagnostics_.Error(use, "'", type.name,
                         "' contains itself; the only recursion supported is a linked list, "
                         "of whose members one points to the next node");
      return;
    }
    visiting_.insert(&type);
    size_t height = 1;
    // What uses a node uses its back too.
    if (type.back != nullptr) {
      Visit(*type.back, use);
      if (!diagnostics_.ok()) return;
      height = heights_[type.back];
    }
    for (const Declaration* part : type.Declarations()) {
      if (part->type == nullptr || visiting_.size() > kMaxNesting) continue;
      Visit(*part->type, part->type_location);
      if (!diagnostics_.ok()) return;
      height = std::max(height, heights_[part->type] + 1);
    }
    if (std::max(height, visiting_.size()) > kMaxNesting) {
      diagnostics_.Error(type.location, "types nest deeper than ", kMaxNesting, " levels");
      return;
    }
    visiting_.erase(&type);
    heights_[&type] = height;
    type.layout = LayoutOfType(type);
    CheckSizes(type);
    if (type.kind == Definition::kUnion) CheckUnion(type);
    if (type.has_members_after_link() && !model_.schema_output.empty()) {
      diagnostics_.Error(type.location, "a schema cannot describe a list whose link is not last");
    }
    model_.types.push_back(&type);
  }

  void CheckSizes(Definition& type) {
    const auto check_fixed_size = [&](uint64_t size, const auto& item) {
      if (size <= kMaxFixedSize) return;
      diagnostics_.Error(item.location, "'", item.name, "' always takes more than ", kMaxFixedSize,
                         " bytes");
    };
    for (const Declaration* part : type.Declarations()) {
      check_fixed_size(LayoutOf(*part).min, *part);
      const bool is_array = part->shape == Shape::kFixed || part->shape == Shape::kVariable;
      if (is_array && ElementLayout(*part).min == 0) {
        diagnostics_.Error(part->location, "the elements of '", part->name, "' take no bytes");
      }
    }
    check_fixed_size(type.layout.min, type);
  }

  void CheckUnion(Definition& type) {
    const Declaration& discriminant = Underlying(type.subject);
    const Definition* enumeration = discriminant.type;
    const bool is_word = enumeration != nullptr ? enumeration->kind == Definition::kEnum
                                                : discriminant.base == Base::kInt32 ||
                                                      discriminant.base == Base::kUint32 ||
                                                      discriminant.base == Base::kBool;
    if (!is_word || discriminant.shape != Shape::kSingle) {
      diagnostics_.Error(type.subject.type_location,
                         "a discriminant must be an int, an unsigned int, a bool or an enum");
      return;
    }
    std::set<uint32_t> seen;
    for (Arm& arm : type.arms) {
      for (Label& label : arm.labels) {
        if (!seen.insert(label.value).second) {
          diagnostics_.Error(label.expression.location, "an earlier case has the same value");
        }
        if (discriminant.base == Base::kBool && label.value > 1) {
          diagnostics_.Error(label.expression.location, "this is not a value of bool");
        }
        if (enumeration != nullptr) UseEnumerator(*enumeration, label);
      }
    }
  }

  void UseEnumerator(const Definition& enumeration, Label& label) {
    if (label.constant != nullptr && label.constant->enumeration == &enumeration) return;
    label.constant = enumeration.FindEnumerator(label.value);
    if (label.constant == nullptr && !enumeration.open) {
      diagnostics_.Error(label.expression.location, "this is not a value of ", enumeration.name);
    }
  }

  Model& model_;
  Diagnostics& diagnostics_;
  std::map<const Definition*, Definition*> heads_;
  std::map<const Definition*, size_t> heights_;  // Of the types that are done.
  std::set<const Definition*> visiting_;
};

}  // namespace

Layout LayoutOf(const Declaration& declaration) {
  const uint64_t bound = declaration.shape == Shape::kOptional ? 1 : declaration.bound;
  if (declaration.is_bytes() && declaration.shape == Shape::kFixed) {
    return {.min = Padded(bound), .max = Padded(bound), .any_bits_valid = bound % 4 == 0};
  }
  if (declaration.is_bytes()) {
    return {.min = 4,
            .max = Capped(4 + Padded(bound)),
            .any_bits_valid = false,
            .has_payload = declaration.storage == Storage::kPayload,
            .borrows = declaration.storage != Storage::kSmall};
  }
  Layout layout = ElementLayout(declaration);
  if (declaration.shape == Shape::kSingle) return layout;
  layout.max = Capped(layout.max * bound);
  if (declaration.shape == Shape::kFixed) {
    layout.min = Capped(layout.min * bound);
    return layout;
  }
  layout.min = 4;
  layout.max = declaration.shape == Shape::kChain ? kUnbounded : Capped(4 + layout.max);
  layout.any_bits_valid = false;
  if (declaration.node != nullptr && declaration.node->back != nullptr) {
    layout.has_payload |= declaration.node->back->layout.has_payload;
  }
  const bool is_list = !declaration.is_optional() && declaration.storage != Storage::kBitmap;
  layout.comparable &= !is_list;
  layout.borrows |= is_list;
  return layout;
}

void Analyze(Model& model, Diagnostics& diagnostics) { Analyzer(model, diagnostics).Run(); }

}  // namespace nfsxdr::compiler
