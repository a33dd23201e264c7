#include "tests/tflite_host/fake_interpreter.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace nnemu::test {
namespace {

FakeInterpreter& owner_of(abi::Context* context) {
  return *static_cast<FakeInterpreter*>(context->implementation);
}

std::vector<int> to_vector(const abi::IntArray* array) {
  return {abi::elements_of(array).begin(), abi::elements_of(array).end()};
}

void record_error(abi::Context* context, const char* format, ...) {
  std::array<char, 1024> text{};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text.data(), text.size(), format, arguments);
  va_end(arguments);
  owner_of(context).last_error = text.data();
}

}  // namespace

LoadedDelegate load_delegate(const std::string& library, const std::map<std::string, std::string>& options) {
  void* handle = ::dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) return {nullptr, nullptr};
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : options) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  const auto create = reinterpret_cast<decltype(&tflite_plugin_create_delegate)>(
      ::dlsym(handle, "tflite_plugin_create_delegate"));
  const auto destroy = reinterpret_cast<decltype(&tflite_plugin_destroy_delegate)>(
      ::dlsym(handle, "tflite_plugin_destroy_delegate"));
  return {create(keys.data(), values.data(), keys.size(), nullptr), destroy};
}

FakeInterpreter::FakeInterpreter() {
  context_.implementation = this;
  context_.report_error = record_error;
  context_.get_execution_plan = [](abi::Context* context, abi::IntArray** plan) {
    *plan = owner_of(context).make_array(owner_of(context).plan_);
    return abi::Status::kOk;
  };
  context_.get_node = [](abi::Context* context, std::int32_t index, abi::Node** node,
                         abi::Registration** registration) {
    *node = &owner_of(context).nodes_.at(index).node;
    *registration = &owner_of(context).nodes_.at(index).registration;
    return abi::Status::kOk;
  };
  context_.preview_partitions = [](abi::Context* context, const abi::IntArray* nodes,
                                   abi::Partition** partitions, std::int32_t* count) {
    owner_of(context).preview_ = owner_of(context).describe_partition(to_vector(nodes));
    *partitions = &owner_of(context).preview_;
    *count = 1;
    return abi::Status::kOk;
  };
  context_.replace_nodes = [](abi::Context* context, abi::Registration registration,
                              const abi::IntArray* nodes, abi::Delegate* delegate) {
    owner_of(context).replace(registration, nodes, delegate);
    return abi::Status::kOk;
  };
  context_.resize_tensor = [](abi::Context* context, abi::Tensor* tensor, abi::IntArray* shape) {
    owner_of(context).resize(static_cast<int>(tensor - context->tensors), to_vector(shape));
    std::free(shape);
    return abi::Status::kOk;
  };
}

FakeInterpreter::~FakeInterpreter() {
  for (const Node& node : nodes_) {
    if (node.registration.free != nullptr) node.registration.free(&context_, node.node.user_data);
  }
}

abi::IntArray* FakeInterpreter::make_array(const std::vector<int>& values) {
  std::vector<std::int32_t>& stored = arrays_.emplace_back(values);
  stored.insert(stored.begin(), static_cast<std::int32_t>(values.size()));
  return reinterpret_cast<abi::IntArray*>(stored.data());
}

void FakeInterpreter::resize(int tensor, const std::vector<int>& shape) {
  values_[tensor].resize(std::accumulate(shape.begin(), shape.end(), 1, std::multiplies()));
  tensors_[tensor].shape = make_array(shape);
  tensors_[tensor].data = reinterpret_cast<std::byte*>(values_[tensor].data());
  tensors_[tensor].bytes = values_[tensor].size() * sizeof(float);
}

int FakeInterpreter::add_tensor(const std::vector<int>& shape, const std::vector<float>& values) {
  tensors_.push_back(
      {.type = abi::Type::kFloat32,
       .allocation_type = values.empty() ? abi::Allocation::kArena : abi::Allocation::kConstant});
  values_.push_back(values);
  context_.tensors = tensors_.data();
  const auto index = static_cast<int>(context_.tensor_count++);
  resize(index, shape);
  return index;
}

