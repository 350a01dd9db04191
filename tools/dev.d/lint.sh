# shellcheck shell=bash
# Part of tools/dev: formatting and linting.

# From version 21 on, clang-tidy skips system headers, which makes it several times faster.
readonly clang_format=clang-format-22
readonly clang_tidy=clang-tidy-22

sources() { find cli libs services simulation tools integration-tests -type f \( -name '*.cc' -o -name '*.h' \) | sort; }

scripts() {
  grep -rlE '^(#!/usr/bin/env bash|# shellcheck shell=bash)' .ci deploy docker integration-tests tools
}

run_format() {
  install_packages "$clang_format"
  install_buf
  cd "${root:?}" || exit
  sources | xargs "$clang_format" -i
  "${links:?}/buf" format --write proto
}

# A file that has passed is not checked again until its text, a header of it, its flags or the
# checks change. Preprocessing it to see that would take almost as long as the check.
tidy_one() {
  local file=$1 command key
  set -o pipefail
  command=$(jq -r --arg file "$root/$file" '.[] | select(.file == $file).command' "${build:?}/compile_commands.json")
  if [[ -z $command ]]; then
    echo "$file is not part of the build" >&2
    return 1
  fi
  key=$({
    echo "$tidy_setup $command" && cd "$build" &&
      eval "${command% -o *} -M -MT sources '$root/$file'" | sed 's/^sources://; s/\\$//' | xargs cat
  } | sed "s|$root||g" | sha256sum) || return
  [[ -e $tidy_cache/${key%% *} ]] && return
  quietly "$clang_tidy" --quiet -p "$build" "$file" && touch "$tidy_cache/${key%% *}"
}

run_tidy() (
  tidy_cache=${cache:?}/clang-tidy
  tidy_setup=$({ "$clang_tidy" --version | grep version && cat .clang-tidy; } | sha256sum)
  mkdir -p "$tidy_cache"
  export root build clang_tidy tidy_cache tidy_setup
  export -f tidy_one quietly
  # shellcheck disable=SC2016  # The inner shell expands it.
  sources | grep '\.cc$' | xargs --max-procs="$(parallel_jobs)" --max-args=1 bash -c 'tidy_one "$0"'
)

install_for_lint() {
  install_packages "${build_packages[@]:?}" "$clang_format" "$clang_tidy" jq shellcheck
  install_buf
}

run_lint() {
  install_for_lint
  # Clang cannot read GCC's precompiled headers. Without them, it also finds a missing include.
  local build=$build/lint
  options=-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON compile "$build" snug_generated
  cd "$root" || exit
  say "clang-format"
  sources | xargs "$clang_format" --dry-run --Werror
  if sources | grep -vx libs/base/mutex.h | xargs grep -nE 'std::\w*mutex|absl::Mutex'; then
    die "use snug::Mutex, and mark what it guards with ABSL_GUARDED_BY"
  fi
  say "shellcheck"
  scripts | xargs shellcheck --external-sources
  say "buf"
  "$links/buf" lint proto
  "$links/buf" format --diff --exit-code proto
  say "clang-tidy"
  run_tidy
}
