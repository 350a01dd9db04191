#include "tools/fit/search.h"

#include <nlopt.h>

#include <cmath>
#include <memory>
#include <vector>

#include "libs/base/status.h"
#include "tools/fit/constants.h"

namespace snug::fit {
namespace {

// As a share of a constant's range. Levels make the loss rough, so small steps would see only that.
constexpr double kFirstStep = 0.1;

// The search sees each constant as a number from 0 to 1, on a logarithmic scale.
struct Problem {
  const LossOf& loss_of;
  forecast::Tuning tuning;
  std::vector<Constant> constants;

  void MoveTo(std::span<const double> point) const {
    for (size_t i = 0; const Constant& each : constants)
      *each.value = each.least * std::pow(each.most / each.least, point[i++]);
  }
};

double LossAt(unsigned size, const double* point, double* /*gradient*/, void* data) {
  const auto& problem = *static_cast<Problem*>(data);
  problem.MoveTo({point, size});
  return problem.loss_of(problem.tuning);
}

}  // namespace

absl::StatusOr<forecast::Tuning> Search(const forecast::Tuning& start,
                                        std::span<const std::string> vary, int trials,
                                        const LossOf& loss_of) {
  if (vary.empty()) return start;
  Problem problem{.loss_of = loss_of, .tuning = start};
  std::vector<double> point;
  for (const std::string& name : vary) {
    SNUG_ASSIGN_OR_RETURN(const Constant each, FindConstant(problem.tuning, name));
    problem.constants.push_back(each);
    point.push_back(std::log(*each.value / each.least) / std::log(each.most / each.least));
  }
  const std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> search(
      nlopt_create(NLOPT_LN_BOBYQA, static_cast<unsigned>(point.size())), &nlopt_destroy);
  nlopt_set_min_objective(search.get(), LossAt, &problem);
  nlopt_set_lower_bounds1(search.get(), 0);
  nlopt_set_upper_bounds1(search.get(), 1);
  nlopt_set_initial_step1(search.get(), kFirstStep);
  nlopt_set_xtol_abs1(search.get(), kFirstStep / 20);
  nlopt_set_maxeval(search.get(), trials);
  double loss = 0;
  const nlopt_result result = nlopt_optimize(search.get(), point.data(), &loss);
  if (result < 0 && result != NLOPT_ROUNDOFF_LIMITED)
    return absl::InternalError(absl::StrCat("NLopt: ", nlopt_result_to_string(result)));
  problem.MoveTo(point);
  return problem.tuning;
}

}  // namespace snug::fit
