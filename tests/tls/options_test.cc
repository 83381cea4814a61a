// TLS as programs set it up: whom a server then believes, and the client's options in C.
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nfsxdr/remote/c.h"
#include "nfsxdr/server/directory_file_system.h"
#include "nfsxdr/server/nfs_server.h"

namespace nfsxdr {
namespace {

class TlsOptionsTest : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    // NOLINTNEXTLINE(*-env33-c, *-command-processor)
    ASSERT_EQ(std::system("tests/tls/certificates.sh \"$TEST_TMPDIR\""), 0);
    ASSERT_EQ(chdir(::testing::TempDir().c_str()), 0);
  }

  // Whom the server takes for the caller, when only those on another machine are believed.
  static uint32_t BelievedUser(const std::string& authorities, const std::string& claimed) {
    std::atomic<uint32_t> believed = 1;
    DirectoryFileSystem files(".");
    NfsServer server(files,
                     {.port = 0,
                      .trust = {.local = Trust::kNobody},
                      .tls = {"server.pem", "server.key", authorities},
                      .observe = [&](const OperationEvent& event) { believed = event.uid; }});
    EXPECT_TRUE(server.Start()) << server.error();
    const std::string url =
        "nfs://127.0.0.1:" + std::to_string(server.port()) + "/?xprtsec=mtls&uid=" + claimed;
    nfsxdr_remote_options options = {};
    options.tls_certificate = "client.pem";
    options.tls_key = "client.key";
    options.tls_ca = "ca.pem";
    nfsxdr_remote_error error = {};
    nfsxdr_remote* client = nfsxdr_remote_connect(url.c_str(), &options, &error);
    EXPECT_NE(client, nullptr) << error.text;
    if (client != nullptr) nfsxdr_remote_disconnect(client);
    server.Stop();
    return believed;
  }
};

TEST_F(TlsOptionsTest, AClientWithACertificateIsBelievedAsAnotherMachine) {
  EXPECT_EQ(BelievedUser("ca.pem", "777"), 777);
  EXPECT_EQ(BelievedUser("ca.pem", "0"), kNobody);
}

TEST_F(TlsOptionsTest, TlsAloneEarnsNoTrust) { EXPECT_EQ(BelievedUser("", "777"), kNobody); }

TEST_F(TlsOptionsTest, AServerWithHalfItsFilesDoesNotStartInClearText) {
  DirectoryFileSystem files(".");
  NfsServer server(files, {.port = 0, .tls = {.key = "server.key"}});
  EXPECT_FALSE(server.Start());
  EXPECT_THAT(server.error(), ::testing::HasSubstr("both a certificate and its key"));
}

}  // namespace
}  // namespace nfsxdr
