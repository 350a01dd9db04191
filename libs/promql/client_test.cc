#include "libs/promql/client.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <array>
#include <thread>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "libs/os/files.h"
#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const unsigned char* Bytes(const std::string& text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string HexOfSha256(const std::string& text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(Bytes(text), text.size(), reinterpret_cast<unsigned char*>(digest.data()));
  return absl::BytesToHexString(digest);
}

std::string Hmac(const std::string& key, const std::string& text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), Bytes(text), text.size(),
       reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return digest;
}

// A request as it was on the wire.
struct Seen {
  explicit Seen(const std::string& bytes) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(bytes, "\r\n\r\n");
    body = parts.second;
    const std::vector<std::string> lines = absl::StrSplit(parts.first, "\r\n");
    const std::pair<std::string, std::string> first = absl::StrSplit(lines.front(), ' ');
    method = first.first;
    target = first.second;
    for (const std::string& line : lines) {
      const std::pair<std::string, std::string> header = absl::StrSplit(line, ": ");
      headers[absl::AsciiStrToLower(header.first)] = header.second;
    }
  }

  // As AWS works it out, from what has arrived.
  std::string Authorization(const std::string& names, const std::string& secret) const {
    const std::pair<std::string, std::string> url = absl::StrSplit(target, '?');
    const std::set<std::string> parameters = absl::StrSplit(url.second, '&');
    std::string canonical =
        absl::StrCat(method, "\n", url.first, "\n", absl::StrJoin(parameters, "&"), "\n");
    for (const absl::string_view name : absl::StrSplit(names, ';'))
      absl::StrAppend(&canonical, name, ":", headers.at(std::string(name)), "\n");
    absl::StrAppend(&canonical, "\n", names, "\n", HexOfSha256(body));
    const std::string time = headers.at("x-amz-date");
    const std::string scope = time.substr(0, 8) + "/eu-west-1/aps/aws4_request";
    std::string key = "AWS4" + secret;
    for (const absl::string_view part : absl::StrSplit(scope, '/'))
      key = Hmac(key, std::string(part));
    const std::string signature = Hmac(
        key, absl::StrCat("AWS4-HMAC-SHA256\n", time, "\n", scope, "\n", HexOfSha256(canonical)));
    return absl::StrCat("AWS4-HMAC-SHA256 Credential=KEY/", scope, ", SignedHeaders=", names,
                        ", Signature=", absl::BytesToHexString(signature));
  }

  std::string method;
  std::string target;
  std::map<std::string, std::string> headers;
  std::string body;
};

