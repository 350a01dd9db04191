snug_library(promql
  SOURCES client.cc cluster_reader.cc cluster_scope.cc known_cluster.cc namespace_access.cc
          ownership.cc past_usage.cc pod_names.cc present_pods.cc present_usage.cc query.cc
          request_secrets.cc sighting.cc tokens.cc
  PUBLIC snug::flags snug::kube snug::workloads)

snug_test(promql
  SOURCES client_test.cc cluster_scope_test.cc ownership_test.cc pod_names_test.cc query_test.cc
  LINK snug::promql snug::testing OpenSSL::Crypto)
