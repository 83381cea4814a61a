#include "nfsxdr/cli/text_encoding.h"

#include <iconv.h>

namespace nfsxdr::cli {
namespace {

// Hex and JSON begin with ASCII, so a NUL beside the first character also means UTF-16.
const char* Utf16Flavour(std::string_view file) {
  if (file.size() < 2) return nullptr;
  if (file.starts_with("\xff\xfe") || (file[0] > '\0' && file[1] == '\0')) return "UTF-16LE";
  if (file.starts_with("\xfe\xff") || (file[0] == '\0' && file[1] > '\0')) return "UTF-16BE";
  return nullptr;
}

absl::StatusOr<std::string> Convert(std::string file, const char* from) {
  iconv_t converter = iconv_open("UTF-8", from);
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return absl::UnimplementedError("this system cannot read UTF-16; save the file as UTF-8");
  }
  std::string text(file.size() * 2, '\0');
  char* in = file.data();
  char* out = text.data();
  size_t in_left = file.size();
  size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left != 0) return absl::InvalidArgumentError("this is not text in UTF-8 or UTF-16");
  text.resize(text.size() - out_left);
  return text;
}

}  // namespace

absl::StatusOr<std::string> ToUtf8(std::string_view file) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  absl::StatusOr<std::string> text = std::string(file);
  if (const char* flavour = Utf16Flavour(file)) text = Convert(*std::move(text), flavour);
  if (text.ok() && text->starts_with(kByteOrderMark)) text->erase(0, kByteOrderMark.size());
  return text;
}

}  // namespace nfsxdr::cli
