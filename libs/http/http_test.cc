#include <absl/strings/str_cat.h>
#include <absl/time/clock.h>

#include "libs/http/client.h"
#include "libs/http/server.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

http::KeyPair CertificateFor(const std::string& host) {
  return Must(http::MakeSelfSigned("test", {host}, absl::Now() - absl::Hours(1),
                                   absl::Now() + absl::Hours(1)));
}

class HttpTest : public testing::Test {
 protected:
  HttpTest() { Must(server->UseCertificate(pair)); }

  http::Request Post(const std::string& body) const {
    return {.method = "POST",
            .url = absl::StrCat("https://127.0.0.1:", server->port(), "/echo?timeout=2s"),
            .body = body,
            .tls = {.authorities = pair.certificate}};
  }

  http::KeyPair pair = CertificateFor("127.0.0.1");
  std::unique_ptr<http::Server> server = Must(http::Server::Start(
      {.address = {.host = "127.0.0.1"}, .tls = true}, [](const http::Incoming& request) {
        if (request.body == "throw") throw std::runtime_error("on purpose");
        return http::Reply{
            .body = absl::StrCat(request.method, " ", request.path, " ", request.body.size())};
      }));
  http::Client client;
};

TEST_F(HttpTest, RoutesOnThePathAlone) {
  EXPECT_EQ(Must(client.Send(Post("abc"))).body, "POST /echo 3");
}

TEST_F(HttpTest, OutlivesAFailedHandlerAndAnOversizedBody) {
  EXPECT_EQ(Must(client.Send(Post("throw"))).status, 500);
  // The server may close the connection before the client has read the refusal.
  EXPECT_EQ(
      client.Send(Post(std::string(9 << 20, 'x'))).value_or(http::Response{.status = 413}).status,
      413);
  EXPECT_EQ(Must(client.Send(Post(std::string(7 << 20, 'x')))).status, 200);
}

TEST_F(HttpTest, TrustsOnlyTheGivenAuthorityForTheGivenName) {
  const http::KeyPair named = CertificateFor("api.internal");
  Must(server->UseCertificate(named));
  http::Request request = Post("");
  EXPECT_TRUE(absl::IsInvalidArgument(client.Send(request).status()));
  request.tls.authorities = named.certificate;
  EXPECT_TRUE(absl::IsInvalidArgument(client.Send(request).status()));
  request.tls.server_name = "api.internal";
  EXPECT_EQ(Must(client.Send(request)).status, 200);
}

TEST_F(HttpTest, NamesAnAddressThatIsTaken) {
  EXPECT_THAT(ErrorOf(http::Server::Start({.address = {"127.0.0.1", server->port()}}, nullptr)),
              HasSubstr("Address already in use"));
}

TEST_F(HttpTest, ChecksThatAKeyPairBelongsTogetherAndCoversItsHosts) {
  EXPECT_GT(Must(ExpiryOf(pair, {"127.0.0.1"})), absl::Now());
  EXPECT_THAT(ErrorOf(ExpiryOf(pair, {"elsewhere"})), HasSubstr("not valid for elsewhere"));
  pair.key = CertificateFor("127.0.0.1").key;
  EXPECT_THAT(ErrorOf(ExpiryOf(pair, {})), HasSubstr("key"));
}

}  // namespace
}  // namespace snug::test
