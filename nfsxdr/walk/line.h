// The inner step of both writers, which a large capture takes millions of times.

#ifndef NFSXDR_WALK_LINE_H_
#define NFSXDR_WALK_LINE_H_

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>

namespace nfsxdr::internal {

// Appends `indent` spaces and then the parts, and grows `out` only once.
inline void AppendIndented(std::string& out, size_t indent,
                           std::initializer_list<std::string_view> parts) {
  size_t size = indent;
  for (const std::string_view part : parts) size += part.size();
  out.append(size, ' ');
  char* to = out.data() + out.size() - size + indent;
  for (const std::string_view part : parts) {
    // Most lines have a part of one character, which is not worth a call of memmove.
    if (part.size() == 1) {
      *to++ = part[0];
    } else {
      to = std::copy(part.begin(), part.end(), to);
    }
  }
}

// An integer's digits, on the stack.
class Digits {
 public:
  template <class Integer>
  explicit Digits(Integer value, int base = 10)
      : size_(std::to_chars(text_, std::end(text_), value, base).ptr - text_) {}

  std::string_view text() const { return {text_, size_}; }

 private:
  char text_[24];  // 64 bits in octal take 22.
  size_t size_;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_WALK_LINE_H_
