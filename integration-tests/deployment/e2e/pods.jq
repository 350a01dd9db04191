# All of these look at the first container of a pod or a history.

def size_in_force: .status.containerStatuses[0].resources.requests | "\(.cpu)/\(.memory)";

# Its memory request. Any other unit is an error.
def mebibytes: .spec.containers[0].resources.requests.memory | rtrimstr("Mi") | tonumber;

# How many of a list of pods ask for less than any advice.
def unsized: map(mebibytes) | "\(map(select(. < 250)) | length) of \(length)";

# The most that the pods of a watch asked for at any one time.
def highest_total: [foreach .[] as $pod ({}; .[$pod.metadata.uid] = ($pod | mebibytes); add)] | max;

def amount: capture("(?<n>[0-9.]+)(?<unit>.*)") | (.n | tonumber) * {"": 1, m: 0.001, k: 1e3, M: 1e6, Ki: 1024, Mi: 1048576}[.unit];
def learned: .spec.containers[0] | [.hoursSampled, (.peak.cpu | amount), (.peak.memory | amount)];

# The namespaces of the histories in one list that a later list lacks, or has with less in them.
def lost_between($before; $after):
  ($after.items | INDEX(.metadata.uid)) as $kept
  | [$before.items[] | select($kept[.metadata.uid] as $later
      | $later == null or ([learned, ($later | learned)] | transpose | any(.[0] > .[1]))).metadata.namespace]
  | join(" ");
