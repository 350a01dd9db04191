#pragma once

#include <map>
#include <optional>
#include <string>

#include <absl/functional/function_ref.h>
#include <absl/strings/string_view.h>

#include "snug/v1/pod.pb.h"

// What a pod's labels and annotations say about its size, as VPA, zeropod, Katalyst and Snug write
// them.
namespace snug::apis {

inline constexpr absl::string_view kStatusLabelPrefix = "status.zeropod.ctrox.dev/";
inline constexpr absl::string_view kCpuRequestsAnnotation = "zeropod.ctrox.dev/cpu-requests";
inline constexpr absl::string_view kMemoryRequestsAnnotation = "zeropod.ctrox.dev/memory-requests";
inline constexpr absl::string_view kWantedAnnotation = "pod.kubernetes.io/resizeResources";
inline constexpr absl::string_view kRestartAnnotation = "pod.kubernetes.io/resizePolicy";
inline constexpr absl::string_view kBoostAnnotationPrefix = "vpaCpuStartupBoost/";
inline constexpr absl::string_view kObservedAnnotation = "vpaObservedContainers";
inline constexpr absl::string_view kUpdatesAnnotation = "vpaUpdates";
inline constexpr absl::string_view kInPlaceAnnotation = "vpaInPlaceUpdated";
inline constexpr absl::string_view kOriginalAnnotation = "snug.dev/original-resources";
inline constexpr absl::string_view kRaisedFloorAnnotation = "snug.dev/sleep-floor";

using AnnotationLookup = absl::FunctionRef<std::optional<absl::string_view>(absl::string_view key)>;

// Completes a pod whose labels and containers are already read.
void ReadAnnotations(AnnotationLookup annotation, v1::Pod& pod);

// By key; no value removes the annotation.
using AnnotationChanges = std::map<std::string, std::optional<std::string>>;

// What must be written for `pod` to remember what `planned` does.
AnnotationChanges NoteChanges(const v1::Pod& pod, const v1::Pod& planned);

}  // namespace snug::apis
