#include "tests/support/files.h"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace bellman::test {

TempDir::TempDir() {
  std::string pattern = std::filesystem::temp_directory_path() / "bellman-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::Write(std::string_view name, std::string_view contents) const {
  std::string path = Path(name);
  std::ofstream file(path, std::ios::binary);
  if (!(file << contents).flush()) throw std::runtime_error("cannot write " + path);
  return path;
}

std::string ReadFile(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream contents;
  contents << file.rdbuf();
  return contents.str();
}

std::string SourcePath(std::string_view relative) {
  return std::filesystem::path(BELLMAN_SOURCE_DIR) / relative;
}

std::string ProgramPath(std::string_view name) {
  return std::filesystem::path(BELLMAN_BIN_DIR) / name;
}

}  // namespace bellman::test
