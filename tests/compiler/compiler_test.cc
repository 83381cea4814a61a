// What the compiler accepts, and what it says about the rest.

#include "nfsxdr/compiler/compiler.h"

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gtest/gtest.h"

namespace nfsxdr::compiler {
namespace {

using Sources = std::map<std::string, std::string>;
using Cases = std::vector<std::pair<std::string, std::string>>;

// The header for a.x, with the annotations in a.ann if there is one; or else the error.
std::string CompiledAll(const Sources& sources) {
  const Options options = {.inputs = {"a.x"},
                           .annotations = sources.contains("a.ann") ? "a.ann" : ""};
  const auto files = Compile(options, [&](const std::string& path) -> std::optional<std::string> {
    if (!sources.contains(path)) return std::nullopt;
    return sources.at(path);
  });
  return files.ok() ? files->at("a_xdr.h") : std::string(files.status().message());
}
std::string Compiled(const std::string& text) { return CompiledAll({{"a.x", text}}); }
std::string Annotated(const std::string& text, const std::string& annotations) {
  return CompiledAll({{"a.x", text}, {"a.ann", annotations}});
}

::testing::AssertionResult Has(const std::string& output, const std::string& part) {
  if (output.find(part) != std::string::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "'" << part << "' is not in:\n" << output.substr(0, 2000);
}

void ExpectOutputs(const Cases& cases) {
  for (const auto& [text, part] : cases) EXPECT_TRUE(Has(Compiled(text), part)) << text;
}
std::string FirstLine(const std::string& text) { return text.substr(0, text.find('\n')); }
void ExpectErrors(const Cases& cases) {
  for (const auto& [text, message] : cases) EXPECT_EQ(FirstLine(Compiled(text)), message) << text;
}

// `pattern` for each i below `count`, with $0 for i and $1 for i + 1.
std::string Repeated(const std::string& pattern, size_t count) {
  std::string text;
  for (size_t i = 0; i < count; ++i) {
    text += absl::StrReplaceAll(pattern, {{"$0", absl::StrCat(i)}, {"$1", absl::StrCat(i + 1)}});
  }
  return text;
}

TEST(Text, IsTakenAsItComes) {
  const std::string plain = Compiled("const A = 1;\nstruct s { int x; };\n");
  ASSERT_TRUE(Has(plain, "struct S {"));
  for (const char* text : {
           "const A = 1;\r\n// note\r\nstruct s { int x; };",
           "const A = 1;\r// note\rstruct s { int x; };\r",
           "\xEF\xBB\xBF%#include <c.h>\nconst A = 1; /* caf\xC3\xA9 */ struct s { int x; };",
           "%#define M(a) \\\r\n  don't (a)\n  % /* C\n#pragma once\n#\n# 1 \"a.x\"\n"
           "const A=1;;struct s{int x;};",
           "/// A comment: struct t { int y; };\nconst A = 1; struct s { int x; };",
           "/// const A = 1;\n/// struct s { int x; };",
           "Prose that isn't XDR /*\n   /// const A = 1;\n   /// %#ifndef X\n   /// struct s {\n"
           "Author   [Page 2]\n\f\n   ///\n   ///   int x; };\n\"",
       }) {
    EXPECT_EQ(Compiled(text), plain) << text;
  }
}

TEST(Text, ErrorsPointIntoTheOriginal) {
  ExpectErrors({
      {"\xEF\xBB\xBFtypedef a b;", "a.x:1:9: unknown type 'a'"},
      {"/*\r\n*/\r\n\ttypedef a b;", "a.x:3:10: unknown type 'a'"},
      {"Prose.\n\n   /// typedef a b;", "a.x:3:16: unknown type 'a'"},
      {"#define T a\n\ntypedef T b;", "a.x:3:9: unknown type 'a'"},
      {"const A = 1; /* open", "a.x:1:14: this comment has no closing */"},
      {"const A = \"open\n;", "a.x:1:11: this string has no closing quote"},
      {"const A = \"\\q\";", "a.x:1:11: this string has an invalid escape sequence"},
      {"\xFF\xFE", "a.x:1:1: unexpected byte 0xff; outside comments, XDR is ASCII text"},
  });
  EXPECT_TRUE(Has(Compiled(""), "namespace a_xdr {"));
}

TEST(Preprocessor, ChoosesBranches) {
  const auto choice = [](const std::string& condition) {
    return condition + "\nconst A = 1;\n#elif 1\nconst A = 2;\n#else\nit's junk\n#endif\n";
  };
  ExpectOutputs({
      {choice("#ifdef RPC_HDR"), "kA = 1;"},
      {choice("#ifdef RPC_XDR"), "kA = 2;"},
      {choice("#ifndef X"), "kA = 1;"},
      {choice("#define X 3\n#if defined(X) && !defined Y && X > 2 /* two\nlines */"), "kA = 1;"},
      {choice("#define X 3\n#undef X\n#if X"), "kA = 2;"},
      {choice("#if 0\n#if 1\n#error no\n#else\n#error no\n#endif"), "kA = 2;"},
      {"#define A A\n#define B (1 << 4 | 6 / 4 * 2)\nconst A = B - 1;", "kA = 17;"},
      {"%#define N 1024\n%#define M N+1\ntypedef string s<M>;", "BoundedBytes<1025>"},
  });
  ExpectErrors({
      {"#if 1\n", "a.x:1:2: this conditional has no #endif"},
      {"#endif", "a.x:1:2: #endif without #if"},
      {"#if 1\n#else\n#else\n#endif", "a.x:3:2: #else after #else"},
      {"#if\n#endif", "a.x:1:2: expected a number or the name of a constant"},
      {"#ifdef\n#endif", "a.x:1:7: expected a macro's name"},
      {"#error too old", "a.x:1:2: #error too old"},
      {"#inclde <b.x>", "a.x:1:2: unknown directive #inclde"},
      {"#include \"b.x\"", "a.x:1:2: cannot read 'b.x' beside this file"},
      {"#define F(a) a\nconst A = F(1);",
       "a.x:2:11: macro 'F' has parameters, which are not supported"},
  });
}

TEST(Preprocessor, ReadsEachFileOnce) {
  const std::string output = CompiledAll({
      {"a.x", "#include \"sub/b.x\"\n%#include <rpcsvc/c.h>\n#include <stdio.h>\ntypedef c a<>;"},
      {"sub/b.x", "#include \"../a.x\"\n#include \"./b.x\"\ntypedef int b;"},
      {"c.x", "#include \"sub/b.x\"\ntypedef b c;"},
  });
  EXPECT_TRUE(Has(output, "using A = ::nfsxdr::List<C>;"));
  EXPECT_EQ(FirstLine(CompiledAll({{"a.x", "#include \"b.x\""}, {"b.x", "\ntypedef c b;"}})),
            "b.x:2:9: unknown type 'c'");
}

TEST(Grammar, ErrorsSayWhatWasExpected) {
  ExpectErrors({
      {"int x;", "a.x:1:1: expected const, enum, struct, union, typedef or program, found 'int'"},
      {"struct s { int x }", "a.x:1:18: expected ';', found '}'"},
      {"struct s { int x; }", "a.x:1:20: expected ';', found the end of the input"},
      {"struct s { int x;", "a.x:1:18: expected '}', found the end of the input"},
      {"struct s { int case; };", "a.x:1:16: expected a name, found 'case'"},
      {"struct s { opaque x; };", "a.x:1:20: expected '[' or '<' after an opaque, found ';'"},
      {"typedef string x[2];", "a.x:1:17: expected '<' after a string, found '['"},
      {"typedef int x[];", "a.x:1:15: expected a number or the name of a constant, found ']'"},
      {"typedef void x;", "a.x:1:9: expected a type, found 'void'"},
      {"enum e { A = 1 B = 2 };", "a.x:1:16: expected ',' or '}', found 'B'"},
      {"enum e { };", "a.x:1:10: expected a name, found '}'"},
      {"union u switch (int d) { };", "a.x:1:26: expected 'case' or 'default', found '}'"},
      {"union u switch (int d) { default: void; default: void; };",
       "a.x:1:41: this union already has a default arm"},
      {"program P { version V { struct { int x; } F(void) = 1; } = 1; } = 1;",
       "a.x:1:25: a procedure needs the name of a type, not a body"},
  });
}

TEST(Meaning, ValuesAreChecked) {
  ExpectErrors({
      {"const A = B;", "a.x:1:11: unknown constant 'B'"},
      {"const A = B; const B = A;", "a.x:1:24: the value of 'A' depends on itself"},
      {"const A = 09;", "a.x:1:11: '09' is not a number"},
      {"const A = 0x10000000000000000;", "a.x:1:11: this value needs more than 64 bits"},
      {"const A = 0xffffffffffffffff * 0xffffffffffffffff;",
       "a.x:1:30: this value needs more than 64 bits"},
      {"const A = 1 / 0;", "a.x:1:13: division by zero"},
      {"const A = 1 << 64;", "a.x:1:13: a shift must be by 0 to 63 bits"},
      {"const A = \"s\"; typedef int x[A];", "a.x:1:30: 'A' is a string, but a number is needed"},
      {"typedef int x<-1>;", "a.x:1:15: a size must be from 0 to 4294967295"},
      {"enum e { A = 0xffffffff, B };", "a.x:1:26: an enumerator must fit in 32 bits"},
      {"const A = 1; const A = 2;", "a.x:1:20: 'A' is already defined at a.x:1:7"},
  });
}

TEST(Meaning, TypesAreChecked) {
  ExpectErrors({
      {"typedef int t; enum t { A };", "a.x:1:21: 't' is already defined at a.x:1:13"},
      {"struct s { int x; int x; };", "a.x:1:23: 'x' is already defined at a.x:1:16"},
      {"union u switch (hyper d) { case 1: void; };",
       "a.x:1:17: a discriminant must be an int, an unsigned int, a bool or an enum"},
      {"union u switch (int d) { case 1: case 0x1: void; };",
       "a.x:1:39: an earlier case has the same value"},
      {"union u switch (bool d) { case 2: void; };", "a.x:1:32: this is not a value of bool"},
      {"enum e { A }; union u switch (e d) { case 1: void; };",
       "a.x:1:43: this is not a value of e"},
      {"typedef opaque z[0]; typedef z l<>;", "a.x:1:32: the elements of 'l' take no bytes"},
  });
}

TEST(Meaning, FilesForOtherCompilersAreTaken) {
  ExpectOutputs({
      {"struct s { uint32 a; int32 b; uint64 c; int64 d; };", "Layout<24, 24, kAnyBitsValid>"},
      {"typedef unsigned long uint32; typedef uint32 t;", "using T = Uint32;"},
      {"pragma header nfs4;\npragma pages s b;\ntypedef int pragma;", "using Pragma ="},
      {"typedef opaque t<4>; typedef opaque t<4>;", "using T ="},
      {"struct n { n *next; int v; }; typedef n *l;", "using L = ::nfsxdr::ReversedChain<N>;"},
      {"struct n { int u; n *next; int v; }; typedef n *l; typedef int n_back;",
       "using L = ::nfsxdr::SplitChain<N, NBackBack>;"},
      {"typedef authunix_parms t;", "using AuthunixParms = AuthsysParms;"},
      {"enum e { A = 1 }; enum f { A = 1 }; union u switch (f x) { case A: void; };", "F::kA"},
  });
  ExpectErrors({
      {"typedef int t<4>; typedef int t<5>;", "a.x:1:31: 't' is already defined at a.x:1:13"},
      {"enum e { A = 1 }; enum f { A = 2 };", "a.x:1:28: 'A' is already defined at a.x:1:10"},
      {"enum e { A = 1, A = 1 };", "a.x:1:17: 'A' is already defined at a.x:1:10"},
      {"pragma public t\nstruct t { int x; };", "a.x:2:1: expected ';', found 'struct'"},
  });
}

TEST(Meaning, AllMissingNamesComeAtOnce) {
  EXPECT_EQ(Compiled("const A = 4 / (B - 1);\nstruct s { t x; t y<C>; };"),
            "a.x:1:16: unknown constant 'B'\na.x:2:12: unknown type 't'\n"
            "a.x:2:21: unknown constant 'C'\n"
            "C headers are not read. Define what is missing with -DNAME=VALUE, or in another .x "
            "file on the command line.");
  EXPECT_TRUE(Has(Compiled(Repeated("typedef u$0 t$0;", 103)), "'u99'\nand 3 more\n"));
}

TEST(Meaning, OnlyLinkedListsMayRecur) {
  ExpectOutputs({
      {"struct n { int v; n *next; }; typedef n *l;", "using L = ::nfsxdr::Chain<N>;"},
      {"struct n { int v; m next<1>; }; typedef n m; typedef m *l;",
       "using L = ::nfsxdr::Chain<M>;"},
      {"struct n { int v; n *next; }; typedef n l<>;", "using L = ::nfsxdr::List<NHead>;"},
  });
  for (const char* text : {
           "struct s { s x; };",
           "struct s { int u; s *next; s *other; int v; };",
           "struct s { int u; s *next; s v; };",
           "struct s { s *left; s *right; };",
           "struct s { s children<>; };",
           "struct s { t *x; }; struct t { s *x; };",
           "union s switch (bool more) { case TRUE: s rest; case FALSE: void; };",
           "typedef t s; typedef s t;",
       }) {
    EXPECT_TRUE(Has(Compiled(text), "'s' contains itself; the only recursion supported")) << text;
  }
}

TEST(Layouts, FollowFromTheMembers) {
  ExpectOutputs({
      {"struct s { int a; hyper b[2]; opaque c[4]; };", "Layout<24, 24, kAnyBitsValid>"},
      {"struct s { opaque c[5]; };", "Layout<8, 8>"},
      {"struct s { bool b[2]; };", "Layout<8, 8>"},
      {"enum e { A }; struct s { e a; };", "Layout<4, 4>"},
      {"struct s { string a<5>; hyper b<3>; hyper *c; };", "Layout<12, 52>"},
      {"union u switch (int d) { case 1: hyper a; case 2: int b; };", "Layout<4, 12>"},
      {"struct s { int a<>; };", "Layout<4, kUnboundedSize>"},
      {"typedef opaque b<0x7fffffff>; struct s { b a<0xfffffffe>; };", "Layout<4, kUnboundedSize>"},
  });
}

TEST(Limits, AreNamedWhenPassed) {
  const auto nested_types = [](size_t depth) {
    return Repeated("typedef t$1 t$0<>;", depth - 1) +
           absl::StrCat("typedef int t", depth - 1, ";");
  };
  ExpectOutputs({
      {nested_types(64), "using T0 ="},
      {nested_types(65), "types nest deeper than 64 levels"},
      {"typedef int t0;" + Repeated("typedef t$0 t$1;", 64), "types nest deeper than 64 levels"},
      {Repeated("struct s$0 { ", 1000), "bodies nest deeper than 64 levels"},
      {Repeated("const C$0 = C$1;", 1000), "constants nest deeper than 64 levels"},
      {"const A = " + Repeated("(", 1000) + "1;", "a value nests deeper than 64 levels"},
      {Repeated("#define M$0 M$1\n", 100) + "M0", "macros nest deeper than 64 levels"},
      {"#define A" + Repeated(" ;", 1024) + "\n" + Repeated("A ", 1024),
       "more than 1048576 tokens"},
      {"const " + std::string(256, 'a'), "longer than 255 bytes"},
      {"enum e {" + Repeated("E$0,", 4097) + "};", "more than 4096 members"},
      {"typedef int a[4194304];", "using A ="},
      {"typedef int a[4194305];", "'a' always takes more than 16777216 bytes"},
      {"typedef int a[4194304]; struct s { a x; int y; };", "'s' always takes more than"},
  });
  EXPECT_EQ(Compiled(std::string(kMaxFileSize + 1, ' ')), "a.x: larger than 16777216 bytes");

  Sources chain = {{"a.x", "#include \"0.x\""}};
  for (int i = 0; i < 100; ++i)
    chain[absl::StrCat(i, ".x")] = absl::StrCat("#include <", i + 1, ".x>");
  EXPECT_TRUE(Has(CompiledAll(chain), "includes nest deeper than 64 levels"));
}

TEST(Names, AreRespelled) {
  ExpectOutputs({
      {"typedef int READ_PLUS4args;", "using ReadPlus4Args ="},
      {"typedef int nfs_fh4;", "using NfsFh4 ="},
      {"typedef int camelCase;", "using CamelCase ="},
      {"typedef int _3d;", "using X3d ="},
      {"const NFS4_FHSIZE = 128;", "uint32_t kNfs4Fhsize = 128;"},
      {"typedef int a_b; typedef int A_B; typedef int a__b;", "using AB_2 ="},
  });
}

constexpr char kPrefixed[] =
    "enum e { E_ON, E_OFF }; struct s { int s_a; int open_b; opaque c<>; }; typedef s t;";

TEST(Annotations, PrefixesStayUnlessAskedFor) {
  EXPECT_TRUE(Has(Compiled(kPrefixed), "int32_t s_a{};"));
  EXPECT_TRUE(Has(Compiled(kPrefixed), "kEOff = 1"));
  EXPECT_TRUE(Has(Annotated(kPrefixed, "strip_prefixes"), "int32_t b{};"));
  const std::string output = Annotated(kPrefixed, "strip_prefixes_except # why\r\n  open\r\n");
  EXPECT_TRUE(Has(output, "int32_t a{};"));
  EXPECT_TRUE(Has(output, "int32_t open_b{};"));
  EXPECT_TRUE(Has(output, "kOff = 1"));
  EXPECT_TRUE(Has(Annotated(kPrefixed, "enum_prefix e E_O"), "kFf = 1"));
  EXPECT_TRUE(Has(Annotated(kPrefixed, "distinct t"), "struct T {"));
}

TEST(Annotations, HotReachesEveryPart) {
  const std::string text = "struct a { int x; }; struct b { a y<>; }; struct c { int z; };";
  const std::string output = Annotated(text, "hot b");
  EXPECT_TRUE(Has(output, "in.Get(\"x\", v.x)"));
  EXPECT_FALSE(Has(output, "in.Get(\"z\", v.z)"));
}

TEST(Annotations, ASeparateModuleUsesNoOther) {
  Sources sources = {{"a.x", "typedef b a;"},
                     {"b.x", "typedef int b;"},
                     {"c.x", "typedef int c;"},
                     {"a.ann", "module b b.x\nseparate_module c c.x"}};
  EXPECT_TRUE(Has(CompiledAll(sources), "#include \"c.h\"\n#include \"b.h\"\n"));
  sources["c.x"] = "typedef b c;";
  EXPECT_EQ(CompiledAll(sources), "c.x:1:9: 'b' is outside this separate module");
}

TEST(Annotations, MistakesAreErrors) {
  for (const auto& [annotations, message] : Cases{
           {"hto s", "a.ann:1:1: 'hto' is not a directive, or takes no arguments"},
           {" hot s", "a.ann:1:2: a directive must start in the first column"},
           {"hot", "a.ann:1:1: 'hot' needs at least 1 argument"},
           {"hot s\n  u", "a.ann:2:3: 'u' is not a type"},
           {"open s", "a.ann:1:6: 's' is not an enum"},
           {"payload s.d", "a.ann:1:9: 's.d' is not a member or a typedef"},
           {"payload s.s_a", "a.ann:1:9: 's.s_a' is not a variable opaque"},
           {"small s.c", "a.ann:1:7: 's.c' is not bounded by 1 to 4096 bytes"},
           {"bitmap s.c", "a.ann:1:8: 's.c' is not an unbounded array of unsigned int"},
           {"rename s=class", "a.ann:1:10: 'class' is not a C++ name"},
           {"distinct e", "a.ann:1:10: 'e' is not a typedef of a struct"},
           {"body s.c s.s_a E_NO=s", "a.ann:1:16: 'E_NO' is not a constant"},
           {"operations out s:s", "a.ann:1:16: 's' is not a union over an enum"},
           {"set_only size", "a.ann:1:10: 'size' is not an attribute"},
           {"keep_member_names b", "a.ann:1:19: 'b' is not the path of a module"},
           {"illegal E_ON", "a.ann:1:9: 'E_ON' is not an opcode of an earlier 'operations'"},
           {"usual_result_size E_ON=7", "a.ann:1:24: '7' is not a size from 8 to 65535"},
           {"minor_version 1 E_ON", "a.ann:1:17: 'E_ON' is not an attribute"},
           {"bodies out s", "a.ann:1:12: 's' is not an enum"},
       }) {
    EXPECT_EQ(Annotated(kPrefixed, annotations), message);
  }
}

}  // namespace
}  // namespace nfsxdr::compiler
