#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// These declarations match the binary layout of TFLite's C interface for delegates, on 64-bit Linux. They are
// our own because no package has current headers. No field has moved since TFLite 2.9, and structs grow only
// at the end, so fields after the last one that nnemu uses are left out unless nnemu allocates the struct.
namespace nnemu::tflite::abi {

enum class Status : std::int32_t { kOk = 0, kError = 1 };

// The numbers differ from those in a .tflite file.
enum class Type : std::int32_t {
  kNone,
  kFloat32,
  kInt32,
  kUint8,
  kInt64,
  kString,
  kBool,
  kInt16,
  kComplex64,
  kInt8,
  kFloat16,
  kFloat64,
  kComplex128,
  kUint64,
  kResource,
  kVariant,
  kUint32,
  kUint16,
  kInt4,
  kBfloat16,
  kInt2,
  kUint4,
};

enum class Allocation : std::int32_t {
  kNone = 0,
  kConstant = 1,
  kArena = 2,
  kPersistentArena = 3,
  kDynamic = 4
};
enum class QuantizationType : std::int32_t { kNone = 0, kAffine = 1 };

// The elements follow the size in the same allocation.
template <class T>
struct Array {
  std::int32_t size;
};
using IntArray = Array<std::int32_t>;
using FloatArray = Array<float>;

// Treats a null array as empty.
template <class T>
std::span<const T> elements_of(const Array<T>* array) {
  if (array == nullptr) return {};
  return {reinterpret_cast<const T*>(array + 1), static_cast<std::size_t>(array->size)};
}

template <class T>
std::span<T> elements_of(Array<T>* array) {
  if (array == nullptr) return {};
  return {reinterpret_cast<T*>(array + 1), static_cast<std::size_t>(array->size)};
}

struct AffineQuantization {
  const FloatArray* scales;
  const IntArray* zero_points;
  std::int32_t axis;
};

struct SparseLevel {
  std::int32_t is_compressed;
  std::int32_t dense_size;
  const IntArray* segments;
  const IntArray* indices;
};

struct Sparsity {
  const IntArray* traversal_order;
  const IntArray* block_map;
  const SparseLevel* levels;
  std::int32_t level_count;
};

struct Context;
struct Delegate;

struct Tensor {
  Type type;
  // This may change between invocations, unless the tensor is a constant. It is null inside a partition.
  std::byte* data;
  IntArray* shape;
  float scale;
  std::int32_t zero_point;
  Allocation allocation_type;
  std::size_t bytes;
  const void* allocation;
  const char* name;
  Delegate* delegate;
  std::int32_t buffer_handle;
  bool data_is_stale;
  bool is_variable;
  QuantizationType quantization_type;
  const void* quantization;
  const Sparsity* sparsity;
  const IntArray* shape_signature;
};
static_assert(sizeof(Tensor) == 112 && offsetof(Tensor, quantization_type) == 80);

// An index of -1 in a list of tensors is an omitted one.
struct Node {
  IntArray* inputs;
  const IntArray* outputs;
  const IntArray* intermediates;
  const IntArray* temporaries;
  void* user_data;  // This is what the registration's `init` returned.
  const void* builtin_options;
  const std::byte* custom_options;
  std::int32_t custom_options_size;
  Delegate* delegate;  // It is null unless the node is a delegate's partition.
};
static_assert(offsetof(Node, delegate) == 64);

// This is passed by value, so it must have the size that the newest TFLite expects. Older versions read less.
struct Registration {
  void* (*init)(Context*, const char* buffer, std::size_t length);
  void (*free)(Context*, void* user_data);
  Status (*prepare)(Context*, Node*);
  Status (*invoke)(Context*, Node*);
  const char* (*profiling_string)(const Context*, const Node*);
  std::int32_t builtin_code;
  const char* custom_name;
  std::int32_t version;
  void* newer_fields[3];
};
static_assert(sizeof(Registration) == 88);

// These are the values of Registration::builtin_code for a custom operator and for a delegate's partition.
inline constexpr std::int32_t kCustomCode = 32;
inline constexpr std::int32_t kDelegateCode = 51;

// Describes one partition. It is the buffer that a delegate's `init` is given.
struct Partition {
  Delegate* delegate;
  const IntArray* nodes;
  const IntArray* inputs;
  const IntArray* outputs;
};

// Each subgraph of an interpreter has one context.
struct Context {
  std::size_t tensor_count;
  Status (*get_execution_plan)(Context*, IntArray** plan);
  Tensor* tensors;
  void* implementation;
  // This takes ownership of `shape`, and releases it with free().
  Status (*resize_tensor)(Context*, Tensor*, IntArray* shape);
  void (*report_error)(Context*, const char* format, ...);
  void* add_tensors;
  Status (*get_node)(Context*, std::int32_t index, Node**, Registration**);
  Status (*replace_nodes)(Context*, Registration, const IntArray* nodes, Delegate*);
  std::int32_t recommended_threads;
  void* external_context_functions[2];
  bool allows_float16;
  void* profiler;
  void* allocation_functions[5];
  Status (*preview_partitions)(Context*, const IntArray* nodes, Partition** partitions, std::int32_t* count);
};
static_assert(offsetof(Context, allows_float16) == 96 && offsetof(Context, preview_partitions) == 152);

struct Delegate {
  void* data;
  Status (*prepare)(Context*, Delegate*);
  void* buffer_handle_functions[3];
  std::int64_t flags;
  void* opaque_delegate_builder;
};
static_assert(sizeof(Delegate) == 56);

// With this flag, TFLite applies a delegate without first preparing its own kernels to work out the shapes.
inline constexpr std::int64_t kAllowDynamicTensors = 1;

}  // namespace nnemu::tflite::abi

// These two functions are what TFLite looks for in an external delegate. `report_error` may be null.
extern "C" [[gnu::visibility("default")]] nnemu::tflite::abi::Delegate* tflite_plugin_create_delegate(
    const char* const* keys, const char* const* values, std::size_t count, void (*report_error)(const char*));
extern "C" [[gnu::visibility("default")]] void tflite_plugin_destroy_delegate(
    nnemu::tflite::abi::Delegate* delegate);
