#include "runtime/runtime.h"

#include <algorithm>
#include <set>
#include <utility>

namespace nnemu {

Runtime::Runtime(Scheduler& scheduler, RuntimeObserver& observer,
                 const std::vector<std::shared_ptr<Device>>& drivers, std::shared_ptr<Device> cpu,
                 RuntimeOptions options)
    : scheduler_(scheduler), observer_(observer), options_(std::move(options)), background_(scheduler) {
  const auto add = [&](std::shared_ptr<Device> device, bool is_cpu) {
    const auto index = static_cast<DeviceIndex>(connections_.size());
    connections_.push_back(
        std::make_unique<Connection>(index, std::move(device), is_cpu, scheduler, observer));
  };
  for (const std::shared_ptr<Device>& driver : drivers) add(driver, false);
  add(std::move(cpu), true);
  has_connected_.resize(connections_.size());
}

Result<Connection*> Runtime::connect_directly(DeviceIndex index) {
  const std::size_t at = position(index);
  if (!has_connected_[at]) NNEMU_TRY(connections_[at]->connect());
  has_connected_[at] = true;
  return connections_[at].get();
}

std::span<Connection* const> Runtime::devices() {
  if (!listed_.empty()) return listed_;
  std::set<std::string_view> names = {kCpuDeviceName};
  for (const std::unique_ptr<Connection>& connection : connections_) {
    if (std::ranges::count(options_.unlisted, connection->index()) > 0) continue;
    const Status connected = connect_directly(connection->index()).status();
    if (!connected.ok() && !connection->is_cpu()) unconnected_.push_back({connection->index(), connected});
    // A driver is left out if the CPU or an earlier driver has the same name.
    if (connection->is_cpu() || (connected.ok() && names.insert(connection->name()).second)) {
      listed_.push_back(connection.get());
      for (const Extension& extension : connection->properties().extensions) extensions_.declare(extension);
    }
  }
  return listed_;
}

std::span<const DriverFailure> Runtime::unconnected_drivers() {
  devices();
  return unconnected_;
}

Connection* Runtime::find_device(std::string_view name) {
  const auto listed = devices();
  const auto found = std::ranges::find(listed, name, &Connection::name);
  return found == listed.end() ? nullptr : *found;
}

ExtensionRegistry& Runtime::extensions() {
  devices();
  return extensions_;
}

Task<std::vector<bool>> Runtime::supported_operations(SharedModel model, std::vector<Connection*> devices,
                                                      Status* failure) {
  std::vector<bool> by_number(model->operations.size());
  const Origin no_client;
  for (Connection* device : devices) {
    const Result<std::vector<bool>> supported = co_await device->supported_operations(model, no_client);
    if (!supported.ok()) {
      if (failure != nullptr) *failure = supported.status();
      continue;
    }
    for (const OperationIndex index : model->operations.indices()) {
      if ((*supported)[position(index)]) by_number[model->operations[index].number] = true;
    }
  }
  co_return by_number;
}

Status check_device_list(std::span<Connection* const> devices) {
  if (devices.empty()) return bad_data("the device list is empty");
  std::set<DeviceIndex> seen;
  for (const Connection* device : devices) {
    if (!seen.insert(device->index()).second)
      return bad_data("the device list names {} twice", device->name());
  }
  return {};
}

}  // namespace nnemu
