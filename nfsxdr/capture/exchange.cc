#include "nfsxdr/capture/exchange.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "nfsxdr/capture/marks.h"

namespace nfsxdr::capture {
namespace {

std::string ByteCount(uint64_t count) {
  return absl::StrCat(count, count == 1 ? " byte" : " bytes");
}

}  // namespace

std::string Place::Name() const {
  if (connection->kind == Connection::Kind::kSaved) return connection->files[stream];
  return absl::StrCat(connection->files[stream], ": packet ", packet, ", ",
                      connection->ends[stream], " > ", connection->Host(1 - stream));
}

Message::Message(ByteSpan wire, bool marked, std::shared_ptr<const void> owner)
    : wire_(wire), marked_(marked), owner_(std::move(owner)) {
  constexpr size_t kXidAndType = 8;
  ByteSpan start = marked ? MeasureRecord(wire, 1).tail.data : wire;
  std::vector<std::byte> joined;
  if (start.size() < kXidAndType) start = joined = Start(kXidAndType);
  if (start.size() < kXidAndType) return;
  xid_ = internal::WordAt(start, 0);
  is_reply_ = internal::WordAt(start, 4) == 1;
}

ByteSpan Message::bytes() const {
  if (!marked_) return wire_;
  const RecordExtent first = MeasureRecord(wire_, 1);
  if (first.size == wire_.size()) return first.tail.data;
  if (!joined_) joined_ = std::make_shared<std::vector<std::byte>>(JoinFragments(wire_));
  return *joined_;
}

std::vector<std::byte> Message::Start(size_t size) const {
  if (marked_) return JoinFragments(wire_, size);
  const ByteSpan start = wire_.first(std::min(size, wire_.size()));
  return {start.begin(), start.end()};
}

uint64_t Message::StreamOffset(size_t message_offset) const {
  if (!marked_) return place.offset + message_offset;
  for (ByteSpan rest = wire_; !rest.empty();) {
    const ByteSpan data = TakeFragment(rest).data;
    if (message_offset < data.size()) {
      return place.offset + (data.data() - wire_.data()) + message_offset;
    }
    message_offset -= data.size();
  }
  return place.offset + wire_.size();
}

std::string Message::DamageText() const {
  const std::string record =
      marked_ ? absl::StrCat("the record at offset ", place.offset) : "the datagram";
  const std::string rest =
      missing == 0 ? "" : absl::StrCat(", so the last ", ByteCount(missing), " cannot be decoded");
  switch (damage) {
    case Damage::kNone:
      return "";
    case Damage::kStreamEnds:
      return "the stream ends inside " + record;
    case Damage::kLost:
      return absl::StrCat("a packet of ", record, " was lost", rest);
    case Damage::kSnapped:
      return absl::StrCat("a packet of ", record, " was cut short", rest, ": ", kSnapAdvice);
    case Damage::kTooLong:
      return absl::StrCat(record, " is too long to hold", rest);
    case Damage::kOverlapped:
      if (place.connection->kind == Connection::Kind::kSaved) {
        return absl::StrCat(record, " has lost ", missing == 0 ? "bytes" : ByteCount(missing),
                            ", or its mark is wrong: the next message starts that much too early");
      }
      return absl::StrCat("the mark of ", record, " is wrong: the next message starts ",
                          missing == 0 ? "" : ByteCount(missing) + " ", "before its end");
    case Damage::kDoubtful:
      return absl::StrCat("no record follows ", record, ", so a loss may begin inside it");
  }
  return "";
}

std::string Gap::Text() const {
  const std::string passed = "skipped " + ByteCount(skipped);
  const std::string and_passed = skipped == 0 ? "" : "; " + passed + " more";
  switch (cause) {
    case Cause::kStart:
      return absl::StrCat("the stream starts inside a message; ", passed,
                          lost == 0 ? "" : ", and lost " + ByteCount(lost));
    case Cause::kLost:
      return absl::StrCat("lost ", ByteCount(lost), " in packets that the capture lacks",
                          and_passed);
    case Cause::kSnapped:
      return absl::StrCat("lost ", ByteCount(lost), " because ", kSnapAdvice, and_passed);
    case Cause::kTooLong:
      return passed + " of a record that is too long to hold";
    case Cause::kTls:
      return "the rest of the stream is encrypted with TLS";
    case Cause::kFraming:
      return absl::StrCat("no record starts here, so ",
                          place.connection->kind == Connection::Kind::kSaved
                              ? "bytes were lost or a record mark is wrong; "
                              : "a record mark is wrong; ",
                          passed, lost == 0 ? "" : ", and lost " + ByteCount(lost));
  }
  return "";
}

}  // namespace nfsxdr::capture
