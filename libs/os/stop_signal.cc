#include "libs/os/stop_signal.h"

#include <pthread.h>

#include <csignal>

namespace snug::os {

StopSignal::StopSignal() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  waiter_ = std::jthread([this, signals] {
    int received = 0;
    sigwait(&signals, &received);
    source_.request_stop();
  });
}

StopSignal::~StopSignal() { pthread_kill(waiter_.native_handle(), SIGINT); }

}  // namespace snug::os
