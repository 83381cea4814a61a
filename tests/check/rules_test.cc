// Each rule, kept and broken; and traffic that looks like a fault but is none.

#include <string>

#include "gtest/gtest.h"
#include "nfsxdr/check/report.h"
#include "tests/check/script.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing::script {
namespace {

// The verdict on one COMPOUND.
std::string On(const std::vector<Op>& ops, const char* file = nullptr) {
  return Script().Add(ops).Verdict(file);
}

// The same for one operation, on a file of five bytes that stands still.
std::string OnFive(const Op& op) {
  return Script().Add({Putfh(), Getattr(5), op}).Add({Putfh(), Getattr(5)}).Verdict();
}

Script Reads(int count) {
  Script script;
  for (int i = 0; i < count; ++i) script.Add({Putfh(), Read(0, 99, true, Pattern(8 * i + 8))});
  return script;
}

TEST(Check, NothingJudgedIsNoVerdict) {
  EXPECT_EQ(Script().Verdict(), "none");
  EXPECT_EQ(Script{.procedure = 0}.AddBodies("", "").Verdict(), "none");
  Script unanswered = Reads(2);
  unanswered.replies.clear();
  EXPECT_EQ(unanswered.Verdict(), "none");
  EXPECT_EQ(On({Putfh()}), "passed");
  EXPECT_EQ(On({Putfh()}, "a file that is never read"), "none");
}

TEST(Check, Encoding) {
  Op read = Read(0, 9, true, "abcdef");
  read.result.back() = '\xff';
  EXPECT_EQ(On({read}), "padding");
  EXPECT_EQ(On({read}, "abcdeX"), "padding");  // no file is named
  EXPECT_EQ(On({Putfh(), read}, "abcdeX"), "padding read-data");
  read.result.resize(read.result.size() - 2);
  EXPECT_EQ(On({read}), "xdr");
  EXPECT_EQ(On({Answered(9, Words({1, 0x10}), Words({0, 1, 0x10, 4, 5}))}), "xdr");
  // An attribute from a later RFC, and a bitmap with words to spare.
  EXPECT_EQ(On({Answered(9, Words({0}), Words({0, 4, 0, 0, 0, 1, 4, 5}))}), "passed");
  EXPECT_EQ(On({Answered(9, Words({0}), Words({0, 3, 0x10, 0, 0, 8, 0, 5}))}), "passed");
}

TEST(Check, ResultsAnswerTheirOperations) {
  const Op unanswered = {Putfh().call, ""};
  EXPECT_EQ(On({Failed(Putfh(), 70), unanswered}), "passed");
  EXPECT_EQ(On({Putfh(), unanswered}), "results");
  EXPECT_EQ(On({Failed(Putfh(), 70), Putfh()}), "results");
  EXPECT_EQ(On({Putfh(), {"", Putfh().result}}), "results");
  EXPECT_EQ(On({{Putfh().call, Getattr(0).result}}), "results");
  EXPECT_EQ(On({{Words({2}), Words({10044, 10044})}}), "passed");
  EXPECT_EQ(On({Putfh(), Answered(99, Words({1}), Words({0, 7}))}), "none");
  const std::string call = Opaque("a") + Words({2, 1}) + Putfh().call;
  EXPECT_EQ(Script().AddBodies(call, Words({5}) + Opaque("a") + Words({1, 22, 0})).Verdict(),
            "results");
  EXPECT_EQ(Script().AddBodies(call, Words({0}) + Opaque("b") + Words({1, 22, 0})).Verdict(),
            "tag");
  EXPECT_EQ(Script().AddBodies(call, Words({10021, 0, 0})).Verdict(), "passed");
}

TEST(Check, Statuses) {
  EXPECT_EQ(On({Failed(Putfh(), 12345)}), "status");
  EXPECT_EQ(On({Failed(Putfh(), 10018)}), "status");
  EXPECT_EQ(Script{.minor_version = 0}.Add({Failed(Putfh(), 10018)}).Verdict(), "passed");
}

TEST(Check, Sessions) {
  EXPECT_EQ(On({{Sequence(1).call, Sequence(2).result}}), "sequence");
  EXPECT_EQ(On({CreateSession(4096, 4097)}), "session-grant");
  const auto getfh = [](uint32_t size, uint32_t cached, bool cache) {
    const Op op = Answered(10, "", Words({0}) + Opaque(Pattern(16)));
    return Script().Add({CreateSession(size, cached)}).Add({Sequence(1, cache), Putfh(), op});
  };
  EXPECT_EQ(getfh(116, 116, true).Verdict(), "passed");
  EXPECT_EQ(getfh(115, 0, false).Verdict(), "reply-limit");
  EXPECT_EQ(getfh(116, 115, false).Verdict(), "passed");
  EXPECT_EQ(getfh(116, 115, true).Verdict(), "reply-limit");
  std::vector<Op> nine(9, Putfh());
  nine[0] = Sequence(1);
  EXPECT_EQ(Script().Add({CreateSession(4096, 0)}).Add(nine).Verdict(), "request-limit");
  EXPECT_EQ(On(nine), "passed");
}

TEST(Check, MaxcountAndWrite) {
  const auto readdir = [](uint32_t maxcount, const std::string& entries, bool eof) {
    return Answered(26, Words({0, 0, 0, 0, 0, maxcount, 0}),
                    Words({0, 0, 0}) + entries + Words({0, eof}));
  };
  const std::string entry = Words({1, 0, 3}) + Opaque("a") + Words({0, 0});
  EXPECT_EQ(On({readdir(44, entry, false)}), "passed");
  EXPECT_EQ(On({readdir(43, entry, false)}), "maxcount");
  EXPECT_EQ(On({readdir(43, "", false)}), "maxcount");
  EXPECT_EQ(On({readdir(44, "", false)}), "passed");
  EXPECT_EQ(On({Write("abc", 2)}), "passed");
  EXPECT_EQ(On({Write("abc", 4)}), "write");
}

TEST(Check, FormOfReads) {
  EXPECT_EQ(On({ReadPlus(4, 8, false, {Hole(0, 6), Data(6, "a"), Hole(7, 99)})}), "passed");
  EXPECT_EQ(On({ReadPlus(0, 8, false, {Data(0, "a"), Hole(2, 6)})}), "read-form");
  EXPECT_EQ(On({ReadPlus(0, 8, false, {Hole(0, 2), Hole(1, 6)})}), "read-form");
  EXPECT_EQ(On({ReadPlus(0, 8, false, {Data(1, "a")})}), "read-form");
  EXPECT_EQ(On({ReadPlus(0, 8, true, {Hole(0, 99)})}), "read-form");
  EXPECT_EQ(On({Read(0, 2, false, "abc")}), "read-form");
  EXPECT_EQ(On({ReadPlus(0, 8, false, {Hole(0, 0), Data(0, "a")})}), "read-progress");
  EXPECT_EQ(On({ReadPlus(0, 8, true, {Hole(0, 4), Data(4, "")})}), "passed");
  EXPECT_EQ(On({Failed(ReadPlus(0, 8, false, {}), 10004)}), "passed");
}

TEST(Check, ReadsAgainstTheSize) {
  EXPECT_EQ(OnFive(Read(0, 9, true, "hello")), "passed");
  EXPECT_EQ(OnFive(Read(0, 9, false, "he")), "passed");
  EXPECT_EQ(OnFive(Read(0, 9, true, "he")), "read-eof");
  EXPECT_EQ(OnFive(Read(0, 5, false, "hello")), "read-eof");
  EXPECT_EQ(OnFive(Read(0, 9, false, "")), "read-progress");
  EXPECT_EQ(OnFive(Failed(Read(6, 9, true, ""), 22)), "read-eof");
  EXPECT_EQ(OnFive(ReadPlus(0, 9, true, {Data(0, "")})), "read-eof");
  EXPECT_EQ(OnFive(ReadPlus(7, 9, true, {Data(0, "")})), "passed");
}

TEST(Check, Seek) {
  EXPECT_EQ(OnFive(Seek(0, true, true, 5)), "passed");
  EXPECT_EQ(OnFive(Seek(3, false, false, 2)), "seek");
  EXPECT_EQ(OnFive(Seek(6, false, true, 6)), "seek");
  EXPECT_EQ(OnFive(Failed(Seek(5, false, true, 0), 6)), "passed");
  EXPECT_EQ(OnFive(Failed(Seek(4, false, true, 0), 6)), "seek-no-data");
  EXPECT_EQ(On({Putfh(), Seek(0, false, false, 1)}, "hello"), "seek");
  EXPECT_EQ(On({Putfh(), Seek(0, true, false, 1)}, "hello"), "seek");
}

std::string Extent(uint64_t offset, uint64_t length, uint32_t state) {
  return std::string(16, 'd') + Hyper(offset) + Hyper(length) + Hyper(offset) + Words({state});
}

TEST(Check, Layouts) {
  const auto get = [](uint32_t iomode, uint64_t offset, const std::string& extents) {
    const std::string stateid(16, '\0');
    const auto count = static_cast<uint32_t>(extents.size() / 44);
    return Answered(50,
                    Words({0, 3, iomode}) + Hyper(offset) + Hyper(12288) + Hyper(12288) + stateid +
                        Words({4096}),
                    Words({0, 0}) + stateid + Words({1}) + Hyper(0) + Hyper(12288) +
                        Words({iomode, 3}) + Opaque(Words({count}) + extents));
  };
  const std::string first = Extent(0, 4096, 1);
  const std::string last = Extent(8192, 4096, 1);
  EXPECT_EQ(On({get(1, 0, first + Extent(4096, 4096, 3) + last)}), "passed");
  EXPECT_EQ(On({get(1, 0, first + last)}), "layout");
  EXPECT_EQ(On({get(2, 0, Extent(0, 8192, 0) + Extent(0, 12288, 0))}), "layout");
  EXPECT_EQ(On({get(2, 0, Extent(0, 12288, 0))}), "passed");
  EXPECT_EQ(On({get(2, 4096, Extent(0, 12288, 0))}), "layout");
}

TEST(Check, Devices) {
  const auto info = [](uint32_t maxcount, const std::string& result) {
    return Answered(47, std::string(16, 'd') + Words({4, maxcount, 0}), Words({0, 4}) + result);
  };
  const std::string address = Words({1}) + Opaque("tcp") + Opaque("127.0.0.1.8.1");
  const std::string flex = address + Words({1, 3, 0, 4096, 4096, 0});
  EXPECT_EQ(On({info(0, Words({0, 0}))}), "passed");
  EXPECT_EQ(On({info(0, Words({0}))}), "xdr");
  EXPECT_EQ(On({info(68, Opaque(flex) + Words({0}))}), "passed");
  EXPECT_EQ(On({info(67, Opaque(flex) + Words({0}))}), "maxcount");
  EXPECT_EQ(On({info(99, Words({60}) + flex + Words({0}))}), "xdr");
  EXPECT_EQ(On({info(99, Opaque(address + Words({0})) + Words({0}))}), "device");
}

TEST(Check, RecordMarksThatAreWrong) {
  for (const int error : {-4, 4}) {
    Script script = Reads(4);
    script.replies[3] = static_cast<char>(script.replies[3] + error);
    EXPECT_EQ(script.Verdict(), "framing") << error;
  }
  Script last = Reads(1);
  last.replies[3] += 4;
  EXPECT_EQ(last.Verdict(), "framing");
}

TEST(Innocence, BytesLostFromEitherStream) {
  const Script whole = Reads(5);
  for (std::string Script::* stream : {&Script::calls, &Script::replies}) {
    for (size_t at = 0; at < (whole.*stream).size(); at += 3) {
      for (const size_t count : {size_t{14}, size_t{50}, size_t{80}, size_t{96}, SIZE_MAX}) {
        Script script = whole;
        (script.*stream).erase(at, count);
        const check::Findings findings = script.Check();
        ASSERT_EQ(findings.broken(), 0) << at << " " << count << "\n" << AsText(findings);
      }
    }
  }
}

TEST(Innocence, AFileThatChanges) {
  const Op short_read = Read(0, 9, true, "he");
  EXPECT_EQ(On({Putfh(), Getattr(5), short_read, Getattr(5, 2)}), "passed");
  EXPECT_EQ(On({Putfh(), Getattr(5), short_read, Getattr(2)}), "passed");
  EXPECT_EQ(On({Putfh(), Getattr(5), short_read, Write("hello", 5), Getattr(5)}), "passed");
  EXPECT_EQ(On({Putfh(), Getattr(5), short_read}), "none");
  EXPECT_EQ(On({Putfh(), Getattr(5), Putfh("other"), short_read, Putfh(), Getattr(5)}), "passed");
  EXPECT_EQ(On({Putfh(), Read(0, 9, false, "")}), "passed");

  const Op before = Read(0, 9, true, "jello");
  const Op after = Read(0, 9, true, "hello");
  const auto with = [&](const Op& op) {
    return Script().Add({Putfh(), Getattr(5), before, op}).Add({Putfh(), after}).Verdict("hello");
  };
  EXPECT_EQ(with(Getattr(5)), "read-data");
  EXPECT_EQ(with(Getattr(5, 2)), "passed");
  EXPECT_EQ(with(Write("h", 1)), "passed");
  EXPECT_EQ(On({Putfh("other"), Read(0, 9, true, "world"), Putfh(), after}, "hello"), "passed");
}

TEST(Innocence, AChangeThatIsNotShown) {
  const auto around = [](const auto& change) {
    Script script;
    script.Add({Putfh(), Read(0, 9, true, "jello")});
    Script middle = {.xid = 0x200};
    change(middle);
    script.calls += middle.calls;
    script.replies += middle.replies;
    for (int i = 0; i < 3; ++i) script.Add({Putfh(), Read(0, 9, true, "hello")});
    return script.Verdict("hello");
  };
  EXPECT_EQ(around([](Script&) {}), "read-data");
  EXPECT_EQ(around([](Script& lost) { lost.Add({Putfh(), Write("h", 1)}).calls.clear(); }),
            "passed");
  EXPECT_EQ(around([](Script& lost) { lost.Add({Putfh(), Write("h", 1)}).replies.clear(); }),
            "passed");
  EXPECT_EQ(around([](Script& v3) {
              v3.version = 3;
              v3.procedure = 7;
              v3.AddBodies(Opaque("fh") + Words({0, 0, 1, 2}) + Opaque("h"),
                           Words({0, 0, 0, 1, 2, 0, 0}));
            }),
            "passed");
  EXPECT_EQ(around([](Script& encrypted) {
              encrypted.credential = Words({6}) + Opaque(Words({1, 0, 1, 3, 0}));
              encrypted.AddBodies(Opaque(Pattern(40)), Opaque(Pattern(41)));
            }),
            "none");
}

TEST(Innocence, CallsThatOverlapInTime) {
  Script script;
  script.Add({Putfh(), Getattr(5)}).Add({Putfh(), Read(0, 9, true, "he")});
  script.Add({Putfh(), Getattr(5)});
  EXPECT_EQ(script.Captured({1, 2, 3, 4, 5, 6}), "read-eof");
  EXPECT_EQ(script.Captured({2, 3, 1, 4, 5, 6}), "passed");
  EXPECT_EQ(script.Captured({1, 2, 3, 5, 4, 6}), "none");
}

TEST(Innocence, RepliesFromTheCache) {
  const std::vector<Op> old = {Sequence(1, true), Putfh(), Read(0, 9, true, "jello")};
  Script script;
  script.Add(old).Add({Sequence(1, true, 1), Putfh(), Write("h", 1)});
  script.Add({Sequence(2, true, 1), Putfh(), Read(0, 9, true, "hello")});
  script.Add(old);
  // A client that reuses a sequence ID gets the reply to another call.
  script.Add({old[0], old[1], {Getattr(5).call, old[2].result}});
  const std::string verdict = script.Verdict("hello");
  EXPECT_TRUE(verdict == "passed" || verdict == "none") << verdict;
}

TEST(Innocence, ChecksummedBodies) {
  const auto check = [](const Op& op) {
    const auto wrap = [](const std::string& body) {
      return Opaque(Words({7}) + body) + Opaque(Pattern(28));
    };
    return Script{.credential = Words({6}) + Opaque(Words({1, 0, 7, 2, 0}))}
        .AddBodies(wrap(Words({0, 2, 1}) + op.call), wrap(Words({0, 0, 1}) + op.result))
        .Verdict();
  };
  EXPECT_EQ(check(Read(0, 3, true, "abc")), "passed");
  EXPECT_EQ(check(Read(0, 2, true, "abc")), "read-form");
}

TEST(Innocence, CallbacksAndOtherPrograms) {
  const auto check = [](uint32_t program, const std::string& arguments) {
    Script script = Reads(1);
    // With the xid of the call before it.
    script.replies += Record(Words({script.xid, 0, 2, program, 1, 1, 0, 0, 0, 0}) + arguments);
    script.calls += Record(Words({script.xid, 1, 0, 0, 0, 0, 0, 0, 0}));
    return script.Verdict();
  };
  EXPECT_EQ(check(0x40000000, Words({0, 1, 0, 0})), "passed");
  EXPECT_EQ(check(0x40000000, Words({0, 1, 0, 1, 99, 5})), "passed");
  EXPECT_EQ(check(0x40000000, Words({1, 0x61ffffff, 1, 0, 0})), "padding");
  EXPECT_EQ(check(100021, Words({1, 2, 3})), "passed");
}

TEST(Report, GivesTheRuleThePlaceAndTheBytes) {
  Script script = {.minor_version = 0};
  script.Add({Putfh(), Read(0, 2, false, "abc")});
  EXPECT_EQ(
      AsText(script.Check()),
      R"(read-form: READ: data must not pass the requested range; at file offset 0 (RFC 7530 §16.23.4)
  in    replies, offset 0, xid 0x00000101
  call  PUTFH, READ(offset 0, count 2)
  byte  56: 00000019 00000000 00000000 [00000003] 61626300

Rule              Judged    Broken
framing                1         0
xdr                    1         0
padding                1         0
status                 1         0
results                1         0
tag                    1         0
read-form              1         1

Not judged:
    all  whether data outlasts a crash, unless the traffic shows one
    all  locks, rights, owners, times, symbolic links and extended attributes
    all  the rules that were never applied: sequence, session-grant, request-limit, reply-limit, maxcount, write, read-progress, read-eof, read-data, seek, seek-no-data, layout, device, read-back, size, change, verifier, new-handle, name, replay, outcome, entries

Failed: 1 rule is broken; 1 reply judged.
)");
}

}  // namespace
}  // namespace nfsxdr::testing::script
