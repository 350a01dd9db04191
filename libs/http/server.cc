#include "libs/http/server.h"

#include <chrono>
#include <mutex>
#include <thread>
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
#include <boost/beast/ssl.hpp>

#include "libs/base/status.h"
#include "libs/telemetry/log.h"

namespace snug::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::ip::tcp;
using ErrorCode = boost::system::error_code;

// The API server takes objects of up to 3 MiB, and a review can hold two.
constexpr uint64_t kLargestBody = uint64_t{8} << 20;
// Longer than the 90 s for which Go clients keep an idle connection, so that they close it first.
constexpr std::chrono::seconds kIdleTimeout(120);
constexpr std::chrono::seconds kHandshakeTimeout(10);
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

template <typename Stream>
asio::awaitable<void> Converse(Stream stream, const Server::Handler* handler) {
  beast::flat_buffer buffer;
  ErrorCode error;
  for (bool keep_alive = true; keep_alive && !error;) {
    beast::http::request_parser<beast::http::string_body> parser;
    parser.body_limit(kLargestBody);
    beast::get_lowest_layer(stream).expires_after(kIdleTimeout);
    co_await beast::http::async_read(stream, buffer, parser, Into(error));
    if (error && error != beast::http::error::body_limit) co_return;

    keep_alive = !error && parser.get().keep_alive();
    Reply reply{.status = 413, .body = "the body is larger than 8 MiB\n"};
    if (!error) reply = Answer(parser.get(), *handler);
    beast::http::response<beast::http::string_body> response;
    response.result(static_cast<unsigned>(reply.status));
    response.set(beast::http::field::content_type, reply.content_type);
    response.keep_alive(keep_alive);
    response.body() = std::move(reply.body);
    response.prepare_payload();
    if (parser.get().method() == beast::http::verb::head) response.body().clear();
    co_await beast::http::async_write(stream, response, Into(error));
  }
}

asio::awaitable<void> ConverseSecurely(tcp::socket socket, std::shared_ptr<asio::ssl::context> tls,
                                       const Server::Handler* handler) {
  beast::ssl_stream<beast::tcp_stream> stream(std::move(socket), *tls);
  ErrorCode error;
  stream.next_layer().expires_after(kHandshakeTimeout);
  co_await stream.async_handshake(asio::ssl::stream_base::server, Into(error));
  if (error) {
    log::Debug("a TLS handshake failed", {{"error", error.message()}});
    co_return;
  }
  co_await Converse(std::move(stream), handler);
}

}  // namespace

struct Server::State {
  void Bind(const Options& options) {
    ErrorCode no_ipv6;
    tcp::endpoint endpoint(tcp::v6(), options.address.port);
    if (options.address.host.empty()) no_ipv6 = acceptor.open(tcp::v6(), no_ipv6);
    if (!acceptor.is_open()) {
      endpoint = *tcp::resolver(context)
                      .resolve(options.address.host.empty() ? "0.0.0.0" : options.address.host,
                               std::to_string(options.address.port))
                      .begin();
      acceptor.open(endpoint.protocol());
    }
    acceptor.set_option(tcp::acceptor::reuse_address(true));
    const int share = options.share_port ? 1 : 0;
    setsockopt(acceptor.native_handle(), SOL_SOCKET, SO_REUSEPORT, &share, sizeof(share));
    acceptor.bind(endpoint);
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
      const std::scoped_lock lock(mutex);
      asio::co_spawn(context,
                     tls ? ConverseSecurely(std::move(socket), tls, &handler)
                         : Converse(beast::tcp_stream(std::move(socket)), &handler),
                     asio::detached);
    }
  }

  Handler handler;
  uint16_t port = 0;
  std::mutex mutex;
  std::shared_ptr<asio::ssl::context> tls;
  asio::io_context context{1};
  tcp::acceptor acceptor{context};
  std::jthread thread;
};

Server::Server(std::unique_ptr<State> state) : state_(std::move(state)) {}

Server::~Server() { state_->context.stop(); }

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const Options& options, Handler handler) {
  auto state = std::make_unique<State>();
  state->handler = std::move(handler);
  try {
    state->Bind(options);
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
    const std::scoped_lock lock(state_->mutex);
    state_->tls = std::move(tls);
    if (!state_->thread.joinable()) state_->Listen();
  } catch (const boost::system::system_error& failure) {
    return Invalid("cannot serve TLS: ", failure.code().message());
  }
  return absl::OkStatus();
}

uint16_t Server::port() const { return state_->port; }

}  // namespace snug::http
