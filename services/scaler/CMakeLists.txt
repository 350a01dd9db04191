snug_library(scaler
  SOURCES grpc/api_server.cc grpc/api_service.cc grpc/authorizer.cc grpc/status_report.cc
          logs/log_keeper.cc metrics/capacity.cc metrics/capacity_gauges.cc metrics/forecaster.cc
          metrics/forecasts.cc metrics/pod_gauges.cc metrics/pool_gauges.cc
          pods/load_peaks.cc pods/pod_queue.cc pods/pod_reconciler.cc pods/recent_usage.cc
          pods/reporter.cc pods/requeue.cc pods/restart_permits.cc
          records/record_reconciler.cc simplescale/field_scaler.cc
  PUBLIC snug::controls snug::factors snug::runtime snug::savings
  PRIVATE snug::grpc gRPC::grpc++_reflection)
snug_program(scaler snug::scaler)

snug_test(scaler
  SOURCES grpc/call_slots_test.cc grpc/status_report_test.cc logs/log_keeper_test.cc metrics/capacity_test.cc
          pods/load_peaks_test.cc pods/pod_reconciler_test.cc pods/recent_usage_test.cc pods/reporter_test.cc
          pods/requeue_test.cc
  LINK snug::scaler snug::reconciler_testing)
