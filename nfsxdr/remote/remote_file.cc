#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/remote/internal/link.h"
#include "nfsxdr/remote/remote_client.h"
#include "nfsxdr/session/sparse/internal/seek.h"

namespace nfsxdr {
namespace {

ClientError NestedTransfer() {
  return {ClientError::Kind::kMisuse, "a client does one read, and one write, at a time"};
}

struct OneSeek final : internal::ProvenSeek {
  using ProvenSeek::ProvenSeek;
  void CountSeek() override { ++calls; }
  void Found(const ClientOr<Place>& found) override { place = found; }

  uint64_t calls = 0;
  std::optional<ClientOr<Place>> place;
};

}  // namespace

ClientOr<RemoteFile> RemoteFile::Open(std::string_view url, const OpenMode& mode,
                                      const RemoteOptions& options) {
  ClientOr<RemoteClient> client = RemoteClient::Connect(url, options);
  if (!client.ok()) return client.error();
  return client->Open("", mode);
}

RemoteFile::RemoteFile(RemoteClient client)
    : client_(std::move(client)), file_(std::make_unique<ClientFile>(client_.link_->session)) {}

RemoteFile& RemoteFile::operator=(RemoteFile&& other) noexcept {
  RemoteFile taken(std::move(other));
  std::swap(client_, taken.client_);
  std::swap(file_, taken.file_);
  return *this;
}

// Every write has been committed, so nothing depends on how this ends.
RemoteFile::~RemoteFile() {
  if (file_ == nullptr || !file_->is_open() || !client_.link_->connected()) return;
  file_->Close();
  client_.link_->Finish(*file_);
}

ClientOr<size_t> RemoteFile::Read(uint64_t offset, std::span<std::byte> memory,
                                  const SparseReadOptions& options) {
  SparseReader& reader = client_.link_->reader;
  if (!reader.Start(*file_, offset, memory, options)) return NestedTransfer();
  if (ClientError error = FinishRead(); !error.ok()) return error;
  return static_cast<size_t>(reader.range().length);
}

ClientError RemoteFile::ForEachRun(const std::function<bool(const Segment&)>& visit,
                                   FileRange range, const SparseReadOptions& options) {
  internal::RemoteLink& link = *client_.link_;
  SparseReader& reader = link.reader;
  if (!reader.Start(*file_, range, options)) return NestedTransfer();
  // If `visit` throws, no read may stay in flight.
  struct Ending {
    ~Ending() {
      if (!reader.busy()) return;
      reader.Cancel({ClientError::Kind::kCancelled, "stopped by the caller"});
      static_cast<void>(file.FinishRead());
    }
    SparseReader& reader;
    RemoteFile& file;
  } ending = {reader, *this};

  while (reader.busy()) {
    if (link.interrupted()) reader.Cancel(link.Interruption());
    std::optional<Segment> run = reader.Next();
    if (!run) link.DriveUntil([&] { return (run = reader.Next()) || !reader.busy(); });
    link.Send();
    if (run && !visit(*run))
      reader.Cancel({ClientError::Kind::kCancelled, "stopped by the caller"});
  }
  return FinishRead();
}

ClientError RemoteFile::FinishRead() {
  internal::RemoteLink& link = *client_.link_;
  link.DriveUntil([&] {
    if (link.reader.busy() && link.interrupted()) link.reader.Cancel(link.Interruption());
    return !link.reader.busy();
  });
  link.read_stats = link.reader.stats();
  return link.Explain(link.reader.error());
}

ClientOr<uint64_t> RemoteFile::Seek(uint64_t offset, DataContent4 what,
                                    const SparseReadOptions& options) {
  internal::RemoteLink& link = *client_.link_;
  OneSeek seek(link.session);
  seek.Prepare(*file_, {std::min<uint64_t>(offset, INT64_MAX), UINT64_MAX}, options.trust_seeks);
  seek.Find(what, offset);
  link.DriveUntil([&] { return seek.place.has_value(); });
  const ClientOr<OneSeek::Place>& place = *seek.place;
  if (!place.ok()) return link.Explain(place.error());
  link.read_stats = {
      .method = ReadMethod::kSeekAndRead, .seek_calls = seek.calls, .unproved = place->unproved};
  return place->offset;
}

ClientError RemoteFile::Write(uint64_t offset, const Bytes& data, SparseWriteOptions options) {
  return FinishWrite(client_.link_->writer.Start(*file_, offset, data, std::move(options)));
}

ClientError RemoteFile::CopyFrom(ReadSource& source, SparseWriteOptions options) {
  return FinishWrite(client_.link_->writer.Start(*file_, source, std::move(options)));
}

ClientError RemoteFile::FinishWrite(bool started) {
  if (!started) return NestedTransfer();
  internal::RemoteLink& link = *client_.link_;
  link.DriveUntil([&] {
    if (link.writer.busy() && link.interrupted()) link.writer.Cancel(link.Interruption());
    return !link.writer.busy();
  });
  return link.Explain(link.writer.error());
}

ClientError RemoteFile::SetSize(uint64_t size) {
  Attributes attributes;
  attributes.set_size(size);
  const ClientError error = SetAttributes(attributes);
  return error.ok() ? Refresh() : error;
}

ClientError RemoteFile::SetPermissions(uint32_t permissions) {
  Attributes attributes;
  attributes.set_mode(permissions);
  return SetAttributes(attributes);
}

ClientError RemoteFile::SetAttributes(const Attributes& attributes) {
  std::byte scratch[16];
  const Fattr4 encoded = MakeFattr4(attributes, scratch).value_or(Fattr4());
  const auto reply = client_.Exchange(ClientCall::Effect::kRepeatable, [&](ClientRequest& request) {
    request.Add(Putfh4Args{file_->handle()}, Setattr4Args{file_->stateid(), encoded});
  });
  if (!reply.ok()) return reply.error();
  Decoder decoder(*reply);
  CompoundReply results(decoder);
  return file_->Explain(ClientError::Of(results.Get(OpHandle<Setattr4Args>{2}))).Within("SETATTR");
}

ClientError RemoteFile::Refresh() {
  file_->Refresh();
  return client_.link_->Finish(*file_);
}

const ReadStats& RemoteFile::read_stats() const { return client_.link_->read_stats; }
const WriteStats& RemoteFile::write_stats() const { return client_.link_->writer.stats(); }

}  // namespace nfsxdr
