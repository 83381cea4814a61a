// A libFuzzer mutator that knows the input's XDR type, and so keeps lengths, counts and unions in
// step with what follows them.
//
//   NFSXDR_DEFINE_MUTATOR(nfsxdr::Compound4Args)
//   NFSXDR_DEFINE_MUTATOR(nfsxdr::Compound4Args, .keep_valid = false)
#ifndef NFSXDR_TESTING_MUTATOR_H_
#define NFSXDR_TESTING_MUTATOR_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/schema/schema.h"
#include "nfsxdr/schema/type_of.h"
#include "nfsxdr/testing/arbitrary.h"

// libFuzzer's own mutator, which libFuzzer defines and has no header for.
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace nfsxdr::testing {

// How Mutate() changes an input.
struct MutatorOptions {
  // Changes plain bytes in place, and returns their new size. libFuzzer's own brings what it has
  // learnt from comparisons. May be null.
  size_t (*mutate_bytes)(uint8_t* data, size_t size, size_t max_size) = nullptr;
  // If false, one result in four is also damaged, to reach a decoder's error paths.
  bool keep_valid = true;
  // The options for each new value that is put in.
  ArbitraryOptions values{};
};

// Changes one value somewhere inside the `size` bytes at `data`, attribute lists and layout bodies
// included, or adds, repeats or removes an element. An input that is no valid `type` becomes an
// arbitrary one. `data` must have room for `max_size` bytes. Returns the new size, which is 0 if no
// value of the type is that short.
size_t Mutate(const schema::Type& type, uint8_t* data, size_t size, size_t max_size, uint64_t seed,
              const MutatorOptions& options = {});

}  // namespace nfsxdr::testing

// Makes libFuzzer mutate its inputs as encodings of `Type`. Write it once, outside any namespace.
// Further arguments set members of MutatorOptions. libFuzzer still sends an empty input, and its
// seeds, unchanged.
#define NFSXDR_DEFINE_MUTATOR(Type, ...)                                                           \
  extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,           \
                                            unsigned seed) {                                       \
    return ::nfsxdr::testing::Mutate(::nfsxdr::schema::TypeOf<Type>(), data, size, max_size, seed, \
                                     {.mutate_bytes = LLVMFuzzerMutate, __VA_ARGS__});             \
  }

#endif  // NFSXDR_TESTING_MUTATOR_H_
