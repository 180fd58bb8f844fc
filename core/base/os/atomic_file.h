#pragma once

#include "stepwatch/base/os/open_folder.h"

#include <string>
#include <string_view>

namespace stepwatch {

enum class Durability {
    Cached, ///< Survives the death of the process. Cheap enough for every step.
    Synced, ///< Survives a power cut too.
};

/// A file that appears whole or not at all: it is written under a hidden name, then renamed into place.
/// Dropping it without `commit` leaves nothing behind. It keeps the permissions of a file that it replaces, and
/// otherwise takes the user's umask. Errors name the path.
class AtomicFile {
public:
    static Result<AtomicFile> create(const std::string& path);
    /// `folder` must outlive it.
    static Result<AtomicFile> create(const OpenFolder& folder, const std::string& name);

    AtomicFile(AtomicFile&& other) noexcept;
    AtomicFile& operator=(AtomicFile&&) = delete;
    ~AtomicFile();

    Result<void> write(std::string_view bytes);
    Result<void> commit(Durability durability);
    /// As `commit`, unless a file has the name. Returns whether none had.
    Result<bool> commitIfAbsent();

private:
    AtomicFile(int folder, std::string name, std::string path);

    static Result<AtomicFile> create(int folder, const std::string& name, const std::string& path);

    int m_folder; ///< What the two names are relative to.
    std::string m_name;
    std::string m_temporaryName;
    std::string m_path; ///< For messages.
    Descriptor m_file;
    std::size_t m_unsentBytes = 0;
};

/// Creates missing folders on the way.
Result<void> writeFileAtomically(const std::string& path, std::string_view bytes, Durability durability);

Result<void> writeFileAtomically(const OpenFolder& folder, const std::string& name, std::string_view bytes,
                                 Durability durability);

/// For a file or a folder at `path` that is about to be renamed over `replaced`: gives it that one's permissions, if it
/// exists.
void keepPermissions(const std::string& path, const std::string& replaced);

Result<void> createFolders(const std::string& path);

/// An unused hidden name beside `path`, which no reader takes for data.
std::string temporaryPathBeside(const std::string& path);

} // namespace stepwatch
