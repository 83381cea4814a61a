// The rules of the write path in recorded traffic: kept, broken, and not to be proved.

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/capture/streams.h"
#include "nfsxdr/check/recording.h"
#include "nfsxdr/check/report.h"
#include "nfsxdr/check/writes/known_bytes.h"
#include "nfsxdr/testing/entropy.h"
#include "tests/check/script.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing::script {
namespace {

// Each list is a COMPOUND on the one file.
Script OnFile(const std::vector<std::vector<Op>>& compounds) {
  Script script;
  for (std::vector<Op> ops : compounds) {
    ops.insert(ops.begin(), Putfh());
    script.Add(ops);
  }
  return script;
}

std::string VerdictOn(const std::vector<std::vector<Op>>& compounds) {
  return OnFile(compounds).Verdict();
}

std::string VerdictAlone(const std::vector<std::vector<Op>>& compounds) {
  return VerdictText(OnFile(compounds).Check(nullptr, check::Writers::kOnlyTheTraffic));
}

Op Gives(const std::string& data) { return Read(0, 9, true, data); }

// A COMPOUND of another session than that of Sequence().
std::vector<Op> AfterRestart(uint32_t id, std::vector<Op> ops) {
  Op sequence = Sequence(id);
  sequence.call[4] = sequence.result[8] = 't';
  ops.insert(ops.begin(), {sequence, Putfh()});
  return ops;
}

TEST(WriteRules, WhatWasWrittenIsReadBack) {
  const std::vector<Op> write = {WriteAt(0, "hello"), Getattr(5, 2)};
  EXPECT_EQ(VerdictOn({write, {Gives("hello")}, {Getattr(5, 2)}}), "passed");
  EXPECT_EQ(VerdictOn({write, {Gives("jello")}, {Getattr(5, 2)}}), "read-back");
  EXPECT_EQ(VerdictOn({write, {ReadPlus(0, 9, true, {Hole(0, 5)}), Getattr(5, 2)}}), "read-back");
  EXPECT_EQ(VerdictOn({write, {Seek(0, false, false, 2), Getattr(5, 2)}}), "read-back");
  EXPECT_EQ(VerdictOn({{Deallocate(1, 2), Getattr(5, 2)}, {Gives("hello"), Getattr(5, 2)}}),
            "read-back");
  EXPECT_EQ(VerdictOn({{Getattr(2), SetSize(5), Getattr(5, 2)}, {Gives("hello"), Getattr(5, 2)}}),
            "read-back");
}

TEST(WriteRules, OnlyTheChangeAttributeRulesOutAnotherWriter) {
  const std::vector<Op> write = {WriteAt(0, "hello"), Getattr(5, 2)};
  const std::vector<Op> other = {Gives("jello"), Getattr(5, 3)};
  EXPECT_EQ(VerdictOn({write, other}), "passed");
  EXPECT_EQ(VerdictOn({write, {Getattr(5, 3)}, other}), "passed");
  EXPECT_EQ(VerdictOn({write, {Gives("jello")}}), "none");
  // Another may have written before the first GETATTR, or hidden behind the second WRITE.
  EXPECT_EQ(VerdictOn({{WriteAt(0, "hello")}, {Getattr(5, 3)}, other}), "none");
  EXPECT_EQ(VerdictOn({write, {WriteAt(4, "o"), Getattr(5, 3)}, other}), "none");
  EXPECT_EQ(VerdictOn({write, {Getattr(5, 2), WriteAt(4, "o"), Getattr(5, 3)}, other}),
            "read-back");
  EXPECT_EQ(VerdictAlone({{WriteAt(0, "hello")}, {Gives("jello")}}), "read-back");
  EXPECT_EQ(VerdictAlone({{WriteAt(0, "hello")}, {Gives("hello")}}), "passed");
  // One who is seen at any time may also have come between the WRITE and its GETATTR.
  EXPECT_EQ(VerdictOn({write, {Gives("jello"), Getattr(5, 2)}, {Getattr(5, 3)}}), "passed");
}

TEST(WriteRules, AStrangerMaySlipIntoACompound) {
  std::vector<std::vector<Op>> compounds;
  uint64_t change = 0;
  const auto empty_it = [&](uint64_t size_after) {
    compounds.push_back({SetSize(0), Getattr(size_after, ++change)});
    compounds.push_back({Getattr(size_after, change)});
  };
  for (int i = 0; i < 8; ++i) empty_it(0);
  empty_it(11);
  EXPECT_EQ(VerdictOn(compounds), "none");
  EXPECT_EQ(VerdictAlone(compounds), "size");
  empty_it(11);
  EXPECT_EQ(VerdictOn(compounds), "size");

  // What the traffic does to other files does not hide a stranger; nor is it taken for one.
  const auto then = [&](const Op& elsewhere, const Op& here) {
    return OnFile(compounds)
        .Add({Putfh("other"), elsewhere, Getattr(1, 50)})
        .Add({Putfh(), here})
        .Verdict();
  };
  EXPECT_EQ(then(WriteAt(0, "a"), Getattr(11, 60)), "passed");
  EXPECT_EQ(then(WriteAt(0, "a"), Getattr(11, 50)), "size");
  EXPECT_EQ(then(MakeDirectory("d"), Getattr(11, 60)), "size");
  EXPECT_EQ(then(MakeDirectory("d"), Getattr(12, 60)), "passed");
}

TEST(WriteRules, CallsInFlightTogether) {
  const Script two_writes = OnFile({{WriteAt(0, "jello"), Getattr(5, 2)},
                                    {WriteAt(0, "hello"), Getattr(5, 3)},
                                    {Gives("jello"), Getattr(5, 3)}});
  EXPECT_EQ(two_writes.Captured({2, 3, 1, 4, 5, 6}), "passed");
  EXPECT_EQ(two_writes.Captured({1, 2, 3, 4, 5, 6}), "read-back");
  EXPECT_EQ(two_writes.Captured({1, 2, 4, 5, 3, 6}), "passed");
  // A write that is answered last, or never, or whose call is lost.
  const Script late = OnFile(
      {{WriteAt(0, "hello"), Getattr(5, 3)}, {Gives("jello"), Getattr(5, 3)}, {WriteAt(0, "j")}});
  EXPECT_EQ(late.Captured({1, 2, 3, 4, 5, 6}), "read-back");
  EXPECT_EQ(late.Captured({2, 3, 4, 5, 1, 6}), "passed");
  EXPECT_EQ(late.Captured({2, 3, 4, 5, 1, 0}), "passed");
  EXPECT_EQ(late.Captured({1, 2, 4, 5, 0, 3}), "passed");
  // Saved streams of NFSv4.0 do not show the order.
  Script v40 = {.minor_version = 0};
  v40.Add({Putfh(), WriteAt(0, "hello"), Getattr(5, 3)})
      .Add({Putfh(), Gives("jello"), Getattr(5, 3)});
  EXPECT_EQ(v40.Verdict(), "passed");
}

TEST(WriteRules, DataServersAndDelegationsAreNotJudged) {
  const std::string stateid(16, '\0');
  const auto after = [](const Op& op) {
    return OnFile({{op}, {WriteAt(0, "hello"), Getattr(5, 2)}, {Gives("jello"), Getattr(5, 2)}})
        .Check();
  };
  const Op layout_commit =
      Answered(49, Hyper(0) + Hyper(5) + Words({0}) + stateid + Words({0, 0, 1, 0}), Words({0, 0}));
  const Op offers_layouts = Answered(9, Words({2, 0, 1 << 30}), Words({0, 2, 0, 1 << 30, 8, 1, 1}));
  const Op delegation = Answered(18, Words({0, 3, 0}) + Hyper(1) + Opaque("o") + Words({0, 4}),
                                 Words({0}) + stateid + Words({0, 0, 0, 0, 0, 0, 0, 2}) + stateid +
                                     Words({0, 1, 0, 9, 0, 0, 0, 0}));
  for (const auto& [op, word] : {std::pair{layout_commit, "pNFS"},
                                 {offers_layouts, "pNFS"},
                                 {delegation, "write delegation"}}) {
    EXPECT_EQ(VerdictText(after(op)), "passed");
    EXPECT_NE(AsText(after(op)).find(word), std::string::npos) << AsText(after(op));
  }
  EXPECT_EQ(VerdictText(after(Putfh())), "read-back");
  EXPECT_EQ(
      VerdictOn(
          {{WriteAt(0, "hello"), Getattr(5, 2)}, {Gives("jello"), Getattr(5, 2)}, {layout_commit}}),
      "passed");
}

TEST(WriteRules, SizesFollowChanges) {
  const auto gives = [](const Op& op, uint64_t size) {
    return VerdictOn({{Getattr(5), op, Getattr(size, 2)}, {Getattr(size, 2)}});
  };
  for (const auto& [op, size] : {std::pair{WriteAt(4, "abc"), 7},
                                 {WriteAt(1, "abc"), 5},
                                 {WriteAt(9, ""), 5},
                                 {SetSize(2), 2},
                                 {Allocate(4, 4), 8},
                                 {Deallocate(4, 4), 5}}) {
    EXPECT_EQ(gives(op, size), "passed");
    EXPECT_EQ(gives(op, size - 1), "size");
    EXPECT_EQ(gives(op, size + 1), "size");
  }
  // Without a size before it, another may have made the file longer; after it, anything.
  EXPECT_EQ(VerdictOn({{Getattr(5)}, {WriteAt(4, "abc"), Getattr(9, 2)}, {Getattr(9, 2)}}),
            "passed");
  EXPECT_EQ(VerdictOn({{WriteAt(4, "abc"), Getattr(6, 2)}, {Getattr(6, 2)}}), "size");
  EXPECT_EQ(VerdictOn({{WriteAt(4, "abc"), Getattr(0, 2)}, {Getattr(3, 3)}}), "passed");
  EXPECT_EQ(VerdictOn({{WriteAt(4, "abc")}, {Getattr(0, 2)}, {Getattr(0, 2)}}), "passed");
  EXPECT_EQ(VerdictAlone({{WriteAt(4, "abc")}, {Getattr(0, 2)}}), "size");
}

TEST(WriteRules, TheChangeAttributeMoves) {
  EXPECT_EQ(VerdictOn({{Getattr(5)}, {WriteAt(4, "abc")}, {Getattr(7)}}), "change");
  EXPECT_EQ(VerdictOn({{Getattr(5)}, {SetSize(2)}, {Getattr(2)}}), "change");
  const std::vector<Op> write = {WriteAt(0, "hello"), Getattr(5)};
  EXPECT_EQ(VerdictOn({write, {WriteAt(0, "j"), Getattr(5)}}), "change");
  EXPECT_EQ(VerdictOn({write, {WriteAt(0, "h"), Getattr(5)}}), "passed");
  EXPECT_EQ(VerdictOn({{Getattr(5)}, {Failed(WriteAt(4, "abc"), 28)}, {Getattr(5)}}), "passed");
  const Script overlapping = OnFile({{Getattr(5)}, {WriteAt(4, "abc")}, {Getattr(5)}});
  EXPECT_EQ(overlapping.Captured({1, 2, 3, 5, 4, 6}), "passed");
  EXPECT_EQ(VerdictOn({{MakeDirectory("d", 7, 7)}}), "change");
  EXPECT_EQ(VerdictOn({{MakeDirectory("d", 0, 0)}}), "passed");
}

TEST(WriteRules, VerifiersAgree) {
  const auto rounds = [](const std::vector<std::pair<uint64_t, uint64_t>>& verifiers) {
    std::vector<std::vector<Op>> compounds;
    for (const auto& [written, committed] : verifiers) {
      compounds.insert(compounds.end(), {{WriteAt(0, "a", written)}, {Commit(committed)}});
    }
    return VerdictOn(compounds);
  };
  EXPECT_EQ(rounds({{1, 1}, {1, 1}}), "passed");
  EXPECT_EQ(rounds({{1, 2}, {2, 2}, {2, 3}, {3, 4}, {4, 4}}), "passed");
  EXPECT_EQ(rounds({{1, 0}, {1, 0}}), "verifier");
  EXPECT_EQ(rounds({{1, 2}, {2, 3}, {3, 4}}), "verifier");
  const Script overlapping = OnFile({{WriteAt(0, "a", 1)}, {Commit(2)}, {WriteAt(1, "b", 1)}});
  EXPECT_EQ(overlapping.Captured({1, 2, 3, 5, 4, 6}), "passed");
}

TEST(WriteRules, AVerifierChangesIfWritesAreLost) {
  const auto after_crash = [](uint64_t verifier, const Op& getattr) {
    return Script()
        .Add({Sequence(1), Putfh(), Getattr(0, 1), WriteAt(0, "hello", 1), Getattr(5, 2)})
        .Add(AfterRestart(1, {Commit(verifier)}))
        .Add(AfterRestart(2, {getattr}))
        .Verdict();
  };
  EXPECT_EQ(after_crash(1, Getattr(0, 1)), "verifier");
  EXPECT_EQ(after_crash(2, Getattr(0, 1)), "passed");
  EXPECT_EQ(after_crash(1, Getattr(5, 2)), "passed");
  EXPECT_EQ(after_crash(1, Getattr(0, 3)), "passed");  // another may have emptied it

  Op with_zeros = WriteAt(0, "hello", 1);
  with_zeros.result.back() = 0;
  EXPECT_EQ(Script()
                .Add({Sequence(1), Putfh(), with_zeros})
                .Add(AfterRestart(1, {Commit(0), Getattr(0, 9)}))
                .Verdict(),
            "verifier");

  const auto wrong_bytes = [](const std::vector<Op>& end) {
    return VerdictOn(
        {{WriteAt(0, "hello", 1), Getattr(5, 2)}, {Gives("jello"), Getattr(5, 2)}, end});
  };
  EXPECT_EQ(wrong_bytes({Commit(1)}), "read-back");
  EXPECT_EQ(wrong_bytes({Commit(2)}), "passed");
  EXPECT_EQ(wrong_bytes({Failed(Commit(1), 5)}), "passed");
  EXPECT_EQ(wrong_bytes({}), "none");
}

TEST(WriteRules, NewFilesAndTheirNames) {
  EXPECT_EQ(VerdictOn({{MakeDirectory("d"), Getfh("new")}}), "passed");
  EXPECT_EQ(VerdictOn({{MakeDirectory("d"), Getfh("file")}}), "new-handle");
  EXPECT_EQ(VerdictOn({{MakeDirectory("d"), Putfh(), Getfh("file")}}), "passed");
  const Op is_regular = Answered(9, Words({1, 2}), Words({0, 1, 2, 4, 1}));
  EXPECT_EQ(VerdictOn({{MakeDirectory("d"), Getfh("new"), is_regular}}), "new-handle");
  for (const char* name : {"", ".", "..", "a/b"}) {
    EXPECT_EQ(VerdictOn({{MakeDirectory(name)}}), "name");
    EXPECT_EQ(VerdictOn({{Failed(MakeDirectory(name), 10041)}}), "passed");
  }
  EXPECT_EQ(VerdictOn({{MakeDirectory("...")}}), "passed");
}

TEST(WriteRules, ARetryGetsTheSameReply) {
  const auto retry = [](bool cache, const Op& first, const Op& second, uint32_t id = 2) {
    return Script()
        .Add({Sequence(id, cache), Putfh(), first})
        .Add({Sequence(id, cache), Putfh(), second})
        .Verdict();
  };
  const Op made = MakeDirectory("d");
  EXPECT_EQ(retry(true, made, made), "passed");
  EXPECT_EQ(retry(true, made, Failed(made, 17)), "replay");
  EXPECT_EQ(retry(false, made, Failed(made, 17)), "replay");
  EXPECT_EQ(retry(true, made, Failed(made, 10068)), "replay");
  EXPECT_EQ(retry(false, made, Failed(made, 10068)), "passed");
  EXPECT_EQ(retry(false, Getattr(1), Getattr(2)), "passed");
  EXPECT_EQ(retry(true, made, MakeDirectory("e", 2, 3)), "passed");
  EXPECT_EQ(retry(true, made, Failed(made, 17), 1), "passed");
}

// A running server's traffic is judged in pieces, so a callback and its reply may come apart.
TEST(WriteRules, CallbacksAreNeverAccused) {
  const std::string sequence = Words({11}) + std::string(16, 's') + Words({1, 0, 0, 0, 0});
  const std::string recall = Words({4}) + std::string(20, '\0') + Opaque("file");
  const std::string callback = Record(Words({0x102, 0, 2, 0x40000000, 1, 1, 0, 0, 0, 0}) +
                                      Words({0, 2, 0, 2}) + sequence + recall);
  const std::string answer = Record(Words({0x102, 1, 0, 0, 0, 0, 0, 0, 2, 11, 0}) +
                                    std::string(16, 's') + Words({1, 0, 0, 0, 4, 0}));
  for (const int present : {1, 2, 3}) {
    Script script = OnFile({{WriteAt(0, "hello"), Getattr(5, 2)}});
    if ((present & 1) != 0) script.replies += callback;
    if ((present & 2) != 0) script.calls += answer;
    script.Add({Putfh(), Gives("hello"), Getattr(5, 2)});
    if (present == 2) script.calls.replace(script.calls.find(answer) + 4, 4, Words({0x900}));
    check::Findings findings;
    check::RecordingCheck check(nullptr, findings, /*is_whole=*/true);
    EXPECT_TRUE(capture::ReadStreams({"calls", internal::AsBytes(script.calls), nullptr},
                                     {"replies", internal::AsBytes(script.replies), nullptr}, check)
                    .ok());
    check.Finish();
    EXPECT_EQ(VerdictText(findings), "passed") << present << AsText(findings);
    EXPECT_TRUE(findings.counts().contains(check::Rule::kReadBack)) << present;
  }
}

TEST(WriteRules, UnreadPacketsMayHoldWrites) {
  check::Findings findings;
  check::RecordingCheck check(nullptr, findings, /*is_whole=*/true,
                              check::Writers::kOnlyTheTraffic);
  const Script script = OnFile({{WriteAt(0, "hello")}, {Gives("jello")}});
  const auto exchanges =
      capture::ListExchanges(internal::AsBytes(script.calls), internal::AsBytes(script.replies));
  check.OnExchange(exchanges[0]);
  check.OnUnread({.file = "file", .what = "IPsec"});
  check.OnExchange(exchanges[1]);
  check.Finish();
  EXPECT_EQ(VerdictText(findings), "none");
  for (const std::string& report : {AsText(findings), AsJson(findings)}) {
    EXPECT_NE(report.find("are not read: IPsec"), std::string::npos) << report;
  }
}

// A right server, with a stranger who writes between any two COMPOUNDs.
TEST(WriteRules, ARightServerIsNeverAccused) {
  int passed = 0;
  for (uint64_t seed = 0; seed < 120; ++seed) {
    Entropy entropy(seed);
    std::string file;
    uint64_t change = 1;
    const auto act = [&] {
      const uint64_t at = entropy.UpTo(12);
      const std::string data = Pattern(1 + entropy.UpTo(5), change);
      const uint64_t kind = entropy.UpTo(6);
      if (kind >= 4) return Read(0, 99, true, file);
      ++change;
      if (kind != 3) file.resize(kind == 0 ? at : std::max(file.size(), at + data.size()));
      for (size_t i = 0; kind % 2 == 1 && i < data.size() && at + i < file.size(); ++i) {
        file[at + i] = kind == 1 ? data[i] : '\0';
      }
      const Op ops[] = {SetSize(at), WriteAt(at, data), Allocate(at, data.size()),
                        Deallocate(at, data.size())};
      return ops[kind];
    };
    Script script;
    const bool has_stranger = seed % 2 == 0;
    for (int i = 0; i < 25; ++i) {
      if (has_stranger && entropy.OneIn(4)) act();
      std::vector<Op> ops = {Putfh()};
      if (entropy.OneIn(2)) ops.push_back(Getattr(file.size(), change));
      ops.push_back(act());
      if (!entropy.OneIn(4)) ops.push_back(Getattr(file.size(), change));
      script.Add(ops);
    }
    const check::Findings findings = script.Check(
        nullptr, seed % 4 == 1 ? check::Writers::kOnlyTheTraffic : check::Writers::kAnyone);
    ASSERT_EQ(findings.broken(), 0) << seed << "\n" << AsText(findings);
    ASSERT_TRUE(has_stranger || VerdictText(findings) == "passed") << seed << "\n"
                                                                   << AsText(findings);
    passed += findings.counts().contains(check::Rule::kReadBack) ? 1 : 0;
  }
  EXPECT_GT(passed, 100);
}

TEST(WriteRules, OldBytesAreForgottenPastTheLimit) {
  const auto after_writing = [](size_t count, size_t size) {
    Script script = OnFile({{WriteAt(0, "hello")}});
    for (size_t i = 1; i <= count; ++i)
      script.Add({Putfh(), WriteAt(i * 2 * size, std::string(size, 'x'))});
    script.Add({Putfh(), Read(0, 5, false, "jello")});
    return script.Check(nullptr, check::Writers::kOnlyTheTraffic);
  };
  EXPECT_EQ(VerdictText(after_writing(3, 1 << 20)), "read-back");
  for (const check::Findings& findings :
       {after_writing(check::WriteHistory::kMaxMemory >> 20, 1 << 20),
        after_writing(check::WriteHistory::kMaxRuns, 4)}) {
    EXPECT_EQ(VerdictText(findings), "passed");
    EXPECT_NE(AsText(findings).find("forgotten"), std::string::npos);
  }
}

TEST(KnownBytes, AgreesWithAMapOfBytes) {
  Entropy entropy(1);
  check::KnownBytes known;
  std::map<uint64_t, std::byte> model;
  for (int i = 0; i < 2000; ++i) {
    const uint64_t offset = entropy.UpTo(60);
    std::vector<std::byte> data(entropy.UpTo(9));
    for (std::byte& byte : data) byte = static_cast<std::byte>(entropy.UpTo(1));
    const FileRange range = {offset, data.size()};
    std::optional<uint64_t> first;
    size_t count = 0;
    for (uint64_t at = range.end(); at-- > offset;) {
      count += model.count(at);
      if (model.contains(at) && model[at] != data[at - offset]) first = at;
    }
    const auto [has_known, difference] = known.Compare(range, data.data());
    ASSERT_EQ(has_known, count != 0);
    ASSERT_EQ(difference ? std::optional(difference->offset) : std::nullopt, first);
    ASSERT_EQ(known.Get(range) == data, count == data.size() && !first);
    const uint64_t kind = entropy.UpTo(3);
    kind == 0 ? known.Forget(range) : (kind == 1 ? known.PutZeros(range) : known.Put(offset, data));
    for (uint64_t at = offset; at < range.end(); ++at) {
      model[at] = kind == 1 ? std::byte{0} : data[at - offset];
      if (kind == 0) model.erase(at);
    }
  }
  known.Forget({0, UINT64_MAX});
  EXPECT_EQ(known.memory(), 0);
}

}  // namespace
}  // namespace nfsxdr::testing::script
