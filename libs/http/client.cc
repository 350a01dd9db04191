#include "libs/http/client.h"

#include <array>

#include <absl/strings/match.h>
#include <curl/curl.h>

#include "libs/base/status.h"
#include "libs/base/time.h"

namespace snug::http {
namespace {

using CurlLong = long;  // NOLINT(google-runtime-int): libcurl reads exactly this type.
using CurlText = std::unique_ptr<char, decltype(&curl_free)>;
using Url = std::unique_ptr<CURLU, decltype(&curl_url_cleanup)>;

class StringList {
 public:
  void Add(const std::string& text) {
    list_.reset(curl_slist_append(list_.release(), text.c_str()));
  }
  curl_slist* get() const { return list_.get(); }

 private:
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> list_{nullptr, curl_slist_free_all};
};

// Null unless `text` is a URL.
Url ParseUrl(const std::string& text) {
  Url url(curl_url(), curl_url_cleanup);
  if (curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0) != CURLUE_OK) url.reset();
  return url;
}

std::string PartOf(const Url& url, CURLUPart part) {
  char* text = nullptr;
  curl_url_get(url.get(), part, &text, part == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0);
  const CurlText owned(text, curl_free);
  return owned ? owned.get() : "";
}

absl::StatusCode CodeOf(CURLcode code) {
  switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
      return absl::StatusCode::kInvalidArgument;
    default:
      return absl::StatusCode::kUnavailable;
  }
}

// One request on its way. libcurl points into it until the transfer is over.
class Transfer {
 public:
  Transfer(CURL* easy, const Request& request) : easy_(easy), request_(request) {}

  absl::Status Configure() {
    curl_easy_reset(easy_);
    SNUG_RETURN_IF_ERROR(SetDestination());
    SetTls();
    SNUG_RETURN_IF_ERROR(SetHeaders());
    Set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    if (request_.method != "GET") {
      Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
      Set(CURLOPT_POSTFIELDS, request_.body.data());
    }
    Set(CURLOPT_HTTP_VERSION, static_cast<CurlLong>(CURL_HTTP_VERSION_1_1));
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_CONNECTTIMEOUT, 10L);
    Set(CURLOPT_TCP_KEEPALIVE, 1L);
    Set(CURLOPT_TCP_KEEPIDLE, 15L);
    Set(CURLOPT_TCP_KEEPINTVL, 3L);
    Set(CURLOPT_TIMEOUT_MS, std::max(1L, absl::ToInt64Milliseconds(request_.timeout)));
    Set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    Set(CURLOPT_ERRORBUFFER, error_.data());
    Set(CURLOPT_HEADERFUNCTION, &OnHeader);
    Set(CURLOPT_HEADERDATA, this);
    Set(CURLOPT_WRITEFUNCTION, &OnData);
    Set(CURLOPT_WRITEDATA, this);
    return absl::OkStatus();
  }

  bool IsIdle() const { return Instant::Now() - last_data_ > request_.idle_timeout; }

  absl::StatusOr<Response> Finish(CURLcode code) {
    if (response_.body.size() > request_.largest_response) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the response is larger than ", request_.largest_response, " bytes"));
    }
    if (code == CURLE_OK || ended_by_reader_) return std::move(response_);
    return absl::Status(CodeOf(code),
                        error_.front() != 0 ? error_.data() : curl_easy_strerror(code));
  }

 private:
  template <typename Value>
  void Set(CURLoption option, Value value) {
    curl_easy_setopt(easy_, option, value);
  }

  void SetPem(CURLoption option, const std::string& pem) {
    curl_blob blob{
        .data = const_cast<char*>(pem.data()), .len = pem.size(), .flags = CURL_BLOB_COPY};
    if (!pem.empty()) Set(option, &blob);
  }

  absl::Status SetDestination() {
    const Url url = ParseUrl(request_.url);
    if (!url) return Invalid("\"", request_.url, "\" is not a URL");
    const std::string host = PartOf(url, CURLUPART_HOST);
    if (!request_.proxy_url.empty()) {
      Set(CURLOPT_PROXY, request_.proxy_url.c_str());
      Set(CURLOPT_NOPROXY, "");
    } else if (host == "localhost" || host == "[::1]" || absl::StartsWith(host, "127.")) {
      Set(CURLOPT_NOPROXY, "*");
    }
    if (!request_.tls.server_name.empty()) {
      // libcurl verifies the URL's host, so that becomes the name, and the connection is
      // redirected.
      redirect_.Add(absl::StrCat("::", host, ":"));
      Set(CURLOPT_CONNECT_TO, redirect_.get());
      curl_url_set(url.get(), CURLUPART_HOST, request_.tls.server_name.c_str(), 0);
    }
    Set(CURLOPT_PROTOCOLS_STR, "http,https");
    Set(CURLOPT_URL, PartOf(url, CURLUPART_URL).c_str());
    return absl::OkStatus();
  }

  absl::Status SetHeaders() {
    for (const std::string& header : request_.headers) {
      if (header.find_first_of("\r\n") != std::string::npos)
        return Invalid("a header has a line break");
      headers_.Add(header);
    }
    if (const std::optional<Signing>& signing = request_.signing) {
      Set(CURLOPT_AWS_SIGV4,
          absl::StrCat("aws:amz:", signing->region, ":", signing->service).c_str());
      Set(CURLOPT_USERNAME, signing->key_id.c_str());
      Set(CURLOPT_PASSWORD, signing->secret.c_str());
    } else {
      // libcurl would otherwise wait for a "100 Continue" before a large body. It would also sign
      // this header, which it does not send.
      headers_.Add("Expect:");
    }
    Set(CURLOPT_HTTPHEADER, headers_.get());
    return absl::OkStatus();
  }

  void SetTls() {
    const TlsOptions& tls = request_.tls;
    if (!tls.authorities.empty()) {
      Set(CURLOPT_CAINFO, nullptr);
      Set(CURLOPT_CAPATH, nullptr);
    }
    SetPem(CURLOPT_CAINFO_BLOB, tls.authorities);
    SetPem(CURLOPT_SSLCERT_BLOB, tls.client.certificate);
    SetPem(CURLOPT_SSLKEY_BLOB, tls.client.key);
    Set(CURLOPT_SSL_VERIFYPEER, tls.insecure ? 0L : 1L);
    Set(CURLOPT_SSL_VERIFYHOST, tls.insecure ? 0L : 2L);
  }

  void ReadHead() {
    CurlLong status = 0;
    const char* content_type = nullptr;
    curl_off_t retry_after = 0;
    curl_easy_getinfo(easy_, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(easy_, CURLINFO_CONTENT_TYPE, &content_type);
    curl_easy_getinfo(easy_, CURLINFO_RETRY_AFTER, &retry_after);
    response_ = {.status = static_cast<int>(status),
                 .content_type = content_type == nullptr ? "" : content_type,
                 .retry_after = absl::Seconds(retry_after)};
  }

  bool Take(absl::string_view chunk) {
    last_data_ = Instant::Now();
    if (request_.stream && response_.status == 200) {
      ended_by_reader_ = !request_.stream(response_, chunk);
      return !ended_by_reader_;
    }
    response_.body.append(chunk.data(), chunk.size());
    return response_.body.size() <= request_.largest_response;
  }

  static size_t OnHeader(char* data, size_t /*one*/, size_t size, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    const absl::string_view line(data, size);
    if (line != "\r\n" && line != "\n") return size;
    transfer.ReadHead();
    return transfer.Take("") ? size : 0;
  }

  static size_t OnData(char* data, size_t /*one*/, size_t size, void* self) {
    return static_cast<Transfer*>(self)->Take({data, size}) ? size : 0;
  }

  CURL* easy_;
  const Request& request_;
  StringList headers_;
  StringList redirect_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  Response response_;
  Instant last_data_ = Instant::Now();
  bool ended_by_reader_ = false;
};

}  // namespace

