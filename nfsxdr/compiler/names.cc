#include "nfsxdr/compiler/names.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "nfsxdr/compiler/model.h"

namespace nfsxdr::compiler {
namespace {

// Keywords, macros of common C libraries, and names that generated code uses unqualified.
constexpr std::string_view kReserved =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default delete do double dynamic_cast else enum explicit export"
    " extern false float for friend goto if inline int long mutable namespace new noexcept not"
    " not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " return short signed sizeof static static_assert static_cast struct switch template this"
    " thread_local throw true try typedef typeid typename typeof union unsigned using virtual void"
    " volatile wchar_t while xor xor_eq"
    " assert d_fileno errno h_addr h_errno i386 linux mips offsetof s6_addr sa_handler sa_sigaction"
    " sched_priority si_addr si_pid si_status si_uid si_value sparc st_atime st_ctime st_mtime"
    " stderr stdin stdout sun unix"
    " int32_t int64_t std uint32_t uint64_t ";

bool IsReserved(const std::string& name) {
  return kReserved.find(" " + name + " ") != std::string_view::npos;
}

// In lower case. A word ends at '_', where lower case meets upper, and in "READ4|args".
std::vector<std::string> WordsOf(const std::string& name) {
  std::vector<std::string> words;
  char previous = '_';
  char last_letter = '_';
  for (const char c : name) {
    const bool starts_word = previous == '_' ||
                             (absl::ascii_isupper(c) && absl::ascii_islower(last_letter)) ||
                             (absl::ascii_islower(c) && absl::ascii_isupper(last_letter) &&
                              absl::ascii_isdigit(previous));
    if (c != '_' && starts_word) words.emplace_back();
    if (c != '_') words.back() += absl::ascii_tolower(c);
    if (!absl::ascii_isdigit(c)) last_letter = c;
    previous = c;
  }
  if (words.empty() || absl::ascii_isdigit(words[0][0])) words.insert(words.begin(), "x");
  return words;
}

// Hands out names, adding '_' and then a number to one that is reserved or taken.
class Scope {
 public:
  explicit Scope(std::set<std::string> taken = {}) : taken_(std::move(taken)) {}

  std::string Claim(const std::string& wanted) {
    const std::string stem = wanted.ends_with('_') ? wanted : wanted + "_";
    std::string name = wanted;
    while (IsReserved(name) || !taken_.insert(name).second) {
      const int attempt = ++attempts_[stem];
      name = attempt == 1 ? stem : stem + std::to_string(attempt);
    }
    return name;
  }

  // Prefers the name that an annotation has put there.
  void Assign(std::string& cpp_name, const std::string& derived) {
    cpp_name = Claim(cpp_name.empty() ? derived : cpp_name);
  }

 private:
  std::set<std::string> taken_;
  std::map<std::string, int> attempts_;
};

// Leaves the name whole unless what remains starts with a letter.
std::string WithoutPrefix(const std::string& name, const std::string& prefix) {
  const bool strips = name.starts_with(prefix) && absl::ascii_isalpha(name[prefix.size()]);
  return strips ? name.substr(prefix.size()) : name;
}

// The whole words that every enumerator starts with.
std::string CommonPrefix(const Definition& type) {
  std::string prefix = type.enumerators[0]->name;
  for (const Constant* enumerator : type.enumerators) {
    while (!enumerator->name.starts_with(prefix)) prefix.pop_back();
  }
  return prefix.substr(0, prefix.rfind('_') + 1);
}

class Namer {
 public:
  explicit Namer(Model& model) : model_(model) {}

  void Run() {
    // Two functions come with enums.
    const bool has_enums =
        std::any_of(model_.types.begin(), model_.types.end(),
                    [](const Definition* type) { return type->kind == Definition::kEnum; });
    Scope globals = has_enums ? Scope({"IsDeclared", "Name"}) : Scope();
    for (Constant& constant : model_.constants) {
      if (constant.enumeration != nullptr) continue;
      if (model_.constants_by_name.at(constant.name) != &constant) continue;
      globals.Assign(constant.cpp_name, "k" + CamelCase(constant.name));
    }
    for (Definition& type : model_.definitions) {
      globals.Assign(type.cpp_name, CamelCase(type.name));
      if (type.kind == Definition::kEnum) NameEnumerators(type);
    }
    for (Definition& type : model_.definitions) {
      Scope scope({type.cpp_name});
      for (Declaration& member : type.members)
        scope.Assign(member.cpp_name, MemberName(type, member));
      if (type.kind == Definition::kUnion) NameUnion(type, scope);
    }
  }

