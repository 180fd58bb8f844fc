#include "stepwatch/record/provenance/code_finder.h"

#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/record/provenance/bounds.h"
#include "stepwatch/record/provenance/patch_builder.h"
#include "stepwatch/record/provenance/source_files.h"
#include "stepwatch/storage/storage.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

/// Removes the login from a web address, where even a user's name may be a token.
std::string remoteWithoutLogin(std::string address)
{
    if (const std::size_t scheme = address.find("://"); scheme != std::string::npos && address.starts_with("http")) {
        const std::size_t host = scheme + 3;
        if (const std::size_t at = address.rfind('@'); at != std::string::npos && at >= host)
            address.erase(host, at + 1 - host);
    }
    return redactedText(address);
}

class CodeFinder {
public:
    CodeFinder(const std::string& script, const QueryRunner& runner) : m_runner(runner)
    {
        const Result<FileInfo> info = Storage::local().stat(script);
        if (info && info->kind == FileKind::File && !containsAny(script, {"/site-packages/", "/dist-packages/"}))
            m_script = Storage::local().resolve(script);
    }

    Finding find(const std::string& cwd, const std::function<void(const Finding&)>& onProgress)
    {
        const Result<void> found = findRepository(cwd);
        if (!found || m_repository.empty())
            return withoutRepository(found);
        m_finding.fields["repository"] = m_repository;
        const auto report = [&] { onProgress(withPatch()); };
        const Result<void> read =
            readHead().map(report).and_then([&] { return readChanges(); }).map(report).and_then([&] {
                return readUntracked();
            });
        if (!read)
            m_finding.leftOut.push_back(fmt::format("{} missing: {}.", m_awaited, read.error().message));
        else if (!m_patch.hasChanges())
            m_finding.dirty = false;
        return withPatch();
    }

private:
    /// Runs git. The status 1 with no message is its way to say "no" or "none", and is no failure.
    Result<QueryRunner::Answer> git(const std::string& folder, std::initializer_list<std::string> arguments) const
    {
        std::vector<std::string> words{"git", "--no-pager", "-C", folder};
        for (const char* const setting :
             {"core.fsmonitor=", "core.untrackedCache=false", "core.quotePath=false", "diff.suppressBlankEmpty=false"})
            words.insert(words.end(), {"-c", setting});
        words.insert(words.end(), {"-c", fmt::format("core.bigFileThreshold={}", provenance_bounds::trackedFileBytes)});
        words.insert(words.end(), arguments);
        // A partial clone would fetch what it lacks, so no protocol is allowed.
        auto answer = m_runner.run(words, {{"GIT_OPTIONAL_LOCKS", "0"},
                                           {"GIT_TERMINAL_PROMPT", "0"},
                                           {"GIT_NO_LAZY_FETCH", "1"},
                                           {"GIT_ALLOW_PROTOCOL", "none"},
                                           {"LC_ALL", "C"}});
        if (!answer || answer->isCut || answer->status == 0 || (answer->status == 1 && answer->errors.empty()))
            return answer;
        if (answer->status == QueryRunner::Answer::notFound)
            return failure("git is not installed");
        std::string_view cause = answer->errors;
        cause.remove_prefix(contains(cause, "fatal: ") ? cause.find("fatal: ") + 7 : 0);
        return failure(fmt::format("git says \"{}\"", cause.substr(0, std::min<std::size_t>(cause.find('\n'), 500))),
                       cause.starts_with("not a git repository") ? Error::Code::Missing : Error::Code::Other);
    }

    Result<std::string> gitLine(const std::string& folder, std::initializer_list<std::string> arguments) const
    {
        return git(folder, arguments).map([](const QueryRunner::Answer& answer) {
            return answer.output.substr(0, answer.output.find('\n'));
        });
    }

    /// The top of the work tree that holds `folder`; empty if none does.
    Result<std::string> topOf(const std::string& folder) const
    {
        auto top = folder.empty() ? std::string() : gitLine(folder, {"rev-parse", "--show-toplevel"});
        return !top && top.error().code == Error::Code::Missing ? std::string() : top;
    }

    Result<void> findRepository(const std::string& cwd)
    {
        Result<std::string> top = topOf(std::string(folderOf(m_script)));
        if (top && !top->empty()) {
            // A launcher in a pyenv or Homebrew installation lies in their repository, which ignores it.
            const Result<std::string> ignored = gitLine(*top, {"check-ignore", "--", m_script});
            if (ignored && !ignored->empty()) {
                if (sourceKindOf(m_script) != SourceKind::None)
                    m_finding.leftOut.push_back("The main script is not in the patch, since git ignores it.");
                m_script.clear();
                top->clear();
            }
        }
        if (top && top->empty()) {
            top = topOf(cwd);
            if (top && !top->empty() && sourceKindOf(m_script) != SourceKind::None)
                m_finding.leftOut.push_back("The main script is not in the patch, since it is outside the repository.");
        }
        return top.map([&](const std::string& folder) { m_repository = folder; });
    }

