#pragma once

#include <cstdint>
#include <vector>

#include "libs/os/files.h"

namespace snug::sandbox {

// Hands out free loopback ports, and keeps other sandboxes off them for as long as it lives.
class Ports {
 public:
  uint16_t Reserve();

 private:
  std::vector<os::Descriptor> held_;
};

}  // namespace snug::sandbox
