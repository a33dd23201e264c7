#include "emulator/models/operators/onnx/linear_algebra.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "emulator/base/text.h"
#include "emulator/models/operators/matrix.h"
#include "emulator/models/operators/onnx/math.h"
#include "emulator/models/operators/weights.h"
#include "runtime/operations/internal/linear_algebra.h"

namespace nnemu::source::onnx {
namespace {

// Returns the order of axes that leaves the batch first, then the rows and then the columns.
Integers matrix_order(std::size_t rank, const ScaledMatrixProduct::Side& side) {
  Integers order = axes_from(0, rank);
  if (rank < 2) return order;
  if (side.rows_come_first) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
  if (side.transposed) std::swap(order[rank - 2], order[rank - 1]);
  return order;
}

// One character names each axis. The axes that an ellipsis stands for get characters below 'A'.
using Labels = std::string;

bool has_label(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

// Returns the labels that are also in `others` if `shared` is true, and those that are not if it is false.
Labels filtered(Labels labels, const Labels& others, bool shared) {
  std::erase_if(labels, [&](char label) { return has_label(others, label) != shared; });
  return labels;
}

// An Einsum equation, applied to the shapes of a node's arguments.
class Equation {
 public:
  Equation(std::string text, const NodeView& node) {
    std::erase(text, ' ');
    const std::size_t arrow = text.find("->");
    std::string_view rest = std::string_view(text).substr(0, arrow);
    if (std::ranges::count(rest, ',') + 1 != as_int(node.input_count())) {
      invalid("the equation {} does not have {} inputs", in_quotes(text), node.input_count());
    }
    for (std::size_t at = 0; at < node.input_count(); ++at) {
      const std::string_view term = rest.substr(0, rest.find(','));
      rest.remove_prefix(std::min(term.size() + 1, rest.size()));
      add_input(term, node.shape(at));
    }
    output_ =
        arrow == std::string::npos ? implicit_output() : expanded(text.substr(arrow + 2), widest_ellipsis_);
    for (const char label : output_) {
      if (!sizes_.contains(label) || std::ranges::count(output_, label) > 1) {
        invalid("the output of the equation {} has a new or repeated label", in_quotes(text));
      }
    }
  }

  const Labels& input(std::size_t at) const { return inputs_[at]; }
  const Labels& output() const { return output_; }

  // Returns the labels that are still needed once the inputs up to `at` have been multiplied.
  Labels needed_after(std::size_t at) const {
    Labels needed = output_;
    for (const auto& [label, last] : last_input_) {
      if (last > at) needed += label;
    }
    return needed;
  }

  Dimensions shape_of(const Labels& labels) const {
    Dimensions shape;
    for (const char label : labels) shape.push_back(sizes_.at(label));
    return shape;
  }

  std::uint32_t extent_of(const Labels& labels) const {
    check_size({kB8, shape_of(labels)});
    return extent(shape_of(labels), 0, labels.size());
  }

 private:
  static Labels expanded(std::string_view term, std::size_t ellipsis_axes) {
    const std::size_t dots = term.find("...");
    Labels labels(term);
    if (dots != Labels::npos) labels.erase(dots, 3);
    if (!std::ranges::all_of(to_lower(labels), [](char label) { return label >= 'a' && label <= 'z'; })) {
      invalid("the term {} of its equation has other labels than letters", in_quotes(term));
    }
    for (std::size_t axis = 1; dots != Labels::npos && axis <= ellipsis_axes; ++axis) {
      labels.insert(dots, 1, static_cast<char>('A' - axis));
    }
    return labels;
  }

  void add_input(std::string_view term, const Dimensions& shape) {
    const std::size_t ellipsis_axes = shape.size() - std::min(shape.size(), expanded(term, 0).size());
    const Labels labels = expanded(term, ellipsis_axes);
    if (labels.size() != shape.size())
      invalid("the term {} does not fit shape {}", in_quotes(term), to_string(shape));
    widest_ellipsis_ = std::max(widest_ellipsis_, ellipsis_axes);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      std::uint32_t& size = sizes_.try_emplace(labels[axis], 1).first->second;
      size = broadcast_shape({size}, {shape[axis]}).front();
      last_input_[labels[axis]] = inputs_.size();
      ++uses_[labels[axis]];
    }
    inputs_.push_back(labels);
  }

  // Returns the output of an equation that has no "->". That is the axes of the ellipsis, and then the labels
  // that are used once, in alphabetical order.
  Labels implicit_output() const {
    Labels labels;
    for (const auto& [label, uses] : uses_) {
      if (label < 'A' || uses == 1) labels += label;
    }
    return labels;
  }

  std::vector<Labels> inputs_;
  Labels output_;
  std::map<char, std::uint32_t> sizes_;
  std::map<char, std::size_t> uses_;
  std::map<char, std::size_t> last_input_;
  std::size_t widest_ellipsis_ = 0;
};

struct Term {
  Value value;
  Labels labels;
};

Value in_order(const Math& math, const Term& term, const Labels& wanted) {
  Integers order;
  for (const char label : wanted) order.push_back(as_int(term.labels.find(label)));
  return math.transpose(term.value, order);
}

// Takes the diagonal wherever a label is repeated.
Term without_repeats(const Math& math, Term term) {
  for (std::size_t first = 0; first < term.labels.size();) {
    const char label = term.labels[first];
    const std::size_t second = term.labels.find(label, first + 1);
    if (second == Labels::npos) {
      ++first;
      continue;
    }
    Integers order = axes_from(0, term.labels.size());
    std::erase(order, as_int(first));
    std::erase(order, as_int(second));
    order.insert(order.end(), {as_int(first), as_int(second)});
    const std::uint32_t size = term.value.shape()[first];
    const Dimensions others = without_axis(without_axis(term.value.shape(), second), first);
    const Value squares = math.transpose(term.value, order).as(joined(others, {size * size}));
    term.value = math.slice(squares, others.size(), {0, size, size + 1});
    term.labels.erase(second, 1).erase(first, 1).push_back(label);
  }
  return term;
}

Term summed_to(const Math& math, const Term& term, const Labels& needed) {
  Integers axes;
  for (const char label : filtered(term.labels, needed, /*shared=*/false))
    axes.push_back(as_int(term.labels.find(label)));
  if (axes.empty()) return term;
  return {math.reduce(Reduction::kSum, term.value, axes, /*keep_axes=*/false),
          filtered(term.labels, needed, /*shared=*/true)};
}

// Multiplies two terms as one batched matrix product. A label that both have is a batch axis if it is in
// `needed`, and is summed over if it is not.
Term contracted(const Math& math, const Equation& equation, const Term& a, const Term& b,
                const Labels& needed) {
  const Labels shared = filtered(a.labels, b.labels, /*shared=*/true);
  const Labels batch = filtered(shared, needed, /*shared=*/true);
  const Labels depth = filtered(shared, needed, /*shared=*/false);
  const auto as_matrices = [&](const Term& term, const Labels& rows, const Labels& columns) {
    return in_order(math, term, batch + rows + columns)
        .as({equation.extent_of(batch), equation.extent_of(rows), equation.extent_of(columns)});
  };
  const Labels rows = filtered(a.labels, shared, /*shared=*/false);
  const Labels columns = filtered(b.labels, shared, /*shared=*/false);
  const Value product = math.matmul(as_matrices(a, rows, depth), as_matrices(b, depth, columns));
  return {product.as(equation.shape_of(batch + rows + columns)), batch + rows + columns};
}

}  // namespace

void Gemm::infer(Inference& node) const {
  const Dimensions a = permuted(node.shape_of_rank(0, 2), transpose_a ? Integers{1, 0} : Integers{0, 1});
  const Dimensions b = permuted(node.shape_of_rank(1, 2), transpose_b ? Integers{1, 0} : Integers{0, 1});
  const Dimensions shape = product_shape(a, b);
  if (node.has_input(2) && broadcast_shape(shape, node.shape(2)) != shape) {
    invalid("a bias of shape {} does not fit a result of shape {}", to_string(node.shape(2)),
            to_string(shape));
  }
  node.set_shape(shape);
  node.set_work(WorkClass::kMatrixProduct, static_cast<double>(node.elements(0)) * b[1]);
}

void Gemm::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const bool has_plain_bias =
      !node.has_input(2) || (beta == 1 && node.shape(2) == Dimensions{node.output_shape()[1]});
  if (alpha == 1 && has_plain_bias && !transpose_a && node.is_known(1) &&
      !is_plain_integer(node.input(0).code())) {
    // This is a dense layer, for which there are faster kernels, and integer ones.
    MatrixProduct{.transpose_b = transpose_b}.lower(node, emitter);
    return;
  }
  const WeightedOperands operands(node, emitter, node.input(0), /*has_integer_kernel=*/false);
  const auto times = [&](const Value& x, float factor) {
    return factor == 1 ? x : math.multiply(x, scalar_like(x, factor));
  };
  Value result =
      times(math.matmul(math.real(operands.x), math.real(operands.weights), transpose_a, transpose_b), alpha);
  if (operands.bias && beta != 0) result = math.add(result, times(math.real(*operands.bias), beta));
  node.set(result);
}

