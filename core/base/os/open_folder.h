#pragma once

#include "stepwatch/base/os/descriptor.h"
#include "stepwatch/base/result.h"

#include <optional>

namespace stepwatch {

/// A folder that is held open for writing, and was reached without following another user's symbolic link.
///
/// In a shared folder, anyone can plant a link to the user's own files. A file written by name through an OpenFolder
/// always lands in that folder, even if a link is planted meanwhile. Errors name the path.
class OpenFolder {
public:
    enum class Links {
        Own,  ///< Follow links owned by the user or by root, and another user's link between two folders of that user.
        None, ///< Follow no links. For folders that only Stepwatch creates.
    };

    /// Opens `base`/`below`, creating missing folders. `base` itself and each folder of `below` may be a link that the
    /// user owns. The folders above `base` are not checked.
    static Result<OpenFolder> make(const std::string& base, std::string_view below = {});

    /// Opens a subfolder, and creates it if it is missing.
    Result<OpenFolder> subfolder(const std::string& name, Links links) const;

    /// Makes the first subfolder `<prefix><number>` that does not exist yet, and returns its name.
    Result<std::string> makeNumberedSubfolder(std::string_view prefix, int firstNumber) const;

    /// Opens a regular file that has no other hard link, for writing in place. On failure, `errno` says why.
    Descriptor openFile(const std::string& name, int flags) const;

    /// Whether the folder has an entry with that name, even a broken link.
    bool has(const std::string& name) const;

    /// Returns the file's contents; nullopt unless it is a readable regular file of at most `limit` bytes.
    std::optional<std::string> read(const std::string& name, std::size_t limit) const;

    int get() const { return m_folder.get(); }

    const std::string& path() const { return m_path; }

private:
    OpenFolder(Descriptor folder, std::string path) : m_folder(std::move(folder)), m_path(std::move(path)) {}

    static Result<OpenFolder> enter(int parent, const std::string& name, std::string path, Links links);

    Descriptor m_folder;
    std::string m_path;
};

} // namespace stepwatch
