#pragma once

#include "stepwatch/formats/source.h"

#include <functional>

struct sqlite3;
struct sqlite3_value;

namespace stepwatch {

/// One row of a query's result. Its views are valid only during the callback that receives it.
class DatabaseRow {
public:
    explicit DatabaseRow(sqlite3_value* const* cells) : m_cells(cells) {}

    std::string_view text(int column) const;
    std::int64_t integer(int column) const;
    double real(int column) const;

private:
    sqlite3_value* const* m_cells;
};

/// A read-only SQLite connection. Each query is its own transaction, so a writer waits for one short query at most.
///
/// A database in WAL mode that has no writer is read without locks, since taking them would create files. A writer may
/// come and go meanwhile, so a query's rows are then handed out only if no file has changed, and otherwise asked for
/// again.
class Database {
public:
    using RowHandler = std::function<void(const DatabaseRow&)>;

    Database(const Storage& storage, const std::string& path);

    Result<void> query(const std::string& sql, const RowHandler& onRow);

    /// Reads the rows after `lastRow` in small pages, and advances `lastRow`. Column 0 is the row's number.
    Result<void> readPaged(std::string_view columns, std::string_view table, std::int64_t& lastRow,
                           const RowHandler& onRow);

    /// Fails, with a message that starts `no such`, if the table or one of the columns is missing.
    Result<void> probe(std::string_view columns, std::string_view table);

private:
    /// The database's version, its log's size and time, and whether the log and its index exist. The log's version
    /// would not do: SQLite sets that file's owner when root opens it.
    using FileStates = std::tuple<std::uint64_t, std::uint64_t, double, bool, bool>;

    FileStates fileStates() const;
    void connect();
    int run(const std::string& sql, const std::function<void(std::span<sqlite3_value* const>)>& onRow);

    Result<LocalDatabase> m_file;
    bool m_isWal = false;
    bool m_takesLocks = true;
    FileStates m_statesAtOpening;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> m_connection;
};

/// Follows a SQLite file and its write-ahead log.
class DatabaseSource : public Source {
public:
    using Source::Source;

    Contents& contents() override { return m_contents; }

    void takeFiles(std::vector<FolderEntry>& files, bool complete) override;
    ReadReport read(const ReadContext& context) override;

protected:
    virtual Result<void> readNewRows(Database& database) = 0;

    /// Discards all that was read, so that reading starts again at the first row. Overrides must call this one too.
    virtual void forgetEverything();

private:
    Result<void> readWithinMemory(const Storage& storage);

    Contents m_contents;
    double m_nextReadAt = 0;
    bool m_forgot = false;
};

} // namespace stepwatch
