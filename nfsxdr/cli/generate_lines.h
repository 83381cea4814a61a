// The lines that `nfsxdr generate` prints: each is one JSON object and a newline. docs/command.md
// has the members.

#ifndef NFSXDR_CLI_GENERATE_LINES_H_
#define NFSXDR_CLI_GENERATE_LINES_H_

#include <string>

#include "nfsxdr/schema/schema.h"
#include "nfsxdr/testing/entropy.h"
#include "nfsxdr/testing/internal/damage.h"

namespace nfsxdr::cli {

std::string ValueLine(const schema::Type& type, internal::ByteSpan valid);
std::string DamageLine(const internal::DamagedEncoding& damaged);
// A file, a request, one valid READ_PLUS4res for it, and what a client must make of that.
std::string ScenarioLine(testing::Entropy& entropy);

}  // namespace nfsxdr::cli

#endif  // NFSXDR_CLI_GENERATE_LINES_H_
