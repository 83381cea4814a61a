// nfsxdr get, put, ls and holes

#ifndef NFSXDR_CLI_TRANSFER_H_
#define NFSXDR_CLI_TRANSFER_H_

#include "nfsxdr/transfer/commands.h"

namespace nfsxdr::cli {

struct GetOptions : transfer::Options {};
struct PutOptions : transfer::Options {};
struct ListOptions : transfer::Options {};
struct HolesOptions : transfer::Options {};

// Each returns an exit code.
int Get(const GetOptions& options);
int Put(const PutOptions& options);
int ListFiles(const ListOptions& options);
int Holes(const HolesOptions& options);

}  // namespace nfsxdr::cli

#endif  // NFSXDR_CLI_TRANSFER_H_
