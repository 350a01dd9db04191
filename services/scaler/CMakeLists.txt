snug_library(scaler
  SOURCES api_server.cc api_service.cc authorizer.cc eviction_gate.cc field_scaler.cc
          recent_memory.cc scaler.cc status_report.cc
  PUBLIC snug::factors snug::runtime
  PRIVATE snug::grpc gRPC::grpc++_reflection)
snug_program(scaler snug::scaler)

snug_test(scaler
  SOURCES eviction_gate_test.cc recent_memory_test.cc status_report_test.cc
  LINK snug::scaler snug::testing)
