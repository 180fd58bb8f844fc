#include "app/cli/record/run_folder.h"

#include "app/cli/record/late_ending.h"
#include "app/cli/terminal.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/os/atomic_file.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/control/command_control.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/storage/storage.h"

#include <fmt/format.h>

#include <filesystem>
#include <future>
#include <thread>

#include <fcntl.h>

namespace stepwatch::cli {
namespace {

constexpr std::string_view linkFolder = ".stepwatch/run";

std::vector<std::string> sortedNamesIn(const std::string& folder)
{
    std::vector<std::string> names;
    for (FolderEntry& entry : Storage::local().listNames(folder).value_or(std::vector<FolderEntry>()))
        names.push_back(std::move(entry.name));
    std::ranges::sort(names);
    return names;
}

std::string taskMark(const std::string& folder, std::string_view kind, int task)
{
    return fmt::format("{}/{}/{}/{}", folder, linkFolder, kind, task);
}

/// Fails if the mark is there already, or if the folder has no marks of that kind.
bool addTaskMark(const std::string& folder, std::string_view kind, int task)
{
    return static_cast<bool>(
        Descriptor(::open(taskMark(folder, kind, task).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)));
}

/// What tells a folder that a Slurm job made before it was requeued.
struct SlurmMarks {
    std::string command; ///< `slurm-<job>/<hash>`; empty outside Slurm.
    std::string restart; ///< `restart-<count>`; empty unless the job has been requeued.

