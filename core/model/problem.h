#pragma once

#include <string>

namespace stepwatch {

/// Something that could not be read. The message gives the place and the cause.
struct Problem {
    enum class Kind {
        Partial,     ///< Part of the file could not be read; the rest is shown.
        NotShown,    ///< The file is valid, but holds kinds of data that no card can show.
        UnreadLines, ///< Lines of a log were skipped that a user's pattern could read.
        Unloaded,    ///< The file or folder gave no data, so a whole run may be missing.
        OutOfMemory, ///< Like Unloaded, but because memory ran out.
        CutOff,      ///< The connection was lost, so any part of a remote root may be missing.
        Missing,     ///< Nothing is at the path that was opened.
        NoRuns,      ///< All of a root could be read, and it holds no run.
    };

    std::string path;
    std::string message;
    Kind kind = Kind::Partial;

    bool operator==(const Problem&) const = default;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(path, message, kind);
    }
};

} // namespace stepwatch
