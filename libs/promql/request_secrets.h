#pragma once

#include <string>
#include <vector>

#include "libs/http/client.h"
#include "libs/runtime/flags.h"

namespace snug::promql {

// Extra headers and AWS keys. No error quotes a value, as any may be secret.
struct RequestSecrets {
  // Each is "Name: value".
  std::vector<std::string> headers;
  std::string header_file;
  std::string sigv4_region;
  std::string sigv4_service = "aps";
  std::string sigv4_credentials_file;

  void AddTo(runtime::Flags& flags);

  // Reads the files each time, so that they can be rotated. It refuses a header that the request
  // has already.
  absl::Status ApplyTo(http::Request& request) const;
};

}  // namespace snug::promql
