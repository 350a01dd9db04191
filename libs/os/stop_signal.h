#pragma once

#include <stop_token>
#include <thread>

namespace snug::os {

// Turns SIGTERM, SIGINT and SIGHUP into a stop request, and ignores SIGPIPE. Make it before any
// other thread, so that they all inherit the blocked signals.
class StopSignal {
 public:
  StopSignal();
  StopSignal(const StopSignal&) = delete;
  StopSignal& operator=(const StopSignal&) = delete;
  ~StopSignal();

  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::jthread waiter_;
};

}  // namespace snug::os
