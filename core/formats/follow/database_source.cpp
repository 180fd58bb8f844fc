#include "stepwatch/formats/follow/database_source.h"

#include "stepwatch/formats/follow/prepare_snapshots.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <cmath>

namespace stepwatch {
namespace {

/// In WAL mode even a reader creates and changes side files, and viewing never writes.
enum class DatabaseAccess {
    Shared,    ///< Under the usual locks, since there may be a writer.
    Immutable, ///< In WAL mode with no log, so nobody is writing.
    Private,   ///< A log without its index, as in a copy: nobody is writing, and the index is rebuilt in memory.
};

DatabaseAccess accessTo(const Storage& storage, const std::string& path)
{
    const auto lacks = [&](const char* suffix) {
        return storage.stat(path + suffix).value_or(FileInfo{}).kind == FileKind::Missing;
    };
    std::string header(20, '\0');
    if (!storage.read(path, 0, header) || header[18] != 2)
        return DatabaseAccess::Shared;
    return lacks("-wal") ? DatabaseAccess::Immutable : lacks("-shm") ? DatabaseAccess::Private : DatabaseAccess::Shared;
}

} // namespace

std::string_view DatabaseRow::text(int column) const
{
    const auto* const text = reinterpret_cast<const char*>(sqlite3_column_text(m_statement, column));
    return text == nullptr
               ? std::string_view()
               : std::string_view(text, static_cast<std::size_t>(sqlite3_column_bytes(m_statement, column)));
}

std::int64_t DatabaseRow::integer(int column) const
{
    return sqlite3_column_int64(m_statement, column);
}

double DatabaseRow::real(int column) const
{
    return sqlite3_column_double(m_statement, column);
}

Database::Database(const Storage& storage, const std::string& path)
    : m_file(storage.localDatabase(path)), m_connection(nullptr, sqlite3_close)
{
    if (!m_file)
        return;
    const std::string& real = m_file->path;
    const DatabaseAccess access = accessTo(Storage::local(), real);
    std::string uri = "file:";
    for (const char c : real)
        uri += isLetter(c) || isDigit(c) || c == '/' ? std::string(1, c)
                                                     : fmt::format("%{:02X}", static_cast<unsigned char>(c));
    uri += access == DatabaseAccess::Immutable ? "?immutable=1"
           : access == DatabaseAccess::Private ? "?vfs=unix-none"
                                               : "?readonly_shm=1";
    sqlite3* connection = nullptr;
    sqlite3_open_v2(uri.c_str(), &connection, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, nullptr);
    m_connection.reset(connection);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    sqlite3_busy_timeout(connection, 1000);
    if (access == DatabaseAccess::Private)
        sqlite3_exec(connection, "PRAGMA locking_mode = EXCLUSIVE", nullptr, nullptr, nullptr);
}

Result<void> Database::query(const std::string& sql, const RowHandler& onRow)
{
    if (!m_file)
        return failure(m_file.error());
    sqlite3_stmt* prepared = nullptr;
    int status = sqlite3_prepare_v2(m_connection.get(), sql.c_str(), -1, &prepared, nullptr);
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
    if (status == SQLITE_OK) {
        while ((status = sqlite3_step(prepared)) == SQLITE_ROW)
            onRow(DatabaseRow(prepared));
    }
    if (status == SQLITE_DONE)
        return {};
    // SQLite has no status of its own for a table or a column that is missing.
    const std::string cause = sqlite3_errmsg(m_connection.get());
    return failure(cause, cause.starts_with("no such") ? Error::Code::Missing : Error::Code::Other);
}

Result<void> Database::readPaged(std::string_view columns, std::string_view table, std::int64_t& lastRow,
                                 const RowHandler& onRow)
{
    constexpr std::size_t pageRows = 4096;
    for (std::size_t rows = pageRows; rows == pageRows;) {
        rows = 0;
        auto done = query(fmt::format("SELECT rowid, {} FROM {} WHERE rowid > {} ORDER BY rowid LIMIT {}", columns,
                                      table, lastRow, pageRows),
                          [&](const DatabaseRow& row) {
                              lastRow = row.integer(0);
                              ++rows;
                              onRow(row);
                          });
        if (!done)
            return done;
    }
    return {};
}

Result<void> Database::probe(std::string_view columns, std::string_view table)
{
    return query(fmt::format("SELECT {} FROM {} LIMIT 0", columns, table), [](const DatabaseRow&) {});
}

void DatabaseSource::takeFiles(std::vector<FolderEntry>& files, bool /*complete*/)
{
    const std::string name(fileNameOf(m_path));
    std::erase_if(files, [&](const FolderEntry& entry) {
        return entry.name == name + "-wal" || entry.name == name + "-journal";
    });
}

ReadReport DatabaseSource::read(const ReadContext& context)
{
    if (context.now < m_nextReadAt)
        return {};
    const FileInfo before = std::exchange(m_info, context.storage.stat(m_path).value_or(m_info));
    const FileInfo log = context.storage.stat(context.storage.resolve(m_path) + "-wal").value_or(FileInfo{});
    m_info.version ^= log.version;
    m_info.modified = std::max(m_info.modified, log.modified);
    if (m_info.kind != FileKind::File || (m_info.version == before.version && !readError()))
        return {};
    // For a remote database, each change costs a copy of the file and its log. This limits copying to 1 MiB a second.
    if (!context.storage.isLocal())
        m_nextReadAt = context.now + std::floor(static_cast<double>(m_info.size + log.size) / limits::mebibyte);
    const Result<void> done = readWithinMemory(context.storage);
    setReadError(done ? std::nullopt : std::optional(done.error()));
    return {.change = std::exchange(m_forgot, false) ? ReadReport::Change::Replaced : ReadReport::Change::Appended};
}

Result<void> DatabaseSource::readWithinMemory(const Storage& storage)
{
    try {
        Database database(storage, m_path);
        const Result<void> done = readNewRows(database);
        prepareSnapshots(m_contents);
        return done ? done : failure("cannot read the database: " + done.error().message);
    } catch (const std::bad_alloc&) {
        forgetEverything();
        return failure(outOfMemory());
    }
}

void DatabaseSource::forgetEverything()
{
    m_contents = {};
    m_forgot = true;
}

} // namespace stepwatch
