// What tshark and rpcgen's code make of the streams that sparse_copy saves, and the reverse.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/nfsxdr.h"
#include "tests/reference/reference.h"
#include "tests/support/example_output.h"
#include "tests/support/files.h"
#include "tests/support/subprocess.h"
#include "tests/support/tshark.h"

namespace nfsxdr::testing {
namespace {

struct Extent {
  uint64_t offset;
  uint64_t length;
  bool is_hole;

  bool operator==(const Extent&) const = default;
};

std::ostream& operator<<(std::ostream& out, const Extent& extent) {
  return out << (extent.is_hole ? "hole " : "data ") << extent.offset << "+" << extent.length;
}

using Replies = std::vector<std::vector<Extent>>;

constexpr uint64_t kKib = 1024;
constexpr uint32_t kReadSize = 32 * kKib;

// The second reply's hole overhangs its request, and the last data needs padding.
const Replies kReplies = {
    {{0, 4 * kKib, false}, {4 * kKib, 8 * kKib, true}, {12 * kKib, 20 * kKib, false}},
    {{32 * kKib, 992 * kKib, true}},
    {{1024 * kKib, 4 * kKib, false}, {1028 * kKib, 4 * kKib, true}, {1032 * kKib, 1001, false}},
};

class SavedStreams : public ::testing::Test {
 protected:
  void SetUp() override {
    for (const auto& reply : kReplies) {
      for (const Extent& extent : reply) {
        if (extent.is_hole) continue;
        std::string data(extent.length, '\0');
        for (size_t i = 0; i < data.size(); ++i) data[i] = static_cast<char>(1 + i % 251);
        WriteFileAt(dir / "src", extent.offset, data);
      }
    }
    contents = *ReadWholeFile(dir / "src");
  }

  void Save(const std::string& op) {
    report = RunProgram({"examples/sparse_copy", "--json", "--op=" + op, "--rsize=32K",
                         "--save=" + dir / "saved", dir / "src", dir / "dst"});
    ASSERT_TRUE(Succeeded(report));
    calls = *ReadWholeFile(dir / "saved.calls");
    replies = *ReadWholeFile(dir / "saved.replies");
  }

  Dissection DissectSaved(const std::vector<std::string>& fields) const {
    return Dissect(std::as_bytes(std::span(calls)), std::as_bytes(std::span(replies)), fields);
  }

