snug_library(sandbox
  SOURCES cluster.cc demo.cc demo_input.cc demo_manifests.cc demo_nodes.cc demo_report.cc installation.cc kubectl.cc kubelet_model.cc
          kubelet_usage.cc metrics_api.cc nats.cc ports.cc processes.cc sandbox.cc scrape.cc simulator.cc
          snapshot.cc
  PUBLIC snug::cluster_state snug::runtime
  PRIVATE snug::cli)
snug_program(sandbox snug::sandbox)
add_dependencies(snug-sandbox snug-watcher snug-recommender snug-scaler snug-mutator snug-quota)

# The sandbox finds its files in ../share/snug, seen from its own binary.
set(share ${PROJECT_BINARY_DIR}/share/snug)
file(MAKE_DIRECTORY ${share})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/deploy/kustomize ${share}/kustomize SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/share ${share}/sandbox SYMBOLIC)

snug_test(sandbox SOURCES demo_input_test.cc demo_nodes_test.cc kubelet_model_test.cc scrape_test.cc LINK snug::sandbox snug::testing)
