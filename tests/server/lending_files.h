// MemoryFiles that give flexible files layouts and watches, and remember which are out.
#ifndef TESTS_SERVER_LENDING_FILES_H_
#define TESTS_SERVER_LENDING_FILES_H_

#include <list>
#include <set>

#include "tests/server/memory_files.h"

namespace nfsxdr::server {

class LendingFiles : public MemoryFiles {
 public:
  struct Loan {
    uint64_t file = 0;
    bool is_layout = false;
    Recall recall;
  };

  FileSystemTraits traits() const override { return {.max_hold = std::chrono::seconds(45)}; }
  void Locate(const Caller& /*caller*/, FileId file, const PlacementRequest& request,
              Done<Placement> done) override {
    if (withheld.contains(file.number)) return done.Fail(ENOTSUP);
    Placement given = placement;
    given.held = Hold({file.number, true, request.recall});
    Answer(std::move(done), given);
  }
  void CommitPlaced(const Caller& /*caller*/, FileId file, const PlacedWrites& writes,
                    Done<> done) override {
    uint64_t& size = files[file.number].stat.size;
    size = std::max(size, writes.end);
    Answer(std::move(done));
  }
  void NoteFailure(FileId /*file*/, const DataServerFailure& failure) override {
    failures.push_back(failure);
  }
  void Watch(const Caller& /*caller*/, FileId file, const Recall& recall,
             Done<std::shared_ptr<void>> done) override {
    if (withheld.contains(file.number)) return done.Fail(EAGAIN);
    Answer(std::move(done), Hold({file.number, false, recall}));
  }
  // They stay, since a call may have looked at one already.
  void Forget(FileId /*file*/) override {}

  // Returns how many there are.
  size_t RecallAll(uint64_t file, bool layouts) const {
    size_t count = 0;
    for (const Loan& loan : loans) {
      if (loan.file != file || loan.is_layout != layouts) continue;
      loan.recall();
      ++count;
    }
    return count;
  }

  Placement placement = {.mirrors = {{{.server = {{"192.0.2.1:2049"}, 3}, .handle = "data"}}}};
  std::list<Loan> loans;
  std::set<uint64_t> withheld;  // the files that get no new loan
  std::vector<DataServerFailure> failures;

 private:
  std::shared_ptr<void> Hold(const Loan& loan) {
    return {this, [place = loans.insert(loans.end(), loan)](LendingFiles* all) {
              all->loans.erase(place);
            }};
  }
};

}  // namespace nfsxdr::server

#endif  // TESTS_SERVER_LENDING_FILES_H_
