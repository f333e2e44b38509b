// A thin layer over SQLite. Failures are thrown as DatabaseError.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace bellman {

struct DatabaseError {
  absl::Status status;
};

DatabaseError DiskFull();

absl::Status CatchDatabaseError(absl::FunctionRef<void()> work);

// One connection, for one thread at a time.
class Database {
 public:
  using Values = std::initializer_list<std::variant<int64_t, std::string_view>>;

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    int64_t Integer(int column) const;
    std::string_view Bytes(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  // Creates the file if there is none.
  explicit Database(const std::string& path);

  // Runs statements that have no parameters.
  void Script(const std::string& sql);
  void ForEach(const char* sql, Values values, absl::FunctionRef<void(const Row&)> visit);
  // Runs one statement, and returns the first number that it gives, or 0.
  int64_t Run(const char* sql, Values values = {});

  // Runs `change` wholly or not at all. If `synced`, it is on the disk on return, with all before.
  void Transaction(bool synced, absl::FunctionRef<void()> change);

  // Whether closing folds the write-ahead log into the file.
  void set_checkpoint_on_close(bool checkpoint);

 private:
  void Check(int code) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string_view, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

}  // namespace bellman
