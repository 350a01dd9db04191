#include "libs/forecast/settings.h"

namespace snug::forecast {

Settings Settings::Faster(double factor) const {
  Settings faster = *this;
  for (ResourceSettings* resource : {&faster.cpu, &faster.memory}) {
    resource->half_life /= factor;
    resource->confidence_interval /= factor;
  }
  faster.memory_window /= factor;
  return faster;
}

}  // namespace snug::forecast
