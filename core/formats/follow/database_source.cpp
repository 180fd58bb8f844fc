#include "stepwatch/formats/follow/database_source.h"

#include "stepwatch/formats/follow/prepare_snapshots.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <array>
#include <cmath>
#include <mutex>
#include <thread>

namespace stepwatch {
namespace {

int openWithoutCreatingLog(sqlite3_vfs* vfs, const char* name, sqlite3_file* file, int flags, int* flagsUsed)
{
    const int safeFlags = (flags & SQLITE_OPEN_WAL) != 0 ? flags & ~SQLITE_OPEN_CREATE : flags;
    return sqlite3_vfs_find("unix")->xOpen(vfs, name, file, safeFlags, flagsUsed);
}

/// SQLite's own file systems create a log that is missing, as it is once the last writer has closed the database.
/// This registers `viewer` and `viewer-unlocked`, which never do.
void registerViewerFileSystems()
{
    static std::once_flag once;
    static std::array<sqlite3_vfs, 2> systems;
    std::call_once(once, [] {
        systems = {*sqlite3_vfs_find("unix"), *sqlite3_vfs_find("unix-none")};
        systems[0].zName = "viewer";
        systems[1].zName = "viewer-unlocked";
        for (sqlite3_vfs& system : systems) {
            system.xOpen = openWithoutCreatingLog;
            sqlite3_vfs_register(&system, 0);
        }
    });
}

/// Copies of a query's rows.
class HeldRows {
public:
    HeldRows() = default;
    HeldRows(const HeldRows&) = delete;
    HeldRows& operator=(const HeldRows&) = delete;

    ~HeldRows() { std::ranges::for_each(m_cells, sqlite3_value_free); }

    void add(std::span<sqlite3_value* const> row)
    {
        m_columns = row.size();
        for (const sqlite3_value* const cell : row) {
            sqlite3_value*& copy = m_cells.emplace_back();
            copy = sqlite3_value_dup(cell);
            if (copy == nullptr)
                throw std::bad_alloc();
        }
    }

    void handTo(const Database::RowHandler& onRow) const
    {
        for (std::size_t first = 0; first < m_cells.size(); first += m_columns)
            onRow(DatabaseRow(&m_cells[first]));
    }

private:
    std::vector<sqlite3_value*> m_cells;
    std::size_t m_columns = 0;
};

} // namespace

std::string_view DatabaseRow::text(int column) const
{
    const auto* const text = reinterpret_cast<const char*>(sqlite3_value_text(m_cells[column]));
    return text == nullptr ? std::string_view()
                           : std::string_view(text, static_cast<std::size_t>(sqlite3_value_bytes(m_cells[column])));
}

std::int64_t DatabaseRow::integer(int column) const
{
    return sqlite3_value_int64(m_cells[column]);
}

double DatabaseRow::real(int column) const
{
    return sqlite3_value_double(m_cells[column]);
}

Database::Database(const Storage& storage, const std::string& path)
    : m_file(storage.localDatabase(path)), m_connection(nullptr, sqlite3_close)
{
    if (m_file)
        connect();
}

Database::FileStates Database::fileStates() const
{
    const auto infoOf = [&](const char* suffix) {
        return Storage::local().stat(m_file->path + suffix).value_or(FileInfo{});
    };
    const FileInfo log = infoOf("-wal");
    const bool hasIndex = infoOf("-shm").kind != FileKind::Missing;
    return {infoOf("").version, log.size, log.modified, log.kind != FileKind::Missing, hasIndex};
}

void Database::connect()
{
    registerViewerFileSystems();
    m_connection.reset();
    // Closing any handle of a file drops the process's locks on it, so the header is read between connections.
    std::string header(20, '\0');
    m_isWal = Storage::local().read(m_file->path, 0, header) && header[18] == 2;
    m_statesAtOpening = m_isWal ? fileStates() : FileStates();
    const auto [version, logSize, logTime, hasLog, hasIndex] = m_statesAtOpening;
    m_takesLocks = !m_isWal || (hasLog && hasIndex);
    std::string uri = "file:";
    for (const char c : m_file->path)
        uri += isLetter(c) || isDigit(c) || c == '/' ? std::string(1, c)
                                                     : fmt::format("%{:02X}", static_cast<unsigned char>(c));
    // A log without its index, as in a copy, gets an index in memory.
    uri += m_takesLocks ? "?vfs=viewer&readonly_shm=1" : hasLog ? "?vfs=viewer-unlocked" : "?immutable=1";
    sqlite3* connection = nullptr;
    // The values of a row's columns may be used only on a connection that has no mutex.
    sqlite3_open_v2(uri.c_str(), &connection, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
    m_connection.reset(connection);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    sqlite3_busy_timeout(connection, 1000);
    if (!m_takesLocks && hasLog)
        sqlite3_exec(connection, "PRAGMA locking_mode = EXCLUSIVE", nullptr, nullptr, nullptr);
}

/// Returns SQLite's status.
int Database::run(const std::string& sql, const std::function<void(std::span<sqlite3_value* const>)>& onRow)
{
    sqlite3_stmt* prepared = nullptr;
    int status = sqlite3_prepare_v2(m_connection.get(), sql.c_str(), -1, &prepared, nullptr);
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
    if (status != SQLITE_OK)
        return status;
    std::vector<sqlite3_value*> cells(static_cast<std::size_t>(sqlite3_column_count(prepared)));
    for (status = sqlite3_step(prepared); status == SQLITE_ROW; status = sqlite3_step(prepared)) {
        for (std::size_t column = 0; column < cells.size(); ++column)
            cells[column] = sqlite3_column_value(prepared, static_cast<int>(column));
        onRow(cells);
    }
    return status;
}

Result<void> Database::query(const std::string& sql, const RowHandler& onRow)
{
    if (!m_file)
        return failure(m_file.error());
    constexpr int mostTries = 20;
    for (int tries = 1; tries <= mostTries; ++tries) {
        HeldRows held;
        bool hasHandedOut = false;
        const int status = run(sql, [&](std::span<sqlite3_value* const> cells) {
            if (!m_takesLocks)
                return held.add(cells);
            hasHandedOut = true;
            onRow(DatabaseRow(cells.data()));
        });
        const std::string cause = sqlite3_errmsg(m_connection.get());
        // A reader may not set up the log's index, so it fails while a writer that has just come is still doing that.
        const bool isTooEarly =
            m_isWal && (status == SQLITE_READONLY || status == SQLITE_CANTOPEN) && tries < mostTries;
        const bool isInDoubt = !m_takesLocks || (m_isWal && status != SQLITE_DONE && !hasHandedOut);
        if (isInDoubt && (isTooEarly || fileStates() != m_statesAtOpening)) {
            std::this_thread::sleep_for(std::chrono::milliseconds(tries - 1));
            connect();
            continue;
        }
        held.handTo(onRow);
        if (status == SQLITE_DONE)
            return {};
        // SQLite has no status of its own for a table or a column that is missing.
        return failure(cause, cause.starts_with("no such") ? Error::Code::Missing : Error::Code::Other);
    }
    return failure(fmt::format("its writer changed it during each of {} tries", mostTries));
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
