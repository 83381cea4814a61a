// Other programs: what Linux sent in a capture, what tshark makes of our builders' output, and the
// nfsxdr command.

#include <cstdlib>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/nfsxdr.h"
#include "tests/pnfs/samples.h"
#include "tests/support/subprocess.h"
#include "tests/support/tshark.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

// The COMPOUND arguments or results of a stream, by xid.
template <class Header, class Compound>
std::map<uint32_t, Compound> CompoundsOf(const std::string& stream) {
  std::map<uint32_t, Compound> compounds;
  RecordStream records(stream, {});
  while (const std::optional<Bytes> record = records.Next()) {
    Decoder decoder(*record);
    Header header;
    Compound compound;
    if (decoder.Get(header) && decoder.Get(compound)) compounds[header.xid] = compound;
  }
  EXPECT_TRUE(records.ok());
  return compounds;
}

TEST(LinuxCaptureTest, EveryBlockLayoutMapsAndIsBuiltAgainByteForByte) {
  const auto calls = ReadWholeFile("tests/captures/block-layout.calls");
  const auto replies = ReadWholeFile("tests/captures/block-layout.replies");
  ASSERT_TRUE(calls && replies);

  const auto requests = CompoundsOf<CallHeader, Compound4Args>(*calls);
  std::vector<Device> devices;
  std::vector<Layout4> layouts;
  for (const auto& [xid, reply] : CompoundsOf<ReplyHeader, Compound4Res>(*replies)) {
    auto op = requests.at(xid).argarray.begin();
    for (const NfsResop4& result : reply.resarray) {
      if (const auto* got = result.if_layoutget(); got != nullptr && got->if_resok4() != nullptr) {
        const Layoutget4Resok& granted = *got->if_resok4();
        EXPECT_EQ(ToString(CheckLayoutGetResult(*op->if_layoutget(), granted, 0)), "no error");
        DirtyMessage message;
        ExtentBuilder builder(message.encoder, *op->if_layoutget(),
                              {granted.stateid, granted.return_on_close, false, 0}, {});
        EXPECT_TRUE(WalkExtents(layouts.emplace_back(*granted.layout.begin()), {},
                                [&](const BlockExtent& extent) { builder.Add(extent); })
                        .ok());
        EXPECT_EQ(builder.Finish(), Nfsstat4::kOk);
        EXPECT_EQ(message.Finish(), Encoded(granted));
      } else if (const auto* info = result.if_getdeviceinfo();
                 info != nullptr && info->if_resok4() != nullptr) {
        devices.push_back({op->if_getdeviceinfo()->device_id, info->if_resok4()->device_addr});
      } else if (const auto* returned = op->if_layoutreturn()) {
        EXPECT_TRUE(CheckLayoutReturn(*returned).ok());
      }
      ++op;
    }
  }
  EXPECT_GT(layouts.size(), 0U);
  for (const Layout4& layout : layouts) {
    const LayoutOr<BlockMap> map = BlockMap::Create(layout, devices, {});
    ASSERT_TRUE(map.ok()) << ToString(map.error());
    EXPECT_EQ(Show(map->PlanRead({layout.offset, layout.length})).find("unmapped"),
              std::string::npos);
  }
}

class TsharkTest : public ::testing::Test, protected Samples {
 protected:
  template <class Args>
  void Exchange(const Args& args, const std::function<Nfsstat4(Encoder&)>& build) {
    DirtyMessage call;
    const auto call_mark = BeginRecord(call.encoder);
    call.encoder.Put(
        CallHeader{.xid = ++xid_, .prog = kNfs4Program, .vers = kNfsV4, .proc = kNfsproc4Compound});
    CompoundClient(call.encoder).Add(args);
    ASSERT_TRUE(FinishRecord(call.encoder, call_mark));
    calls_ += call.Finish();

    DirtyMessage reply;
    const auto reply_mark = BeginRecord(reply.encoder);
    reply.encoder.Put(ReplyHeader{.xid = xid_});
    reply.encoder.Put(std::array<uint32_t, 5>{
        0, 0, 1, static_cast<uint32_t>(internal::OpTraits<Args>::kOpcode), 0});
    ASSERT_EQ(build(reply.encoder), Nfsstat4::kOk);
    ASSERT_TRUE(FinishRecord(reply.encoder, reply_mark));
    replies_ += reply.Finish();
  }

  template <class Address>
  void ExchangeDevice(const Address& address) {
    const Getdeviceinfo4Args request{.layout_type = internal::BodyTraits<Address>::kType,
                                     .maxcount = 4096};
    DeviceInfoDetails details;
    Exchange(request,
             [&](Encoder& out) { return EncodeDeviceInfo(out, request, address, {}, details); });
  }

