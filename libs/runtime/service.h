#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "libs/base/mutex.h"
#include "libs/bus/connection.h"
#include "libs/kube/client.h"
#include "libs/runtime/options.h"

namespace snug::runtime {

class Health;

// A loop that runs on a thread of its own until it is asked to stop.
using Task = std::function<void(const std::stop_token&)>;

// What the five programs share: flags, logs, metrics, health, both connections and a clean stop.
class Service {
 public:
  // Serves metrics on `default_port` and gRPC ten ports above, so that all five fit on one host.
  Service(std::string name, const std::string& summary, uint16_t default_port);
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  ~Service();

  // For the program's own flags, before Main.
  Flags& flags() { return flags_; }

  // Sets up and calls `wire`, which builds the program's parts and passes their loops to Serve.
  // Returns the exit code.
  int Main(int argc, const char* const* argv, const std::function<absl::Status()>& wire);

  // Waits for the API server, runs the tasks until a signal comes, and joins them. Fails if a
  // server rejects the credentials, or its own certificate is not trusted.
  absl::Status Serve(const std::vector<Task>& tasks,
                     const std::function<absl::Status()>& readiness);

  // What this replica says of itself with each renewal of its Lease, for `kubectl snug`.
  // Thread-safe.
  void SetAnnotation(const std::string& key, absl::string_view value);
  std::map<std::string, std::string> Annotations() const;

  const std::string& name() const { return name_; }
  std::string program() const { return "snug-" + name_; }
  // Of the objects that belong to this service in this installation.
  std::string ObjectName() const { return options_.instance + "-" + name_; }
  const Options& options() const { return options_; }
  Registry& registry() { return registry_; }
  kube::Client& client() { return *client_; }
  bus::Connection& bus() { return *bus_; }

 private:
  absl::Status Connect();
  absl::Status OpenBus();
  absl::Status AwaitApiServer();

  const std::string name_;
  Options options_;
  Flags flags_;
  Registry registry_;
  std::stop_token stop_;
  std::unique_ptr<kube::Client> client_;
  std::unique_ptr<Health> health_;
  std::unique_ptr<bus::Connection> bus_;
  mutable Mutex annotations_mutex_;
  std::map<std::string, std::string> annotations_ ABSL_GUARDED_BY(annotations_mutex_);
};

}  // namespace snug::runtime
