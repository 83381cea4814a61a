// StripedStorage: one file, spread over data servers that each lose what they have not committed.
#ifndef TESTS_CLIENT_STRIPED_STORAGE_H_
#define TESTS_CLIENT_STRIPED_STORAGE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace nfsxdr::testing {

// It maps offsets by itself, so as to be a check on the library's maps.
struct StripedStorage {
  struct Disk {
    static void Put(std::string& to, uint64_t offset, const std::string& data) {
      to.resize(std::max<size_t>(to.size(), offset + data.size()));
      to.replace(offset, data.size(), data);
    }
    std::string WithCache(std::string bytes) const {
      for (const auto& [offset, data] : cache) Put(bytes, offset, data);
      return bytes;
    }
    void Commit() {
      stable = WithCache(stable);
      cache.clear();
    }

    std::string stable;
    std::vector<std::pair<uint64_t, std::string>> cache;
  };

  size_t StripeOf(uint64_t offset) const { return (offset / unit + first_stripe) % width; }
  uint64_t PlaceOf(uint64_t offset) const {
    return dense ? offset / unit / width * unit + offset % unit : offset;
  }

  // What is stable on the first mirror.
  std::string Contents() const {
    std::string contents;
    for (uint64_t offset = 0; offset < size; offset += unit) {
      const std::string& stable = disks[StripeOf(offset)].stable;
      if (PlaceOf(offset) < stable.size()) contents.append(stable, PlaceOf(offset), unit);
      contents.resize(std::min(offset + unit, size));
    }
    return contents;
  }

  // No data file holds the zeros at its end.
  void Store(const std::string& contents) {
    size = contents.size();
    for (Disk& disk : disks) disk.stable.clear();
    for (uint64_t offset = 0; offset < size; offset += unit) {
      for (size_t disk = StripeOf(offset); disk < disks.size(); disk += width)
        Disk::Put(disks[disk].stable, PlaceOf(offset), contents.substr(offset, unit));
    }
    for (Disk& disk : disks) disk.stable.resize(disk.stable.find_last_not_of('\0') + 1);
  }

  // As the metadata server writes: to every mirror, and past their caches.
  void Write(uint64_t offset, const std::string& data) {
    size = std::max<uint64_t>(size, offset + data.size());
    for (size_t done = 0, count = 0; done < data.size(); done += count) {
      const uint64_t at = offset + done;
      count = std::min<size_t>(unit - at % unit, data.size() - done);
      for (size_t disk = StripeOf(at); disk < disks.size(); disk += width)
        Disk::Put(disks[disk].stable, PlaceOf(at), data.substr(done, count));
    }
  }

  bool MirrorsAgree() const {
    for (size_t disk = 0; disk < disks.size(); ++disk) {
      if (disks[disk].stable != disks[disk % width].stable || !disks[disk].cache.empty())
        return false;
    }
    return true;
  }

  size_t width = 1;
  uint64_t unit = 1024;
  size_t first_stripe = 0;
  bool dense = false;
  std::vector<Disk> disks;  // mirror * width + stripe
  uint64_t size = 0;        // as the metadata server knows it
};

}  // namespace nfsxdr::testing

#endif  // TESTS_CLIENT_STRIPED_STORAGE_H_
