# shellcheck shell=bash
# Part of tools/dev: takes Snug to a cluster or into a package, and proves that it works there.

readonly last_release=058b866

run_services() {
  run_build
  PATH=${links:?}:$PATH exec "${root:?}/tools/dev.d/run-services" "${build:?}/bin" "$@"
}

run_package() {
  install_packages dpkg-dev file
  run_build
  (cd "$build" && quietly cpack) || die "CPack failed"
  ls "$build/snug_${version:?}"_*.deb
}

run_footprint() {
  install_packages jq
  run_build
  PATH=$build/bin:$links:$PATH exec "$root/integration-tests/deployment/footprint"
}

# push_image SERVICE REGISTRY prints the image's entry for a kustomization. Its tag follows its
# content, so a new build rolls the pods and an equal one does not.
push_image() {
  local id pushed
  id=$("${engine:?}" images --quiet "$(image_of "$1")")
  pushed=$2/snug-$1:$version-$id
  say "Pushing $pushed"
  { "$engine" tag "$(image_of "$1")" "$pushed" && quietly "$engine" push "$pushed"; } || die "could not push to $2"
  echo "  - {name: localhost/snug-$1, newName: \"$2/snug-$1\", newTag: $version-$id}"
}

# install_overlay FOLDER
install_overlay() {
  local workload
  # A fault in the overlay should show before anything is changed.
  kubectl kustomize "$1" >/dev/null
  "$root/deploy/add-crds"
  kubectl apply --kustomize "$root/deploy/kustomize/crds" --selector app.kubernetes.io/name=snug
  kubectl apply --kustomize "$1"
  for workload in $(kubectl get statefulsets,deployments --namespace snug-system --output name \
    --selector app.kubernetes.io/name=snug); do
    kubectl rollout status --namespace snug-system --timeout 10m "$workload"
  done
}

run_deploy() {
  local registry='' overlay=default image_options=() service folder=$build/deploy
  while (($# > 0)); do
    case $1 in
      --registry) registry=${2:?--registry needs a name} && shift ;;
      --overlay) overlay=${2:?--overlay needs a name or a folder} && shift ;;
      --base) image_options=("$1" "${2:-}") && shift ;;
      --bootstrap) image_options=("$1") ;;
      *) die "deploy does not take \"$1\" (see --help)" ;;
    esac
    shift
  done
  [[ -n $registry ]] || die "deploy needs --registry NAME, such as registry.example.com/platform"
  [[ $overlay == */* ]] || overlay=$root/deploy/kustomize/overlays/$overlay
  [[ -e $overlay/kustomization.yaml ]] || die "--overlay: there is no $overlay/kustomization.yaml"
  PATH=$PATH:$links
  command -v kubectl >/dev/null || die "deploy needs kubectl"
  # Before the long build.
  quietly kubectl get --raw /version || die "kubectl cannot reach a cluster"
  say "Deploying to $(kubectl config current-context)"
  run_images ${image_options[@]+"${image_options[@]}"}

  # Kustomize takes no absolute path, but follows a link.
  rm -rf "$folder" && mkdir -p "$folder"
  ln -s "$(cd "$overlay" && pwd)" "$folder/overlay"
  {
    printf 'resources:\n  - overlay\nimages:\n'
    for service in "${services[@]:?}"; do push_image "$service" "${registry%/}"; done
  } >"$folder/kustomization.yaml"
  install_overlay "$folder"
  say "Installed $folder"
}

# save_images TAG puts the services' images that were built last into $e2e_images.
save_images() {
  local service
  for service in "${services[@]}"; do
    buildah push --quiet "$(image_of "$service")" "docker-archive:$e2e_images/$service-$1.tar:localhost/snug-$service:$1"
  done
}

# prepare_e2e COMMAND [OVERLAY] sets $overlay.
prepare_e2e() {
  overlay=${2:-default} e2e_images=$build/e2e-images
  [[ $# -le 2 && " default production " == *" $overlay "* ]] || die "$1 takes default or production"
  if ((EUID != 0)) || ! is_debian_12; then die "$1 needs root on Debian 12"; fi
  install_packages iptables jq openssl
  run_build
  PATH=$build/bin:$links:$PATH:/usr/sbin
  "$root/tools/sandbox/share/real-node" check
  rm -rf "$e2e_images" && mkdir "$e2e_images"
  export SNUG_ENGINE=buildah
  base=${base:-bootstrap}
}

# on_real_node SCRIPT ARGUMENT... builds the images, and runs one of the end-to-end scripts.
on_real_node() {
  local container
  run_images
  save_images "$version"
  # Like the official image, but for Debian's server. Any service's image has the libraries for it.
  container=$(buildah from "$(image_of watcher)")
  buildah copy --quiet "$container" "$(realpath "${SNUG_NATS_SERVER:-$links/nats-server}")" /nats-server >/dev/null
  buildah config --entrypoint '["/nats-server"]' "$container"
  buildah commit --quiet --rm "$container" "docker-archive:$e2e_images/nats.tar:localhost/nats:debian" >/dev/null
  exec "$root/tools/sandbox/share/real-node" isolate "$root/integration-tests/deployment/e2e/$1" "${@:2}" "$e2e_images"/*.tar
}

run_e2e() {
  prepare_e2e e2e "$@"
  on_real_node run "$overlay"
}

run_upgrade() {
  local release=$build/release
  prepare_e2e upgrade "$@"
  rm -rf "$release" && mkdir "$release"
  git -C "$root" archive "$last_release" | tar --extract --directory "$release"
  SNUG_BASE_IMAGE=$base "$release/tools/dev" images
  save_images release
  # These go first: an archive also has the tag that it was built with, which this checkout's must win.
  mv "$e2e_images" "$release/images" && mkdir "$e2e_images"
  on_real_node upgrade "$overlay" "$release" "$release"/images/*.tar
}
