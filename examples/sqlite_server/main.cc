// A writable file system in one SQLite database, served over NFS on loopback.
//
//   sqlite_server DATABASE [PORT]
//
// The list of clients goes to DATABASE.state, so that locks outlive a restart.
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstring>
#include <iostream>
#include <mutex>
#include <string>
#include <system_error>

#include "nfsxdr/server/nfs_server.h"

namespace {

using namespace nfsxdr;  // NOLINT(*-using-namespace)

// A block that has no row is a hole, and so is what a short row lacks. Times are in nanoseconds.
constexpr uint64_t kBlock = 16 << 10;
constexpr int64_t kSecond = 1'000'000'000;
constexpr char kSchema[] = R"(
  PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
  CREATE TABLE IF NOT EXISTS files(id INTEGER PRIMARY KEY AUTOINCREMENT, generation, type,
    size DEFAULT 0, mode, owner, grp, links, atime, mtime, ctime, version DEFAULT 1, major, minor,
    link_text);
  CREATE TABLE IF NOT EXISTS names(position INTEGER PRIMARY KEY AUTOINCREMENT, directory INTEGER,
    name BLOB, file INTEGER, UNIQUE(directory, name));
  CREATE INDEX IF NOT EXISTS in_order ON names(directory);
  CREATE INDEX IF NOT EXISTS by_file ON names(file);
  CREATE TABLE IF NOT EXISTS blocks(file, number, data, PRIMARY KEY(file, number));
  CREATE TRIGGER IF NOT EXISTS free AFTER DELETE ON files
    BEGIN DELETE FROM blocks WHERE file = old.id; END;
  DELETE FROM files WHERE links = 0;)";

[[noreturn]] void Throw(int error) { throw std::system_error(error, std::generic_category()); }

int64_t Now() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
}

// One statement, which has run up to its first row.
class Query {
 public:
  Query(sqlite3* db, const char* sql, const auto&... values) {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(db, sql, -1, &statement, nullptr) != SQLITE_OK) Throw(EIO);
    statement_.reset(statement);
    [[maybe_unused]] int index = 0;
    (Bind(++index, values), ...);
    Next();
  }

  void Next() {
    const int result = sqlite3_step(statement_.get());
    has_row = result == SQLITE_ROW;
    if (!has_row && result != SQLITE_DONE) Throw(result == SQLITE_FULL ? ENOSPC : EIO);
  }
  template <class Number = uint64_t>
  Number At(int column) const {
    return static_cast<Number>(sqlite3_column_int64(statement_.get(), column));
  }
  std::string_view BlobAt(int column) const {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
    return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement_.get(), column))};
  }
  // For a row that starts with the columns of `files`.
  FileStat File(int error_if_none) const {
    if (!has_row) Throw(error_if_none);
    const auto word = [&](int column) { return At<uint32_t>(column); };
    const auto time = [&](int column) {
      const int64_t fraction = (At<int64_t>(column) % kSecond + kSecond) % kSecond;
      return timespec{(At<int64_t>(column) - fraction) / kSecond, fraction};
    };
    return {{At(0), At(1)},
            At<FileType>(2),
            At(3),
            word(4),
            word(5),
            word(6),
            word(7),
            time(8),
            time(9),
            time(10),
            At(11),
            {},
            {word(12), word(13)}};
  }

  bool has_row = false;

 private:
  void Bind(int index, uint64_t number) {
    sqlite3_bind_int64(statement_.get(), index, static_cast<int64_t>(number));
  }
  void Bind(int index, FileId file) { Bind(index, file.number); }
  void Bind(int index, std::string_view bytes) {
    sqlite3_bind_blob64(statement_.get(), index, bytes.data(), bytes.size(), SQLITE_TRANSIENT);
  }

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_{nullptr, sqlite3_finalize};
};

class SqliteFiles final : public FileSystem {
 public:
  explicit SqliteFiles(sqlite3* db) : db_(db) {
    Run("INSERT OR IGNORE INTO files VALUES(1, 0, 2, 0, ?, ?, ?, 2, ?4, ?4, ?4, 1, 0, 0, '')", 0755,
        geteuid(), getegid(), Now());
  }

