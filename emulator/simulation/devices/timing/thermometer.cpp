#include "emulator/simulation/devices/timing/thermometer.h"

#include <cmath>

namespace nnemu {

void Thermometer::set_load(Time now, double load) {
  if (now > since_) {
    const double constants =
        static_cast<double>((now - since_).count()) / static_cast<double>(spec_.time_constant.count());
    heat_ = load_ + (heat_ - load_) * std::exp(-constants);
  }
  since_ = now;
  load_ = load;
}

const Heat::Throttle* Thermometer::throttle() const {
  const Heat::Throttle* highest = nullptr;
  for (const Heat::Throttle& throttle : spec_.throttle) {
    if (heat_ > throttle.above) highest = &throttle;
  }
  return highest;
}

}  // namespace nnemu
