#pragma once

#include <map>
#include <string>
#include <string_view>

/// Decides which files may enter a patch. Paths are relative to the repository.
namespace stepwatch {

enum class SourceKind {
    None,
    Program, ///< In a language where every literal text has quotes.
    Script,  ///< For a shell, make or a scheduler.
    Config,
};

SourceKind sourceKindOf(std::string_view path);

/// Whether the path is that of `.env` or its kin, a key, or a file of credentials.
bool holdsCredentials(std::string_view path);

/// Tells a repository's untracked source files from data, outputs and installed environments.
class UntrackedSources {
public:
    /// `script` is the main script's path, or empty.
    UntrackedSources(std::string repository, std::string script);

    bool includes(std::string_view path);

private:
    enum class Contents { Ordinary, Weights, Outputs };

    Contents contentsOf(std::string_view folder);

    std::string m_repository;
    std::string m_script;
    std::map<std::string, Contents, std::less<>> m_folders;
};

} // namespace stepwatch
