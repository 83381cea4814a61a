// Runs each of the library's ways to encode file data through one arbitrary scenario and geometry.
#ifndef TESTS_KIT_READ_PROPERTIES_H_
#define TESTS_KIT_READ_PROPERTIES_H_

#include <string>

#include "nfsxdr/testing/entropy.h"

namespace nfsxdr::testing {

// Each returns what went wrong and with what input, or nothing.
std::string CheckReadPlusBuilder(Entropy& entropy);
std::string CheckEncodeReadPlus(Entropy& entropy);
std::string CheckSegmentWriter(Entropy& entropy);
std::string CheckRead(Entropy& entropy);
std::string CheckWrite(Entropy& entropy);
// The client's side, on any valid reply and on damaged ones.
std::string CheckLanding(Entropy& entropy);

}  // namespace nfsxdr::testing

#endif  // TESTS_KIT_READ_PROPERTIES_H_
