#pragma once

#include <memory>

#include "runtime/memory/descriptor.h"
#include "runtime/validation/model_builder.h"
#include "tools/neuralnetworks/calls.h"

// What the C API's pointers point to. A handle only shares the runtime's object, so a program may free its
// handles in any order. A device's pointer is its Connection's.
namespace nnemu::c_api {

struct Handle {
  Handle(Session& owner, ObjectKind kind, ClientIndex client = ClientIndex::kNobody)
      : session(owner), entry(owner.live_objects(), kind, client) {}

  Session& session;
  LiveObjectCounter::Entry entry;
};

template <class Object, ObjectKind kKind>
struct SharedHandle : Handle {
  SharedHandle(Session& owner, std::shared_ptr<Object> shared, ClientIndex client = ClientIndex::kNobody)
      : Handle(owner, kKind, client), object(std::move(shared)) {}

  using Shared = Object;
  std::shared_ptr<Object> object;
};

// BAD_DATA for an object that was made under another test's session.
inline Status require_same_session(const Handle& a, const Handle& b) {
  return &a.session == &b.session ? Status() : bad_data("the objects belong to different tests");
}

}  // namespace nnemu::c_api

struct ANeuralNetworksModel : nnemu::c_api::Handle {
  ANeuralNetworksModel(nnemu::Session& owner, const nnemu::ExtensionRegistry& extensions)
      : Handle(owner, nnemu::ObjectKind::kModel), builder(&extensions) {}

  nnemu::Status finished() const {
    return builder.model() ? nnemu::Status() : nnemu::bad_state("the model is unfinished or invalid");
  }

  nnemu::ModelBuilder builder;
  bool uses_extensions = false;  // Only then does building it touch the world.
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
  ANeuralNetworksEvent(nnemu::Session& owner, nnemu::ProgramEvent made)
      : Handle(owner, nnemu::ObjectKind::kEvent,
               made.execution ? made.execution->compilation().client() : nnemu::ClientIndex::kNobody),
        event(std::move(made)) {}

  mutable nnemu::ProgramEvent event;
};

namespace nnemu::c_api {

// Makes an execution or a burst.
template <class Made>
Status create_from(const ANeuralNetworksCompilation& compilation, Made** result) {
  NNEMU_TRY(require(result));
  *result = nullptr;
  NNEMU_TRY(compilation.object->check_usable());
  *result = new Made(compilation.session, std::make_shared<typename Made::Shared>(compilation.object),
                     compilation.object->client());
  return {};
}

}  // namespace nnemu::c_api
