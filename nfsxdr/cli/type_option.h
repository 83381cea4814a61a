// The --type option.

#ifndef NFSXDR_CLI_TYPE_OPTION_H_
#define NFSXDR_CLI_TYPE_OPTION_H_

#include <string>

#include "nfsxdr/schema/schema.h"

namespace nfsxdr::cli {

// The type that --type names. If there is none, complains, suggests near names and returns null.
const schema::Type* TypeOption(const std::string& name);

}  // namespace nfsxdr::cli

#endif  // NFSXDR_CLI_TYPE_OPTION_H_
