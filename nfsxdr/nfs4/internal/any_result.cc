// Answers with a result whose type is known only at run time. It is a file of its own because it
// holds the encoders of all results, which a program that does not ask for it need not link.
#include "nfsxdr/nfs4/compound_server.h"

namespace nfsxdr::internal {

template <class Program>
void ReplyOutOfLine(BasicCompoundServer<Program>& server, const void* result) {
  VisitOpcode(
      server.op_.argop(),
      [&]<class Args>(OpTag<Args>) {
        server.ReplyUnchanged(*static_cast<const typename OpTraits<Args>::Res*>(result));
      },
      [&] { server.Fail(Nfsstat4::kServerfault); });
}

template <class Program>
void ReplyWithUnion(BasicCompoundServer<Program>& server, const typename Program::ResOp& result) {
  VisitOpcode(
      result.resop(),
      [&]<class Args>(OpTag<Args>) {
        if (result.resop() != server.op_.argop()) return server.ReplyWithWrongType();
        ReplyOutOfLine(server, (result.*OpTraits<Args>::kResult)());
      },
      [&] { server.ReplyWithWrongType(); });
}

template void ReplyOutOfLine(CompoundServer&, const void*);
template void ReplyOutOfLine(CallbackServer&, const void*);
template void ReplyWithUnion(CompoundServer&, const NfsResop4&);
template void ReplyWithUnion(CallbackServer&, const NfsCbResop4&);

}  // namespace nfsxdr::internal