  template <class Builder, class... More>
  void ExchangeLayout(Layouttype4 type, const std::function<void(Builder&)>& add, More... more) {
    const Layoutget4Args request{
        .layout_type = type, .iomode = Layoutiomode4::kRw, .length = kToTheEnd, .maxcount = 4096};
    Exchange(request, [&](Encoder& out) {
      Builder builder(out, request, {}, more...);
      add(builder);
      return builder.Finish();
    });
  }

  uint32_t xid_ = 0;
  std::string calls_;
  std::string replies_;
};

TEST_F(TsharkTest, DissectsEachLayoutType) {
  if (!HaveTshark()) GTEST_SKIP() << "tshark is not installed";
  const FilesExample files;
  const FlexExample flex;
  ExchangeLayout<LayoutBuilder>(Layouttype4::kFiles, [&](LayoutBuilder& b) {
    b.Add({0, kToTheEnd}, files.layout(), files.device());
  });
  ExchangeLayout<LayoutBuilder>(Layouttype4::kFlexFiles, [&](LayoutBuilder& b) {
    b.Add({0, kToTheEnd}, flex.layout(), std::vector(4, flex.device()));
  });
  for (const Layouttype4 type : {Layouttype4::kScsi, Layouttype4::kBlockVolume}) {
    ExchangeLayout<ExtentBuilder>(
        type,
        [](ExtentBuilder& b) {
          b.Add(Extent(kReadWrite, 0, 4 * kK, 64 * kK));
          b.Add(Extent(kInvalid, 4 * kK, 8 * kK, 32 * kK));
        },
        BlockGeometry());
  }
  const PnfsScsiVolume4 scsi[] = {ScsiLeaf()};
  const PnfsBlockVolume4 block[] = {Leaf()};
  ExchangeDevice(files.device());
  ExchangeDevice(flex.device());
  ExchangeDevice(PnfsScsiDeviceaddr4{scsi});
  ExchangeDevice(PnfsBlockDeviceaddr4{block});

  // tshark 4.0 shows the bodies of the block type as bytes.
  const std::map<std::string, std::string> expected = {
      {"nfs.layouttype", "1 4 5 3 1 4 5 3 "},
      {"nfs.nfl_util.stripe_size", "4096 "},
      {"nfs.nfl_first_stripe_index", "2 "},
      {"nfs.stripeunit", "1000 "},
      {"nfs.nff_mirror_eff", "0x00000009 0x00000001 0x00000005 0x00000005 "},
      {"nfs.scsil_ext_file_offset", "0 4096 "},
      {"nfs.scsil_ext_length", "4096 8192 "},
      {"nfs.scsill_ext_vol_offset", "65536 32768 "},
      {"nfs.scsil_ext_state", "0 2 "},
      {"nfs.deviceidx", "2 0 1 0 "},
      {"nfs.r_addr", "A B C D E F G 127.0.0.1.8.1 "},
      {"nfs.ff.rsize", "65536 "},
      {"nfs.devaddr.scsi_private_key", "1122334455667788 "},
  };
  std::vector<std::string> fields;
  fields.reserve(expected.size());
  for (const auto& [field, values] : expected) fields.push_back(field);
  const Dissection dissection =
      Dissect(std::as_bytes(std::span(calls_)), std::as_bytes(std::span(replies_)), fields);
  ASSERT_EQ(dissection.error, "");
  EXPECT_EQ(dissection.malformed, std::vector<std::string>());
  std::map<std::string, std::string> found;
  for (const DissectedMessage& message : dissection.messages) {
    for (const auto& [field, values] : message.fields) {
      for (const std::string& value : values) found[field] += message.is_reply ? value + ' ' : "";
    }
  }
  for (const auto& [field, values] : expected) EXPECT_EQ(found[field], values) << field;
}

class MapCommandTest : public ::testing::Test, protected Samples {
 protected:
  // Standard output, or else the exit code and the first complaint without its file's name.
  static std::string Map(const Layout4& layout, const std::vector<Device>& devices,
                         std::vector<std::string> words) {
    std::deque<TempFile> files;
    std::string list = "--device=";
    for (const Device& device : devices) {
      list += files.emplace_back(Encoded(device.address)).path();
      if (files.size() < devices.size()) list += ',';
    }
    words.insert(words.begin(), {"nfsxdr/cli/nfsxdr", "map",
                                 "--layout=" + files.emplace_back(Encoded(layout)).path(), list});
    const ProgramResult result = RunProgram(words);
    if (result.exit_code == 0) return result.out;
    EXPECT_EQ(result.out, "");
    std::string complaint = result.err.substr(0, result.err.find('\n'));
    for (size_t index = 0; index < files.size(); ++index) {
      const size_t at = complaint.find(files[index].path());
      if (at != std::string::npos)
        complaint.replace(at, files[index].path().size(),
                          index < devices.size() ? "DEVICE" : "LAYOUT");
    }
    return std::to_string(result.exit_code).append(" ").append(complaint);
  }
};

