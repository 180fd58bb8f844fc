#pragma once

#include "stepwatch/base/limits.h"
#include "stepwatch/formats/parsed_run.h"
#include "stepwatch/storage/clock_skew.h"
#include "stepwatch/storage/storage.h"

#include <cmath>

namespace stepwatch {

struct ReadContext {
    const Storage& storage;
    double now = 0;      ///< Steady seconds.
    bool oneOff = false; ///< This is the only read, so a source must not wait for a file to be completed.
    std::size_t budget = 16 * limits::mebibyte; ///< Bytes to read before reporting back.
    double wall = 0;                            ///< Unix seconds.
    bool mayBeKept = false;                     ///< The source may be asked to `save` its state to the cache later.
    /// Says which metrics need all their points. Others may keep only their first and last points. May be null.
    const std::function<bool(std::string_view)>* wantsWhole = nullptr;

    /// The file's version, or zero while the file is so new that it could change again without its version changing.
    std::uint64_t firmVersionOf(const FileInfo& file) const
    {
        // With whole-second times, as over SFTP, that is likely enough that we also allow for the server's clock skew.
        const bool isCoarse = file.modified == std::floor(file.modified);
        const double age = wall - file.modified;
        return (isCoarse ? age > clockSkewSeconds : std::abs(age) > 2) ? file.version : 0;
    }
};

/// How long to wait before a file that looks half written is read as it is.
constexpr double settleSeconds = 2;

/// After this long without a write, an unterminated last line is assumed never to get its line end.
constexpr double longStillSeconds = 30;

/// The read error that a source reports when memory runs out.
inline Error outOfMemory()
{
    return {"there is not enough memory to read it", Error::Code::OutOfMemory};
}

struct ReadReport {
    enum class Change { None, Appended, Replaced };

    Change change = Change::None;
    bool more = false;       ///< The byte budget ran out; read again at once.
    bool unfinished = false; ///< The file was in the middle of a write; read again soon, even without an event.
};

/// Follows one file, or one family of files, and keeps what they hold. Not thread-safe.
///
/// Damage never discards good data: it becomes a problem in the contents.
class Source {
public:
    explicit Source(std::string path) : m_path(std::move(path)) {}

    virtual ~Source() = default;

    /// Lets a source of many files remove its own from `files`, whose names are relative to the run's folder. If
    /// `complete`, `files` lists everything; otherwise it has only the names that are known to have changed.
    virtual void takeFiles(std::vector<FolderEntry>& /*files*/, bool /*complete*/) {}

    /// Reads what is new. Cheap when nothing is.
    virtual ReadReport read(const ReadContext& context) = 0;

    /// Whether there is nothing to read for as long as its file keeps the version in `info`.
    virtual bool isAtRest() const { return false; }

    virtual Contents& contents() = 0;

    /// Saves the state that a later process needs to continue, or returns false. The points are already in a
    /// ColumnFile.
    virtual bool save(StateArchive& /*archive*/) { return false; }

    /// Restores a saved state into a new source; if it throws, nothing has changed. Later reads verify it against the
    /// file.
    virtual void restore(StateArchive& /*archive*/) {}

    /// Identifies the state of the files that gave exactly the present contents; zero if that is uncertain.
    virtual std::uint64_t exactVersion() const { return 0; }

    const std::string& path() const { return m_path; }

    /// The state of the source's newest file, as last seen. The kind is `Missing` once no file is left.
    const FileInfo& info() const { return m_info; }

    /// Why the file cannot be read as it is now; nothing if it can.
    const std::optional<Error>& readError() const { return m_readError; }

protected:
    /// Sets the read error, and returns whether it has changed.
    bool setReadError(const std::optional<Error>& readError)
    {
        return std::exchange(m_readError, readError) != readError;
    }

    std::string m_path;
    FileInfo m_info{.kind = FileKind::File};

private:
    std::optional<Error> m_readError;
};

} // namespace stepwatch
