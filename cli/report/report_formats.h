#pragma once

#include <string>

#include "cli/output/document.h"
#include "cli/output/terminal.h"
#include "cli/report/report.h"

namespace snug::cli {

// Wide has a row for each container, and says in full what holds a change back.
std::string ReportAsText(const Report& report, bool with_namespace, bool wide,
                         const Terminal& terminal);
Document ReportAsDocument(const Report& report);
// One row for each workload, with the totals of its pods in cores and bytes.
std::string ReportAsCsv(const Report& report);
// One page that loads nothing.
std::string ReportAsHtml(const Report& report);

}  // namespace snug::cli
