snug_library(scaler
  SOURCES grpc/api_server.cc grpc/api_service.cc grpc/authorizer.cc metrics/capacity.cc metrics/capacity_gauges.cc
          simplescale/field_scaler.cc pods/requeue.cc pods/node_headroom.cc pods/pod_queue.cc pods/recent_usage.cc
          records/record_reconciler.cc pods/reporter.cc pods/pod_reconciler.cc metrics/sleep_gauges.cc grpc/status_report.cc pods/restart_permits.cc
  PUBLIC snug::controls snug::factors snug::runtime
  PRIVATE snug::grpc gRPC::grpc++_reflection)
snug_program(scaler snug::scaler)

snug_test(scaler
  SOURCES metrics/capacity_test.cc pods/requeue_test.cc pods/recent_usage_test.cc grpc/status_report_test.cc
  LINK snug::scaler snug::testing)