    SlurmMarks(const JobRank& place, const std::vector<std::string>& words)
    {
        const auto number = [&](const char* name) {
            return place.job.contains(name) ? parseInteger(place.job.at(name)).value_or(0) : 0;
        };
        if (number("SLURM_JOB_ID") > 0)
            command = fmt::format("slurm-{}/{:x}", number("SLURM_JOB_ID"), stableHash(joined(words, " ")));
        if (!command.empty() && number("SLURM_RESTART_COUNT") > 0)
            restart = fmt::format("restart-{}", number("SLURM_RESTART_COUNT"));
    }
};

/// Opens a folder to the tasks that have `jobMarks`, if their Slurm job made it before it was requeued. A script may
/// add `--resume` to its command then, or skip the commands that have finished.
void takeUpAfterRequeue(const std::string& path, const std::string& jobMarks, const SlurmMarks& slurm)
{
    namespace fs = std::filesystem;
    const fs::path links = joinPath(path, linkFolder);
    std::error_code error;
    if (slurm.restart.empty() || !fs::exists(links / folderOf(slurm.command), error) ||
        (!fs::exists(links / slurm.command, error) && hasFinishedRun(path)))
        return;
    if (::symlink(jobMarks.c_str(), (links / slurm.restart).c_str()) != 0) {
        // Another task of this step may be doing the rest.
        const bool isOurs = fs::read_symlink(links / slurm.restart, error) == jobMarks;
        for (int tries = 0; isOurs && tries < 100 && !fs::exists(links / jobMarks, error); ++tries)
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
        return;
    }
    for (const char* const kind : {"running", "holding"}) {
        for (const std::string& task : sortedNamesIn(links / kind))
            fs::remove(links / kind / task, error);
    }
    // The script's run goes on in the folder even under a new id, unless the script opens several, as in a sweep.
    const auto namesThisFolder = [&](const std::string& note) {
        const auto file = readWholeFile(Storage::local(), links / "notes" / note, 64 * limits::kibibyte);
        return !file || file->bytes == path;
    };
    if (std::ranges::all_of(sortedNamesIn(links / "notes"), namesThisFolder))
        fs::remove(links / "taken", error);
    fs::create_directory(links / jobMarks, error);
}

/// The folder is filled under a hidden name, so that another task that finds it can tell whose it is.
Result<void> makeUnlessPresent(const std::string& path, const std::string& jobMarks, const SlurmMarks& slurm)
{
    if (::access(path.c_str(), F_OK) == 0)
        return {};
    const std::string hidden = temporaryPathBeside(path);
    Result<void> made;
    for (const std::string& kind :
         {jobMarks, slurm.command, std::string("running"), std::string("holding"), std::string("notes")})
        made = made.and_then([&] { return createFolders(fmt::format("{}/{}/{}", hidden, linkFolder, kind)); });
    if (made && !slurm.restart.empty())
        std::ignore = ::symlink(jobMarks.c_str(), fmt::format("{}/{}/{}", hidden, linkFolder, slurm.restart).c_str());
    if (made && ::rename(hidden.c_str(), path.c_str()) != 0 && errno != EEXIST && errno != ENOTEMPTY)
        made = failure(path + ": " + systemErrorText());
    std::error_code ignored;
    std::filesystem::remove_all(hidden, ignored);
    return made;
}

Result<std::string> joinOrMake(const std::string& parent, const std::string& name, const JobRank& place,
                               const SlurmMarks& slurm)
{
    std::string job = place.job.empty() ? uniqueWord() : "";
    for (const auto& [variable, value] : place.job)
        job += fmt::format("{}={} ", variable, value);
    const std::string jobMarks = fmt::format("job-{:x}", stableHash(job));
    if (const Result<void> made = createFolders(parent); !made)
        return failure(made.error());
    for (int number = 1;; ++number) {
        const std::string path = joinPath(parent, number == 1 ? name : fmt::format("{}-{}", name, number));
        if (const Result<void> made = makeUnlessPresent(path, jobMarks, slurm); !made)
            return failure(made.error());
        takeUpAfterRequeue(path, jobMarks, slurm);
        if (addTaskMark(path, jobMarks, place.rank)) {
            addTaskMark(path, "running", place.rank);
            addTaskMark(path, "holding", place.rank);
            return path;
        }
        if (errno != EEXIST && errno != ENOENT && errno != ENOTDIR && errno != EACCES)
            return failure(path + ": " + systemErrorText());
    }
}

} // namespace

RunFolder RunFolder::make(const std::string& parent, const std::string& name, const JobRank& place,
                          const std::vector<std::string>& command)
{
    std::packaged_task<Result<std::string>()> task([=] { return joinOrMake(parent, name, place, {place, command}); });
    std::future<Result<std::string>> answer = task.get_future();
    std::thread thread(std::move(task));
    const bool hasAnswered = answer.wait_for(std::chrono::seconds(10)) == std::future_status::ready;
    if (hasAnswered)
        thread.join();
    else
        thread.detach();
    const Result<std::string> made = hasAnswered ? answer.get() : failure(parent + ": the disk does not answer");
    if (!made)
        printWarning(made.error().message + "; the command runs, and is recorded once its folder can be written");
    return {made.value_or(joinPath(parent, name + "-" + uniqueWord())), place.rank};
}

std::vector<RunNote> RunFolder::takeNotes()
{
    const std::string folder = fmt::format("{}/{}/notes", m_path, linkFolder);
    std::vector<RunNote> notes;
    for (const std::string& name : sortedNamesIn(folder)) {
        // As in `<nanoseconds>-<task>-<rank>-<process>-opened`.
        const std::vector<std::string_view> parts = split(name, '-');
        if (parts.size() != 5 || name.starts_with('.') || m_takenNotes.contains(name))
            continue;
        const auto file = readWholeFile(Storage::local(), joinPath(folder, name), 64 * limits::kibibyte);
        if (!file || !file->bytes.starts_with('/'))
            continue;
        m_takenNotes.insert(name);
        m_isNamedInNote = m_isNamedInNote || file->bytes == m_path;
        notes.push_back({file->bytes, parseInteger(parts[1]).value_or(0), parseInteger(parts[2]).value_or(0),
                         parts[4] == "exiting"});
    }
    return notes;
}

void RunFolder::letGo() const
{
    ::unlink(taskMark(m_path, "holding", m_task).c_str());
}

void RunFolder::leave() const
{
    letGo();
    ::unlink(taskMark(m_path, "running", m_task).c_str());
    if (m_takenNotes.empty() || m_isNamedInNote || newestLaunchIn(m_path) > 0 ||
        !sortedNamesIn(fmt::format("{}/{}/running", m_path, linkFolder)).empty())
        return;
    std::error_code ignored;
    std::filesystem::remove_all(joinPath(m_path, folder_layout::hiddenFolder), ignored);
    // This fails, as it should, if the command has put files of its own there.
    ::rmdir(m_path.c_str());
}

std::int64_t newestLaunchIn(const std::string& folder)
{
    std::int64_t newest = 0;
    for (const std::string& name : sortedNamesIn(joinPath(folder, folder_layout::hiddenFolder)))
        newest = std::max(newest, folder_layout::launchOf(name).value_or(0));
    return newest;
}

} // namespace stepwatch::cli
