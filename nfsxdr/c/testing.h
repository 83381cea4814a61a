// The test kit for C: valid values of any type, the round-trip check, and READ_PLUS scenarios for
// the oracle. Link nfsxdr-testing-c, or the static nfsxdr-testing. Unlike the rest of the C API,
// these functions use the heap, and end the program if it runs out.
#ifndef NFSXDR_C_TESTING_H_
#define NFSXDR_C_TESTING_H_

#include "nfsxdr/c/base.h"
#include "nfsxdr/c/oracle.h"

#ifdef __cplusplus
extern "C" {
#endif

// The source of all choices. The same seed or input gives the same choices on every platform. A
// copy goes on from the same place.
typedef struct nfsxdr_entropy {
  NFSXDR_OPAQUE(64);
} nfsxdr_entropy;

// Returns a source that makes its choices from a seed, and never runs out.
nfsxdr_entropy nfsxdr_entropy_from_seed(uint64_t seed);
// Returns a source that borrows a fuzzer's input, which may be empty. Once that is used up, each
// choice is the smallest.
nfsxdr_entropy nfsxdr_entropy_from_input(const uint8_t* data, size_t size);

// Values for nfsxdr_values.flags.
enum {
  // COMPOUNDs with any minor version and operations in any order, not only those a server runs.
  NFSXDR_ANY_COMPOUND = 1,
  NFSXDR_MINOR_VERSION_0 = 2,  // COMPOUNDs that a server of NFSv4.0 runs.
  NFSXDR_MINOR_VERSION_1 = 4,  // Those of NFSv4.1.
  NFSXDR_MINOR_VERSION_2 = 8   // Those of NFSv4.2.
};

// Which values to make. A function that takes it accepts NULL for the defaults.
typedef struct nfsxdr_values {
  // The arms of unions to choose from, such as "OPEN,READ" or "createhow4:GUARDED4"; or NULL.
  const char* only;
  // The arms to leave out, in the same form; or NULL.
  const char* exclude;
  uint32_t max_elements;  // The most in each list; 0 for 3.
  uint32_t max_bytes;     // The most in each opaque or string; 0 for 24.
  uint32_t flags;         // 0, NFSXDR_ANY_COMPOUND or one NFSXDR_MINOR_VERSION_*.
  uint64_t reserved[4];   // Must be zero.
} nfsxdr_values;

// Encodes an arbitrary value of the type that the RFCs call `type`, such as "COMPOUND4args", and
// returns its size. Returns 0 with NFSXDR_MISUSE for an unknown name or impossible options, and
// with NFSXDR_NO_ROOM if the value is longer than `capacity`; `to` is then untouched. `error` may
// be NULL.
size_t nfsxdr_generate(const char* type, nfsxdr_entropy* entropy, const nfsxdr_values* values,
                       void* to, size_t capacity, nfsxdr_error* error);

// Decodes `in`, encodes the value into `out`, and returns the number of bytes, or 0 if either step
// fails. `capacity` is more than twice `size`. Both buffers last for the call.
typedef size_t nfsxdr_recoder(void* context, const void* in, size_t size, void* out,
                              size_t capacity);

// Whether `recode` gives back the bytes of every operation and arm of `type`. If not, prints the
// smallest input that fails, or what is wrong with the arguments, to standard error.
bool nfsxdr_check_round_trip(const char* type, nfsxdr_recoder* recode, void* context, uint64_t seed,
                             const nfsxdr_values* values);

// A sparse file, a request and a budget, on storage that may read short, fail, or change between
// two calls. Use a new one for each reply.
typedef struct nfsxdr_scenario nfsxdr_scenario;

// Flags for nfsxdr_scenario_new(). Each turns one kind of trouble off.
enum {
  NFSXDR_NO_TIGHT_BUDGETS = 1,  // The budget holds any right reply.
  NFSXDR_NO_SHORT_READS = 2,    // A read stops only at the end of the file.
  NFSXDR_NO_ERRORS = 4,         // No read fails.
  NFSXDR_NO_CHANGES = 8         // The file stays as it is.
};

// Returns an arbitrary scenario, never NULL. It borrows nothing.
nfsxdr_scenario* nfsxdr_scenario_new(nfsxdr_entropy* entropy, uint32_t flags);
// Frees a scenario. NULL does nothing.
void nfsxdr_scenario_free(nfsxdr_scenario* scenario);

// The READ_PLUS that an encoder is to answer.
typedef struct nfsxdr_scenario_request {
  uint64_t offset;  // Where the request starts.
  uint32_t count;   // The number of bytes requested; at most 128 KiB.
  uint32_t budget;  // The most bytes that the result may take, from its status on; at least 12.
} nfsxdr_scenario_request;

// Returns the scenario's request.
nfsxdr_scenario_request nfsxdr_scenario_get_request(const nfsxdr_scenario* scenario);

// Returns the file's size, as fstat() would.
uint64_t nfsxdr_scenario_size(nfsxdr_scenario* scenario);
// Returns the first offset of data from `offset` on. With none, returns the size, or `offset` if
// that is more.
uint64_t nfsxdr_scenario_seek_data(nfsxdr_scenario* scenario, uint64_t offset);
// Returns the first offset from `offset` on that is in a hole, or at or past the end.
uint64_t nfsxdr_scenario_seek_hole(nfsxdr_scenario* scenario, uint64_t offset);
// Reads as pread() would. Returns the number of bytes, which may be fewer than the file has, or -1
// for an I/O error.
int64_t nfsxdr_scenario_pread(nfsxdr_scenario* scenario, void* to, size_t count, uint64_t offset);

// For testing a client: returns a valid READ_PLUS4res for the request, whatever the budget. It
// lasts until the next such call, or until the scenario is freed.
struct iovec nfsxdr_scenario_result(nfsxdr_scenario* scenario, nfsxdr_entropy* entropy);

// Returns the facts for the oracle, under the strict rules. Call it after the encoder has run,
// since it takes in what the storage did. The facts borrow from the scenario.
nfsxdr_facts nfsxdr_scenario_facts(nfsxdr_scenario* scenario);

// If the verdict names a broken rule, prints it with the scenario to standard error, and aborts.
void nfsxdr_scenario_check_or_die(const nfsxdr_scenario* scenario, const nfsxdr_verdict* verdict);

#ifdef __cplusplus
}
#endif

#endif  // NFSXDR_C_TESTING_H_
