#pragma once

#include <stdexcept>
#include <string>

namespace nnemu {

// Where a user wrote something. `file` may also be a command-line option.
struct SourceLocation {
  std::string file;
  int line = 0;  // From 1; 0 if the file has no lines.
};

// Bad input. The program prints what() and exits with status 2.
class InputError : public std::runtime_error {
 public:
  // Reads "file:line: problem", with the remedy on the next line.
  InputError(SourceLocation where, std::string problem, std::string remedy);

  const SourceLocation& where() const { return where_; }
  const std::string& problem() const { return problem_; }
  const std::string& remedy() const { return remedy_; }

 private:
  SourceLocation where_;
  std::string problem_;
  std::string remedy_;
};

}  // namespace nnemu