int FakeInterpreter::add_variable(const std::vector<int>& shape) {
  const int index = add_tensor(shape);
  tensors_[index].is_variable = true;
  return index;
}

void FakeInterpreter::add_node(Builtin code, const std::vector<int>& inputs, int output,
                               std::vector<std::int32_t> options, const char* custom_name) {
  plan_.push_back(static_cast<int>(nodes_.size()));
  Node& added = nodes_.emplace_back();
  added.options = std::move(options);
  added.node = {
      .inputs = make_array(inputs), .outputs = make_array({output}), .builtin_options = added.options.data()};
  added.registration = {
      .builtin_code = static_cast<std::int32_t>(code), .custom_name = custom_name, .version = 1};
}

void FakeInterpreter::add_chain(const std::vector<Builtin>& codes) {
  int latest = add_tensor({4});
  for (const Builtin code : codes) {
    const int output = add_tensor({4});
    add_node(code, {latest}, output);
    latest = output;
  }
}

void FakeInterpreter::name_tensors_from(const std::string& file) {
  for (std::size_t at = 0; at < tensors_.size(); ++at)
    tensors_[at].name = &file.at(file.find("tensor" + std::to_string(at)));
}

abi::Partition FakeInterpreter::describe_partition(const std::vector<int>& nodes) {
  return {.nodes = make_array(nodes),
          .inputs = nodes_[nodes.front()].node.inputs,
          .outputs = nodes_[nodes.back()].node.outputs};
}

void FakeInterpreter::replace(const abi::Registration& registration, const abi::IntArray* claimed,
                              abi::Delegate* delegate) {
  const auto is_claimed = [&](int node) { return std::ranges::count(abi::elements_of(claimed), node) > 0; };
  const std::vector<int> before = std::exchange(plan_, {});
  for (auto next = before.begin(); next != before.end();) {
    if (!is_claimed(*next)) {
      plan_.push_back(*next++);
      continue;
    }
    const auto end = std::find_if_not(next, before.end(), is_claimed);
    const abi::Partition partition = describe_partition({next, end});
    plan_.push_back(static_cast<int>(nodes_.size()));
    nodes_.push_back(
        {{.inputs = make_array(to_vector(partition.inputs)),
          .outputs = partition.outputs,
          .user_data = registration.init(&context_, reinterpret_cast<const char*>(&partition), 0),
          .delegate = delegate},
         registration});
    next = end;
  }
}

bool FakeInterpreter::apply(abi::Delegate* delegate) {
  return delegate->prepare(&context_, delegate) == abi::Status::kOk;
}

void FakeInterpreter::run_on_cpu(const Node& node) {
  const int input = to_vector(node.node.inputs).front();
  const int output = to_vector(node.node.outputs).front();
  resize(output, to_vector(tensors_[input].shape));
  std::ranges::transform(values_[input], values_[output].begin(), [&](float value) {
    const auto code = static_cast<Builtin>(node.registration.builtin_code);
    if (code == Builtin::kRelu) return std::max(value, 0.0F);
    return code == Builtin::kNeg ? -value : value;
  });
}

std::vector<float> FakeInterpreter::invoke(const std::vector<float>& input) {
  if (input.size() != values_[0].size()) resize(0, {static_cast<int>(input.size())});
  std::ranges::copy(input, values_[0].begin());
  for (const int index : plan_) {
    Node& node = nodes_[index];
    if (node.node.delegate == nullptr) {
      run_on_cpu(node);
    } else if (node.registration.prepare(&context_, &node.node) != abi::Status::kOk ||
               node.registration.invoke(&context_, &node.node) != abi::Status::kOk) {
      return {};
    }
  }
  return values_.back();
}

std::string FakeInterpreter::plan_summary() const {
  std::string letters;
  for (const int index : plan_) letters += nodes_[index].node.delegate != nullptr ? 'D' : 'c';
  return letters;
}

}  // namespace nnemu::test