 private:
  void NameEnumerators(Definition& type) const {
    if (type.prefixes.empty() && model_.strip_prefixes) type.prefixes = {CommonPrefix(type)};
    Scope scope;
    for (Constant* enumerator : type.enumerators) {
      std::string name = enumerator->name;
      for (const std::string& prefix : type.prefixes) {
        if (name == enumerator->name) name = WithoutPrefix(name, prefix);
      }
      scope.Assign(enumerator->cpp_name, "k" + CamelCase(name));
    }
  }

  std::string MemberName(const Definition& type, const Declaration& member) const {
    if (!member.cpp_name.empty()) return member.cpp_name;
    const std::string first_word = member.name.substr(0, member.name.find('_'));
    const std::vector<std::string>& kept = model_.words_to_keep;
    const bool strips = model_.strip_prefixes && !model_.modules[type.module].keeps_member_names &&
                        std::find(kept.begin(), kept.end(), first_word) == kept.end();
    return SnakeCase(strips ? WithoutPrefix(member.name, first_word + "_") : member.name);
  }

  // Empty for a number, TRUE or FALSE, which say less than the name of their arm does.
  static std::string LabelName(const Label& label) {
    if (label.constant == nullptr || label.constant->cpp_name.empty()) return "";
    return WithoutPrefix(label.constant->cpp_name, "k");
  }

  static std::string NumberInName(const Definition& type, const Label& label) {
    const bool is_negative =
        Underlying(type.subject).base == Base::kInt32 && static_cast<int32_t>(label.value) < 0;
    return is_negative ? "Minus" + std::to_string(-label.value) : std::to_string(label.value);
  }

  bool IsOperationUnion(const Definition& type) const {
    return std::any_of(
        model_.operation_sets.begin(), model_.operation_sets.end(),
        [&](const OperationSet& set) { return set.arguments == &type || set.results == &type; });
  }

  void NameUnion(Definition& type, Scope& scope) const {
    const std::string discriminant = MemberName(type, type.subject);
    type.subject.cpp_name = scope.Claim(discriminant);
    type.subject_storage = scope.Claim(discriminant + "_");
    for (Arm& arm : type.arms) {
      if (arm.member.is_void()) continue;
      const std::string name = IsOperationUnion(type) && !arm.is_default()
                                   ? SnakeCase(LabelName(arm.labels[0]))
                                   : MemberName(type, arm.member);
      arm.getter = scope.Claim("if_" + name);
      arm.storage = scope.Claim(name + "_");
      for (Label& label : arm.labels) {
        std::string factory = LabelName(label);
        if (factory.empty()) {
          factory = CamelCase(name) + (arm.labels.size() > 1 ? NumberInName(type, label) : "");
        }
        label.factory = scope.Claim(factory);
        label.emplacer = scope.Claim("emplace_" + SnakeCase(factory));
      }
    }
  }

  Model& model_;
};

}  // namespace

std::string CamelCase(const std::string& name) {
  std::vector<std::string> words = WordsOf(name);
  for (std::string& word : words) word[0] = absl::ascii_toupper(word[0]);
  return absl::StrJoin(words, "");
}

std::string SnakeCase(const std::string& name) { return absl::StrJoin(WordsOf(name), "_"); }

bool IsIdentifier(const std::string& name) {
  const auto is_word_character = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  return !name.empty() && absl::ascii_isalpha(name[0]) && !IsReserved(name) &&
         std::all_of(name.begin(), name.end(), is_word_character);
}

void AssignNames(Model& model) { Namer(model).Run(); }

}  // namespace nfsxdr::compiler