TEST_F(MapCommandTest, PrintsBlockPlans) {
  const Layout4 layout =
      Extents({Extent(kReadWrite, 0, 4 * kK, 8 * kK), Extent(kInvalid, 4 * kK, 4 * kK)});
  const Device device = Volumes({Leaf(), Leaf(), Concat({0, 1})});
  EXPECT_EQ(Map(layout, {device}, {"--write=100:5000", "--json", "--volume-sizes=8192"}),
            R"({"steps": [
  {"kind": "read", "file_offset": 0, "length": 100, "target": 1, "target_offset": 0},
  {"kind": "zero", "file_offset": 5100, "length": 3092, "target": null, "target_offset": null},
  {"kind": "write", "file_offset": 0, "length": 4096, "target": 1, "target_offset": 0},
  {"kind": "write", "file_offset": 4096, "length": 4096, "target": 0, "target_offset": 0}
]}
)");
  EXPECT_EQ(Map(layout, {Volumes({Leaf()})}, {"--write=512:0x200", "--block-size=512"}),
            "write    512:512 to volume 0 at 8704\n");
  EXPECT_EQ(Map(layout, {Volumes({Leaf()})}, {"--read=9:9", "--file-size=9", "--json"}),
            "{\"steps\": []}\n");
  EXPECT_EQ(Map(layout, {device}, {"--read=0:1"}),
            "1 nfsxdr: DEVICE: volume 2: concatenation needs the size of volume 0, which was not "
            "given; use --volume-sizes");
}

TEST_F(MapCommandTest, TakesAFileForEachDevice) {
  const Layout4 layout =
      Extents({Extent(kReadOnly, 0, 4 * kK, 0, 5), Extent(kInvalid, 0, 4 * kK, 0, 2)});
  EXPECT_EQ(
      Map(layout, {Volumes({Leaf()}), Volumes({Leaf(), Slice(0, 512, 4 * kK)})}, {"--write=0:96"}),
      "read     96:4000 from volume 0 at 96, device 0\nwrite    0:4096 to volume 0 at 512, device "
      "1\n");
  EXPECT_TRUE(Map(layout, {Volumes({Leaf()})}, {"--read=0:1"})
                  .starts_with("1 nfsxdr: LAYOUT: names 2 devices"));
}

TEST_F(MapCommandTest, PrintsStripedPlans) {
  const FilesExample files;
  const FlexExample flex;
  EXPECT_EQ(Map(LayoutOf(files.layout()), {DeviceOf(files.device())}, {"--read=4000:100"}),
            "read     4000:96 from data server 1 at 4000, filehandle 87\nread     4096:4 from data "
            "server 0 at 4096, filehandle 36\n");
  EXPECT_EQ(Map(LayoutOf(flex.layout()), {DeviceOf(flex.device())}, {"--write=1000:1"}),
            "write    1000:1 to data server 1 at 1000, mirror 0, stripe 1\nwrite    1000:1 to data "
            "server 3 at 1000, mirror 1, stripe 1\n");
  EXPECT_EQ(
      Map(LayoutOf(files.layout()), {DeviceOf(files.device())}, {"--read=0:0xffffffffffffffff"}),
      "1 nfsxdr: the plan has more than 1000000 steps; give a shorter range");
  EXPECT_EQ(Map(LayoutOf(files.layout()), {DeviceOf(flex.device())}, {"--read=0:1"}),
            "1 nfsxdr: DEVICE: its layout type is 4, but the layout's is 1");
}

TEST_F(MapCommandTest, RefusesBadInputAndBadOptions) {
  const Layout4 layout = Extents({Extent(kReadWrite, 0, 8 * kK), Extent(kReadWrite, 0, 12 * kK)});
  const Device device = Volumes({Leaf()});
  EXPECT_EQ(Map(layout, {device}, {"--read=0:1"}),
            "1 nfsxdr: LAYOUT: extent 1: overlaps an earlier one, at file offset 0 (RFC 5663 "
            "section 2.3.1)");
  EXPECT_TRUE(Map(layout, {device}, {"--read=0:1", "--hex"}).starts_with("1 nfsxdr: LAYOUT"));
  const std::vector<std::string> mistakes[] = {
      {},
      {"--read=0:1", "--write=0:1"},
      {"--read=1"},
      {"--read=-1:1"},
      {"--read=0xffffffffffffffff:2"},
      {"--read=0:1", "--block-size=0"},
      {"--read=0:1", "--block-size=512", "--sector-size=4096"},
      {"--read=0:1", "--volume-sizes=1/2"}};
  for (const auto& words : mistakes) EXPECT_TRUE(Map(layout, {device}, words).starts_with("2 "));
}

}  // namespace
}  // namespace nfsxdr::testing
