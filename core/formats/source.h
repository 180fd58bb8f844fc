#pragma once

#include "stepwatch/base/limits.h"
#include "stepwatch/formats/parsed_run.h"
#include "stepwatch/storage/clock_skew.h"
#include "stepwatch/storage/storage.h"

#include <cmath>

namespace stepwatch {

struct ReadContext {
    const Storage& storage;
    double now = 0;                             ///< Steady seconds.
    bool oneOff = false;                        ///< Nothing will be read again, so nothing is worth waiting for.
    std::size_t budget = 16 * limits::mebibyte; ///< Bytes to read before reporting back.
    double wall = 0;                            ///< Unix seconds.
    bool mayBeKept = false;                     ///< The source may be asked to `save` later.
    /// Metrics for which it says no may lose all but their ends. May be null.
    const std::function<bool(std::string_view)>* wantsWhole = nullptr;

    /// Zero while the file is so new that it could change again and keep its version.
    std::uint64_t firmVersionOf(const FileInfo& file) const
    {
        // Where times are whole seconds, as over SFTP, that is likely enough to allow for the server's clock too.
        const bool isCoarse = file.modified == std::floor(file.modified);
        const double age = wall - file.modified;
        return (isCoarse ? age > clockSkewSeconds : std::abs(age) > 2) ? file.version : 0;
    }
};

/// How long a file that looks half written is given before it is taken as it stands.
constexpr double settleSeconds = 2;

/// After this long without a write, a last line that has no line end is not going to get one.
constexpr double longStillSeconds = 30;

/// What a source gives as its trouble when memory runs out.
inline Error outOfMemory()
{
    return {"there is not enough memory to read it", Error::Code::OutOfMemory};
}

struct ReadReport {
    enum class Change { None, Appended, Replaced };

    Change change = Change::None;
    bool more = false;       ///< The budget ran out; read again at once.
    bool unfinished = false; ///< Caught in the middle of a write; read again soon, event or not.
};

/// Follows one file, or one family of files, and keeps what they hold. Not thread-safe.
///
/// Damage never discards good data: it becomes a problem in the contents.
class Source {
public:
    explicit Source(std::string path) : m_path(std::move(path)) {}

    virtual ~Source() = default;

    /// A source of many files removes its own from `files`, whose names are relative to the run's folder.
    /// `files` is a listing of everything if `complete`, and otherwise names that are known to have changed.
    virtual void takeFiles(std::vector<FolderEntry>& /*files*/, bool /*complete*/) {}

    /// Reads what is new. Cheap when nothing is.
    virtual ReadReport read(const ReadContext& context) = 0;

    /// Whether there is nothing to read for as long as its file keeps the version in `info`.
    virtual bool isAtRest() const { return false; }

    virtual Contents& contents() = 0;

    /// Writes all that a later process needs to go on from here, or returns false. Its points are in a ColumnFile.
    virtual bool save(StateArchive& /*archive*/) { return false; }

    /// For a new source. If it throws, nothing has changed. Its reads then find out whether that still holds.
    virtual void restore(StateArchive& /*archive*/) {}

    /// Stands for the files as they were when they gave exactly these contents; zero if that is not sure.
    virtual std::uint64_t exactVersion() const { return 0; }

    const std::string& path() const { return m_path; }

    /// Of the newest file, as last seen. The kind is `Missing` once no file is left.
    const FileInfo& info() const { return m_info; }

    /// Why the file cannot be read as it is now; nothing if it can.
    const std::optional<Error>& trouble() const { return m_trouble; }

protected:
    /// Returns whether that is news.
    bool setTrouble(const std::optional<Error>& trouble) { return std::exchange(m_trouble, trouble) != trouble; }

    std::string m_path;
    FileInfo m_info{.kind = FileKind::File};

private:
    std::optional<Error> m_trouble;
};

} // namespace stepwatch
