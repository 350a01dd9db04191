#pragma once

#include "cli/cluster/session.h"
#include "cli/commands/checks.h"

namespace snug::cli {

// Asks the API server whether each service's account may do what that service needs to.
Check CheckPermissions(Session& session, const Installation& installation);

}  // namespace snug::cli
