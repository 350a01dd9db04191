#pragma once

#include "libs/base/mutex.h"
#include "libs/kube/api_writer.h"
#include "libs/runtime/named_locks.h"
#include "libs/runtime/service.h"
#include "services/scaler/grpc/authorizer.h"
#include "services/scaler/grpc/call_slots.h"
#include "snug/v1/scaler.grpc.pb.h"

namespace snug::scaler {

class ApiService final : public v1::ScalerService::Service {
 public:
  // Calls end when `stop` is requested.
  ApiService(runtime::Service& service, std::stop_token stop);

  grpc::Status ReportStatus(grpc::ServerContext* context, const v1::ReportStatusRequest* request,
                            v1::ReportStatusResponse* response) override;
  grpc::Status WatchDecisions(grpc::ServerContext* context,
                              const v1::WatchDecisionsRequest* request,
                              grpc::ServerWriter<v1::WatchDecisionsResponse>* stream) override;

 private:
  absl::Status Report(const grpc::ServerContext& context, const v1::ReportStatusRequest& report,
                      v1::ReportStatusResponse& response);
  absl::Status Watch(grpc::ServerContext& context, const std::string& ns,
                     grpc::ServerWriter<v1::WatchDecisionsResponse>& stream);
  grpc::Status Finish(const char* method, const absl::Status& status);

  runtime::Service& service_;
  const std::stop_token stop_;
  Authorizer authorizer_;
  // Not tied to this replica's namespaces: a label is the caller's word, and no decision of Snug's.
  kube::ApiWriter writer_;
  Counters& calls_;
  CallSlots watches_;
  CallSlots reports_;
  // Reports about one pod are handled one at a time.
  runtime::NamedLocks report_locks_;
};

}  // namespace snug::scaler
