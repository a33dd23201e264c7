#pragma once

#include <cstddef>
#include <vector>

namespace nnemu {

// Converts a typed index to a number. Each kind of index is its own enum, so that they cannot be mixed up.
template <class Index>
constexpr std::size_t position(Index index) {
  return static_cast<std::size_t>(index);
}

// A vector that can be subscripted only by its own index type.
template <class Index, class T>
class IndexedVector : public std::vector<T> {
  using Base = std::vector<T>;

 public:
  class Indices {
   public:
    struct Iterator {
      std::size_t at;
      Index operator*() const { return static_cast<Index>(at); }
      void operator++() { ++at; }
      bool operator==(const Iterator&) const = default;
    };
    explicit Indices(std::size_t count) : count_(count) {}
    Iterator begin() const { return {0}; }
    Iterator end() const { return {count_}; }

   private:
    std::size_t count_;
  };

  using Base::Base;

  decltype(auto) operator[](Index index) { return Base::operator[](position(index)); }
  decltype(auto) operator[](Index index) const { return Base::operator[](position(index)); }

  bool has(Index index) const { return position(index) < Base::size(); }
  Indices indices() const { return Indices(Base::size()); }

  Index add(T value) {
    Base::push_back(std::move(value));
    return static_cast<Index>(Base::size() - 1);
  }
};

}  // namespace nnemu