  TempDirectory dir;
  std::string contents;
  ProgramResult report;
  std::string calls;
  std::string replies;
};

TEST_F(SavedStreams, TsharkSeesTheSameSegments) {
  if (!HaveTshark()) GTEST_SKIP() << "tshark is not installed";
  Save("read_plus");
  Dissection seen = DissectSaved(
      {"nfs.opcode", "nfs.content.type", "nfs.offset4", "nfs.length4", "nfs.read.data_length"});
  ASSERT_EQ(seen.error, "");
  EXPECT_EQ(seen.malformed, std::vector<std::string>{});

  Replies found;
  for (auto& [is_reply, fields] : seen.messages) {
    EXPECT_EQ(fields["nfs.opcode"], (std::vector<std::string>{"53", "22", "68"}));
    if (!is_reply) continue;
    std::vector<Extent>& reply = found.emplace_back();
    size_t holes = 0;
    for (const std::string& type : fields["nfs.content.type"]) {
      const std::string& length = type == "1"
                                      ? fields["nfs.length4"].at(holes++)
                                      : fields["nfs.read.data_length"].at(reply.size() - holes);
      reply.push_back(
          {std::stoull(fields["nfs.offset4"].at(reply.size())), std::stoull(length), type == "1"});
    }
  }
  EXPECT_EQ(found, kReplies);
  EXPECT_EQ(ReportedNumber(report, "data_segments"), 4);
  EXPECT_EQ(ReportedNumber(report, "hole_segments"), 3);
}

TEST_F(SavedStreams, TsharkSeesEveryByteOfRead) {
  if (!HaveTshark()) GTEST_SKIP() << "tshark is not installed";
  Save("read");
  Dissection seen = DissectSaved({"nfs.read.data_length"});
  ASSERT_EQ(seen.error, "");
  EXPECT_EQ(seen.malformed, std::vector<std::string>{});
  uint64_t bytes = 0;
  for (auto& [is_reply, fields] : seen.messages) {
    if (is_reply) bytes += std::stoull(fields["nfs.read.data_length"].at(0));
  }
  EXPECT_EQ(bytes, contents.size());
}

TEST_F(SavedStreams, RpcgenDecodesOurReplies) {
  Save("read_plus");
  XDR xdr;
  xdrmem_create(&xdr, replies.data(), replies.size(), XDR_DECODE);
  Replies found;
  while (xdr_getpos(&xdr) < replies.size()) {
    COMPOUND4res compound = {};
    ::rpc_msg message = {};
    message.acpted_rply.ar_results.where = reinterpret_cast<char*>(&compound);
    message.acpted_rply.ar_results.proc = reinterpret_cast<xdrproc_t>(xdr_COMPOUND4res);
    uint32_t mark = 0;
    ASSERT_TRUE(xdr_uint32_t(&xdr, &mark));
    const uint32_t start = xdr_getpos(&xdr);
    ASSERT_TRUE(xdr_replymsg(&xdr, &message));
    EXPECT_EQ(mark, 0x80000000 | (xdr_getpos(&xdr) - start));
    ASSERT_EQ(compound.resarray.resarray_len, 3);

    const read_plus_res4& result =
        compound.resarray.resarray_val[2].nfs_resop4_u.opread_plus.READ_PLUS4res_u.rp_resok4;
    std::vector<Extent>& reply = found.emplace_back();
    for (const read_plus_content& content :
         std::span(result.rpr_contents.rpr_contents_val, result.rpr_contents.rpr_contents_len)) {
      if (content.rpc_content == NFS4_CONTENT_HOLE) {
        const data_info4& hole = content.read_plus_content_u.rpc_hole;
        reply.push_back({hole.di_offset, hole.di_length, true});
      } else {
        const data4& data = content.read_plus_content_u.rpc_data;
        reply.push_back({data.d_offset, data.d_data.d_data_len, false});
        EXPECT_TRUE(Bytes(data.d_data.d_data_val, data.d_data.d_data_len) ==
                    Bytes(contents).Slice(data.d_offset, data.d_data.d_data_len));
      }
    }
    EXPECT_EQ(result.rpr_eof != 0, found.size() == kReplies.size());
    xdr_free(reinterpret_cast<xdrproc_t>(xdr_COMPOUND4res), &compound);
  }
  EXPECT_EQ(found, kReplies);
}

std::string EncodeWithRpcgen(const std::vector<Extent>& extents, std::string& contents) {
  std::vector<read_plus_content> segments(extents.size());
  for (size_t i = 0; i < extents.size(); ++i) {
    const auto& [offset, length, is_hole] = extents[i];
    segments[i].rpc_content = is_hole ? NFS4_CONTENT_HOLE : NFS4_CONTENT_DATA;
    if (is_hole) {
      segments[i].read_plus_content_u.rpc_hole = {offset, length};
    } else {
      segments[i].read_plus_content_u.rpc_data = {offset,
                                                  {static_cast<u_int>(length), &contents[offset]}};
    }
  }
  nfs_resop4 results[3] = {};
  results[0].resop = OP_SEQUENCE;
  results[1].resop = OP_PUTFH;
  results[2].resop = OP_READ_PLUS;
  results[2].nfs_resop4_u.opread_plus.READ_PLUS4res_u.rp_resok4 = {
      extents.back().offset + extents.back().length == contents.size(),
      {static_cast<u_int>(segments.size()), segments.data()}};
  COMPOUND4res compound = {NFS4_OK, {}, {3, results}};
  ::rpc_msg message = {};
  message.rm_direction = REPLY;
  message.acpted_rply.ar_results.where = reinterpret_cast<char*>(&compound);
  message.acpted_rply.ar_results.proc = reinterpret_cast<xdrproc_t>(xdr_COMPOUND4res);

  std::string encoded(2 * kReadSize, '\0');
  XDR xdr;
  xdrmem_create(&xdr, encoded.data(), encoded.size(), XDR_ENCODE);
  EXPECT_TRUE(xdr_replymsg(&xdr, &message));
  encoded.resize(xdr_getpos(&xdr));
  return encoded;
}

TEST_F(SavedStreams, WeDecodeRpcgensReplies) {
  std::string copy(contents.size(), '\0');
  uint64_t offset = 0;
  for (const std::vector<Extent>& extents : kReplies) {
    const std::string message = EncodeWithRpcgen(extents, contents);
    std::vector<Segment> segments;
    ReadPlusWalk read({offset, kReadSize}, contents.size(),
                      [&](const Segment& segment) { segments.push_back(segment); });
    const uint32_t xid = PeekMessage(message).value_or(MessageStart()).xid;
    ASSERT_TRUE(DecodeReply(message, xid, Sequence4Res(), Putfh4Res(), read).ok());
    EXPECT_EQ(segments.size(), extents.size());
    for (const Segment& segment : segments) {
      segment.data.CopyTo(std::as_writable_bytes(std::span(copy)).subspan(segment.offset));
    }
    offset = read.next_offset();
    EXPECT_EQ(read.eof(), offset == contents.size());
  }
  EXPECT_TRUE(copy == contents);
}

}  // namespace
}  // namespace nfsxdr::testing