    Finding withoutRepository(const Result<void>& found)
    {
        // Without git's word, a script in a repository may be one that it ignores.
        bool mayBeIgnored = false;
        for (std::string_view folder = folderOf(m_script); !found && folder.size() > 1; folder = folderOf(folder))
            mayBeIgnored |=
                Storage::local().stat(joinPath(folder, ".git")).value_or(FileInfo()).kind != FileKind::Missing;
        if (!found)
            m_finding.leftOut.push_back(fmt::format("{} missing: {}.", m_awaited, found.error().message));
        if (!mayBeIgnored && sourceKindOf(m_script) != SourceKind::None)
            m_patch.addNewFile(std::string(folderOf(m_script)), fileNameOf(m_script));
        if (found && m_patch.hasChanges())
            m_finding.leftOut.emplace_back("The code is in no git repository, so only the main script is kept.");
        m_patch.fill(m_finding);
        return m_finding;
    }

    Result<void> readHead()
    {
        const Result<std::string> commit = gitLine(m_repository, {"rev-parse", "--quiet", "--verify", "HEAD"});
        if (!commit)
            return failure(commit.error());
        m_finding.fields["commit"] = *commit;
        m_awaited = "The uncommitted changes are";
        const std::string head = gitLine(m_repository, {"symbolic-ref", "--quiet", "HEAD"}).value_or("");
        std::string_view branch = head;
        skipPrefix(branch, "refs/heads/");
        m_finding.fields["branch"] = branch;
        m_finding.fields["remote"] = remoteWithoutLogin(remoteOf(branch));
        return {};
    }

    /// The address of the branch's remote, else of `origin`, else of any.
    std::string remoteOf(std::string_view branch) const
    {
        const std::string listed =
            git(m_repository, {"config", "--get-regexp", R"(^(remote\..*\.url|branch\..*\.remote)$)"})
                .value_or(QueryRunner::Answer())
                .output;
        std::map<std::string, std::string> settings;
        for (const std::string_view line : split(listed, '\n')) {
            if (const std::size_t space = line.find(' '); space != std::string_view::npos)
                settings.emplace(line.substr(0, space), line.substr(space + 1));
        }
        for (const std::string& name : {settings[fmt::format("branch.{}.remote", branch)], std::string("origin")}) {
            if (const auto found = settings.find("remote." + name + ".url"); found != settings.end())
                return found->second;
        }
        const auto first = settings.lower_bound("remote.");
        return first == settings.end() ? "" : first->second;
    }

    /// Uses `diff-index`, which unlike `diff` never refreshes the index, and ignores the user's settings for display.
    Result<void> readChanges()
    {
        const std::string& commit = m_finding.fields["commit"];
        const Result<std::string> base =
            commit.empty() ? gitLine(m_repository, {"hash-object", "-t", "tree", "/dev/null"}) : commit;
        const auto diff = base.and_then([&](const std::string& tree) {
            return git(m_repository,
                       {"diff-index", "--patch", "--no-renames", "--no-ext-diff", "--no-textconv",
                        "--ignore-submodules=untracked", "--full-index",
                        fmt::format("--unified={}", 4 * provenance_bounds::trackedFileBytes), tree, "--"});
        });
        if (!diff)
            return failure(diff.error());
        const std::string_view text = diff->output;
        m_patch.addDiff(diff->isCut ? text.substr(0, text.rfind("\ndiff --git ") + 1) : text);
        if (diff->isCut)
            m_finding.leftOut.emplace_back("The changes are too large, so the patch has only some of them.");
        m_awaited = "The untracked files are";
        return {};
    }

    Result<void> readUntracked()
    {
        // These folders hold no source of the user's, and may take long to walk.
        const auto listed =
            git(m_repository, {"ls-files", "-z", "--others", "--exclude-standard", "--exclude=site-packages/",
                               "--exclude=node_modules/", "--exclude=.stepwatch/", "--exclude=.hydra/",
                               "--exclude=.ipynb_checkpoints/", "--exclude=.cache/", "--exclude=mlruns/"});
        if (!listed)
            return failure(listed.error());
        std::string_view script = m_script;
        if (!skipPrefix(script, m_repository) || !skipPrefix(script, "/"))
            script = {};
        UntrackedSources sources(m_repository, std::string(script));
        std::vector<std::string_view> paths = split(listed->output, '\0');
        std::erase_if(paths, [&](std::string_view path) {
            return path.empty() || m_runner.isOutOfTime() || !sources.includes(path);
        });
        // If not all fit, the script and the files near the top matter most.
        std::ranges::stable_sort(
            paths, {}, [&](std::string_view path) { return path == script ? -1 : std::ranges::count(path, '/'); });
        for (std::size_t i = 0; i < paths.size() && !m_runner.isOutOfTime(); ++i)
            m_patch.addNewFile(m_repository, paths[i]);
        return listed->isCut || m_runner.isOutOfTime() ? failure("there are too many to look through") : Result<void>();
    }

    Finding withPatch() const
    {
        Finding finding = m_finding;
        m_patch.fill(finding);
        if (m_patch.hasChanges())
            finding.dirty = true;
        return finding;
    }

    const QueryRunner& m_runner;
    std::string m_script; ///< Empty unless it is the user's own file.
    std::string m_repository;
    std::string_view m_awaited = "The commit and the uncommitted changes are";
    Finding m_finding;
    PatchBuilder m_patch;
};

} // namespace

Finding findCode(const std::string& script, const std::string& cwd, const QueryRunner& runner,
                 const std::function<void(const Finding&)>& onProgress)
{
    return CodeFinder(script, runner).find(cwd, onProgress);
}

} // namespace stepwatch
