// Files and flexible files layouts on the client.

#include <sstream>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/pnfs/samples.h"
#include "tests/support/allocations.h"

namespace nfsxdr::testing {
namespace {

using R = LayoutRule;

// The samples die here, so these also show that a map borrows nothing.
template <class Map, class Example>
LayoutOr<Map> Create(const Example& example, Layoutiomode4 iomode = Layoutiomode4::kRw,
                     FileRange range = {0, kToTheEnd}) {
  Samples samples;
  const Device devices[] = {samples.DeviceOf(example.device())};
  return Map::Create(samples.LayoutOf(example.layout(), iomode, range), devices);
}

void MakeDense(FilesExample& example) {
  example.util |= kNfl4UflgDense;
  example.filehandles = {"\x67", "\x37", "\x87", "\x36"};
}

// The filehandle and the data servers of the first 13 stripe units.
std::string Destinations(const FilesMap& map) {
  std::string text;
  for (const IoStep& step : map.PlanWrite({0, 13 * 4096})) {
    const auto handle = static_cast<size_t>(step.filehandle->span()[0]);
    text += std::to_string(handle / 16 * 10 + handle % 16);
    for (const Netaddr4& address : map.data_servers()[step.target])
      text += ToString(address.r_addr);
    text += ' ';
  }
  return text;
}

TEST(FilesMapTest, GivesTheSparseTableOfRfc5661) {
  const FilesMap map = *Create<FilesMap>(FilesExample());
  EXPECT_EQ(Destinations(map),
            "87E 36ABCD 67FG 36ABCD 87E 36ABCD 67FG 36ABCD 87E 36ABCD 67FG 36ABCD 87E ");
  EXPECT_EQ(Show(map.PlanRead({20000, 1000})), "read 20000:480 1@20000; read 20480:520 0@20480");
}

TEST(FilesMapTest, GivesTheDenseTableOfRfc5661) {
  FilesExample example;
  MakeDense(example);
  const FilesMap map = *Create<FilesMap>(example);
  EXPECT_EQ(Destinations(map),
            "87E 36ABCD 67FG 37ABCD 87E 36ABCD 67FG 37ABCD 87E 36ABCD 67FG 37ABCD 87E ");
  EXPECT_EQ(Show(map.PlanRead({20000, 1000})), "read 20000:480 1@7712; read 20480:520 0@4096");
}

TEST(FilesMapTest, SparseStripesMayShareOneFilehandleOrThatOfOpen) {
  FilesExample example;
  example.filehandles = {"one"};
  const FilesMap shared = *Create<FilesMap>(example);
  EXPECT_EQ(*shared.PlanRead({8192, 1}).begin()->filehandle, NfsFh4("one"));
  example.filehandles = {};
  EXPECT_EQ(Create<FilesMap>(example)->PlanRead({8192, 1}).begin()->filehandle, nullptr);
}

TEST(FilesMapTest, KeepsToThePatternOffsetTheRangeAndTheIomode) {
  FilesExample example;
  MakeDense(example);
  example.pattern_offset = 1000;
  const FilesMap map = *Create<FilesMap>(example, Layoutiomode4::kRead, {500, 5500});
  EXPECT_EQ(Show(map.PlanRead({0, 7000})),
            "unmapped 0:1000; read 1000:4096 1@0; read 5096:904 0@0; unmapped 6000:1000");
  EXPECT_EQ(Show(map.PlanWrite({1000, 100})), "unmapped 1000:100");
  example.util = 0xffffffc1;
  example.pattern_offset = 0;
  EXPECT_EQ(Show(Create<FilesMap>(example)->PlanRead({UINT64_MAX - 1, 5})),
            "read 18446744073709551614:1 1@4611686018427390974");
}

TEST(FilesMapTest, NamesTheBrokenRule) {
  const std::pair<void (*)(FilesExample&), LayoutRule> cases[] = {
      {[](FilesExample& e) { e.util = 63; }, R::kZeroStripeUnit},
      {[](FilesExample& e) { e.stripes = {}; }, R::kNoStripes},
      {[](FilesExample& e) { e.stripes[1] = 3; }, R::kStripeIndex},
      {[](FilesExample& e) { e.first_stripe = 4; }, R::kFirstStripeIndex},
      {[](FilesExample& e) { e.servers[1] = {}; }, R::kNoAddresses},
      {[](FilesExample& e) { e.filehandles.pop_back(); }, R::kFilehandleCount},
      {[](FilesExample& e) { e.util |= kNfl4UflgDense; }, R::kFilehandleCount},
      {[](FilesExample& e) { MakeDense(e), e.filehandles[3] = e.filehandles[1]; },
       R::kFilehandleReused},
      {[](FilesExample& e) { MakeDense(e), e.filehandles[2] = e.filehandles[0]; }, R::kOk},
      {[](FilesExample& e) { MakeDense(e), e.filehandles[2] = e.filehandles[0], e.e[0] = e.fg[1]; },
       R::kFilehandleReused},
      {[](FilesExample& e) { MakeDense(e), e.e.resize(5000), e.servers[1] = e.e; },
       R::kTooManyPaths},
  };
  for (const auto& [spoil, rule] : cases) {
    FilesExample example;
    spoil(example);
    EXPECT_EQ(Create<FilesMap>(example).error().rule, rule) << ToString(LayoutError{rule});
  }
  EXPECT_EQ(Create<FilesMap>(FilesExample(), Layoutiomode4::kAny).error().rule, R::kSegmentIomode);
  EXPECT_EQ(Create<FilesMap>(FilesExample(), Layoutiomode4::kRw, {2, UINT64_MAX - 1}).error().rule,
            R::kSegmentRange);
  EXPECT_EQ(Create<FilesMap>(FlexExample()).error().rule, R::kWrongType);
  Samples samples;
  EXPECT_EQ(FilesMap::Create(samples.LayoutOf(FilesExample().layout()), {}).error().rule,
            R::kMissingDevice);
}

TEST(FlexMapTest, WritesEveryMirrorAndReadsTheMostEfficient) {
  const FlexMap map = *Create<FlexMap>(FlexExample(), Layoutiomode4::kRw, {0, 3000});
  EXPECT_EQ(Show(map.PlanWrite({1900, 2000})),
            "write 1900:100 1@1900; write 1900:100 3@1900; write 2000:1000 0@2000; write 2000:1000 "
            "2@2000; unmapped 3000:900");
  EXPECT_EQ(Show(map.PlanRead({500, 1000})), "read 500:500 0@500; read 1000:500 3@1000");
  EXPECT_EQ(Show(map.PlanRead({500, 1000}, 1)), "read 500:500 2@500; read 1000:500 3@1000");
  EXPECT_EQ(Show(map.PlanRead({500, 1000}, 2)), "unmapped 500:1000");
  EXPECT_EQ(ToString(map.data_servers()[3].user), "1000");
}

TEST(FlexMapTest, OneStripeNeedsNoUnit) {
  FlexExample example;
  example.first.resize(1);
  example.mirrors = {{example.first}};
  example.stripe_unit = 0;
  EXPECT_EQ(Show(Create<FlexMap>(example)->PlanWrite({7, 1 << 30})), "write 7:1073741824 0@7");
}

TEST(FlexMapTest, ObeysItsFlags) {
  FlexExample example;
  example.flags = kFfFlagsWriteOneMirror | kFfFlagsNoReadIo;
  EXPECT_EQ(Show(Create<FlexMap>(example)->PlanWrite({1000, 10})), "write 1000:10 3@1000");
  EXPECT_EQ(Show(Create<FlexMap>(example)->PlanRead({0, 10})), "unmapped 0:10");
  EXPECT_EQ(Show(Create<FlexMap>(example, Layoutiomode4::kRead)->PlanRead({0, 10})),
            "read 0:10 0@0");
  EXPECT_EQ(Show(Create<FlexMap>(example, Layoutiomode4::kRead)->PlanWrite({0, 10})),
            "unmapped 0:10");
}

TEST(FlexMapTest, NamesTheBrokenRule) {
  const std::pair<void (*)(FlexExample&), LayoutRule> cases[] = {
      {[](FlexExample& e) { e.stripe_unit = 0; }, R::kZeroStripeUnit},
      {[](FlexExample& e) { e.mirrors = {}; }, R::kNoMirrors},
      {[](FlexExample& e) { e.mirrors[0] = {}; }, R::kMirrorWidth},
      {[](FlexExample& e) { e.mirrors[1] = {std::span(e.second).first(1)}; }, R::kMirrorWidth},
      {[](FlexExample& e) { e.addresses = {}; }, R::kNoAddresses},
      {[](FlexExample& e) { e.versions = {}; }, R::kNoVersions},
      {[](FlexExample& e) { e.second[1].fh_vers = {}; }, R::kVersionCount},
  };
  for (const auto& [spoil, rule] : cases) {
    FlexExample example;
    spoil(example);
    EXPECT_EQ(Create<FlexMap>(example).error().rule, rule) << ToString(LayoutError{rule});
  }
}

// For example "127.0.0.1.8.1 v3.0 flex loose 1000", or else the error.
std::string RouteOf(const FlexExample& example, const FlexRouteOptions& options = {}) {
  const std::string body = Encoded(example.device());
  const Device devices[] = {{Id(0), {Layouttype4::kFlexFiles, body}}};
  const LayoutOr<FlexRoute> route = RouteTo(example.Server(0), devices, options);
  if (!route.ok()) return ToString(route.error());
  UniversalAddressStorage storage;
  std::ostringstream text;
  text << *PrintUniversalAddress(route->address.get(), storage) << " v" << route->version << '.'
       << route->minor_version << ' ' << ToString(Bytes(route->filehandle.span()))
       << (route->tightly_coupled ? " tight " : " loose ") << route->uid.value_or(0);
  return text.str();
}

TEST(FlexRouteTest, TakesTheFirstVersionAndAddressThatTheClientCanUse) {
  FlexExample example;
  example.addresses = {{"rdma", "192.0.2.1.78.81"}, {"tcp", "name.8.1"}, {"tcp6", "::1.8.1"}};
  example.versions = {{4, 3, 1, 1, true}, {3, 1, 1, 1, true}, {4, 1, 1, 1, true}};
  example.filehandles = {"a", "b", "c"};
  EXPECT_EQ(RouteOf(example), "::1.8.1 v3.0 b loose 1000");
  EXPECT_EQ(RouteOf(example, {.nfs3 = false, .netid = "rdma"}),
            "192.0.2.1.78.81 v4.1 c tight 1000");
  EXPECT_TRUE(RouteOf(example, {.netid = "udp"}).starts_with("device 0, no address"));
  const std::string too_long_for_nfs3(65, 'x');
  example.filehandles[1] = too_long_for_nfs3;
  EXPECT_TRUE(RouteOf(example, {.nfs4 = false}).starts_with("device 0, no version"));
  EXPECT_EQ(RouteTo(example.Server(0), {}).error().rule, R::kMissingDevice);
}

TEST(FlexRouteTest, TakesOneFilehandleForTwoMinorVersionsAsFreeBsdSendsIt) {
  FlexExample example;
  example.versions = {{4, 2, 131072, 131072, true}, {4, 1, 131072, 131072, true}};
  EXPECT_TRUE(Create<FlexMap>(example).ok());
  EXPECT_EQ(RouteOf(example), "127.0.0.1.8.1 v4.2 flex tight 1000");
  example.versions[0].minorversion = 3;
  EXPECT_EQ(RouteOf(example), "127.0.0.1.8.1 v4.1 flex tight 1000");
  example.versions[1].version = 3;
  EXPECT_TRUE(RouteOf(example).starts_with("device 0, no version"));
}

TEST(FlexMapTest, TakesTheLengthsThatLinuxHasGivenItsBodies) {
  const FlexExample example;
  const std::string layout = Encoded(example.layout()) + "junk";
  const std::string device = Encoded(example.device()) + "12345678+";
  const auto create = [&](size_t layout_cut, size_t device_cut) {
    const Device devices[] = {
        {Id(0), {Layouttype4::kFlexFiles, Bytes(device.data(), device.size() - device_cut)}}};
    const Bytes body(layout.data(), layout.size() - layout_cut);
    return FlexMap::Create({0, UINT64_MAX, Layoutiomode4::kRw, {Layouttype4::kFlexFiles, body}},
                           devices)
        .ok();
  };
  for (size_t cut = 0; cut <= 6; ++cut) EXPECT_TRUE(create(cut, cut + 1)) << cut;
  EXPECT_FALSE(create(8, 1));
  EXPECT_FALSE(create(0, 0));
}

TEST(StripeMapTest, PlanningAllocatesNothing) {
  const FilesMap files = *Create<FilesMap>(FilesExample());
  const FlexMap flex = *Create<FlexMap>(FlexExample());
  uint64_t bytes = 0;
  EXPECT_EQ(CountAllocations([&] {
              for (const IoStep& step : files.PlanRead({1, 100000})) bytes += step.range.length;
              for (const IoStep& step : flex.PlanWrite({1, 100000})) bytes += step.range.length;
            }),
            0U);
  EXPECT_EQ(bytes, 300000U);
}

}  // namespace
}  // namespace nfsxdr::testing
