#include "nfsxdr/transfer/report.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"

namespace nfsxdr::transfer {
namespace {

constexpr uint64_t kPictureCells = 64;
constexpr size_t kBarCells = 32;
constexpr absl::Duration kProgressPeriod = absl::Milliseconds(100);
constexpr char kTrustFlag[] = "--seeks=trust skips them without proof, and so may lose data";

uint64_t DivideRoundingUp(uint64_t a, uint64_t b) { return a / b + (a % b != 0 ? 1 : 0); }

std::string Size(uint64_t bytes) {
  if (bytes < 1024) return absl::StrFormat("%d B", bytes);
  double scaled = static_cast<double>(bytes) / 1024;
  const char* prefix = "KMGTPE";
  for (; scaled >= 1024; ++prefix) scaled /= 1024;
  return absl::StrFormat("%.1f %ciB", scaled, *prefix);
}

std::string AgainstRead(const Traffic& traffic) {
  if (traffic.read_wire_bytes == 0 || traffic.read_wire_bytes == traffic.wire_bytes) return "";
  return absl::StrFormat(
      "; READ takes %s, %.2f times as much", Size(traffic.read_wire_bytes),
      static_cast<double>(traffic.read_wire_bytes) / static_cast<double>(traffic.wire_bytes));
}

// Such as "7 READ_PLUS and 7 READ".
std::string Calls(const Traffic& traffic) {
  std::string text;
  for (const auto& [op, count] : traffic.calls_by_op) {
    if (count != 0) absl::StrAppendFormat(&text, "%s%d %s", text.empty() ? "" : " and ", count, op);
  }
  return text.empty() ? absl::StrFormat("%d %s", traffic.calls, traffic.op) : text;
}

}  // namespace

Report::Report(uint64_t file_bytes)
    : file_bytes_(file_bytes),
      cell_bytes_(std::max<uint64_t>(DivideRoundingUp(file_bytes, kPictureCells), 1)),
      data_in_cell_(DivideRoundingUp(file_bytes, cell_bytes_)),
      start_(absl::Now()),
      next_progress_(isatty(STDERR_FILENO) != 0 ? start_ : absl::InfiniteFuture()) {}

void Report::GrowTo(uint64_t file_bytes) {
  file_bytes_ = file_bytes;
  for (; DivideRoundingUp(file_bytes, cell_bytes_) > kPictureCells; cell_bytes_ *= 2) {
    for (size_t cell = 1; cell < data_in_cell_.size(); ++cell) {
      data_in_cell_[cell / 2] += std::exchange(data_in_cell_[cell], 0);
    }
  }
  data_in_cell_.resize(DivideRoundingUp(file_bytes, cell_bytes_));
}

void Report::AddData(FileRange range) {
  data_bytes_ += range.length;
  done_bytes_ += range.length;
  for (uint64_t offset = range.offset; offset < range.end();) {
    const uint64_t part = std::min(cell_bytes_ - offset % cell_bytes_, range.end() - offset);
    data_in_cell_[offset / cell_bytes_] += part;
    offset += part;
  }
}

void Report::ShowProgress() {
  if (next_progress_ == absl::InfiniteFuture() || file_bytes_ == 0) return;
  const absl::Time now = absl::Now();
  if (now < next_progress_) return;
  next_progress_ = now + kProgressPeriod;
  progress_shown_ = true;
  const double done = static_cast<double>(done_bytes_) / static_cast<double>(file_bytes_);
  absl::FPrintF(stderr, "\r[%-*s] %3d%%  %s of %s\033[K", kBarCells,
                std::string(static_cast<size_t>(done * kBarCells), '='),
                static_cast<int>(done * 100), Size(done_bytes_), Size(file_bytes_));
}

void Report::EraseProgress() {
  if (std::exchange(progress_shown_, false)) std::fputs("\r\033[K", stderr);
}

std::string Report::Picture() const {
  std::string picture;
  for (const uint64_t data : data_in_cell_) {
    const uint64_t cell = std::min(cell_bytes_, file_bytes_ - picture.size() * cell_bytes_);
    picture += data == 0 ? '.' : (data == cell ? '#' : '+');
  }
  return picture;
}

void Report::Print(bool as_json, std::FILE* to) {
  EraseProgress();
  const double seconds = absl::ToDoubleSeconds(absl::Now() - start_);
  const Traffic& t = traffic_;
  if (as_json) {
    absl::FPrintF(to, R"({"op":"%s","file_bytes":%d,"data_bytes":%d,"calls":%d,"wire_bytes":%d,)",
                  t.op, file_bytes_, data_bytes_, t.calls, t.wire_bytes);
    for (const auto& [op, count] : t.calls_by_op) {
      absl::FPrintF(to, R"("%s_calls":%d,)", absl::AsciiStrToLower(op), count);
    }
    if (!t.method.empty()) absl::FPrintF(to, R"("method":"%s",)", t.method);
    if (!t.fallback.empty()) absl::FPrintF(to, R"("fallback":"%s",)", t.fallback);
    if (!t.unproved.empty())
      absl::FPrintF(to, R"("unproved_holes":"%s; %s",)", t.unproved, kTrustFlag);
    if (t.sessions != 0) absl::FPrintF(to, R"("sessions":%d,)", t.sessions);
    if (t.data_servers != 0) absl::FPrintF(to, R"("data_servers":%d,)", t.data_servers);
    if (t.layout_failures != 0) absl::FPrintF(to, R"("layout_failures":%d,)", t.layout_failures);
    if (t.read_wire_bytes != 0) absl::FPrintF(to, R"("read_wire_bytes":%d,)", t.read_wire_bytes);
    absl::FPrintF(to,
                  R"("data_segments":%d,"hole_segments":%d,"seconds":%.6f,"picture":"%s"})"
                  "\n",
                  t.data_segments, t.hole_segments, seconds, Picture());
    return;
  }
  absl::FPrintF(to, "[%s]\n", Picture());
  absl::FPrintF(to, "file      %s: %s of data (#), %s of holes (.)\n", Size(file_bytes_),
                Size(data_bytes_), Size(file_bytes_ - data_bytes_));
  absl::FPrintF(to, "wire      %s in %s %s%s\n", Size(t.wire_bytes), Calls(t),
                t.calls == 1 ? "call" : "calls", AgainstRead(t));
  if (!t.fallback.empty()) absl::FPrintF(to, "fell back to %s: %s\n", t.method, t.fallback);
  if (!t.unproved.empty())
    absl::FPrintF(to, "read the holes too: %s; %s\n", t.unproved, kTrustFlag);
  if (t.sessions > 1)
    absl::FPrintF(to, "sessions  %d, since the server lost the first\n", t.sessions);
  if (t.data_servers != 0) {
    absl::FPrintF(to, "pNFS      %d data %s\n", t.data_servers,
                  t.data_servers == 1 ? "server" : "servers");
  }
  if (t.layout_failures != 0)
    absl::FPrintF(to, "fell back to a mirror or the metadata server: %s\n", t.latest_failure);
  absl::FPrintF(to, "segments  %d data, %d hole\n", t.data_segments, t.hole_segments);
  absl::FPrintF(to, "time      %.3f s\n", seconds);
}

}  // namespace nfsxdr::transfer
