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
    /// Creates the file `name` in `folder`, which must outlive the AtomicFile.
    static Result<AtomicFile> create(const OpenFolder& folder, const std::string& name);

    AtomicFile(AtomicFile&& other) noexcept;
    AtomicFile& operator=(AtomicFile&&) = delete;
    ~AtomicFile();

    Result<void> write(std::string_view bytes);
    Result<void> commit(Durability durability);
    /// Commits only if no file has the target name yet. Returns whether it committed.
    Result<bool> commitIfAbsent();

private:
    AtomicFile(int folder, std::string name, std::string path);

    static Result<AtomicFile> create(int folder, const std::string& name, const std::string& path);

    int m_folder; ///< The descriptor of the folder that both names are relative to.
    std::string m_name;
    std::string m_temporaryName;
    std::string m_path; ///< The target's path, for error messages.
    Descriptor m_file;
    std::size_t m_unsentBytes = 0;
};

/// Writes a whole file through an AtomicFile, and creates any missing parent folders.
Result<void> writeFileAtomically(const std::string& path, std::string_view bytes, Durability durability);

Result<void> writeFileAtomically(const OpenFolder& folder, const std::string& name, std::string_view bytes,
                                 Durability durability);

/// Gives the file or folder at `path` the permissions of `replaced`, if that exists. Call it before renaming `path`
/// over `replaced`.
void keepPermissions(const std::string& path, const std::string& replaced);

Result<void> createFolders(const std::string& path);

/// Returns an unused hidden name beside `path`, which no reader mistakes for data.
std::string temporaryPathBeside(const std::string& path);

} // namespace stepwatch
