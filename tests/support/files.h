#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace bellman::test {

// A new folder, removed with all that it holds on destruction.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  std::string path() const { return path_; }
  std::string Path(std::string_view name) const { return path_ / name; }
  // Writes a file in the folder and returns its path.
  std::string Write(std::string_view name, std::string_view contents) const;

 private:
  std::filesystem::path path_;
};

// Throws if the file cannot be read.
std::string ReadFile(const std::string& path);

// The path of a file of the checkout, such as "examples/robot-4x3.grid".
std::string SourcePath(std::string_view relative);

// The path of a program that was built: "bellman" or "bellmand".
std::string ProgramPath(std::string_view name);

}  // namespace bellman::test
