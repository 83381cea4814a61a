// How the C form of the client passes its arguments, results and errors.
#ifndef NFSXDR_REMOTE_INTERNAL_C_BRIDGE_H_
#define NFSXDR_REMOTE_INTERNAL_C_BRIDGE_H_

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <exception>
#include <string>
#include <type_traits>
#include <vector>

#include "nfsxdr/remote/c.h"
#include "nfsxdr/remote/remote_client.h"

namespace nfsxdr::internal::c_client {

// The caller allocates these, so their sizes are part of the ABI.
static_assert(sizeof(nfsxdr_remote_info) == 96 && sizeof(nfsxdr_remote_options) <= 80);

// What storing a result for the caller gives: its count, or an errno and why.
struct Stored {
  size_t count = 0;
  int number = 0;
  const char* text = "";
};

inline bool Fail(nfsxdr_remote_error* to, int number, const char* text,
                 Nfsstat4 status = Nfsstat4::kOk) {
  if (to == nullptr) return false;
  to->number = number;
  to->status = static_cast<uint32_t>(status);
  std::snprintf(to->text, sizeof to->text, "%s", text);
  return false;
}

// No exception may reach C. Only the want of memory, or of a thread, throws one.
template <class Work>
bool Guarded(nfsxdr_remote_error* error, Work work) {
#ifdef __cpp_exceptions
  try {
    return work();
  } catch (const std::exception&) {
    return Fail(error, ENOMEM, "out of memory");
  }
#else
  return work();
#endif
}

// Runs `work`, and has `store` put the value of its result where the caller wants it.
template <class Work, class Store = std::nullptr_t>
bool Block(nfsxdr_remote_error* error, Work work, Store store = {}, size_t* count = nullptr) {
  if (count != nullptr) *count = 0;
  return Guarded(error, [&] {
    auto result = work();
    if constexpr (std::is_null_pointer_v<Store>) {
      return result.ok() || Fail(error, result.ToErrno(), result.message.c_str(), result.status);
    } else {
      if (!result.ok()) return Block(error, [&] { return result.error(); });
      const Stored stored = store(*result);
      if (count != nullptr) *count = stored.count;
      return stored.number == 0 || Fail(error, stored.number, stored.text);
    }
  });
}

// The same for a request, which `start` begins with the callback that it is given.
template <class Begin, class Store = std::nullptr_t>
uint64_t Start(nfsxdr_remote_done done, void* context, Begin start, Store store = {}) {
  const auto then = [=](auto result) {
    nfsxdr_remote_error error;
    size_t count = 0;
    const bool ok = Block(&error, [&] { return std::move(result); }, store, &count);
    if (done != nullptr) done(context, count, ok ? nullptr : &error);
  };
  uint64_t request = 0;
  nfsxdr_remote_error error;
  const bool started = Guarded(&error, [&] {
    request = start(then);
    return true;
  });
  if (!started && done != nullptr) done(context, 0, &error);
  return request;
}

inline nfsxdr_remote_info InfoForC(const FileInfo& info) {
  return {.type = static_cast<uint32_t>(info.type),
          .mode = info.mode,
          .size = info.size,
          .space_used = info.space_used.value_or(info.size),
          .modified_seconds = info.modified.seconds,
          .accessed_seconds = info.accessed.seconds,
          .changed_seconds = info.changed.seconds,
          .modified_nanoseconds = info.modified.nseconds,
          .accessed_nanoseconds = info.accessed.nseconds,
          .changed_nanoseconds = info.changed.nseconds,
          .links = info.links,
          .uid = info.uid,
          .gid = info.gid,
          .id = info.id,
          .file_system = std::rotl(info.file_system.major, 32) ^ info.file_system.minor,
          .device_major = info.device.specdata1,
          .device_minor = info.device.specdata2};
}

inline FileChanges ChangesOf(const nfsxdr_remote_changes& given) {
  const auto has = [&](uint32_t bit) { return (given.which & bit) != 0; };
  const auto time = [](int64_t seconds, uint32_t nanoseconds) {
    return nanoseconds == UINT32_MAX ? FileChanges::kNow : Nfstime4{seconds, nanoseconds};
  };
  FileChanges changes;
  if (has(NFSXDR_REMOTE_SET_SIZE)) changes.size = given.size;
  if (has(NFSXDR_REMOTE_SET_MODE)) changes.permissions = given.mode;
  if (has(NFSXDR_REMOTE_SET_UID)) changes.owner = std::to_string(given.uid);
  if (has(NFSXDR_REMOTE_SET_GID)) changes.group = std::to_string(given.gid);
  if (has(NFSXDR_REMOTE_SET_ACCESSED))
    changes.accessed = time(given.accessed_seconds, given.accessed_nanoseconds);
  if (has(NFSXDR_REMOTE_SET_MODIFIED))
    changes.modified = time(given.modified_seconds, given.modified_nanoseconds);
  return changes;
}

inline LockKind KindOf(bool exclusive) {
  return exclusive ? LockKind::kExclusive : LockKind::kShared;
}

inline auto AsCount() {
  return [](uint64_t count) { return Stored{static_cast<size_t>(count)}; };
}

inline auto Into(nfsxdr_remote_info* to) {
  return [to](const FileInfo& info) {
    *to = InfoForC(info);
    return Stored();
  };
}

inline auto Into(nfsxdr_remote_space_info* to) {
  return [to](const RemoteSpace& space) {
    *to = std::bit_cast<nfsxdr_remote_space_info>(space);
    return Stored();
  };
}

inline auto Into(nfsxdr_remote_extent* to) {
  return [to](const std::vector<RemoteExtent>& extents) {
    std::ranges::transform(extents, to, [](const RemoteExtent& each) {
      return nfsxdr_remote_extent{each.range.offset, each.range.length, each.is_hole};
    });
    return Stored{extents.size()};
  };
}

inline auto Into(nfsxdr_remote_conflict* to) {
  return [to](const std::optional<LockConflict>& lock) {
    *to = {};
    if (lock) *to = {lock->range.offset, lock->range.length, lock->kind == LockKind::kExclusive};
    return Stored();
  };
}

inline constexpr Stored kTooSmall = {.number = ERANGE, .text = "the buffer is too small"};

inline auto IntoText(char* to, size_t size) {
  return [=](const std::string& text) {
    if (text.size() >= size) return kTooSmall;
    std::memcpy(to, text.c_str(), text.size() + 1);
    return Stored{text.size()};
  };
}

struct IntoBytes {
  IntoBytes(void* to, size_t size) : to(to), size(size) {}

  Stored operator()(const std::string& value) const {
    if (size != 0 && value.size() > size) return kTooSmall;
    if (size != 0) value.copy(static_cast<char*>(to), size);
    return {value.size()};
  }
  Stored operator()(const std::vector<std::string>& names) const {
    std::string joined;
    for (const std::string& name : names) joined.append(name).push_back('\0');
    return (*this)(joined);
  }

  void* to;
  size_t size;
};

}  // namespace nfsxdr::internal::c_client

#endif  // NFSXDR_REMOTE_INTERNAL_C_BRIDGE_H_
