#include "stepwatch/analysis/launches/launch_differences.h"

#include "stepwatch/analysis/launches/borrowed_repository.h"
#include "stepwatch/analysis/launches/launch_files.h"
#include "stepwatch/analysis/launches/launch_text.h"
#include "stepwatch/analysis/launches/patches.h"
#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/record/provenance/source_files.h"

#include <fmt/format.h>

#include <set>

namespace stepwatch {
namespace {

/// Redacts one file's part of a patch. The signs are set aside meanwhile, or they would count as parts of words.
std::string redactedFilePatch(std::string_view part)
{
    std::string signs;
    std::string code;
    for (const std::string_view line : split(part, '\n')) {
        const bool hasSign = !line.empty() && contains(" +-", line.substr(0, 1));
        signs += hasSign ? line.front() : '\0';
        code.append(asUtf8(line.substr(hasSign ? 1 : 0))) += '\n';
    }
    const bool isProgram = sourceKindOf(part.substr(0, part.find('\n'))) == SourceKind::Program;
    code = redactedSource(code, isProgram ? Literals::Quoted : Literals::Bare);
    const std::vector<std::string_view> lines = split(code, '\n');
    std::string text;
    for (std::size_t i = 0; i < std::min(signs.size(), lines.size()); ++i)
        text.append(i == 0 ? 0 : 1, '\n').append(signs[i] == '\0' ? 0 : 1, signs[i]).append(lines[i]);
    return text;
}

std::string redactedPatch(std::string_view patch)
{
    std::string text;
    while (!patch.empty()) {
        const std::size_t length = std::min(patch.find("\ndiff --git "), patch.size() - 1) + 1;
        text += redactedFilePatch(patch.substr(0, length));
        patch.remove_prefix(length);
    }
    return text;
}

std::vector<std::string> placesOfRepository(std::span<const NamedLaunch> pair)
{
    std::vector<std::string> folders{absolutePath(".")};
    for (const NamedLaunch& side : pair) {
        const Provenance& launch = *side.launch;
        folders.insert(folders.end(), {launch.repository, launch.cwd, side.runFolder});
        // MLflow names only the script.
        if (!launch.command.empty())
            folders.emplace_back(folderOf(launch.command.front()));
    }
    return folders;
}

Result<std::string> netPatchOf(std::span<const NamedLaunch> pair, std::span<const std::string> stored)
{
    const std::string& from = pair[0].launch->commit;
    const std::string& to = pair[1].launch->commit;
    std::vector<std::vector<FilePatch>> parsed;
    for (std::size_t side = 0; side < 2; ++side) {
        // Outside any repository, a patch adds the main script.
        if (pair[side].launch->commit.empty() && (stored[side].empty() || from != to))
            return failure(pair[side].name + " recorded no commit");
        Result<std::vector<FilePatch>> files = parsePatch(stored[side]);
        if (!files)
            return failure(files.error().prefixed(
                fmt::format("{}: {}: ", pair[side].name, excerpt(pair[side].launch->patchFile))));
        parsed.push_back(std::move(*files));
    }
    const std::vector<std::string> places = placesOfRepository(pair);
    std::vector<std::string> replaced;
    for (const std::vector<FilePatch>& patch : parsed)
        std::ranges::move(filesReplacedWhole(patch), std::back_inserter(replaced));
    const std::string whole = replaced.empty() ? "" : patchBetweenCommits({}, from, places, replaced).value_or("");
    const Result<std::string> committed = from == to ? std::string() : patchBetweenCommits(from, to, places);
    if (!committed)
        return failure(committed.error());
    return parsePatch(*committed).and_then([&](const std::vector<FilePatch>& between) {
        return netPatch(parsed[0], between, parsed[1], parsePatch(whole).value_or(std::vector<FilePatch>()));
    });
}

void compareCode(LaunchDifferences& result)
{
    const auto pair = std::span(result.launches).first(std::min<std::size_t>(2, result.launches.size()));
    if (std::ranges::all_of(pair, [](const NamedLaunch& side) {
            return side.launch->commit.empty() && side.launch->patchFile.empty();
        }))
        return;
    if (result.launches.size() > 2)
        result.notes.push_back(fmt::format("Only the code of {} and {} is compared.", pair[0].name, pair[1].name));
    std::vector<std::string> stored;
    bool areAllRead = true;
    for (const auto& [name, launch, folder] : pair) {
        const Result<std::string> patch = storedPatchOf(*launch);
        stored.push_back(patch.value_or(""));
        areAllRead = areAllRead && patch;
        if (!patch)
            result.notes.push_back(fmt::format("The patch of {} cannot be read: {}.", name, patch.error().message));
        else if (launch->patchFile.empty() && !launch->commit.empty() && launch->dirty.value_or(true))
            result.notes.push_back(name + (launch->dirty.has_value()
                                               ? " had uncommitted changes that were not stored."
                                               : " did not record whether it had uncommitted changes."));
        for (const std::string& sentence : launch->leftOut)
            result.notes.push_back(fmt::format("{}: {}", name, sentence));
    }
    if (pair.size() == 2 && areAllRead) {
        const Result<std::string> net = netPatchOf(pair, stored);
        if (net) {
            result.patch = redactedPatch(*net);
            return;
        }
        result.notes.push_back(fmt::format("The net difference is unknown: {}.", net.error().message));
    }
    for (std::size_t side = 0; side < pair.size(); ++side) {
        if (!stored[side].empty())
            result.storedPatches.emplace_back(pair[side].name, redactedPatch(stored[side]));
    }
}

void comparePackages(LaunchDifferences& result)
{
    constexpr std::size_t mostLists = 64;
    const std::size_t count = result.launches.size();
    const auto hasList = [](const NamedLaunch& side) { return !side.launch->packagesFile.empty(); };
    const bool readsLists = count > 1 && count <= mostLists && std::ranges::any_of(result.launches, hasList);
    if (count > mostLists && std::ranges::any_of(result.launches, hasList))
        result.notes.push_back(fmt::format("Packages are compared only for up to {} runs.", mostLists));
    std::vector<bool> isListed(count);
    for (std::size_t side = 0; side < count; ++side) {
        const auto& [name, launch, folder] = result.launches[side];
        std::map<std::string, std::string> versions;
        if (readsLists) {
            const auto read = launch->packagesFile.empty() ? failure("they were not recorded") : packagesOf(*launch);
            isListed[side] = read.has_value();
            if (read)
                versions = *read;
            else
                result.notes.push_back(fmt::format("The packages of {} are unknown: {}.", name, read.error().message));
        }
        if (!launch->python.empty())
            versions["python"] = launch->python;
        for (auto& [package, version] : versions)
            result.packages.try_emplace(package, count).first->second[side] = std::move(version);
    }
    for (auto& [package, versions] : result.packages) {
        for (std::size_t side = 0; side < count; ++side) {
            if (isListed[side] && !versions[side] && package != "python")
                versions[side] = "";
        }
    }
    std::erase_if(result.packages, [](const auto& entry) {
        std::set<std::optional<std::string>> distinct(entry.second.begin(), entry.second.end());
        distinct.erase(std::nullopt);
        return distinct.size() < 2;
    });
}

void addPatchLines(std::string_view patch, std::vector<DiffLine>& lines)
{
    using enum DiffLine::Kind;
    bool isInHunk = false;
    for (const std::string_view line : split(patch.substr(0, patch.size() - (patch.ends_with('\n') ? 1 : 0)), '\n')) {
        isInHunk = line.starts_with("@@") || (isInHunk && !line.starts_with("diff --git "));
        const DiffLine::Kind kind = line.starts_with("diff --git ")       ? Heading
                                    : !isInHunk || line.starts_with("@@") ? Note
                                    : line.starts_with('+')               ? Added
                                    : line.starts_with('-')               ? Removed
                                                                          : Plain;
        std::string text;
        for (const char c : line)
            text.append(c == '\t' ? 4 : 1, c == '\t' ? ' ' : c);
        lines.push_back({kind, withControlsSpelled(text)});
    }
}

} // namespace

std::vector<NamedLaunch> allLaunchesOf(std::span<const RunPtr> runs)
{
    std::vector<NamedLaunch> named;
    for (const RunPtr& run : runs) {
        const std::vector<ProvenancePtr>& launches = run->details->launches;
        for (std::size_t i = 0; i < launches.size(); ++i)
            named.push_back({launches.size() > 1 ? fmt::format("{}, launch {}", run->name, i + 1) : run->name,
                             launches[i], run->folder});
    }
    return named;
}

std::vector<NamedLaunch> comparedLaunchesOf(std::span<const RunPtr> runs)
{
    std::vector<NamedLaunch> named;
    if (runs.size() == 1) {
        named = allLaunchesOf(runs);
        named.erase(named.begin(), named.end() - std::min<std::ptrdiff_t>(2, std::ssize(named)));
        return named;
    }
    for (const RunPtr& run : runs) {
        const ProvenancePtr launch = latestLaunchOf(*run);
        named.push_back({run->name, launch ? launch : std::make_shared<const Provenance>(), run->folder});
    }
    return named;
}

std::vector<std::size_t> defaultPairOf(std::span<const RunPtr> runs)
{
    std::vector<std::size_t> pair;
    std::vector<std::optional<double>> starts;
    std::size_t count = 0;
    for (const RunPtr& run : runs) {
        count += run->details->launches.size();
        if (!run->details->launches.empty() && pair.size() < 2) {
            pair.push_back(count - 1);
            starts.push_back(run->details->launches.back()->started);
        }
    }
    if (pair.size() == 2 && starts[1] && starts[1] < starts[0])
        std::ranges::reverse(pair);
    if (pair.size() == 1 && count > 1)
        pair.insert(pair.begin(), count - 2);
    return pair;
}

LaunchDifferences LaunchDifferences::of(std::vector<NamedLaunch> launches)
{
    LaunchDifferences result{std::move(launches)};
    compareCode(result);
    comparePackages(result);
    return result;
}

std::vector<DiffLine> LaunchDifferences::codeLines() const
{
    using enum DiffLine::Kind;
    std::vector<DiffLine> lines;
    const bool hasCode =
        std::ranges::any_of(launches, [](const NamedLaunch& side) { return !side.launch->commit.empty(); });
    for (const auto& [name, launch, folder] : std::span(launches).first(hasCode ? launches.size() : 0))
        lines.push_back({Plain, printable(name + ": " + (launch->commit.empty() ? "no commit" : codeText(*launch)))});
    for (const std::string& note : notes)
        lines.push_back({Note, printable(note)});
    if (patch && patch->empty())
        lines.push_back({Plain, "The recorded code is the same."});
    else if (patch)
        addPatchLines(*patch, lines);
    for (const auto& [name, stored] : storedPatches) {
        lines.push_back({});
        lines.push_back({Heading, printable("The uncommitted changes of " + name + ":")});
        addPatchLines(stored, lines);
    }
    return lines;
}

std::vector<DiffLine> LaunchDifferences::allLines() const
{
    std::vector<DiffLine> lines = codeLines();
    if (lines.empty())
        lines.push_back({DiffLine::Kind::Note, "No code was recorded."});
    if (!packages.empty())
        lines.insert(lines.end(), {{}, {DiffLine::Kind::Heading, "Packages that differ:"}});
    for (const std::vector<std::string>& row : packageRows())
        lines.push_back({DiffLine::Kind::Plain, printable(row[0] + ": " + joined(std::span(row).subspan(1), " → "))});
    return lines;
}

std::vector<std::vector<std::string>> LaunchDifferences::packageRows() const
{
    std::vector<std::vector<std::string>> rows;
    for (const auto& [package, versions] : packages) {
        std::vector<std::string>& row = rows.emplace_back(1, package);
        for (const std::optional<std::string>& version : versions)
            row.push_back(!version ? "unknown" : version->empty() ? "absent" : *version);
    }
    return rows;
}

} // namespace stepwatch
