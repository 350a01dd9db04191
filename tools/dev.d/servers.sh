# shellcheck shell=bash
# Part of tools/dev and of fetch-servers: gets the servers that the sandbox runs. They go into the
# user's cache, and are linked into the folder $links, where the sandbox looks first.

readonly kubernetes_version=1.34.3
readonly kubernetes_releases=${SNUG_KUBERNETES_RELEASES:-https://dl.k8s.io/release}
readonly cache=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/snug

is_installed() { [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  echo "$output" >&2
  return 1
}

link_tools() {
  local tool
  mkdir -p "${links:?}"
  # With that folder on PATH, a tool can be found at its own link.
  for tool in "$@"; do [[ ${tool%/*} -ef $links ]] || ln -sf --target-directory="$links" "$tool"; done
}

# fill FOLDER COMMAND... runs the command in a new folder, which gets its name only once it is whole.
fill() {
  local folder=$1 draft
  [[ -d $folder ]] && return
  mkdir -p "$cache"
  draft=$(mktemp -d "$folder.XXXXXX")
  chmod 755 "$draft"
  if ! (cd "$draft" && "${@:2}"); then
    rm -rf "$draft"
    die "could not get ${folder##*/}"
  fi
  mv --no-target-directory "$draft" "$folder"
}

download_and_unpack() {
  local download=(apt-get download -o APT::Sandbox::User=root "$1")
  say "Unpacking $1 into $cache"
  if ! "${download[@]}" >/dev/null 2>&1; then
    if ((EUID != 0)); then
      echo "${0##*/}: apt cannot find $1. Run this, then try again: sudo apt-get update" >&2
      return 1
    fi
    quietly apt-get update && quietly "${download[@]}" || return
  fi
  dpkg-deb --extract ./*.deb . && rm ./*.deb
}

# unpack PACKAGE PROGRAM... Installing these packages would start daemons on the user's machine, or
# replace Docker's containerd and the initramfs' busybox.
unpack() {
  local package=$1 prefix=
  shift
  if ! is_installed "$package"; then
    prefix=$cache/$package
    fill "$prefix" download_and_unpack "$package"
  fi
  link_tools "${@/#/$prefix}"
}

all_on_path() {
  local program
  for program in "$@"; do command -v "$program" >/dev/null || return; done
}

# from_conda FOLDER PACKAGE... fails if there is no conda client, or if it fails.
from_conda() {
  local folder=$1 client
  [[ -e $folder/.complete ]] && return
  client=$(command -v micromamba || command -v conda) || return
  say "Installing ${*:2} from conda-forge into $cache"
  rm -rf "$folder"
  quietly "$client" create --yes --prefix "$folder" --override-channels --channel conda-forge "${@:2}" &&
    touch "$folder/.complete"
}

# download_checked URL SHA256 FILE
download_checked() {
  curl --fail --silent --show-error --location --output "$3" "$1" &&
    sha256sum --check --quiet <<<"$2  $3" && chmod +x "$3"
}

# download_kubernetes VERSION PROGRAM...
download_kubernetes() {
  local version=v$1 program url sum
  if [[ $1 != *.*.* ]]; then
    version=$(curl --fail --silent --show-error --location "$kubernetes_releases/stable-$1.txt") || return
  fi
  say "Downloading Kubernetes $version into $cache"
  for program in "${@:2}"; do
    url=$kubernetes_releases/$version/bin/linux/$(dpkg --print-architecture)/$program
    sum=$(curl --fail --silent --show-error --location "$url.sha256") || return
    download_checked "$url" "${sum%% *}" "$program" || return
  done
}

# Prints the folder that has the programs of that version.
get_kubernetes() {
  local conda=$cache/kubernetes-$1-conda release=$cache/kubernetes-$1
  if [[ ! -d $release ]] && from_conda "$conda" kubernetes-{server,node,client}="$1"; then
    echo "$conda/bin"
  else
    fill "$release" download_kubernetes "$1" kube-{apiserver,controller-manager,proxy,scheduler} kubectl kubelet
    echo "$release"
  fi
}

install_kubernetes() {
  local programs=(kube-apiserver kube-controller-manager kube-scheduler kubectl "$@") program folder
  local other=${SNUG_KUBERNETES_VERSION:-}
  if all_on_path "${programs[@]}"; then
    for program in "${programs[@]}"; do link_tools "$(realpath --no-symlinks "$(command -v "$program")")"; done
  else
    folder=$(get_kubernetes "$kubernetes_version") || exit
    link_tools "${programs[@]/#/$folder/}"
  fi
  [[ -n $other ]] || return 0
  [[ $other =~ ^1\.[0-9]+(\.[0-9]+)?$ ]] || die "SNUG_KUBERNETES_VERSION is \"$other\", not a version such as 1.33"
  folder=$(get_kubernetes "$other") || exit
  mkdir -p "$links/kubernetes-$other"
  ln -sf --target-directory="$links/kubernetes-$other" "${programs[@]/#/$folder/}"
}

# What a real node needs is fetched only for root, who alone can run one.
install_servers() {
  if ((EUID == 0)); then
    install_kubernetes kubelet kube-proxy
    unpack containerd /usr/bin/{containerd,containerd-shim-runc-v2,ctr}
    unpack runc /usr/sbin/runc
    unpack busybox-static /bin/busybox
  else
    install_kubernetes
  fi
  unpack etcd-server /usr/bin/etcd
  unpack prometheus /usr/bin/{prometheus,promtool}
  unpack nats-server /usr/sbin/nats-server
  # Only a test runs it, so an installed sandbox does without.
  [[ ${0##*/} == fetch-servers ]] || unpack victoria-metrics /usr/bin/victoria-metrics
}