  void Stat(const Caller&, FileId file, Done<FileStat> done) override {
    Transact(done, [&] { return Get(file); });
  }
  void Lookup(const Caller&, FileId directory, const std::string& name,
              Done<FileStat> done) override {
    Transact(done, [&] { return Find(directory, name); });
  }
  void Parent(const Caller&, FileId directory, Done<FileStat> done) override {
    const char* sql = "SELECT * FROM files JOIN names ON id = directory WHERE file = ?";
    Transact(done, [&] { return Query(db_, sql, directory).File(ESTALE); });
  }
  void List(const Caller&, FileId directory, Listing& listing, Done<> done) override {
    Transact(done, [&] {
      Query row(db_, R"(SELECT files.*, name, position FROM names JOIN files ON id = file
                        WHERE directory = ? AND position > ? ORDER BY position)",
                directory, listing.after());
      while (row.has_row && listing.Add(row.BlobAt(15), row.At(16), row.File(EIO))) row.Next();
    });
  }
  void ReadLink(const Caller&, FileId link, Done<std::string> done) override {
    const char* sql = "SELECT link_text FROM files WHERE id = ?";
    Transact(done, [&] { return std::string(Query(db_, sql, link).BlobAt(0)); });
  }

  void Read(const Caller&, FileId file, uint64_t offset, std::span<std::byte> into,
            Done<size_t> done) override {
    Transact(done, [&] {
      const uint64_t end = std::clamp(Get(file).size, offset, offset + into.size());
      for (uint64_t at = offset, count = 0; at < end; at += count) {
        count = std::min(kBlock - at % kBlock, end - at);
        std::memcpy(&into[at - offset], &Block(file, at / kBlock)[at % kBlock], count);
      }
      return end - offset;
    });
  }
  void FindHoles(const Caller&, FileId file, HoleList& holes, Done<> done) override {
    Transact(done, [&] {
      uint64_t start = holes.range().offset / kBlock * kBlock;
      const char* sql = "SELECT number FROM blocks WHERE file = ? AND number >= ? ORDER BY number";
      for (Query row(db_, sql, file, start / kBlock);; row.Next()) {
        const uint64_t end = row.has_row ? row.At(0) * kBlock : std::max(start, Get(file).size);
        if (!holes.Add({start, end - start}) || !row.has_row) break;
        start = end + kBlock;
      }
    });
  }
  void Write(const Caller&, FileId file, uint64_t offset, std::span<const std::byte> data,
             Done<size_t> done) override {
    Transact(done, [&] {
      Put(file, {offset, data.size()}, data.data());
      Run("UPDATE files SET size = max(size, ?) WHERE id = ?", offset + data.size(), file);
      Touch(file, /*modified=*/true);
      return data.size();
    });
  }
  void Punch(const Caller&, FileId file, FileRange range, Done<> done) override {
    Transact(done, [&] { Erase(file, range); });
  }
  void SetStat(const Caller&, FileId file, const StatChanges& wanted, Done<> done) override {
    Transact(done, [&] {
      if (wanted.size) Erase(file, {*wanted.size, INT64_MAX - *wanted.size});
      const FileStat old = Get(file);
      const auto count = [](timespec time) {
        return std::clamp(time.tv_sec, -9 * kSecond, 9 * kSecond) * kSecond + time.tv_nsec;
      };
      Run("UPDATE files SET (size, mode, owner, grp, atime, mtime) = (?, ?, ?, ?, ?, ?) "
          "WHERE id = ?",
          wanted.size.value_or(old.size), wanted.mode.value_or(old.mode),
          wanted.owner.value_or(old.owner), wanted.group.value_or(old.group),
          count(wanted.accessed.value_or(old.accessed)),
          count(wanted.modified.value_or(old.modified)), file);
      Touch(file, /*modified=*/false);
    });
  }
  // A commit only writes the log. A checkpoint puts that on the disk.
  void Sync(const Caller&, FileId, bool, Done<> done) override {
    const std::lock_guard lock(mutex_);
    sqlite3_wal_checkpoint(db_, nullptr) == SQLITE_OK ? done() : done.Fail(EIO);
  }

  void Create(const Caller&, FileId directory, const std::string& name, const NewFile& file,
              Done<FileStat> done) override {
    Transact(done, [&] {
      Run("INSERT INTO files VALUES(NULL, random(), ?, ?, ?, ?, ?, 0, ?6, ?6, ?6, 1, ?, ?, ?)",
          static_cast<int>(file.type), file.link_text.size(), file.mode, file.owner, file.group,
          Now(), file.device.major_number, file.device.minor_number, file.link_text);
      AddName(directory, name, Get({static_cast<uint64_t>(sqlite3_last_insert_rowid(db_))}));
      return Find(directory, name);
    });
  }
  void Link(const Caller&, FileId file, FileId directory, const std::string& name,
            Done<> done) override {
    Transact(done, [&] { AddName(directory, name, Get(file)); });
  }
  void Remove(const Caller&, FileId directory, const std::string& name, Done<> done) override {
    Transact(done, [&] { DropName(directory, name); });
  }
  void Rename(const Caller&, FileId from, const std::string& old_name, FileId to,
              const std::string& new_name, Done<> done) override {
    Transact(done, [&] {
      if (Entry(to, new_name).has_row) DropName(to, new_name);
      AddName(to, new_name, DropName(from, old_name));
    });
  }
  void Forget(FileId file) override {
    const std::string sql = "DELETE FROM files WHERE id = " + std::to_string(file.number);
    const std::lock_guard lock(mutex_);
    sqlite3_exec(db_, sql.c_str(), nullptr, nullptr, nullptr);  // or else at the next start
  }

 private:
  // Answers with what `work` returns or throws.
  template <class Result>
  void Transact(Done<Result>& done, auto work) {
    const std::lock_guard lock(mutex_);
    try {
      Run("BEGIN");
      if constexpr (std::is_void_v<Result>) {
        work();
        Run("COMMIT");
        done();
      } else {
        Result result = work();
        Run("COMMIT");
        done(std::move(result));
      }
    } catch (const std::system_error& failure) {
      sqlite3_exec(db_, "ROLLBACK", nullptr, nullptr, nullptr);
      done.Fail(failure.code().value());
    }
  }

  void Run(const char* sql, const auto&... values) { const Query query(db_, sql, values...); }
  FileStat Get(FileId file) {
    return Query(db_, "SELECT * FROM files WHERE id = ?", file).File(ESTALE);
  }
  Query Entry(FileId directory, std::string_view name) {
    return {db_, "SELECT * FROM files JOIN names ON id = file WHERE directory = ? AND name = ?",
            directory, name};
  }
  FileStat Find(FileId directory, std::string_view name) {
    return Entry(directory, name).File(ENOENT);
  }
  void Touch(FileId file, bool modified, int more_links = 0) {
    Run(R"(UPDATE files SET version = version + 1, ctime = ?1, mtime = iif(?, ?1, mtime),
                  links = links + ? WHERE id = ?)",
        Now(), modified, more_links, file);
  }
  // A directory's "." and ".." count as links.
  void CountName(FileId directory, const FileStat& file, int more) {
    const bool is_directory = file.type == FileType::kDirectory;
    Touch(file.id, /*modified=*/false, is_directory ? 2 * more : more);
    Touch(directory, /*modified=*/true, is_directory ? more : 0);
  }
  void AddName(FileId directory, std::string_view name, const FileStat& file) {
    if (Entry(directory, name).has_row) Throw(EEXIST);
    Run("INSERT INTO names VALUES(NULL, ?, ?, ?)", directory, name, file.id);
    CountName(directory, file, 1);
  }
  FileStat DropName(FileId directory, std::string_view name) {
    const FileStat file = Find(directory, name);
    Run("DELETE FROM names WHERE directory = ? AND name = ?", directory, name);
    CountName(directory, file, -1);
    return file;
  }

  std::string Block(FileId file, uint64_t number) {
    const Query row(db_, "SELECT data FROM blocks WHERE file = ? AND number = ?", file, number);
    std::string block(row.BlobAt(0));
    block.resize(kBlock);
    return block;
  }
  // Without `data`, it puts zeros.
  void Put(FileId file, FileRange range, const std::byte* data) {
    for (uint64_t at = range.offset, count = 0; at < range.end(); at += count) {
      count = std::min(kBlock - at % kBlock, range.end() - at);
      std::string block = Block(file, at / kBlock);
      std::memset(&block[at % kBlock], 0, count);
      if (data != nullptr) std::memcpy(&block[at % kBlock], data + (at - range.offset), count);
      block.resize(block.find_last_not_of('\0') + 1);
      Run("DELETE FROM blocks WHERE file = ? AND number = ?", file, at / kBlock);
      if (!block.empty()) Run("INSERT INTO blocks VALUES(?, ?, ?)", file, at / kBlock, block);
    }
  }
  void Erase(FileId file, FileRange range) {
    const uint64_t edge = std::min(range.length, kBlock);
    Put(file, {range.offset, edge}, nullptr);
    Put(file, {range.end() - edge, edge}, nullptr);
    Run("DELETE FROM blocks WHERE file = ? AND number > ? AND number < ?", file,
        range.offset / kBlock, range.end() / kBlock);
    Touch(file, /*modified=*/true);
  }

  std::mutex mutex_;
  sqlite3* db_;
};

}  // namespace

int main(int argc, char** argv) try {
  ServerOptions options;
  const std::string_view port = argc > 2 ? argv[2] : "2049";
  const auto parsed = std::from_chars(port.begin(), port.end(), options.port);
  if (argc < 2 || argc > 3 || argv[1][0] == '-' || parsed.ec != std::errc() || *parsed.ptr != 0) {
    std::cerr << "usage: sqlite_server DATABASE [PORT]\n";
    return 2;
  }
  options.state_directory = argv[1] + std::string(".state");
  umask(077);  // the database holds everyone's files
  sqlite3* db = nullptr;
  const int opened = sqlite3_open(argv[1], &db);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> closer(db, sqlite3_close);
  if (opened != SQLITE_OK || sqlite3_exec(db, kSchema, nullptr, nullptr, nullptr) != SQLITE_OK)
    throw std::runtime_error(sqlite3_errmsg(db));
  SqliteFiles files(db);
  return NfsServer(files, options).Run();
} catch (const std::exception& failure) {
  std::cerr << "sqlite_server: " << argv[1] << ": " << failure.what() << "\n";
  return 1;
}
