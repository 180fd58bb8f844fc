#include "stepwatch/formats/trackers/wandb_launch.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/dates.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/trackers/binary_records.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace stepwatch {
namespace {

constexpr std::string_view wandbPatchName = "diff.patch";
constexpr std::string_view wandbPackagesName = "requirements.txt";
constexpr std::string_view wandbMetadataName = "wandb-metadata.json";

std::optional<double> secondsOfTimestamp(std::string_view timestamp)
{
    const auto seconds = static_cast<double>(integerOf(timestamp, 1));
    return seconds > 0 ? std::optional(seconds + static_cast<double>(integerOf(timestamp, 2)) / 1e9) : std::nullopt;
}

/// The folder from which `relative` leads to the absolute path `program`; empty if there is none.
std::string folderLeadingTo(const std::string& program, const std::string& relative)
{
    const bool fits = program.starts_with('/') && !relative.empty() && program.ends_with("/" + relative);
    return fits ? program.substr(0, program.size() - relative.size() - 1) : "";
}

} // namespace

/// What the `environment` record and `wandb-metadata.json` both hold.
struct WandbLaunch::Environment {
    std::optional<double> started;
    std::string python;
    std::string executable;
    std::string program;
    std::string pathInRepository;
    std::string pathFromCwd;
    std::string host;
    std::string remote;
    std::string commit;
    std::string slurmJob = {};
    std::vector<std::string> arguments = {};
};

void WandbLaunch::readRun(std::string_view run)
{
    // Each change to the run is stored as a whole new record of it.
    if (m_launch.started)
        return;
    const std::string_view git = bytesOf(run, 21);
    take({.started = secondsOfTimestamp(bytesOf(run, 17)),
          .host = std::string(bytesOf(run, 13)),
          .remote = std::string(bytesOf(git, 1)),
          .commit = std::string(bytesOf(git, 2))});
}

void WandbLaunch::readEnvironment(std::string_view bytes)
{
    const auto text = [&](std::uint32_t field) { return std::string(bytesOf(bytes, field)); };
    Environment environment{.started = secondsOfTimestamp(bytesOf(bytes, 3)),
                            .python = text(2),
                            .executable = text(14),
                            .program = text(6),
                            .pathInRepository = text(7),
                            .pathFromCwd = text(8),
                            .host = text(12),
                            .remote = std::string(bytesOf(bytesOf(bytes, 9), 1)),
                            .commit = std::string(bytesOf(bytesOf(bytes, 9), 2))};
    forEachField(bytes, 5, [&](std::string_view word) { environment.arguments.emplace_back(word); });
    forEachField(bytes, 27, [&](std::string_view entry) {
        if (bytesOf(entry, 1) == "job_id")
            environment.slurmJob = bytesOf(entry, 2);
    });
    take(environment);
}

void WandbLaunch::readMetadata(const Json& metadata)
{
    // Older releases write UTC with no zone.
    const std::string time = textMember(metadata, "startedAt");
    Environment environment{.started = parseIsoTime(time.ends_with('Z') || contains(time, "+") ? time : time + "Z"),
                            .python = textMember(metadata, "python"),
                            .executable = textMember(metadata, "executable"),
                            .program = textMember(metadata, "program"),
                            .pathInRepository = textMember(metadata, "codePath"),
                            .pathFromCwd = textMember(metadata, "codePathLocal"),
                            .host = textMember(metadata, "host"),
                            .remote = textMember(member(metadata, "git"), "remote"),
                            .commit = textMember(member(metadata, "git"), "commit"),
                            .slurmJob = textMember(member(metadata, "slurm"), "job_id")};
    for (const Json& word : member(metadata, "args")) {
        if (word.is_string())
            environment.arguments.push_back(word.get<std::string>());
    }
    take(environment);
}

void WandbLaunch::take(const Environment& environment)
{
    const auto set = [](std::string& fact, std::string_view value) {
        fact = value.empty() ? fact : std::string(value);
    };
    m_hasChanged = true;
    m_launch.started = m_launch.started ? m_launch.started : environment.started;
    std::string_view python = environment.python;
    skipPrefix(python, "CPython ");
    set(m_launch.python, python);
    set(m_launch.host, environment.host);
    set(m_launch.remote, environment.remote);
    set(m_launch.commit, environment.commit);
    set(m_launch.slurmJob, environment.slurmJob);
    // A notebook or a prompt has `<python with no main file>` for its program.
    std::string_view program = environment.program;
    if (program.empty() || program.starts_with('<'))
        return;
    m_hasEnvironment = true;
    m_launch.cwd = folderLeadingTo(environment.program, environment.pathFromCwd);
    if (!m_launch.commit.empty())
        m_launch.repository = folderLeadingTo(environment.program, environment.pathInRepository);
    m_launch.isCommandPartial = program.ends_with(".ipynb");
    m_launch.command = {environment.executable.empty() ? "python" : environment.executable};
    if (skipPrefix(program, "-m "))
        m_launch.command.emplace_back("-m");
    m_launch.command.emplace_back(m_launch.cwd.empty() ? program : std::string_view(environment.pathFromCwd));
    m_launch.command.insert(m_launch.command.end(), environment.arguments.begin(), environment.arguments.end());
}

void WandbLaunch::readFiles(std::string_view files)
{
    forEachField(files, 1, [&](std::string_view file) {
        m_hasChanged =
            m_hasChanged || isOneOf(bytesOf(file, 1), {wandbPatchName, wandbPackagesName, wandbMetadataName});
    });
}

void WandbLaunch::readExit(std::string_view exit)
{
    m_hasChanged = true;
    if (const auto runtime = static_cast<double>(integerOf(exit, 2)); runtime > 0 && m_launch.started)
        m_launch.ended = std::max(*m_launch.started, m_runtimeOrigin.value_or(*m_launch.started) + runtime);
}

void WandbLaunch::noteRuntime(double time, double runtime)
{
    if (!m_runtimeOrigin && std::isfinite(time - runtime))
        m_runtimeOrigin = time - runtime;
}

void WandbLaunch::publish(const Storage& storage, const std::string& folder, RunDetails& details)
{
    const std::string files = joinPath(folder, "files");
    for (const FolderEntry& entry : storage.listNames(files).value_or(std::vector<FolderEntry>())) {
        if (entry.name == wandbPatchName) {
            m_launch.patchFile = joinPath("files", entry.name);
            m_launch.dirty = true;
        } else if (entry.name == wandbPackagesName) {
            m_launch.packagesFile = joinPath("files", entry.name);
        } else if (entry.name == wandbMetadataName && !m_hasEnvironment) {
            if (const auto file = readWholeFile(storage, joinPath(files, entry.name), limits::configBytes))
                readMetadata(parseJson(file->bytes).value_or(Json()));
        }
    }
    m_hasChanged = false;
    if (m_launch == Provenance())
        return;
    m_launch.folder = folder;
    details.launches = {sharedLaunch(m_launch)};
}

} // namespace stepwatch
