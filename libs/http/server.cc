#include "libs/http/server.h"

#include <chrono>
#include <optional>
#include <thread>
#include <utility>

#include <absl/cleanup/cleanup.h>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
#include <boost/beast/ssl.hpp>

#include "libs/base/mutex.h"
#include "libs/base/status.h"
#include "libs/os/listener.h"
#include "libs/telemetry/log.h"

namespace snug::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::ip::tcp;
using ErrorCode = boost::system::error_code;

using Parser = beast::http::request_parser<beast::http::string_body>;

constexpr uint64_t kSmallBody = 64 << 10;
constexpr std::chrono::milliseconds kAcceptRetry(100);

auto Into(ErrorCode& error) { return asio::redirect_error(asio::use_awaitable, error); }

Reply Answer(const beast::http::request<beast::http::string_body>& request,
             const Server::Handler& handler) {
  const absl::string_view target(request.target().data(), request.target().size());
  const auto authorization = request[beast::http::field::authorization];
  try {
    return handler({.method = {request.method_string().data(), request.method_string().size()},
                    .path = target.substr(0, target.find('?')),
                    .authorization = {authorization.data(), authorization.size()},
                    .body = request.body()});
  } catch (const std::exception& exception) {
    log::Error("a request handler failed", {{"error", exception.what()}});
    return {.status = 500, .body = "internal error\n"};
  }
}

// What the connections of one server share. Only its thread uses it.
struct Shared {
  Reply Refuse(const char* limit, int status, const char* why) const {
    options.on_refusal(limit);
    return {.status = status, .body = why};
  }

  Server::Options options;
  Server::Handler handler;
  uint64_t connections = 0;
  uint64_t large_bodies_bytes = 0;
};

// Adds to a total for as long as it lives.
auto Charge(uint64_t& total, uint64_t amount) {
  total += amount;
  return absl::Cleanup([&total, amount] { total -= amount; });
}

// Nothing if the client has gone or is too slow. The parser is done unless the reply is a refusal.
template <typename Stream>
asio::awaitable<std::optional<Reply>> ReadAndAnswer(Stream& stream, beast::flat_buffer& buffer,
                                                    Parser& parser, Shared& shared) {
  const Limits& limits = shared.options.limits;
  parser.header_limit(limits.header_bytes);
  parser.body_limit(limits.body_bytes);
  ErrorCode error;
  co_await beast::http::async_read_header(stream, buffer, parser, Into(error));
  if (!error && !parser.is_done()) {
    const uint64_t size = parser.content_length().value_or(limits.body_bytes);
    const auto charge = Charge(shared.large_bodies_bytes, size > kSmallBody ? size : 0);
    if (shared.large_bodies_bytes > limits.large_bodies_bytes)
      co_return shared.Refuse("memory", 503, "too many large requests are on their way in\n");
    co_await beast::http::async_read(stream, buffer, parser, Into(error));
  }
  if (error == beast::http::error::header_limit || error == beast::http::error::buffer_overflow)
    co_return shared.Refuse("header", 431, "the header is too large\n");
  if (error == beast::http::error::body_limit)
    co_return shared.Refuse("body", 413, "the body is too large\n");
  if (error == beast::error::timeout) shared.options.on_refusal("slow");
  if (error) co_return std::nullopt;
  co_return Answer(parser.get(), shared.handler);
}

template <typename Stream>
asio::awaitable<void> Converse(Stream& stream, Shared& shared) {
  constexpr size_t kFirstRead = 4096;
  const Limits& limits = shared.options.limits;
  beast::tcp_stream& timed = beast::get_lowest_layer(stream);
  // The parser has no limit of its own on the lines between the chunks of a body.
  beast::flat_buffer buffer(2 * std::max<size_t>(limits.header_bytes, kSmallBody));
  ErrorCode error;
  for (bool keep_alive = true; keep_alive && !error;) {
    if (buffer.size() == 0) {
      timed.expires_after(absl::ToChronoMilliseconds(limits.idle));
      buffer.commit(co_await stream.async_read_some(buffer.prepare(kFirstRead), Into(error)));
      if (error) co_return;
    }
    timed.expires_after(absl::ToChronoMilliseconds(limits.transfer));
    Parser parser;
    std::optional<Reply> reply = co_await ReadAndAnswer(stream, buffer, parser, shared);
    if (!reply) co_return;

    keep_alive = reply->keep_alive && parser.is_done() && parser.get().keep_alive();
    beast::http::response<beast::http::string_body> response;
    response.result(static_cast<unsigned>(reply->status));
    response.set(beast::http::field::content_type, reply->content_type);
    response.keep_alive(keep_alive);
    response.body() = std::move(reply->body);
    response.prepare_payload();
    if (parser.get().method() == beast::http::verb::head) response.body().clear();
    timed.expires_after(absl::ToChronoMilliseconds(limits.transfer));
    co_await beast::http::async_write(stream, response, Into(error));
    if (error == beast::error::timeout) shared.options.on_refusal("slow");
  }
}

