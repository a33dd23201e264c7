#include "emulator/simulation/devices/driver_process.h"

namespace nnemu {
namespace {

class VirtualPreparedModel final : public PreparedModel,
                                   public std::enable_shared_from_this<VirtualPreparedModel> {
 public:
  VirtualPreparedModel(std::shared_ptr<DriverProcess> process, LoadedStep step, ResourcePool::Lease lease)
      : process_(std::move(process)), lease_(std::move(lease)), step_(std::move(step)) {}
  VirtualPreparedModel(const VirtualPreparedModel&) = delete;
  VirtualPreparedModel& operator=(const VirtualPreparedModel&) = delete;
  ~VirtualPreparedModel() override { process_->work.unload(step_); }

  DriverStatus execute(const ExecuteRequest& request, Reply<Answer<ExecutionResult>> reply) override {
    return launch(request, false, std::move(reply));
  }

  DriverStatus execute_fenced(const FencedRequest& request, Reply<Answer<FencedLaunch>> reply) override {
    const DriverStatus status = admit(request);
    if (status == DriverStatus::kNone) process_->runner.launch_fenced(step_, request, std::move(reply));
    return status;
  }

  Answer<std::shared_ptr<DeviceBurst>> create_burst() override {
    if (!lease_.alive()) return {DriverStatus::kDeadObject};
    return {.value = {shared_from_this(), &burst_}};
  }

  Answer<std::shared_ptr<PreparedModel>> create_reusable(const ExecuteRequest&) override {
    if (!lease_.alive()) return {DriverStatus::kDeadObject};
    return {.value = shared_from_this()};
  }

 private:
  // A burst only changes the dispatch overhead, so one object can serve as all the bursts of a prepared
  // model.
  struct Burst final : DeviceBurst {
    explicit Burst(VirtualPreparedModel& owner) : model(owner) {}
    DriverStatus execute(const ExecuteRequest& request, Reply<Answer<ExecutionResult>> reply) override {
      return model.launch(request, true, std::move(reply));
    }
    VirtualPreparedModel& model;
  };

  DriverStatus admit(const ExecuteRequest& request) const {
    if (!lease_.alive()) return DriverStatus::kDeadObject;
    const Model& model = *step_.model;
    const bool fits =
        request.inputs.size() == model.inputs.size() && request.outputs.size() == model.outputs.size();
    return fits ? DriverStatus::kNone : DriverStatus::kInvalidArgument;
  }

  DriverStatus launch(const ExecuteRequest& request, bool in_burst, Reply<Answer<ExecutionResult>>&& reply) {
    const DriverStatus status = admit(request);
    if (status == DriverStatus::kNone) process_->runner.launch(step_, request, in_burst, std::move(reply));
    return status;
  }

  std::shared_ptr<DriverProcess> process_;
  ResourcePool::Lease lease_;
  LoadedStep step_;
  Burst burst_{*this};
};

class VirtualBuffer final : public DeviceBuffer {
 public:
  VirtualBuffer(std::shared_ptr<DriverProcess> process, BufferToken token)
      : process_(std::move(process)), token_(token) {}
  VirtualBuffer(const VirtualBuffer&) = delete;
  VirtualBuffer& operator=(const VirtualBuffer&) = delete;
  ~VirtualBuffer() override { process_->buffers.remove(token_); }

  BufferToken token() const override { return token_; }

  DriverStatus copy_to(std::span<std::byte> destination, Reply<Answer<Nothing>> reply) override {
    return copy(destination.size(), std::move(reply),
                [destination](BufferContents& contents) { return contents.read(destination); });
  }

  DriverStatus copy_from(std::span<const std::byte> source, const Dimensions& dimensions,
                         Reply<Answer<Nothing>> reply) override {
    return copy(source.size(), std::move(reply), [source, dimensions](BufferContents& contents) {
      return contents.write(source, dimensions);
    });
  }

 private:
  DriverStatus copy(std::size_t bytes, Reply<Answer<Nothing>> reply,
                    std::function<Status(BufferContents&)> move_bytes) {
    DriverProcess& process = *process_;
    if (process.buffers.find(token_) == nullptr) return DriverStatus::kDeadObject;
    process.after(process.latency.transfer(bytes), [&process, token = token_, reply = std::move(reply),
                                                    move_bytes = std::move(move_bytes)] {
      BufferContents* contents = process.buffers.find(token);
      reply(answer_for<Nothing>(contents != nullptr ? move_bytes(*contents)
                                                    : bad_data("the buffer was freed during the copy")));
    });
    return DriverStatus::kNone;
  }

  std::shared_ptr<DriverProcess> process_;
  BufferToken token_;
};

}  // namespace

std::shared_ptr<PreparedModel> make_prepared_model(std::shared_ptr<DriverProcess> process, LoadedStep step,
                                                   ResourcePool::Lease lease) {
  return std::make_shared<VirtualPreparedModel>(std::move(process), std::move(step), std::move(lease));
}

std::shared_ptr<DeviceBuffer> make_buffer(std::shared_ptr<DriverProcess> process, OperandType type,
                                          ResourcePool::Lease lease) {
  const BufferToken token = process->buffers.add(std::move(type), std::move(lease));
  return std::make_shared<VirtualBuffer>(std::move(process), token);
}

}  // namespace nnemu
