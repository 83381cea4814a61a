#include "nfsxdr/capture/input/input.h"

#include <iconv.h>

#include <algorithm>
#include <utility>

#include "nfsxdr/capture/input/hex.h"
#include "nfsxdr/walk/wire.h"

namespace nfsxdr::capture {
namespace {

struct Signature {
  std::string_view magic;
  FileKind kind;
  std::string_view hint;
};

constexpr std::string_view kCaptureHint =
    "this is a packet capture; read it with: nfsxdr decode --rpc FILE";
constexpr std::string_view kConvertHint =
    "this capture is neither pcap nor pcapng; convert it with: editcap FILE NEW.pcapng";

constexpr Signature kSignatures[] = {
    {"\xa1\xb2\xc3\xd4", FileKind::kCapture, kCaptureHint},
    {"\xd4\xc3\xb2\xa1", FileKind::kCapture, kCaptureHint},
    {"\xa1\xb2\x3c\x4d", FileKind::kCapture, kCaptureHint},
    {"\x4d\x3c\xb2\xa1", FileKind::kCapture, kCaptureHint},
    {"\xa1\xb2\xcd\x34", FileKind::kCapture, kCaptureHint},
    {"\x34\xcd\xb2\xa1", FileKind::kCapture, kCaptureHint},
    {"\n\r\r\n", FileKind::kCapture, kCaptureHint},
    {"\x1f\x8b\x08", FileKind::kGzip, "this is packed with gzip; pipe it through zcat"},
    {"BZh", FileKind::kUnread, "this is packed with bzip2; pipe it through bzcat"},
    {"\xfd\x37zXZ", FileKind::kUnread, "this is packed with xz; pipe it through xzcat"},
    {"\x28\xb5\x2f\xfd", FileKind::kUnread, "this is packed with zstd; pipe it through zstdcat"},
    {"\x04\x22\x4d\x18", FileKind::kUnread, "this is packed with lz4; pipe it through lz4cat"},
    {"PK\x03\x04", FileKind::kUnread, "this is a zip archive; unpack it first"},
    {std::string_view("snoop\0\0\0", 8), FileKind::kUnread, kConvertHint},
    {"GMBU", FileKind::kUnread, kConvertHint},
};

Signature SignatureOf(std::span<const std::byte> bytes) {
  for (const Signature& signature : kSignatures) {
    if (internal::AsText(bytes).starts_with(signature.magic)) return signature;
  }
  return {{}, FileKind::kUnknown, {}};
}

absl::Status TooLarge() {
  return absl::OutOfRangeError("only a binary file, and not a pipe, may be larger than 256 MiB");
}

template <class Container>
absl::Status Adopt(absl::StatusOr<Container> contents, Input& input) {
  if (!contents.ok()) return contents.status();
  const auto owner = std::make_shared<Container>(*std::move(contents));
  input.bytes = std::as_bytes(std::span(*owner));
  input.owner = owner;
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadToEnd(Source& source) {
  std::string contents;
  std::byte chunk[1 << 16];
  while (true) {
    const absl::StatusOr<size_t> count = source.Read(chunk);
    if (!count.ok()) return count.status();
    if (*count == 0) return contents;
    if (contents.size() + *count > kMaxBufferedInput) return TooLarge();
    contents.append(internal::AsText(std::span(chunk).first(*count)));
  }
}

absl::Status Load(Source& source, Input& input) {
  absl::StatusOr<std::optional<Input>> mapped = source.Map();
  if (!mapped.ok()) return mapped.status();
  if (!*mapped) return Adopt(ReadToEnd(source), input);
  input = **std::move(mapped);
  return absl::OkStatus();
}

absl::StatusOr<std::string> FromUtf16(std::string_view file) {
  std::string text(file.size() / 2 * 3, '\0');
  char* in = const_cast<char*>(file.data());  // iconv() only reads it.
  char* out = text.data();
  size_t in_left = file.size();
  size_t out_left = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return absl::UnimplementedError("this system cannot read UTF-16; save the file as UTF-8");
  }
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left != 0) return absl::InvalidArgumentError("this is not text in UTF-8 or UTF-16");
  text.resize(text.size() - out_left);
  return text;
}

// Text is UTF-8 unless its byte-order mark says otherwise.
absl::Status ConvertToUtf8(Input& input) {
  const std::string_view file = internal::AsText(input.bytes);
  if (file.starts_with("\xff\xfe") || file.starts_with("\xfe\xff")) {
    return Adopt(FromUtf16(file), input);
  }
  if (file.starts_with("\xef\xbb\xbf")) input.bytes = input.bytes.subspan(3);
  return absl::OkStatus();
}

absl::Status Read(Source& source, InputFormat format, Input& input) {
  absl::Status status = Load(source, input);
  if (!status.ok() || format == InputFormat::kBinary) return status;
  if (input.bytes.size() > kMaxBufferedInput) return TooLarge();
  status = ConvertToUtf8(input);
  if (!status.ok() || format == InputFormat::kText) return status;
  return Adopt(ParseHex(internal::AsText(input.bytes)), input);
}

}  // namespace

absl::StatusOr<Input> ReadInput(std::string_view path, InputFormat format) {
  const absl::StatusOr<std::unique_ptr<Source>> source = OpenFile(path);
  if (!source.ok()) return source.status();
  return ReadInput(**source, format);
}

absl::StatusOr<Input> ReadInput(Source& source, InputFormat format) {
  Input input;
  input.name = source.name();
  const absl::Status status = Read(source, format, input);
  if (status.ok()) return input;
  return absl::Status(status.code(), input.name + ": " + std::string(status.message()));
}

FileKind KindOf(std::span<const std::byte> bytes) { return SignatureOf(bytes).kind; }

std::string_view HintAbout(std::span<const std::byte> bytes) {
  if (KindOf(bytes) != FileKind::kUnknown) return SignatureOf(bytes).hint;
  const std::string_view start = internal::AsText(bytes).substr(0, 64);
  const auto is_text = [](char c) { return (c >= ' ' && c <= '~') || (c >= '\t' && c <= '\r'); };
  const bool all_text = !start.empty() && std::all_of(start.begin(), start.end(), is_text);
  return all_text ? "this looks like text; to read hex, add --hex" : "";
}

}  // namespace nfsxdr::capture
