#include "stepwatch/analysis/launches/borrowed_repository.h"

#include "stepwatch/analysis/launches/launch_files.h"
#include "stepwatch/base/os/descriptor.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/record/provenance/query_runner.h"
#include "stepwatch/storage/confinement.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <fstream>
#include <set>

namespace stepwatch {
namespace {

constexpr int gitSeconds = 10;

/// The folder that a small file of git's points to, after `prefix`; `fallback` if there is no such file.
std::string folderNamedIn(const std::string& file, std::string_view prefix, const std::string& fallback)
{
    const std::string bytes = readWholeFile(Storage::local(), file, limits::nameBytes).value_or(FileBytes()).bytes;
    std::string_view path = trimmed(bytes);
    if (!skipPrefix(path, prefix) || path.empty())
        return fallback;
    return path.starts_with('/') ? std::string(path) : joinPath(folderOf(file), path);
}

/// The objects of the repository that holds `folder`, which may be a linked work tree or a submodule; empty if none.
std::string objectFolderAbove(std::string folder)
{
    for (; folder.size() > 1 && folder.starts_with('/'); folder = std::string(folderOf(folder))) {
        const std::string own = folderNamedIn(joinPath(folder, ".git"), "gitdir: ", joinPath(folder, ".git"));
        std::string objects = joinPath(folderNamedIn(joinPath(own, "commondir"), "", own), "objects");
        if (Storage::local().stat(objects).value_or(FileInfo{}).kind == FileKind::Folder)
            return objects;
    }
    return {};
}

Result<std::string> diffInScratch(const std::string& scratch, const std::string& from, const std::string& to,
                                  std::span<const std::string> paths)
{
    const char* const path = std::getenv("PATH");
    // The user's own variables, such as GIT_DIR, would lead git to another repository or config.
    std::vector<std::string> words{"env", "-i", fmt::format("PATH={}", path != nullptr ? path : "/usr/bin:/bin")};
    for (const std::string_view word : split("GIT_CONFIG_NOSYSTEM=1 GIT_LITERAL_PATHSPECS=1 GIT_DIR=. git -C", ' '))
        words.emplace_back(word);
    words.insert(words.end(), {scratch, "diff-tree", "-p", "-M", "--no-ext-diff", "--no-textconv", from, to, "--"});
    words.insert(words.end(), paths.begin(), paths.end());
    const Result<QueryRunner::Answer> answer = QueryRunner(gitSeconds).run(words);
    if (!answer)
        return failure(fmt::format("git gave no answer within {} s", gitSeconds));
    if (answer->isCut || answer->output.size() > launchFileBytes)
        return failure(fmt::format("the commits differ by more than {} MiB", launchFileBytes / limits::mebibyte));
    if (answer->status == QueryRunner::Answer::notFound)
        return failure("git is not installed");
    return answer->status == 0 ? Result<std::string>(answer->output) : failure("no repository here has both commits");
}

} // namespace

bool isCommitId(std::string_view text)
{
    return text.size() >= 7 && text.size() <= 64 &&
           text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

Result<std::string> patchBetweenCommits(const std::string& from, const std::string& to,
                                        std::span<const std::string> folders, std::span<const std::string> paths)
{
    if (!isCommitId(to) || !(from.empty() || isCommitId(from)))
        return failure("'" + excerpt(isCommitId(to) ? from : to) + "' is not the id of a commit");
    // Git follows a repository's links and alternates by itself.
    if (isConfined())
        return failure("this server reads no git repository");
    std::set<std::string> borrowed;
    for (const std::string& folder : folders) {
        const std::string objects = folder.size() <= limits::nameBytes ? objectFolderAbove(folder) : "";
        if (!objects.empty() && !contains(objects, "\n"))
            borrowed.insert(objects);
    }
    if (borrowed.empty())
        return failure("the repository is not on this machine");

    std::error_code error;
    std::string scratch = (std::filesystem::temp_directory_path(error) / "stepwatch-git-XXXXXX").string();
    if (error || ::mkdtemp(scratch.data()) == nullptr)
        return failure("no temporary folder can be made: " + (error ? error.message() : systemErrorText()));
    std::filesystem::create_directories(scratch + "/objects/info", error);
    std::filesystem::create_directory(scratch + "/refs", error);
    std::ofstream(scratch + "/HEAD") << "ref: refs/heads/none\n";
    std::ofstream(scratch + "/objects/info/alternates") << fmt::format("{}\n", fmt::join(borrowed, "\n"));
    const bool usesSha256 = to.size() == 64;
    if (usesSha256)
        std::ofstream(scratch + "/config")
            << "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n";
    const char* const emptyTree = usesSha256 ? "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"
                                             : "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
    Result<std::string> patch = diffInScratch(scratch, from.empty() ? emptyTree : from, to, paths);
    std::filesystem::remove_all(scratch, error);
    return patch;
}

} // namespace stepwatch
