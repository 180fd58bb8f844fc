#pragma once

#include <string>

namespace stepwatch {

/// Something that could not be read. The message gives the place and the cause.
struct Problem {
    enum class Kind {
        Partial,     ///< The rest of the file is on show.
        NotShown,    ///< The file is sound, and holds kinds of data that have no card.
        UnreadLines, ///< Lines of a log that a pattern could be taught to read.
        Unloaded,    ///< Nothing came of the file or folder, so a whole run may be missing.
        OutOfMemory, ///< The same, and through no fault of the file's.
        CutOff,      ///< Any part of a remote root may be missing.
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