// Uses the multi interface for a single transfer, because only that can be interrupted at once.
class Client::Connection {
 public:
  Connection() { curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, 2L); }

  absl::StatusOr<Response> Send(const Request& request) {
    Transfer transfer(easy_.get(), request);
    SNUG_RETURN_IF_ERROR(transfer.Configure());
    curl_multi_add_handle(multi_.get(), easy_.get());
    const absl::StatusOr<CURLcode> code = Drive(transfer, request);
    curl_multi_remove_handle(multi_.get(), easy_.get());
    curl_easy_reset(easy_.get());
    if (!code.ok()) return code.status();
    return transfer.Finish(*code);
  }

 private:
  absl::StatusOr<CURLcode> Drive(const Transfer& transfer, const Request& request) {
    constexpr int kLongestPollMillis = 1000;
    const std::stop_callback interrupt(request.stop, [this] { curl_multi_wakeup(multi_.get()); });
    while (!request.stop.stop_requested()) {
      int count = 0;
      if (const CURLMcode code = curl_multi_perform(multi_.get(), &count); code != CURLM_OK) {
        return absl::UnavailableError(curl_multi_strerror(code));
      }
      if (const CURLMsg* done = curl_multi_info_read(multi_.get(), &count))
        return done->data.result;
      if (transfer.IsIdle()) return absl::DeadlineExceededError("the server has gone silent");
      if (request.on_caught_up && !HasInput()) request.on_caught_up();
      curl_multi_poll(multi_.get(), nullptr, 0, kLongestPollMillis, nullptr);
    }
    return absl::CancelledError("interrupted");
  }

  // Unlike curl_multi_poll, this does not use up a wakeup.
  bool HasInput() {
    int ready = 0;
    curl_multi_wait(multi_.get(), nullptr, 0, /*timeout_ms=*/0, &ready);
    return ready > 0;
  }

  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{curl_multi_init(),
                                                               curl_multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};
};

Client::Client() { curl_global_init(CURL_GLOBAL_DEFAULT); }

Client::~Client() = default;

absl::StatusOr<Response> Client::Send(const Request& request) {
  MutexLock lock(mutex_);
  if (idle_.empty()) idle_.push_back(std::make_unique<Connection>());
  std::unique_ptr<Connection> connection = std::move(idle_.back());
  idle_.pop_back();
  lock.Unlock();

  absl::StatusOr<Response> response = connection->Send(request);
  lock.Lock();
  idle_.push_back(std::move(connection));
  return response;
}

absl::StatusOr<Address> AddressOfUrl(const std::string& url) {
  const Url parsed = ParseUrl(url);
  const std::string scheme = parsed ? PartOf(parsed, CURLUPART_SCHEME) : "";
  if (scheme != "http" && scheme != "https")
    return Invalid("\"", url, "\" is not an http or https URL");
  return ParseAddress(
      absl::StrCat(PartOf(parsed, CURLUPART_HOST), ":", PartOf(parsed, CURLUPART_PORT)));
}

std::string Escape(absl::string_view value) {
  if (value.empty()) return "";
  return CurlText(curl_easy_escape(nullptr, value.data(), static_cast<int>(value.size())),
                  curl_free)
      .get();
}

}  // namespace snug::http
