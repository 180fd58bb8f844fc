#pragma once

#include "stepwatch/base/os/descriptor.h"
#include "stepwatch/base/result.h"

#include <optional>

namespace stepwatch {

/// A folder that is held open for writing, and was reached through no link of another user.
///
/// In a shared folder anyone can plant a link that leads to the user's own files. What is written by a name in an
/// OpenFolder lands there, whatever is planted meanwhile. Errors name the path.
class OpenFolder {
public:
    enum class Links {
        Own,  ///< The user's and root's are followed, and anyone's link from a folder of theirs to another of theirs.
        None, ///< For folders that only Stepwatch makes.
    };

    /// Makes what is missing. `base` itself and each folder of `below` may be a link of the user's own. The folders
    /// above `base` are taken as the user named them.
    static Result<OpenFolder> make(const std::string& base, std::string_view below = {});

    /// Makes it if it is missing.
    Result<OpenFolder> subfolder(const std::string& name, Links links) const;

    /// Makes the first subfolder `<prefix><number>` that does not exist yet, and returns its name.
    Result<std::string> makeNumberedSubfolder(std::string_view prefix, int firstNumber) const;

    /// Opens a plain file that has no other name, to be written in place. If it fails, `errno` says why.
    Descriptor openFile(const std::string& name, int flags) const;

    /// Whether anything has that name, a broken link included.
    bool has(const std::string& name) const;

    /// Nothing unless it is a plain file of at most `limit` bytes that can be read.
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
