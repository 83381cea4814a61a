// Checks of the pNFS arguments and results that a peer sends.
#ifndef NFSXDR_PNFS_RECEIPT_H_
#define NFSXDR_PNFS_RECEIPT_H_

#include <cstdint>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/pnfs/body.h"
#include "nfsxdr/pnfs/extents.h"
#include "nfsxdr/pnfs/layout_error.h"
#include "nfsxdr/proto/layouts.h"

namespace nfsxdr {

// For a client: checks that the segments of `result` follow one another and answer `request`, and
// for block and SCSI layouts their extents too. A layout for reading may end at `file_size`; with
// 0, anywhere. Returns the first rule that is broken.
LayoutError CheckLayoutGetResult(const Layoutget4Args& request, const Layoutget4Resok& result,
                                 uint64_t file_size, BlockGeometry geometry = {});

// For a server: checks a LAYOUTCOMMIT's range, its last write offset if there is one, and the body
// of a known type. Returns the first rule that is broken. Answer kXdr with NFS4ERR_BADXDR, and any
// other with NFS4ERR_INVAL.
LayoutError CheckLayoutCommit(const Layoutcommit4Args& request, BlockGeometry geometry = {});
// The same for the body of a LAYOUTRETURN.
LayoutError CheckLayoutReturn(const Layoutreturn4Args& request);

// The new size to put in the result of a checked LAYOUTCOMMIT. It has none, unless the last write
// offset makes the file grow.
Newsize4 SizeAfterCommit(const Layoutcommit4Args& request, uint64_t file_size);

// Calls `visit(FileRange)` for each entry of a block or SCSI commit list. If CheckLayoutCommit()
// finds a broken rule, it returns that and visits nothing.
template <class Visit>
LayoutError WalkCommitList(const Layoutcommit4Args& request, BlockGeometry geometry, Visit visit) {
  const LayoutError error = CheckLayoutCommit(request, geometry);
  if (!error.ok()) return error;
  const auto visit_all = [&](auto update) {
    if (!DecodeBody(request.layoutupdate, update).ok()) return;
    for (const auto& entry : update.commit_list) visit(FileRange{entry.file_offset, entry.length});
  };
  visit_all(PnfsBlockLayoutupdate4{});
  visit_all(PnfsScsiLayoutupdate4{});
  return {};
}

}  // namespace nfsxdr

#endif  // NFSXDR_PNFS_RECEIPT_H_