// http::Server shows its handler neither the query nor the headers.
class ClientTest : public testing::Test {
 protected:
  void SetUp() override {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    // Only ends a test that has failed.
    const timeval patience{.tv_sec = 60};
    setsockopt(listener.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    ASSERT_EQ(bind(listener.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
    ASSERT_EQ(listen(listener.get(), 1), 0);
    getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size);
    options.url = absl::StrCat("http://127.0.0.1:", ntohs(address.sin_port));
  }

  static Seen Send(promql::Client& client, bool as_get, int listener) {
    const std::jthread sending([&] {
      (as_get ? client.Series(R"(m{a=~"b|c"})", kNow, kNow, {}) : client.At("a + b", kNow, {}))
          .IgnoreError();
    });
    const os::Descriptor connection(accept(listener, nullptr, nullptr));
    std::string bytes;
    while (!absl::EndsWith(bytes, as_get ? "\r\n\r\n" : "timeout=10s")) {
      std::array<char, 4096> chunk{};
      const ssize_t size = recv(connection.get(), chunk.data(), chunk.size(), 0);
      if (size <= 0) throw std::runtime_error("the request ends early: " + bytes);
      bytes.append(chunk.data(), static_cast<size_t>(size));
    }
    return Seen(bytes);
  }

  std::string File(const std::string& content) const {
    Must(os::WriteFile(folder.path() / "file", content));
    return folder.path() / "file";
  }

  const os::Descriptor listener{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const os::TemporaryFolder folder = Must(os::TemporaryFolder::Create("promql"));
  promql::Client::Options options;
};

TEST_F(ClientTest, SendsHeadersAndTheUrlsParametersAndOnlyThoseOfPrometheusOwnApi) {
  options.url += "/select/0/?extra_label=a%3Db";
  options.secrets = {.headers = {"X-Scope-OrgID:shop"}, .header_file = File("X-Key: old\r\n\n")};
  const auto client = Must(promql::Client::Create(options));
  EXPECT_THAT(client->server(), testing::EndsWith("/select/0"));

  const Seen post = Send(*client, false, listener.get());
  EXPECT_EQ(post.target, "/select/0/api/v1/query?extra_label=a%3Db");
  EXPECT_THAT(post.body, testing::MatchesRegex("query=a%20%2B%20b&time=[^&]+&timeout=10s"));
  EXPECT_EQ(post.headers.at("x-scope-orgid"), "shop");
  EXPECT_EQ(post.headers.at("x-key"), "old");

  File("X-Key: new");
  const Seen get = Send(*client, true, listener.get());
  EXPECT_THAT(get.target,
              AllOf(HasSubstr("&extra_label=a%3Db&"), testing::Not(HasSubstr("timeout"))));
  EXPECT_EQ(get.headers.at("x-key"), "new");
}

TEST_F(ClientTest, SignsAsAwsExpects) {
  options.secrets = {.sigv4_region = "eu-west-1",
                     .sigv4_credentials_file = File(
                         R"({"AccessKeyId":"KEY","SecretAccessKey":"a/b:c","SessionToken":"T"})")};
  const auto client = Must(promql::Client::Create(options));
  for (const bool as_get : {false, true}) {
    const Seen seen = Send(*client, as_get, listener.get());
    const std::string names =
        absl::StrCat(as_get ? "" : "content-type;", "host;x-amz-date;x-amz-security-token");
    EXPECT_EQ(seen.headers.at("authorization"), seen.Authorization(names, "a/b:c"));
    EXPECT_EQ(seen.headers.at("x-amz-security-token"), "T");
  }
}

TEST_F(ClientTest, TakesCredentialsAsAnEditorOnWindowsSavesThem) {
  const auto sent = [&](promql::Client::Options given, const char* header) {
    given.url = options.url;
    return Send(*Must(promql::Client::Create(given)), false, listener.get()).headers.at(header);
  };
  const auto saved = [&](const char* text) {
    return File(absl::StrCat("\xEF\xBB\xBF", text, "\r\n"));
  };
  EXPECT_EQ(sent({.bearer_token_file = saved("hush")}, "authorization"), "Bearer hush");
  EXPECT_EQ(sent({.username = "a", .password_file = saved("b")}, "authorization"), "Basic YTpi");
  EXPECT_EQ(sent({.secrets = {.header_file = saved("X-Key: hush")}}, "x-key"), "hush");
  const char* keys = R"({"AccessKeyId":"KEY","SecretAccessKey":"S","Token":"T"})";
  EXPECT_EQ(sent({.secrets = {.sigv4_region = "x", .sigv4_credentials_file = saved(keys)}},
                 "x-amz-security-token"),
            "T");
  options.secrets.header_file = File("\xFF\xFEX");
  EXPECT_THAT(ErrorOf(promql::Client::Create(options)), HasSubstr("is UTF-16"));
}

TEST_F(ClientTest, RefusesBadFlagsWithoutQuotingASecret) {
  const std::string url = options.url;
  const std::pair<promql::Client::Options, const char*> cases[] = {
      {{.url = url, .secrets = {.headers = {"A: hush\r\nB: c"}}}, "line break"},
      {{.url = url, .secrets = {.headers = {"hush"}}}, "Name: value"},
      {{.url = url, .secrets = {.headers = {"Bearer hush: x"}}}, "Name: value"},
      {{.url = url, .secrets = {.headers = {"content-length: hush"}}}, "Snug sets"},
      {{.url = url,
        .bearer_token_file = File("hush"),
        .secrets = {.headers = {"authorization: hush"}}},
       "given twice"},
      {{.url = url, .bearer_token_file = File("hush"), .secrets = {.sigv4_region = "x"}},
       "not both"},
      {{.url = url, .secrets = {.sigv4_region = "x", .sigv4_credentials_file = File("hush")}},
       "no usable keys"},
      {{.url = url, .secrets = {.sigv4_region = "x:y"}}, "must be names"},
      {{.url = url, .username = "a", .password_file = "/dev/null"}, "is empty"},
      {{.url = url, .matchers = {"cluster=prod"}}, "a value in quotes"},
      {{.url = "prometheus?key=hush"}, "not an http or https URL"},
      {{.url = url + "?key=hush hush"}, "percent-encode"},
  };
  for (const auto& [bad, cause] : cases) {
    EXPECT_THAT(ErrorOf(promql::Client::Create(bad)),
                AllOf(HasSubstr(cause), Not(HasSubstr("hush"))));
  }
  EXPECT_THAT(ErrorOf(http::Client().Send({.url = url, .headers = {"A: b\nC: d"}})),
              HasSubstr("line break"));
}

TEST(ReplyTest, APartialAnswerIsAnErrorAndARemarkOnTheQueryIsNot) {
  const auto read = [](const std::string& more) {
    return apis::ReadRange(200, "{" + more + R"(,"data":{"resultType":"matrix","result":[]}})");
  };
  EXPECT_TRUE(absl::IsUnavailable(read(R"("isPartial":true)").status()));
  EXPECT_THAT(ErrorOf(read(R"("warnings":["store bank is down"])")),
              AllOf(HasSubstr("in part"), Not(HasSubstr("bank"))));
  EXPECT_EQ(ErrorOf(read(R"("isPartial":false,"warnings":["PromQL info: not a counter"])")), "");
  EXPECT_THAT(ErrorOf(apis::ReadSeries(200, R"({"status":"success","data":[],"isPartial":true})")),
              HasSubstr("in part"));
}

TEST(ReplyTest, TellsARefusalFromALimit) {
  EXPECT_THAT(ErrorOf(apis::ReadSeries(401, "no org id")), HasSubstr("a tenant's header"));
  EXPECT_TRUE(absl::IsResourceExhausted(
      apis::ReadRange(422, R"({"error":"the query hit the max number of chunks limit"})")
          .status()));
}

}  // namespace
}  // namespace snug::test
