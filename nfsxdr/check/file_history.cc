#include "nfsxdr/check/file_history.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/walk/escape.h"

namespace nfsxdr::check {
namespace {

constexpr char kNoSize[] =
    "reads and SEEKs against their file's size, which is unknown or changing";

// Zeros say nothing of which file they come from.
int64_t Likeness(const Claim& claim, const testing::FileImage& copy) {
  constexpr size_t kSampleSize = 256;
  if (claim.data().empty()) return 0;
  const auto [offset, bytes] = claim.data().front();
  auto extent = std::ranges::partition_point(
      copy.extents, [at = offset](const auto& one) { return one.offset + one.bytes.size() <= at; });
  int64_t likeness = 0;
  const size_t step = bytes.size() / kSampleSize + 1;
  for (size_t i = 0; i < bytes.size(); i += step) {
    if (bytes[i] == std::byte{0}) continue;
    const uint64_t at = offset + i;
    while (extent != copy.extents.end() && extent->offset + extent->bytes.size() <= at) ++extent;
    const bool stored = extent != copy.extents.end() && extent->offset <= at;
    likeness += stored && extent->bytes[at - extent->offset] == bytes[i] ? 1 : -1;
  }
  return likeness;
}

template <class T, class Test>
void NarrowIfAny(std::vector<T>& items, Test test) {
  if (std::ranges::any_of(items, test)) std::erase_if(items, std::not_fn(test));
}

}  // namespace

void FileHistory::Changes::Add(const Moment& when) {
  ++count;
  settled = std::max(settled, when.answered);
}

FileHistory::File* FileHistory::Find(const FileKey& key) {
  if (key.id.empty()) return nullptr;
  auto entry = files_.find(key);
  if (entry == files_.end()) {
    if (files_.size() == kMaxFiles && !full_) {
      std::erase_if(files_, [](const auto& old) { return !old.second.was_read; });
      full_ = files_.size() > kMaxFiles / 2;
    }
    if (files_.size() == kMaxFiles) return nullptr;
    entry = files_.try_emplace(key).first;
  }
  File& file = entry->second;
  CatchUp(file, key.is_path);
  if (copy_ != nullptr && key.name == copy_->name) file.has_copys_name = true;
  return &file;
}

void FileHistory::CatchUp(File& file, bool is_path) {
  const Changes& others = is_path ? paths_ : any_file_;
  if (std::exchange(file.others_seen, others.count) != others.count) EndVersion(file, false);
  file.settled = std::max(file.settled, others.settled);
}

void FileHistory::EndVersion(File& file, bool is_copy) {
  const Version version = std::exchange(file.version, {});
  waiting_ -= version.suspicions.size() + version.against_size.kept().size() +
              version.against_copy.kept().size();
  if (is_copy) {
    findings_.Merge(version.against_copy);
    findings_.Skip("reads and SEEKs that ran beside a change",
                   version.claims - version.compared_claims);
    return;
  }
  findings_.Merge(version.against_size);
  findings_.Skip(kNoSize, version.unsized_claims + version.suspicions.size());
  if (copy_ != nullptr) {
    findings_.Skip("reads and SEEKs against --file: of other files, or before a change",
                   version.claims);
  }
}

void FileHistory::Changed(const FileKey& key, const Moment& when) {
  paths_.Add(when);
  File* file = key.is_path ? nullptr : Find(key);
  if (file == nullptr) return any_file_.Add(when);
  // One server may have several addresses.
  const std::string handle = key.id.substr(0, key.id.find(' ') + 1);
  for (auto same = files_.lower_bound({handle});
       same != files_.end() && same->first.id.starts_with(handle); ++same) {
    EndVersion(same->second, false);
    same->second.settled = std::max(same->second.settled, when.answered);
  }
}

void FileHistory::Named(const FileKey& key) {
  if (copy_ != nullptr && key.name == copy_->name) Find(key);
}

void FileHistory::Told(const FileKey& key, const Fattr4& attributes, const Moment& when) {
  Attributes values;
  if (!DecodeAttributes(attributes, values).ok()) return;
  const uint64_t* size = values.if_size();
  const uint64_t* change = values.if_change();
  File* file = size != nullptr || change != nullptr ? Find(key) : nullptr;
  if (file == nullptr) return;

  Version& version = file->version;
  const auto differs = [](const uint64_t* now, const std::optional<uint64_t>& before) {
    return now != nullptr && before && *now != *before;
  };
  if (differs(size, version.size) || differs(change, version.change)) {
    EndVersion(*file, false);
    paths_.Add(when);
    // A read that is in flight now may have run before the change.
    file->settled = std::max(file->settled, when.answered);
  }
  if (size != nullptr && change != nullptr && version.size && version.change) {
    std::erase_if(version.suspicions, [&](const Suspicion& suspicion) {
      if (!suspicion.when.Precedes(when)) return false;
      waiting_ -= version.against_size.kept().size() + 1;
      version.against_size.Break(suspicion.finding);
      waiting_ += version.against_size.kept().size();
      return true;
    });
    return;
  }
  if (size != nullptr) version.size = *size;
  if (change != nullptr) version.change = *change;
  version.told = when;
}

void FileHistory::Claimed(const FileKey& key, const Claim& claim, const Moment& when,
                          const Scorecard& card) {
  File* file = Find(key);
  if (file == nullptr) return findings_.Skip(kNoSize);
  file->was_read = true;
  Version& version = file->version;
  ++version.claims;
  const bool is_calm = when.sent >= file->settled;
  if (is_calm && version.size && version.change && version.told.Precedes(when)) {
    Suspect(version, claim, when, card);
  } else {
    ++version.unsized_claims;
  }
  if (is_calm && copy_ != nullptr && version.size.value_or(copy_->size) == copy_->size) {
    Compare(version, claim, card);
  }
}

void FileHistory::Suspect(Version& version, const Claim& claim, const Moment& when,
                          const Scorecard& card) {
  const std::optional<Fault> fault = claim.AgainstSize(*version.size);
  if (!fault) {
    version.against_size.Pass(claim.size_rule());
  } else if (version.suspicions.size() < kMaxSuspicions && waiting_ < kMaxWaiting) {
    version.suspicions.push_back({when, card.Locate(*fault)});
    ++waiting_;
  } else {
    ++version.unsized_claims;
  }
}

void FileHistory::Compare(Version& version, const Claim& claim, const Scorecard& card) {
  ++version.compared_claims;
  version.likeness += Likeness(claim, copy_->image());
  Findings& held = version.against_copy;
  waiting_ -= held.kept().size();
  std::optional<Fault> fault = claim.AgainstContent(copy_->image());
  if (fault) fault->what += ", going by " + copy_->origin;
  claim.CountPasses(fault, held);
  if (fault && waiting_ < kMaxWaiting) {
    held.Break(card.Locate(*fault));
  } else if (fault) {
    held.Break(fault->rule);
  }
  waiting_ += held.kept().size();
}

// Filehandles say nothing of a local file, so this goes by size, then name, then content.
std::vector<FileHistory::File*> FileHistory::FilesLikeCopy() {
  std::vector<File*> files;
  size_t read = 0;
  for (auto& [key, file] : files_) {
    read += file.was_read ? 1 : 0;
    const bool fits = file.version.size ? *file.version.size == copy_->size : !striped_;
    if (fits && (file.was_read || file.has_copys_name)) files.push_back(&file);
  }
  NarrowIfAny(files, [](const File* file) { return file->has_copys_name; });
  NarrowIfAny(files, [](const File* file) { return file->version.likeness > 0; });
  // If several files were read, even the last candidate must match by name, size or content.
  std::erase_if(files, [&](const File* file) {
    const bool has_sign = file->has_copys_name || file->version.size || file->version.likeness > 0;
    return (read > 1 && !has_sign) || file->version.compared_claims == 0;
  });
  return files;
}

void FileHistory::Finish() {
  for (auto& [key, file] : files_) CatchUp(file, key.is_path);
  if (copy_ != nullptr) {
    const std::vector<File*> files = FilesLikeCopy();
    const auto differs = [](const File* file) { return file->version.against_copy.broken() != 0; };
    const std::string name = internal::QuoteStart(copy_->name);
    if (files.empty()) {
      findings_.GiveUp(absl::StrFormat(
          "no file like %s, of %d bytes, is read after its last change", name, copy_->size));
    } else if (files.size() > 1 && std::ranges::any_of(files, differs)) {
      findings_.GiveUp(absl::StrFormat(
          "%d files could be %s; give it its name on the server, or record the reads of one file",
          files.size(), name));
    } else {
      for (File* file : files) EndVersion(*file, true);
    }
  }
  for (auto& [key, file] : files_) {
    if (!file.version.suspicions.empty()) {
      const Finding& first = file.version.suspicions.front().finding;
      findings_.GiveUp(absl::StrFormat(
          "a reply disagrees with its file's size, and no later GETATTR shows whether the file "
          "changed (%s: %s); --file can settle it",
          first.place, first.fault.what));
    }
    EndVersion(file, false);
  }
  files_.clear();
}

}  // namespace nfsxdr::check
