#include "stepwatch/storage/remote/database_copy.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/os/atomic_file.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/storage/disk_reserve.h"

#include <filesystem>

namespace stepwatch {
namespace {

constexpr std::size_t databaseHeaderBytes = 100;
constexpr std::size_t logHeaderBytes = 32;

class TemporaryFolder {
public:
    explicit TemporaryFolder(const std::filesystem::path& parent) : m_path(parent / "stepwatch-XXXXXX")
    {
        if (::mkdtemp(m_path.data()) == nullptr)
            m_path.clear();
    }

    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    ~TemporaryFolder()
    {
        std::error_code ignored;
        std::filesystem::remove_all(m_path, ignored);
    }

    /// The folder's path; empty if it could not be created.
    const std::string& path() const { return m_path; }

private:
    std::string m_path;
};

Error noRoomForCopy()
{
    return {"there is no room for its copy in the temporary folder; set TMPDIR to a folder on another disk"};
}

/// A missing file is left missing.
Result<void> copyFile(const Storage& storage, const std::string& from, const std::string& to)
{
    Result<AtomicFile> copy = AtomicFile::create(to);
    if (!copy)
        return failure(copy.error());
    std::string buffer(4 * limits::mebibyte, '\0');
    for (std::uint64_t offset = 0;; offset += buffer.size()) {
        const Result<BytesRead> read = storage.read(from, offset, buffer);
        if (!read || read->info.kind != FileKind::File)
            return read.map([](const BytesRead&) {});
        if (read->info.size > limits::remoteDatabaseBytes)
            return failure("it is larger than 2 GiB, which is the limit for a remote database");
        if (!diskHasRoomFor(std::string(folderOf(to)), read->count))
            return failure(noRoomForCopy());
        if (auto written = copy->write({buffer.data(), read->count}); !written)
            return written;
        if (read->count < buffer.size())
            return copy->commit(Durability::Cached);
    }
}

} // namespace

std::array<FileRange, 3> rangesOfMarks(const std::string& database)
{
    return {
        {{database, 0, databaseHeaderBytes}, {database + "-wal", 0, logHeaderBytes}, {database + "-journal", 0, 1}}};
}

bool copyIsConsistent(const DatabaseMarks& before, const DatabaseMarks& after)
{
    const auto& [file, log, journal] = before;
    // While the log keeps its salt, each page that a checkpoint moves into the file is in the log too.
    if (log.bytes.size() == logHeaderBytes)
        return log.bytes == after[1].bytes;
    // Otherwise the header counts the commits, and a journal that starts with its magic number means one is under way.
    const auto isInUse = [](const FileBytes& start) { return !start.bytes.empty() && start.bytes.front() != '\0'; };
    return file.bytes == after[0].bytes && file.info.version == after[0].info.version && !isInUse(journal) &&
           !isInUse(after[2]);
}

Result<LocalDatabase> copyDatabase(const Storage& storage, const std::string& database)
{
    std::uint64_t bytes = 0;
    for (const char* const suffix : {"", "-wal"})
        bytes += storage.stat(database + suffix).value_or(FileInfo()).size;
    std::error_code ignored;
    // The fallback, /dev/shm, is in memory.
    const std::array<std::string, 2> places{std::filesystem::temp_directory_path(ignored), "/dev/shm"};
    const auto place = std::ranges::find_if(places, [&](const std::string& path) {
        return std::filesystem::is_directory(path, ignored) &&
               diskHasRoomFor(path, std::min<std::uint64_t>(bytes, limits::remoteDatabaseBytes));
    });
    if (place == places.end())
        return failure(noRoomForCopy());
    const auto folder = std::make_shared<const TemporaryFolder>(*place);
    if (folder->path().empty())
        return failure("cannot make a temporary folder for its copy: " + systemErrorText());
    const std::string path = folder->path() + "/copy.db";
    return copyFile(storage, database, path)
        .and_then([&] { return copyFile(storage, database + "-wal", path + "-wal"); })
        .map([&] {
            return LocalDatabase{path, folder};
        });
}

} // namespace stepwatch
