# shellcheck shell=bash
# What run and upgrade share.

here=$(dirname "$(realpath "$0")")
readonly here root=$here/../../..
dir=$(mktemp -d --tmpdir snug-e2e-XXXXXX)
export KUBECONFIG=$dir/kubeconfig KUBECACHEDIR=$dir/kubectl-cache

step() { echo "==> $*"; }
shown() { echo "    $*"; }

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

finish() {
  local status=$? job
  for job in $(jobs -p); do kill "$job" 2>/dev/null || true; done
  if ((status != 0)); then
    kubectl get pods --all-namespaces >&2 || true
    echo "The logs are in $dir/logs, and the pods' in $dir/data/node/log/pods" >&2
  fi
  snug-sandbox down --dir "$dir"
  ((status != 0)) || rm -rf "$dir"
}

# await PATTERN COMMAND... waits until the command's whole output matches, and leaves it in $seen.
# The deadline only ends a run that has failed.
await() {
  local deadline=$((SECONDS + 300))
  until seen=$("${@:2}" 2>&1) && [[ $seen =~ ^($1)$ ]]; do
    ((SECONDS < deadline)) || fail "waited for \"$1\" from ${*:2}, and last saw: $seen"
    sleep 1
  done
}

# expect PATTERN COMMAND...
expect() {
  seen=$("${@:2}")
  [[ $seen =~ ^($1)$ ]] || fail "expected \"$1\" from ${*:2}, and saw: $seen"
}

# query JQ ARGUMENT... reads objects as kubectl get does.
query() { kubectl get --output json "${@:2}" | jq --raw-output -L "$here" "include \"pods\"; $1"; }
of_pods() { query ".items[] | select(.metadata.deletionTimestamp | not) | $2" pods -n shop -l "app=$1"; }
recorded() { jq --raw-output --slurp -L "$here" "include \"pods\"; $1" "$dir/$2"; }
audited() { recorded "$1" logs/audit.log; }
workloads() { kubectl get statefulsets,deployments -n snug-system -o name; }

# start_node IMAGE_ARCHIVE...
start_node() {
  local archive
  step "Starting a real node"
  snug-sandbox up --dir "$dir" --real-node --without-snug >/dev/null
  for archive in "$@"; do "$root/tools/sandbox/share/real-node" load "$dir" "$archive" >/dev/null; done
}

await_rollout() { kubectl rollout status -n snug-system --timeout 5m "$1" >/dev/null; }

apply_overlay() {
  local workload
  kubectl apply --warnings-as-errors --kustomize "$1" >/dev/null
  for workload in $(workloads); do await_rollout "$workload"; done
  await 0 query '[.items[] | select(.metadata.deletionTimestamp)] | length' pods -n snug-system
  kubectl get pods -n snug-system | sed 's/^/    /'
}

# Has the webhook answer without a pause, for real pods and for dry runs of them.
create_pods() {
  query '.items[0] | {apiVersion, kind, spec: (.spec.containers[0].resources = {requests: {cpu: "10m", memory: "16Mi"}}).spec,
           metadata: (.metadata | {namespace, generateName, labels, ownerReferences})}
         | {apiVersion: "v1", kind: "List", items: [limit(20; repeat(.))]}' pods -n shop -l app=web >"$dir/batch.json"
  until [[ -e $dir/enough ]]; do
    kubectl create --dry-run=server --validate=false --filename "$dir/batch.json" --output json >>"$dir/dry-runs.json"
    kubectl delete pods -n shop -l app=web --wait=false >/dev/null
    sleep 0.5
  done
}