// Without `tls`, the connection is plain.
asio::awaitable<void> Serve(tcp::socket socket, std::shared_ptr<asio::ssl::context> tls,
                            Shared* shared) {
  const auto charge = Charge(shared->connections, 1);
  if (shared->connections > shared->options.limits.connections) {
    shared->options.on_refusal("connections");
    co_return;
  }
  beast::tcp_stream plain(std::move(socket));
  if (!tls) co_return co_await Converse(plain, *shared);

  plain.expires_after(absl::ToChronoMilliseconds(shared->options.limits.transfer));
  beast::ssl_stream<beast::tcp_stream> stream(std::move(plain), *tls);
  ErrorCode error;
  co_await stream.async_handshake(asio::ssl::stream_base::server, Into(error));
  if (!error) co_return co_await Converse(stream, *shared);
  if (error == beast::error::timeout) shared->options.on_refusal("slow");
  log::Debug("a TLS handshake failed", {{"error", error.message()}});
}

}  // namespace

struct Server::State {
  void Adopt(os::BoundSocket bound) {
    acceptor.assign(bound.is_ipv6 ? tcp::v6() : tcp::v4(), bound.descriptor.get());
    bound.descriptor.Release();
    port = acceptor.local_endpoint().port();
  }

  void Listen() {
    acceptor.listen();
    asio::co_spawn(context, Accept(), asio::detached);
    thread = std::jthread([this] { context.run(); });
  }

  asio::awaitable<void> Accept() {
    for (;;) {
      ErrorCode error;
      tcp::socket socket = co_await acceptor.async_accept(Into(error));
      if (error) {
        // Out of descriptors, most likely.
        asio::steady_timer pause(context, kAcceptRetry);
        co_await pause.async_wait(Into(error));
        continue;
      }
      error = socket.set_option(tcp::no_delay(true), error);
      const MutexLock lock(mutex);
      asio::co_spawn(context, Serve(std::move(socket), tls, &shared), asio::detached);
    }
  }

  Shared shared;
  uint16_t port = 0;
  Mutex mutex;
  std::shared_ptr<asio::ssl::context> tls ABSL_GUARDED_BY(mutex);
  asio::io_context context{1};
  tcp::acceptor acceptor{context};
  std::jthread thread;
};

Server::Server(std::unique_ptr<State> state) : state_(std::move(state)) {}

Server::~Server() { state_->context.stop(); }

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const Options& options, Handler handler) {
  SNUG_ASSIGN_OR_RETURN(
      os::BoundSocket bound,
      os::Bind(options.address, options.share_port ? os::PortUse::kShare : os::PortUse::kServe));
  auto state = std::make_unique<State>();
  state->shared = {.options = options, .handler = std::move(handler)};
  try {
    state->Adopt(std::move(bound));
    if (!options.tls) state->Listen();
  } catch (const boost::system::system_error& failure) {
    return Invalid("cannot listen on ", options.address.ToString(), ": ", failure.code().message());
  }
  return std::unique_ptr<Server>(new Server(std::move(state)));
}

absl::Status Server::UseCertificate(const KeyPair& pair) {
  try {
    auto tls = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_server);
    SSL_CTX_set_min_proto_version(tls->native_handle(), TLS1_2_VERSION);
    tls->use_certificate_chain(asio::buffer(pair.certificate));
    tls->use_private_key(asio::buffer(pair.key), asio::ssl::context::pem);
    const MutexLock lock(state_->mutex);
    state_->tls = std::move(tls);
    if (!state_->thread.joinable()) state_->Listen();
  } catch (const boost::system::system_error& failure) {
    return Invalid("cannot serve TLS: ", failure.code().message());
  }
  return absl::OkStatus();
}

uint16_t Server::port() const { return state_->port; }

}  // namespace snug::http
