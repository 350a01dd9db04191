#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "libs/bus/connection.h"
#include "libs/bus/partitions.h"
#include "snug/v1/survey.pb.h"

// How one scaler learns of the pods of all. Nothing is stored, so a survey that loses a message
// fails, and the next one starts afresh.
namespace snug::bus {

// Cuts one scaler's answer into parts that the bus takes.
class SurveyAnswer {
 public:
  explicit SurveyAnswer(std::function<void(const v1::SurveyPart&)> send);

  void Add(v1::PodsAlike pods);
  // Pods of other partitions will not count.
  void Finish(Partitions covered);

 private:
  std::function<void(const v1::SurveyPart&)> send_;
  v1::SurveyPart part_;
  size_t bytes_ = 0;
};

// Puts the answers together. For each partition, it takes the first that is whole. No I/O.
class SurveyAnswersSoFar {
 public:
  explicit SurveyAnswersSoFar(std::function<void(v1::PodsAlike)> take) : take_(std::move(take)) {}

  void Add(v1::SurveyPart part);
  Partitions missing() const { return missing_; }
  // The memory that all parts so far have taken.
  size_t bytes() const { return bytes_; }

 private:
  std::function<void(v1::PodsAlike)> take_;
  // By the answer's id.
  std::map<uint64_t, std::vector<v1::SurveyPart>> unfinished_;
  Partitions missing_ = Partitions().set();
  size_t bytes_ = 0;
};

struct SurveyLimits {
  absl::Duration patience = absl::Minutes(5);
  // The search takes up to as much again, and the scaler has a limit of 1 GiB.
  size_t most_mebibytes = 192;
};

// Asks until every partition has been answered for. `take` is called on this thread.
absl::Status TakeSurvey(Connection& bus, const std::string& instance,
                        std::function<void(v1::PodsAlike)> take, const std::stop_token& stop,
                        const SurveyLimits& limits = {});

}  // namespace snug::bus