void ScaledMatrixProduct::infer(Inference& node) const {
  const Dimensions left = permuted(node.shape(0), matrix_order(node.rank(0), a));
  const Dimensions shape = product_shape(left, permuted(node.shape(1), matrix_order(node.rank(1), b)));
  node.set_shape(shape);
  node.set_work(WorkClass::kMatrixProduct, static_cast<double>(element_count(shape)) * left.back());
}

void ScaledMatrixProduct::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const Value left = math.transpose(math.real(node.input(0)), matrix_order(node.rank(0), a));
  const Value right = math.transpose(math.real(node.input(1)), matrix_order(node.rank(1), b));
  node.set(math.scaled(math.matmul(as_left_matrix(left), as_right_matrix(right)), alpha));
}

void Einsum::infer(Inference& node) const {
  const Equation parsed(equation, node);
  node.set_shape(parsed.shape_of(parsed.output()));
  if (node.input_count() == 1) {
    node.set_work(WorkClass::kReduction, 0, static_cast<double>(node.elements(0)));
    return;
  }
  double multiply_adds = 0;
  Labels labels = filtered(parsed.input(0), parsed.needed_after(0), /*shared=*/true);
  for (std::size_t at = 1; at < node.input_count(); ++at) {
    labels += filtered(parsed.input(at), labels, /*shared=*/false);
    double products = 1;
    for (const std::uint32_t size : parsed.shape_of(labels)) products *= size;
    multiply_adds += products;
    labels = filtered(labels, parsed.needed_after(at), /*shared=*/true);
  }
  node.set_work(WorkClass::kMatrixProduct, multiply_adds);
}

