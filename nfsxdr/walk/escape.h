// Makes bytes from the wire safe to show on a terminal.

#ifndef NFSXDR_WALK_ESCAPE_H_
#define NFSXDR_WALK_ESCAPE_H_

#include <string>
#include <string_view>

#include "nfsxdr/walk/wire.h"

namespace nfsxdr::internal {

// Two lower-case digits for each byte.
std::string ToHex(ByteSpan bytes);
void AppendHex(std::string& out, ByteSpan bytes);

// Whether it is printable ASCII that needs no escape between double quotes.
bool IsPlain(std::string_view text);

// Strictly: no surrogates and no overlong forms.
bool IsUtf8(std::string_view text);

// Printable(), in double quotes, with a backslash before each quote and backslash.
std::string Quote(std::string_view text);

// The same, for a user's mistake in an error message: cut off after 60 bytes.
std::string QuoteStart(std::string_view text);

}  // namespace nfsxdr::internal

#endif  // NFSXDR_WALK_ESCAPE_H_
