// Questions about schema types that every walk over them asks.

#ifndef NFSXDR_WALK_SHAPE_H_
#define NFSXDR_WALK_SHAPE_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "nfsxdr/schema/schema.h"

namespace nfsxdr::internal {

inline bool IsAggregate(const schema::Type& type) {
  return type.kind == schema::Kind::kStruct || type.kind == schema::Kind::kUnion;
}

// Like the library's errors, paths leave out the names of arms that are structs or unions.
inline std::string_view NameInPath(const schema::Field& arm) {
  return IsAggregate(*arm.type) ? std::string_view() : arm.name;
}

// The way from the outermost value to the current one.
class Path {
 public:
  // A step lasts as long as this object. An empty name adds nothing to the text.
  class Step {
   public:
    Step(Path& path, std::string_view name) : path_(path) {
      path.steps_.emplace_back().name = name;
    }
    Step(Path& path, size_t index) : path_(path) { path.steps_.emplace_back().index = index; }
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;
    ~Step() { path_.steps_.pop_back(); }

   private:
    Path& path_;
  };

  // For example "resarray[2].rpr_contents[7].d_data".
  std::string ToString() const {
    std::string text;
    for (const Entry& step : steps_) {
      if (step.index != kNoIndex) text.append("[").append(std::to_string(step.index)).append("]");
      if (!step.name.empty()) text.append(text.empty() ? "" : ".").append(step.name);
    }
    return text;
  }

 private:
  static constexpr size_t kNoIndex = static_cast<size_t>(-1);

  struct Entry {
    std::string_view name;
    size_t index = kNoIndex;
  };

  std::vector<Entry> steps_;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_WALK_SHAPE_H_
