#pragma once

#include <exception>
#include <string_view>

// How nnemu speaks when it is a guest in somebody's program: on standard error, under its own name.
namespace nnemu {

void print_notice(std::string_view text) noexcept;
// Tells bad input from a bug of ours.
void print_exception(const std::exception& error) noexcept;

}  // namespace nnemu
