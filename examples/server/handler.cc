#include "examples/server/handler.h"

#include <chrono>

namespace nfsxdr::server {

ReplySpace::ReplySpace()
    : memory(new Memory),
      buffer({.scratch = memory->scratch,
              .fragments = memory->fragments,
              .pages = memory->page_list,
              .externals = memory->externals}) {
  memory->page_list[0] = {memory->pages, sizeof memory->pages};
}

Counters& Counters::operator+=(const Counters& other) {
  compounds += other.compounds;
  reads += other.reads;
  read_pluses += other.read_pluses;
  read_bytes += other.read_bytes;
  sendfiles += other.sendfiles;
  written_bytes += other.written_bytes;
  layouts += other.layouts;
  return *this;
}

bool Handler::Handle(const Bytes& message, Worker& worker, bool slow_link) {
  worker_ = &worker;
  slow_link_ = slow_link;
  if (Serve(message, std::chrono::steady_clock::now(), connection_) != Served::kReply) return false;
  if (buffer.externals().empty()) {
    file_.reset();
  } else {
    ++worker.counters.sendfiles;
  }
  return true;
}

void Handler::OnReply(const FinishedReply& /*reply*/) {
  ++worker_->counters.compounds;
  had_session_ |= has_session();
}

}  // namespace nfsxdr::server
