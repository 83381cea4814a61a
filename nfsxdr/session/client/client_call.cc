#include "nfsxdr/session/client/client_call.h"

namespace nfsxdr {

ClientCall::Effect ClientCall::EffectOf(NfsOpnum4 operation) {
  switch (operation) {
    case NfsOpnum4::kAccess:
    case NfsOpnum4::kCommit:
    case NfsOpnum4::kGetattr:
    case NfsOpnum4::kGetdeviceinfo:
    case NfsOpnum4::kGetfh:
    case NfsOpnum4::kGetxattr:
    case NfsOpnum4::kListxattrs:
    case NfsOpnum4::kLockt:
    case NfsOpnum4::kLookup:
    case NfsOpnum4::kLookupp:
    case NfsOpnum4::kNverify:
    case NfsOpnum4::kPutfh:
    case NfsOpnum4::kPutpubfh:
    case NfsOpnum4::kPutrootfh:
    case NfsOpnum4::kRead:
    case NfsOpnum4::kReadPlus:
    case NfsOpnum4::kReaddir:
    case NfsOpnum4::kReadlink:
    case NfsOpnum4::kRestorefh:
    case NfsOpnum4::kSavefh:
    case NfsOpnum4::kSecinfo:
    case NfsOpnum4::kSecinfoNoName:
    case NfsOpnum4::kSeek:
    case NfsOpnum4::kSequence:
    case NfsOpnum4::kTestStateid:
    case NfsOpnum4::kVerify:
      return Effect::kNone;
    default:
      return Effect::kOnce;
  }
}

}  // namespace nfsxdr
