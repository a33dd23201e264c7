#pragma once

#include <memory>
#include <utility>

#include "emulator/models/graph/errors.h"

namespace nnemu::source {

class Emitter;
class Inference;
class Lowering;

// A kind of operator is a plain struct of parameters with two functions. There is no registry: declare the
// struct in emulator/models/operators/, and make it in a reader.
//
// - `infer`, the shape rule, gives the shape of each output and the node's work. It needs no weights.
// - `lower` emits the operations that compute the values. It runs only after `infer` has accepted the node.
//   A kind needs none if `infer` itself gives the values.
//
// Either may ask for the values of any argument. If those are not known until the model runs, both functions
// are called again at that time, so an operator needs no code of its own for run-time sizes.
template <class T>
concept OperatorKind = requires(const T& kind, Inference& node) { kind.infer(node); };

// Holds an operator of any kind, or none for an operator that nnemu does not know.
class Operator {
 public:
  Operator() = default;
  template <OperatorKind T>
  Operator(T kind) : held_(std::make_shared<const Holder<T>>(std::move(kind))) {}

  bool is_known() const { return held_ != nullptr; }

  // Returns the parameters, or null if the operator is of another kind.
  template <OperatorKind T>
  const T* as() const {
    const auto* holder = dynamic_cast<const Holder<T>*>(held_.get());
    return holder == nullptr ? nullptr : &holder->kind;
  }

  // Returns true if the operator may read or write state, so that its results are never treated as constants.
  // A kind says so by declaring `static constexpr bool kHasSideEffects = true`. An unknown operator is
  // assumed to have side effects.
  bool has_side_effects() const { return held_ == nullptr || held_->has_side_effects(); }

  void infer(Inference& node) const { held_->infer(node); }
  void lower(const Lowering& node, Emitter& emitter) const { held_->lower(node, emitter); }

 private:
  struct Interface {
    virtual ~Interface() = default;
    virtual bool has_side_effects() const = 0;
    virtual void infer(Inference& node) const = 0;
    virtual void lower(const Lowering& node, Emitter& emitter) const = 0;
  };

  template <class T>
  struct Holder final : Interface {
    explicit Holder(T given) : kind(std::move(given)) {}
    bool has_side_effects() const override {
      return requires { requires T::kHasSideEffects; };
    }
    void infer(Inference& node) const override { kind.infer(node); }
    void lower([[maybe_unused]] const Lowering& node, [[maybe_unused]] Emitter& emitter) const override {
      if constexpr (requires { &T::lower; }) {
        kind.lower(node, emitter);
      } else {
        unsupported("nnemu cannot compute this operator");
      }
    }
    T kind;
  };

  std::shared_ptr<const Interface> held_;
};

}  // namespace nnemu::source
