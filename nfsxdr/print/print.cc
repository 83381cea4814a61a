#include "nfsxdr/print/print.h"

#include "nfsxdr/walk/text_writer.h"
#include "nfsxdr/walk/walker.h"

namespace nfsxdr {

std::string Print(const schema::Type& type, const Bytes& encoding) {
  std::string text;
  internal::TextWriter writer(text);
  const std::string flat = ToString(encoding);
  const internal::WalkResult result =
      internal::WalkAll(type, {}, internal::AsBytes(flat), 0, writer);
  if (result.error) text.append("error: ").append(result.error->ToString()).append("\n");
  return text;
}

}  // namespace nfsxdr
