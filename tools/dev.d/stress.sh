# shellcheck shell=bash
# Part of tools/dev: the checks that take too long for CI.

readonly fault_suite=${build:?}/integration-tests/fault_integration_test

run_soak() {
  run_build fault_integration_test
  say "Playing ${SNUG_SOAK_FAULTS:-200} faults or more"
  SNUG_FAULT_SEED=${SNUG_FAULT_SEED:-$RANDOM} "$fault_suite" --gtest_filter='*.Soak'
}

run_tsan() {
  run_build fault_integration_test
  say "Building the services with ThreadSanitizer"
  options=-DSNUG_THREAD_SANITIZE=ON compile "$build/tsan" snug-{watcher,recommender,scaler,mutator,quota}
  say "Running the fault suite against them"
  # The ThreadSanitizer of g++ 12 does not know the widest random address layouts.
  SNUG_TEST_SERVICES=$build/tsan/bin TSAN_OPTIONS="suppressions='${root:?}/tools/dev.d/tsan-suppressions.txt'" \
    setarch --addr-no-randomize "$fault_suite" --gtest_filter='-*.Soak'
}

run_worlds() {
  run_build
  "$build/bin/snug-worlds" "$@"
}

# run_fuzz [SECONDS [TARGET...]]
run_fuzz() {
  local seconds=${1:-30} targets=("${@:2}") folder=$build/fuzz target failed=()
  [[ $seconds =~ ^[1-9][0-9]*$ ]] || die "fuzz takes a number of seconds, not \"$seconds\""
  install_packages "${build_packages[@]:?}" clang-22 libclang-rt-22-dev
  say "Building the fuzzer"
  CC=clang-22 CXX=clang++-22 options=-DSNUG_FUZZ=ON compile "$folder" snug-fuzz
  ((${#targets[@]} > 0)) || mapfile -t targets < <("$folder/bin/snug-fuzz")
  for target in "${targets[@]}"; do
    "$folder/bin/snug-fuzz" | grep -xF -- "$target" >/dev/null || die "there is no fuzz target \"$target\""
    mkdir -p "$folder/corpus/$target"
    if "$folder/bin/snug-fuzz" "$target" "$folder/corpus/$target" -max_total_time="$seconds" -timeout=10 \
      -artifact_prefix="$folder/$target-" >"$folder/$target.log" 2>&1; then
      say "$target: $(tail -n 1 "$folder/$target.log")"
    else
      say "$target: FAILED, see $folder/$target.log"
      failed+=("$target")
    fi
  done
  ((${#failed[@]} == 0)) || die "faults in ${failed[*]}"
}
