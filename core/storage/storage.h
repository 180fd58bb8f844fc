#pragma once

#include "stepwatch/base/result.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace stepwatch {

class RemoteView;

enum class FileKind { Missing, File, Folder, Other };

struct FileInfo {
    FileKind kind = FileKind::Missing;
    std::uint64_t size = 0;
    std::uint64_t version = 0;  ///< Opaque; differs whenever the content may.
    std::uint64_t identity = 0; ///< Opaque; the same through a link or after a rename.
    double modified = 0;        ///< Unix seconds, by the writer's clock.
};

struct FolderEntry {
    std::string name;
    FileKind kind = FileKind::File; ///< For a link, the kind of its target.
    bool isLink = false;
    /// For a file, these are as in FileInfo. The version is zero if they were not requested, or were unavailable.
    std::uint64_t size = 0;
    std::uint64_t version = 0;
    double modified = 0;

    static FolderEntry of(std::string name, const FileInfo& info, bool isLink = false)
    {
        return {std::move(name), info.kind, isLink, info.size, info.version, info.modified};
    }
};

struct BytesRead {
    std::size_t count = 0;
    FileInfo info; ///< The file's state just before the read.
};

struct FileRange {
    std::string path;
    std::uint64_t offset = 0;
    std::size_t length = 0;
};

struct FileBytes {
    std::string bytes;
    FileInfo info; ///< The file's state just before the read.
};

/// A SQLite file on this machine, with its log beside it.
struct LocalDatabase {
    std::string path;
    std::shared_ptr<const void> copy = {}; ///< If `path` is a temporary copy, this keeps it alive.
};

/// The only interface to a run's files. Thread-safe. An error gives the cause; the caller names the path.
///
/// Readers get a const Storage, through which nothing can be written.
class Storage {
public:
    using NameTest = std::function<bool(std::string_view name)>;

    virtual ~Storage() = default;

    /// Lists a folder. If a file's size and version cost an extra call, they are skipped for names that
    /// `isOfNoInterest` accepts.
    virtual Result<std::vector<FolderEntry>> list(const std::string& folder,
                                                  const NameTest& isOfNoInterest = {}) const = 0;

    /// Lists a folder, for a caller that needs only names and kinds.
    Result<std::vector<FolderEntry>> listNames(const std::string& folder) const
    {
        return list(folder, [](std::string_view) { return true; });
    }

    /// Gets a path's state, following links. A missing path is not an error.
    virtual Result<FileInfo> stat(const std::string& path) const = 0;
    /// Fills `buffer` unless the file ends first. Reads nothing from a path that is missing or is not a regular file.
    virtual Result<BytesRead> read(const std::string& path, std::uint64_t offset, std::span<char> buffer) const = 0;
    /// Reads many ranges at once. An answer may be short. A failed one has the kind Missing; call `read` to learn why.
    virtual std::vector<FileBytes> readBatch(std::span<const FileRange> ranges) const;
    /// The path with every link resolved.
    virtual std::string resolve(const std::string& path) const = 0;

    /// A local path for SQLite, which opens its files itself. Links are resolved, since its log is beside the real
    /// file.
    virtual Result<LocalDatabase> localDatabase(const std::string& path) const { return LocalDatabase{resolve(path)}; }

    /// The three `expect` functions are prefetch hints, for a storage where each call is a round trip. This one says
    /// that write-once files, such as a checkpoint's, are about to be passed to `stat` one by one.
    virtual void expectStats(std::span<const std::string> /*paths*/) const {}

    /// Hints that the files are about to be read one by one.
    virtual void expectReads(std::span<const std::string> /*paths*/) const {}

    /// Hints that when this file changes, any part of it may have changed.
    virtual void expectRewrites(const std::string& /*path*/) const {}

    /// The view through which to read the runs below `root`; null if this storage is to be read directly.
    virtual std::shared_ptr<RemoteView> viewForReading(const std::string& /*root*/, bool /*outlastsOutages*/) const
    {
        return nullptr;
    }

    /// Retries a lost connection at once, and prompts the user if that is needed.
    virtual void reconnect() const {}

    /// Whether this is an object store. No recorder ever reads a file in one.
    virtual bool isBucket() const { return false; }

    /// Whether this machine's file events cover the storage's paths.
    virtual bool isLocal() const { return false; }

    /// Whether a file may be replaced in that folder.
    virtual bool canWriteIn(const std::string& /*folder*/) const { return false; }

    /// Replaces the file atomically and durably, if its version is still `version` (zero for a missing file), and
    /// returns whether it did. Creates missing folders. Unlike those of the other functions, its errors name the path.
    virtual Result<bool> replaceIfUnchanged(const std::string& path, std::uint64_t version, std::string_view bytes);

    static Storage& local();
};

/// Reads a whole file, but refuses one larger than `limit` unread. A missing file gives no bytes, and `info` says so.
Result<FileBytes> readWholeFile(const Storage& storage, const std::string& path, std::size_t limit);

} // namespace stepwatch
