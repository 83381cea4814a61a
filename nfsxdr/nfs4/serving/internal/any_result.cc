// Answers with a result whose type is known only at run time. It is a file of its own because it
// holds the encoders of all results, which a program that does not ask for it need not link.
#include "nfsxdr/nfs4/serving/compound_server.h"

namespace nfsxdr::internal {

template <class Program>
void BasicCompoundServer<Program>::ReplyErased(const void* result) {
  const auto reply = [&]<class Args>(OpTag<Args>) {
    ReplyUnchanged(*static_cast<const typename OpTraits<Args>::Res*>(result));
  };
  VisitOpcode(op_.argop(), reply, [&] { Fail(Nfsstat4::kServerfault); });
}

template <class Program>
void BasicCompoundServer<Program>::ReplyWithUnion(const typename Program::ResOp& result) {
  if (result.resop() != op_.argop()) return ReplyWithWrongType();
  const auto reply = [&]<class Args>(OpTag<Args>) {
    ReplyErased((result.*OpTraits<Args>::kResult)());
  };
  VisitOpcode(result.resop(), reply, [&] { ReplyWithWrongType(); });
}

template void BasicCompoundServer<Nfs4Program>::ReplyErased(const void*);
template void BasicCompoundServer<CallbackProgram>::ReplyErased(const void*);
template void BasicCompoundServer<Nfs4Program>::ReplyWithUnion(const NfsResop4&);
template void BasicCompoundServer<CallbackProgram>::ReplyWithUnion(const NfsCbResop4&);

}  // namespace nfsxdr::internal