void Einsum::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const Equation parsed(equation, node);
  const auto term_of = [&](std::size_t at, const Labels& needed) {
    const Value x = math.broadcast(math.real(node.input(at)), parsed.shape_of(parsed.input(at)));
    return summed_to(math, without_repeats(math, {x, parsed.input(at)}), needed);
  };
  Term result = term_of(0, parsed.needed_after(0));
  for (std::size_t at = 1; at < node.input_count(); ++at) {
    const Labels needed = parsed.needed_after(at);
    result = contracted(math, parsed, result, term_of(at, needed + result.labels), needed);
  }
  node.set(in_order(math, result, parsed.output()));
}

void Determinant::infer(Inference& node) const {
  const std::uint32_t size = node.dimension(0, -1);
  if (node.dimension(0, -2) != size) invalid("matrices of shape {} are not square", to_string(node.shape(0)));
  node.set_shape(axes_of(node.shape(0), 0, node.rank(0) - 2));
  // Elimination takes about size^3 / 3 multiply-adds for each matrix.
  node.set_work(WorkClass::kOther, static_cast<double>(node.elements(0)) * size / 3);
}

void Determinant::lower(const Lowering& node, Emitter& emitter) const {
  node.set(emitter.emit(internal::kDeterminant, {node.input(0)}));
}

}  // namespace nnemu::source::onnx
