snug_library(flags SOURCES flags.cc PUBLIC snug::base PRIVATE CLI11::CLI11)
target_compile_definitions(snug_flags PRIVATE SNUG_VERSION="${PROJECT_VERSION}")
snug_test(flags SOURCES flags_test.cc LINK snug::flags)

snug_library(runtime
  SOURCES bus_contact.cc certificate_secret.cc claims.cc cluster_clock.cc controller.cc health.cc leases.cc
          membership.cc options.cc queues.cc schedule.cc service.cc work_queue.cc
  PUBLIC snug::bus snug::flags snug::kube
  PRIVATE gRPC::grpc++)

snug_test_library(reconciler_testing
  SOURCES testing/fake_api_server.cc testing/reconciler_fixture.cc
  PUBLIC snug::runtime snug::testing)

snug_test(runtime
  SOURCES bus_contact_test.cc certificate_secret_test.cc claims_test.cc cluster_clock_test.cc schedule_test.cc
  LINK snug::runtime snug::testing)
