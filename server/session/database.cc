#include "server/session/database.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_cat.h>
#include <sqlite3.h>

#include <cerrno>

namespace bellman {

absl::Status CatchDatabaseError(absl::FunctionRef<void()> work) {
  try {
    work();
    return absl::OkStatus();
  } catch (const DatabaseError& error) {
    return error.status;
  }
}

DatabaseError DiskFull() { return {absl::ResourceExhaustedError("the store's disk is full")}; }

int64_t Database::Row::Integer(int column) const {
  return sqlite3_column_int64(statement_, column);
}

std::string_view Database::Row::Bytes(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

Database::Database(const std::string& path) : connection_(nullptr, sqlite3_close) {
  sqlite3* connection = nullptr;
  const int code = sqlite3_open(path.c_str(), &connection);
  connection_.reset(connection);
  Check(code);
}

void Database::Check(int code) const {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return;
  const int cause = errno;
  const char* message = sqlite3_errmsg(connection_.get());
  if (code == SQLITE_FULL || (code == SQLITE_IOERR && (cause == EFBIG || cause == EDQUOT))) {
    throw DiskFull();
  }
  if (code == SQLITE_NOMEM) throw std::bad_alloc();
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
    throw DatabaseError{absl::DataLossError(absl::StrCat("the store is damaged: ", message))};
  }
  throw DatabaseError{absl::InternalError(absl::StrCat("the store failed: ", message))};
}

void Database::Script(const std::string& sql) {
  Check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Database::ForEach(const char* sql, Values values, absl::FunctionRef<void(const Row&)> visit) {
  auto& prepared = statements_.try_emplace(sql, nullptr, sqlite3_finalize).first->second;
  if (!prepared) {
    sqlite3_stmt* compiled = nullptr;
    Check(sqlite3_prepare_v2(connection_.get(), sql, -1, &compiled, nullptr));
    prepared.reset(compiled);
  }
  sqlite3_stmt* statement = prepared.get();
  const absl::Cleanup reset = [statement] { sqlite3_reset(statement); };
  int index = 0;
  for (const auto& value : values) {
    const auto* bytes = std::get_if<std::string_view>(&value);
    Check(bytes != nullptr
              ? sqlite3_bind_blob64(statement, ++index, bytes->data(), bytes->size(), SQLITE_STATIC)
              : sqlite3_bind_int64(statement, ++index, std::get<int64_t>(value)));
  }
  int code = sqlite3_step(statement);
  for (; code == SQLITE_ROW; code = sqlite3_step(statement)) visit(Row(statement));
  Check(code);
}

int64_t Database::Run(const char* sql, Values values) {
  int64_t number = 0;
  ForEach(sql, values, [&](const Row& row) { number = row.Integer(0); });
  return number;
}

void Database::Transaction(bool synced, absl::FunctionRef<void()> change) {
  Script(synced ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
  Run("BEGIN IMMEDIATE");
  absl::Cleanup roll_back = [this] {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  };
  change();
  Run("COMMIT");
  std::move(roll_back).Cancel();
}

void Database::set_checkpoint_on_close(bool checkpoint) {
  sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, checkpoint ? 0 : 1,
                    nullptr);
}

}  // namespace bellman
