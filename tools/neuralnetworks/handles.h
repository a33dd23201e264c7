#pragma once

#include <memory>

#include "runtime/memory/descriptor.h"
#include "runtime/validation/model_builder.h"
#include "tools/neuralnetworks/calls.h"

// These are the objects behind the C API's pointers. A handle only shares ownership of the runtime's object,
// so a program may free its handles in any order. A device has no handle: its pointer is the address of its
// Connection.
namespace nnemu::c_api {

struct Handle {
  Handle(ProgramHost& owner, ObjectKind kind, ClientIndex client = ClientIndex::kNobody)
      : host(owner), entry(owner.live_objects(), kind, client) {}

  ProgramHost& host;
  // It counts this handle as a live object until the handle is freed, so that leaks can be reported.
  LiveObjectCounter::Entry entry;
};

template <class Object, ObjectKind kKind>
struct SharedHandle : Handle {
  SharedHandle(ProgramHost& owner, std::shared_ptr<Object> shared, ClientIndex client = ClientIndex::kNobody)
      : Handle(owner, kKind, client), object(std::move(shared)) {}

  using Shared = Object;
  std::shared_ptr<Object> object;
};

// Returns BAD_DATA if the objects were created under the sessions of different tests.
inline Status require_same_session(const Handle& a, const Handle& b) {
  return &a.host == &b.host ? Status() : bad_data("the objects belong to different tests");
}

}  // namespace nnemu::c_api

struct ANeuralNetworksModel : nnemu::c_api::Handle {
  ANeuralNetworksModel(nnemu::ProgramHost& owner, const nnemu::ExtensionRegistry& extensions)
      : Handle(owner, nnemu::ObjectKind::kModel), builder(&extensions) {}

  nnemu::Status finished() const {
    return builder.model() ? nnemu::Status() : nnemu::bad_state("the model is unfinished or invalid");
  }

  nnemu::ModelBuilder builder;
  // Building the model needs the host's lock only if this is true.
  bool uses_extensions = false;
};

struct ANeuralNetworksCompilation
    : nnemu::c_api::SharedHandle<nnemu::Compilation, nnemu::ObjectKind::kCompilation> {
  using SharedHandle::SharedHandle;
};

struct ANeuralNetworksExecution
    : nnemu::c_api::SharedHandle<nnemu::Execution, nnemu::ObjectKind::kExecution> {
  using SharedHandle::SharedHandle;
};

struct ANeuralNetworksBurst : nnemu::c_api::SharedHandle<nnemu::Burst, nnemu::ObjectKind::kBurst> {
  using SharedHandle::SharedHandle;
};

struct ANeuralNetworksMemory : nnemu::c_api::SharedHandle<nnemu::Memory, nnemu::ObjectKind::kMemory> {
  using SharedHandle::SharedHandle;
};

struct ANeuralNetworksMemoryDesc
    : nnemu::c_api::SharedHandle<nnemu::MemoryDescriptor, nnemu::ObjectKind::kMemoryDescriptor> {
  using SharedHandle::SharedHandle;
};

struct ANeuralNetworksEvent : nnemu::c_api::Handle {
  ANeuralNetworksEvent(nnemu::ProgramHost& owner, nnemu::ProgramEvent made)
      : Handle(owner, nnemu::ObjectKind::kEvent,
               made.execution ? made.execution->compilation().client() : nnemu::ClientIndex::kNobody),
        event(std::move(made)) {}

  mutable nnemu::ProgramEvent event;
};

namespace nnemu::c_api {

// Creates an execution or a burst.
template <class Made>
Status create_from(const ANeuralNetworksCompilation& compilation, Made** result) {
  NNEMU_TRY(require_non_null(result));
  *result = nullptr;
  NNEMU_TRY(compilation.object->check_usable());
  *result = new Made(compilation.host, std::make_shared<typename Made::Shared>(compilation.object),
                     compilation.object->client());
  return {};
}

}  // namespace nnemu::c_api
