// Four processes write disjoint ranges of one new file, half of them zeros, and it is read back.
//
// Usage: shared_writes URL_OF_A_DIRECTORY ROUNDS    It does that many with holes, and without.
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "nfsxdr/remote/remote_client.h"
#include "tests/support/require.h"

namespace nfsxdr {
namespace {

constexpr int kWriters = 4;

struct Piece {
  uint64_t offset;
  std::string data;
  int writer;
};

std::vector<Piece> PiecesOf(int round) {
  std::mt19937 random(round);
  std::vector<Piece> pieces;
  uint64_t offset = 0;
  for (int index = 0; index < 2 * kWriters; ++index) {
    const size_t size = random() % 2 == 0 ? 4096 * (1 + random() % 8) : 1 + random() % 40000;
    std::string data(size, random() % 2 == 0 ? '\0' : static_cast<char>('a' + index));
    if (random() % 4 == 0) data.front() = 'Z';
    pieces.push_back({offset, data, index % kWriters});
    offset += size;
  }
  std::ranges::shuffle(pieces, random);
  return pieces;
}

std::string NameOf(int round) { return "shared-" + std::to_string(round); }

// Does a round for each byte from `parent`, and answers with one.
void Write(const char* url, int writer, int parent) {
  auto client = RemoteClient::Connect(url);
  NFSXDR_REQUIRE_NO_FAULT(client.error().message);
  char byte = 0;
  for (int round = 0; read(parent, &byte, 1) == 1; ++round) {
    {
      auto file = client->Open(NameOf(round), {.create = OpenMode::Create::kIfMissing});
      NFSXDR_REQUIRE_NO_FAULT(file.error().message);
      for (const Piece& piece : PiecesOf(round / 2)) {
        if (piece.writer != writer) continue;
        NFSXDR_REQUIRE_NO_FAULT(
            file->Write(piece.offset, piece.data, {.holes = round % 2 == 1, .min_hole = 4096})
                .message);
      }
    }
    NFSXDR_REQUIRE(write(parent, &byte, 1) == 1);
  }
}

bool IsRight(RemoteClient& client, int round) {
  std::string expected;
  for (const Piece& piece : PiecesOf(round / 2)) {
    expected.resize(std::max<size_t>(expected.size(), piece.offset + piece.data.size()));
    expected.replace(piece.offset, piece.data.size(), piece.data);
  }
  auto file = client.Open(NameOf(round));
  NFSXDR_REQUIRE_NO_FAULT(file.error().message);
  std::string got(expected.size() + 1, '?');
  const auto count = file->Read(0, std::as_writable_bytes(std::span(got)), {.read_plus = false});
  NFSXDR_REQUIRE_NO_FAULT(count.error().message);
  return got.substr(0, *count) == expected;
}

int CountWrongFiles(const char* url, int rounds, const std::vector<int>& writers) {
  auto client = RemoteClient::Connect(url);
  NFSXDR_REQUIRE_NO_FAULT(client.error().message);
  int wrong = 0;
  for (int round = 0; round < rounds; ++round) {
    char byte = 0;
    for (const int writer : writers) NFSXDR_REQUIRE(write(writer, &byte, 1) == 1);
    for (const int writer : writers) NFSXDR_REQUIRE(read(writer, &byte, 1) == 1);
    wrong += IsRight(*client, round) ? 0 : 1;
    NFSXDR_REQUIRE_NO_FAULT(client->Remove(NameOf(round)).message);
  }
  return wrong;
}

}  // namespace
}  // namespace nfsxdr

int main(int argc, char** argv) {
  NFSXDR_REQUIRE(argc == 3);
  std::vector<int> writers;
  for (int writer = 0; writer < nfsxdr::kWriters; ++writer) {
    int ends[2];
    NFSXDR_REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    writers.push_back(ends[0]);
    if (fork() == 0) {
      for (const int other : writers) close(other);
      nfsxdr::Write(argv[1], writer, ends[1]);
      return 0;
    }
    close(ends[1]);
  }
  const int rounds = 2 * std::stoi(argv[2]);
  const int wrong = nfsxdr::CountWrongFiles(argv[1], rounds, writers);
  for (const int writer : writers) close(writer);
  while (wait(nullptr) > 0) continue;
  std::printf("%d of %d files that four processes wrote are wrong\n", wrong, rounds);
  return wrong == 0 ? 0 : 1;
}
