#include "stepwatch/record/provenance/launch_facts.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/os/clock.h"
#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/record/provenance/bounds.h"

#include <nlohmann/json.hpp>

#include <array>
#include <cmath>
#include <filesystem>

#include <unistd.h>

namespace stepwatch {
namespace {

std::string variableOrEmpty(const char* name)
{
    const char* const value = std::getenv(name);
    return value == nullptr ? "" : value;
}

void layToldFactsOver(LaunchFacts& facts, const Json& told)
{
    const auto takeTime = [&](const char* key, double& time) {
        if (const std::optional<double> given = numberMember(told, key); given && *given > 0 && *given < 1e12)
            time = *given;
    };
    const auto takeText = [&](const char* key, std::string& text) {
        if (member(told, key).is_string())
            text = textMember(told, key);
    };
    const auto takeList = [&](const char* key, std::vector<std::string>& list) {
        const Json& given = member(told, key);
        if (given.is_array() && std::all_of(given.begin(), given.end(), std::mem_fn(&Json::is_string)))
            list = given.get<std::vector<std::string>>();
    };
    takeTime("started", facts.started);
    facts.codeTime = facts.started;
    takeTime("code_time", facts.codeTime);
    takeText("cwd", facts.cwd);
    takeText("script", facts.script);
    takeText("python", facts.python);
    takeList("command", facts.command);
    takeList("python_path", facts.pythonPath);
    takeList("code_folders", facts.codeFolders);
}

} // namespace

std::optional<LaunchFacts> LaunchFacts::startingNow(std::vector<std::string> command)
{
    const std::string told = variableOrEmpty(provenanceVariable);
    if (told == "off")
        return std::nullopt;
    std::array<char, 256> host{};
    ::gethostname(host.data(), host.size() - 1);
    std::error_code ignored;
    LaunchFacts facts{.started = std::round(Clock::system().wall() * 1e6) / 1e6,
                      .command = command,
                      .cwd = std::filesystem::current_path(ignored).string(),
                      .host = host.data(),
                      .slurmJob = variableOrEmpty("SLURM_JOB_ID")};
    facts.program = std::move(command);
    layToldFactsOver(facts, parseJson(told).value_or(Json()));
    return facts;
}

std::string LaunchFacts::forChildren(const std::string& folder) const
{
    std::vector<std::string> folders{absolutePath(folder)};
    folders.insert(folders.end(), codeFolders.begin(), codeFolders.end());
    return jsonText({{"started", started},
                     {"command", safeCommand()},
                     {"cwd", cwd},
                     {"code_time", codeTime},
                     {"code_folders", folders}},
                    JsonDialect::Strict);
}

std::vector<std::string> LaunchFacts::safeCommand() const
{
    std::vector<std::string> words;
    std::size_t bytes = 0;
    for (const std::string& word : redactedCommand(command)) {
        bytes += word.size() + 1;
        if (bytes > provenance_bounds::commandBytes) {
            words.emplace_back("...");
            break;
        }
        words.push_back(asUtf8(word));
    }
    return words;
}

} // namespace stepwatch
