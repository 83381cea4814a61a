// Holds the incremental parser, through its C form, to the result of landing the whole reply.
#ifndef TESTS_CLIENT_PARSER_CHECK_H_
#define TESTS_CLIENT_PARSER_CHECK_H_

#include <string>

#include "nfsxdr/testing/entropy.h"

namespace nfsxdr::testing {

// On a result that is often right, cut up anywhere. Returns a complaint, or nothing. `valid` says
// whether landing took it.
std::string CheckParser(Entropy& entropy, bool* valid = nullptr);

}  // namespace nfsxdr::testing

#endif  // TESTS_CLIENT_PARSER_CHECK_H_
