#include "stepwatch/record/provenance/python_finder.h"

#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/record/provenance/bounds.h"
#include "stepwatch/storage/storage.h"

#include <array>

namespace stepwatch {
namespace {

std::string pathFrom(const std::string& cwd, std::string_view path)
{
    return path.starts_with('/') ? std::string(path) : joinPath(cwd, path);
}

bool isPlainFile(const std::string& path)
{
    return Storage::local().stat(path).value_or(FileInfo()).kind == FileKind::File;
}

std::string firstBytesOf(const std::string& path)
{
    std::array<char, 4 * limits::kibibyte> buffer{};
    return {buffer.data(), Storage::local().read(path, 0, buffer).value_or(BytesRead()).count};
}

bool namesPython(std::string_view program)
{
    std::string_view name = fileNameOf(program);
    return (skipPrefix(name, "python") || skipPrefix(name, "pypy")) &&
           name.find_first_not_of("0123456789.t") == std::string_view::npos;
}

/// The words after `#!` in the first line of a program, which is looked for as a shell does.
std::vector<std::string> shebangOf(const std::string& program, const std::string& cwd)
{
    const char* const path = std::getenv("PATH");
    std::string file = contains(program, "/") ? pathFrom(cwd, program) : "";
    for (const std::string_view folder : split(path == nullptr ? "" : path, ':')) {
        if (file.empty() && isPlainFile(joinPath(pathFrom(cwd, folder), program)))
            file = joinPath(pathFrom(cwd, folder), program);
    }
    const std::string head = firstBytesOf(file);
    // Where the interpreter's path may be too long for that line, pip and conda have a shell start it.
    if (std::string_view rest = head; skipPrefix(rest, "#!/bin/sh\n'''exec' ")) {
        const char end = skipPrefix(rest, "\"") ? '"' : skipPrefix(rest, "'") ? '\'' : ' ';
        return {std::string(rest.substr(0, rest.find(end)))};
    }
    std::string_view line = std::string_view(head).substr(0, head.find('\n'));
    std::vector<std::string> words;
    for (const std::string_view word : split(skipPrefix(line, "#!") ? trimmed(line) : "", ' ')) {
        if (!word.empty() && fileNameOf(word) != "env" && (word != "-S" || !words.empty()))
            words.emplace_back(word);
    }
    return words;
}

/// The interpreter that runs the program, with those of its flags that change its path; empty if that is not Python.
std::vector<std::string> interpreterOf(const LaunchFacts& facts)
{
    std::vector<std::string> words = facts.program;
    if (!words.empty() && !namesPython(words.front()))
        words = shebangOf(words.front(), facts.cwd);
    if (words.empty() || !namesPython(words.front()))
        return {};
    std::vector<std::string> interpreter{words.front()};
    for (std::size_t i = 1; i < words.size() && words[i].starts_with('-'); ++i) {
        if (words[i].size() > 1 && words[i].find_first_not_of("IESsPuBO", 1) == std::string::npos)
            interpreter.push_back(words[i]);
    }
    return interpreter;
}

std::string metadataField(std::string_view metadata, std::string_view prefix)
{
    for (std::string_view line : split(metadata, '\n')) {
        if (skipPrefix(line, prefix))
            return std::string(trimmed(line));
    }
    return {};
}

/// Lists `name==version` in the order of the names. Of two packages with one name, Python imports the first.
void listPackages(const std::vector<std::string>& path, const LaunchFacts& facts, Finding& finding)
{
    std::map<std::string, std::string> lines;
    for (const std::string& item : path) {
        const std::string folder = pathFrom(facts.cwd, item);
        for (const FolderEntry& entry : Storage::local().listNames(folder).value_or(std::vector<FolderEntry>())) {
            const bool isWheel = entry.name.ends_with(".dist-info");
            if (!isWheel && !entry.name.ends_with(".egg-info") && entry.name != "EGG-INFO")
                continue;
            const std::string place = joinPath(folder, entry.name);
            const std::string metadata =
                firstBytesOf(entry.kind == FileKind::File ? place : joinPath(place, isWheel ? "METADATA" : "PKG-INFO"));
            const std::string name = metadataField(metadata, "Name:");
            const std::string version = metadataField(metadata, "Version:");
            std::string key = lowerCase(name);
            std::ranges::replace_if(
                key, [](char c) { return c == '_' || c == '.'; }, '-');
            if (!name.empty() && !version.empty() && lines.size() < provenance_bounds::packages)
                lines.try_emplace(key, (name + "==" + version).substr(0, 256));
        }
    }
    for (const auto& [key, line] : lines)
        finding.file += redactedText(line) + "\n";
    if (lines.size() == provenance_bounds::packages)
        finding.leftOut.emplace_back("There are too many packages, so only some are listed.");
}

} // namespace

std::string findScript(const LaunchFacts& facts)
{
    const std::vector<std::string>& words = facts.program;
    if (!facts.python.empty() || words.empty())
        return facts.script;
    std::vector<std::string> candidates;
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (isOneOf(extensionOf(words[i]), {"py", "sh", "bash", "jl", "r", "lua"}))
            candidates.push_back(words[i]);
        if (i > 0 && isOneOf(words[i - 1], {"-m", "--module"})) {
            std::string module = words[i];
            std::ranges::replace(module, '.', '/');
            candidates.insert(candidates.end(), {module + ".py", module + "/__main__.py"});
        }
    }
    if (contains(words.front(), "/") && !namesPython(words.front()))
        candidates.push_back(words.front());
    for (const std::string& candidate : candidates) {
        if (std::string path = pathFrom(facts.cwd, candidate); isPlainFile(path))
            return path;
    }
    return {};
}

Finding findPackages(const LaunchFacts& facts, const QueryRunner& runner)
{
    Finding finding;
    if (!facts.python.empty()) {
        finding.fields["python"] = facts.python;
        listPackages(facts.pythonPath, facts, finding);
        return finding;
    }
    std::vector<std::string> words = interpreterOf(facts);
    if (words.empty())
        return finding;
    // The null characters set the answer apart from whatever a start-up hook prints.
    words.insert(
        words.end(),
        {"-B", "-c", R"(import sys; sys.stdout.write("\0".join(["", sys.version.split()[0]] + sys.path + [""])))"});
    const Result<QueryRunner::Answer> answer = runner.run(words);
    const std::vector<std::string_view> parts = split(answer ? std::string_view(answer->output) : "", '\0');
    if (parts.size() < 3) {
        finding.leftOut.push_back("The packages are missing: " +
                                  (answer ? words.front() + " did not give its path" : answer.error().message) + ".");
        return finding;
    }
    finding.fields["python"] = parts[1].substr(0, 64);
    std::vector<std::string> path(parts.begin() + 2, parts.end() - 1);
    // Where `-c` puts the working folder, a script puts its own.
    if (!path.empty() && path.front().empty() && std::ranges::find(facts.program, "-m") == facts.program.end())
        path.front() = folderOf(findScript(facts));
    listPackages(path, facts, finding);
    return finding;
}

} // namespace stepwatch
