#include "nfsxdr/server/internal/client_list.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <sstream>
#include <utility>

#include "nfsxdr/posix/payload_io.h"
#include "nfsxdr/session/server/internal/secrets.h"

namespace nfsxdr::internal::serving {
namespace {

constexpr char kListFormat[] = "nfsxdr clients 1";

bool ReadAll(const OwnedFd& file, std::string& text) {
  char block[4096];
  ssize_t count = 0;
  while ((count = read(file.get(), block, sizeof block)) > 0) text.append(block, count);
  return count == 0;
}

}  // namespace

std::string ClientList::Open(const std::string& directory, SessionServerOptions& options) {
  const auto fail = [&](const std::string& why) {
    return "cannot keep state in " + directory + ": " + why;
  };
  const bool is_new = mkdir(directory.c_str(), 0700) == 0;
  if (!is_new && errno != EEXIST) return fail(std::strerror(errno));
  directory_ = OwnedFd(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory_.valid()) return fail(std::strerror(errno));
  if (flock(directory_.get(), LOCK_EX | LOCK_NB) != 0)
    return fail(errno == EWOULDBLOCK ? "another server uses it" : std::strerror(errno));
  if (is_new) fsync(OwnedFd(openat(directory_.get(), "..", O_RDONLY | O_CLOEXEC)).get());

  std::chrono::seconds last_lease{};
  const OwnedFd file(openat(directory_.get(), "clients", O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
  if (file.valid() || errno != ENOENT) {
    std::string text;
    if (!file.valid() || !ReadAll(file, text)) return fail(std::strerror(errno));
    if (const std::string why = Parse(text, last_lease); !why.empty()) return fail(why);
  } else {
    server_name_ = "nfsxdr-" + std::to_string(internal::Secrets().Next());
  }
  // Those who are awaited go by the lease that they were told, even after a further restart.
  lease_ = awaited_.empty() ? options.lease : std::max(options.lease, last_lease);
  if (Store(awaited_, present_) != Nfsstat4::kOk) return fail(std::strerror(errno));

  awaits_any_ = !awaited_.empty();
  options.owner = server_name_;
  options.grace_end = grace_end_ = std::chrono::steady_clock::now() + last_lease;
  options.recorded_clients = awaited_.size();
  options.may_reclaim = [this](std::string_view owner) {
    const std::lock_guard lock(mutex_);
    return awaited_.contains(owner);
  };
  options.record_client = [this](std::string_view owner, bool listed) {
    return Record(owner, listed);
  };
  return "";
}

std::string ClientList::Parse(const std::string& text, std::chrono::seconds& last_lease) {
  constexpr char kDamaged[] =
      "its file \"clients\" is damaged; without it, clients lose their locks";
  std::istringstream lines(text);
  std::string line;
  if (!std::getline(lines, line) || !line.starts_with("nfsxdr clients ")) return kDamaged;
  if (line != kListFormat) return "its file \"clients\" is of another version of nfsxdr";
  uint32_t seconds = 0;
  if (!std::getline(lines, server_name_) || !(lines >> seconds) || lines.get() != '\n')
    return kDamaged;
  last_lease = std::chrono::seconds(seconds);
  while (std::getline(lines, line)) {
    if (line == "end") return "";
    std::string owner;
    for (size_t at = 0; at < line.size(); at += 2) {
      uint8_t byte = 0;
      const char* end = line.data() + at + 2;
      if (at + 2 > line.size() || std::from_chars(end - 2, end, byte, 16).ptr != end)
        return kDamaged;
      owner += static_cast<char>(byte);
    }
    awaited_.insert(owner);
  }
  return kDamaged;
}

Nfsstat4 ClientList::Record(std::string_view owner, bool listed) {
  const std::lock_guard lock(mutex_);
  Owners awaited = awaited_;
  Owners present = present_;
  if (listed) {
    present.emplace(owner);
  } else if (awaited.erase(std::string(owner)) + present.erase(std::string(owner)) == 0) {
    return Nfsstat4::kOk;
  }
  NFSXDR_RETURN_IF_FAILED(Store(awaited, present));
  awaited_ = std::move(awaited);
  present_ = std::move(present);
  return Nfsstat4::kOk;
}

Nfsstat4 ClientList::DropAbsentees(std::chrono::steady_clock::time_point now) {
  if (!awaits_any_ || now < grace_end_) return Nfsstat4::kOk;
  const std::lock_guard lock(mutex_);
  NFSXDR_RETURN_IF_FAILED(Store({}, present_));
  awaited_.clear();
  awaits_any_ = false;
  return Nfsstat4::kOk;
}

Nfsstat4 ClientList::Store(const Owners& awaited, const Owners& present) {
  std::string text =
      kListFormat + ("\n" + server_name_) + "\n" + std::to_string(lease_.count()) + "\n";
  Owners all = present;
  all.insert(awaited.begin(), awaited.end());
  for (const std::string& owner : all) {
    for (const unsigned char byte : owner)
      text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    text += '\n';
  }
  text += "end\n";
  const int at = directory_.get();
  unlinkat(at, "clients.new", 0);
  const OwnedFd file(openat(at, "clients.new", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  NFSXDR_RETURN_IF_FAILED(StatusOfCall(file.get()));
  NFSXDR_RETURN_IF_FAILED(StatusOfErrno(WriteAt(file.get(), 0, text).error));
  NFSXDR_RETURN_IF_FAILED(StatusOfCall(fsync(file.get())));
  NFSXDR_RETURN_IF_FAILED(StatusOfCall(renameat(at, "clients.new", at, "clients")));
  return StatusOfCall(fsync(at));
}

}  // namespace nfsxdr::internal::serving
