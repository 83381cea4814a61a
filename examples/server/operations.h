// The operations. Each writes the body of its success to `out`, or returns the error to send.
#ifndef EXAMPLES_SERVER_OPERATIONS_H_
#define EXAMPLES_SERVER_OPERATIONS_H_

#include <optional>

#include "examples/server/handler.h"
#include "examples/server/service.h"
#include "nfsxdr/nfs4/compound_server.h"
#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr::server {

// One COMPOUND, while it runs.
struct Request {
  struct Current {
    NodePtr node;
    std::optional<Stateid4> stateid{};  // RFC 5661 §16.2.3.1.2
  };

  // Not for the operations that may stand without SEQUENCE.
  Client& client() const { return channel.session->client(); }
  // Only for operations that need a current filehandle; the caller has checked for one.
  const Node& node() const { return *current.node; }
  bool at_last_operation() const {
    return compound.operation_index() + 1 == compound.operation_count();
  }

  Service& service;
  Ring& ring;
  Counters& counters;
  Channel& channel;
  CompoundServer& compound;
  Encoder& out;
  Current current{};
  Current saved{};
  std::optional<Slotid4> slot{};  // held until the reply is complete
  bool cache_reply = false;
  bool is_uncached_retry = false;
};

// session_operations.cc. Sequence() answers by itself.
void Sequence(Request& request, const Sequence4Args& args);
void ReleaseSlot(Request& request);
Nfsstat4 ExchangeId(Request& request, const ExchangeId4Args& args);
Nfsstat4 CreateSession(Request& request, const CreateSession4Args& args);
Nfsstat4 BindConnToSession(Request& request, const BindConnToSession4Args& args);

// lookup_operations.cc
Nfsstat4 Putfh(Request& request, const Putfh4Args& args);
Nfsstat4 Lookup(Request& request, const Lookup4Args& args);
Nfsstat4 Lookupp(Request& request);
Nfsstat4 Secinfo(Request& request, const Secinfo4Args& args);
Nfsstat4 SecinfoNoName(Request& request, SecinfoStyle4 style);
Nfsstat4 Access(Request& request, const Access4Args& args);
Nfsstat4 Getattr(Request& request, const Getattr4Args& args);
Nfsstat4 Readdir(Request& request, const Readdir4Args& args);
Nfsstat4 Readlink(Request& request);

// directory_operations.cc
Nfsstat4 Create(Request& request, const Create4Args& args);
Nfsstat4 Remove(Request& request, const Remove4Args& args);
Nfsstat4 Rename(Request& request, const Rename4Args& args);

// open_operations.cc
Nfsstat4 Open(Request& request, const Open4Args& args);
Nfsstat4 OpenDowngrade(Request& request, const OpenDowngrade4Args& args);
Nfsstat4 Close(Request& request, const Close4Args& args);
Nfsstat4 TestStateid(Request& request, const TestStateid4Args& args);
// Whether `stateid` allows I/O on the current file, which must be regular.
Nfsstat4 CheckStateid(Request& request, const Stateid4& stateid, bool to_write);
// The same, and the client's descriptor for the file.
Nfsstat4 FileForIo(Request& request, const Stateid4& stateid, bool to_write, OpenFilePtr& file);

// read_operations.cc
Nfsstat4 Read(Request& request, const Read4Args& args);
Nfsstat4 ReadPlus(Request& request, const ReadPlus4Args& args);
Nfsstat4 Seek(Request& request, const Seek4Args& args);

// write_operations.cc
Nfsstat4 Write(Request& request, const Write4Args& args);
Nfsstat4 Commit(Request& request, const Commit4Args& args);
Nfsstat4 Setattr(Request& request, const Setattr4Args& args);
Nfsstat4 Allocate(Request& request, const Allocate4Args& args);
Nfsstat4 Deallocate(Request& request, const Deallocate4Args& args);

// layout_operations.cc. Getdeviceinfo() answers by itself.
Nfsstat4 Layoutget(Request& request, const Layoutget4Args& args);
Nfsstat4 Layoutreturn(Request& request, const Layoutreturn4Args& args);
void Getdeviceinfo(Request& request, const Getdeviceinfo4Args& args);

// Writes a result's body. CompoundServer::EndResult() finds out whether it fitted.
template <class Body>
Nfsstat4 Succeed(Request& request, const Body& body) {
  request.out.Put(body);
  return Nfsstat4::kOk;
}

// Checks that the current file is a directory, and `component` a name that stays inside it.
inline Nfsstat4 NameInCurrent(const Request& request, const Bytes& component, std::string& name) {
  RETURN_IF_FAILED(RequireDirectory(request.node()));
  return ParseName(component, name);
}

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_OPERATIONS_H_
