#include "stepwatch/analysis/launches/patches.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

/// Git puts a path with unusual characters in quotes, with C's escapes.
std::string unquotedGitPath(std::string_view text)
{
    if (text.size() < 2 || !skipPrefix(text, "\""))
        return std::string(text);
    std::string path;
    for (std::size_t at = 0; at + 1 < text.size(); ++at) {
        if (text[at] != '\\') {
            path += text[at];
        } else if (isDigit(text[++at]) && at + 2 < text.size()) {
            path += static_cast<char>((text[at] - '0') * 64 + (text[at + 1] - '0') * 8 + (text[at + 2] - '0'));
            at += 2;
        } else {
            const std::size_t letter = std::string_view("abtnvfr").find(text[at]);
            path += letter == std::string_view::npos ? text[at] : static_cast<char>('\a' + letter);
        }
    }
    return path;
}

/// The path in `a/PATH b/PATH`. A user's settings may change the two prefixes, or drop them.
std::string pathInDiffLine(std::string_view paths)
{
    const std::string first = unquotedGitPath(paths.substr(0, paths.size() / 2));
    const bool hasPrefix = !paths.ends_with(paths.substr(0, paths.size() / 2));
    return hasPrefix ? first.substr(first.find('/') + 1) : first;
}

void readPatchHeader(std::string_view line, FilePatch& file)
{
    file.isNew = file.isNew || line.starts_with("new file mode ");
    file.isDeleted = file.isDeleted || line.starts_with("deleted file mode ");
    file.isCopy = file.isCopy || line.starts_with("copy from ");
    file.isBinary = file.isBinary || line.starts_with("Binary files ") || line == "GIT binary patch";
    if (skipPrefix(line, "rename from ") || skipPrefix(line, "copy from ")) {
        file.oldPath = unquotedGitPath(line);
    } else if (skipPrefix(line, "rename to ") || skipPrefix(line, "copy to ")) {
        file.newPath = unquotedGitPath(line);
    } else if (skipPrefix(line, "old mode ") || skipPrefix(line, "deleted file mode ")) {
        file.oldMode = line;
    } else if (skipPrefix(line, "new mode ") || skipPrefix(line, "new file mode ")) {
        file.newMode = line;
    } else if (skipPrefix(line, "index ") && contains(line, "..")) {
        file.oldBlob = line.substr(0, 7);
        file.newBlob = line.substr(line.find("..") + 2, 7);
    }
}

struct HunkRange {
    std::int64_t start = -1;
    std::int64_t count = -1;

    /// Parses `-12,3` or `+12`. Whatever is malformed is negative.
    static HunkRange of(std::string_view text)
    {
        const std::vector<std::string_view> numbers = split(text.substr(text.empty() ? 0 : 1), ',');
        if (numbers.empty())
            return {};
        return {parseInteger(numbers[0]).value_or(-1), numbers.size() > 1 ? parseInteger(numbers[1]).value_or(-1) : 1};
    }
};

/// Reads the hunk whose heading is `lines[at]`, and leaves `at` on its last line. Returns nullopt if it is damaged.
std::optional<PatchHunk> readHunk(const std::vector<std::string_view>& lines, std::size_t& at)
{
    const std::vector<std::string_view> words = split(lines[at].substr(0, 100), ' ');
    HunkRange before = words.size() > 2 ? HunkRange::of(words[1]) : HunkRange();
    HunkRange after = words.size() > 2 ? HunkRange::of(words[2]) : HunkRange();
    if (before.count < 0 || after.count < 0 || before.start < (before.count > 0 ? 1 : 0))
        return std::nullopt;
    PatchHunk hunk{static_cast<std::size_t>(before.start - (before.count > 0 ? 1 : 0))};
    while (before.count > 0 || after.count > 0) {
        if (++at == lines.size())
            return std::nullopt;
        // An editor may have stripped the space from an empty line of context.
        std::string_view line = lines[at].empty() ? " " : lines[at];
        before.count -= line[0] == '+' ? 0 : 1;
        after.count -= line[0] == '-' ? 0 : 1;
        if (!contains(" +-", line.substr(0, 1)) || before.count < 0 || after.count < 0)
            return std::nullopt;
        if (!lines[at].empty() && at + 1 < lines.size() && lines[at + 1].starts_with('\\'))
            line = {line.data(), line.size() + 1 + lines[++at].size()};
        hunk.lines.push_back(line);
    }
    return hunk;
}

} // namespace

Result<std::vector<FilePatch>> parsePatch(std::string_view text)
{
    std::vector<FilePatch> files;
    const std::vector<std::string_view> lines =
        split(text.substr(0, text.size() - (text.ends_with('\n') ? 1 : 0)), '\n');
    for (std::size_t at = 0; at < lines.size(); ++at) {
        if (std::string_view line = lines[at]; skipPrefix(line, "diff --git ")) {
            const std::string path = pathInDiffLine(trimmed(line));
            files.push_back({path, path});
        } else if (!files.empty() && line.starts_with("@@ ")) {
            const std::size_t heading = at + 1;
            std::optional<PatchHunk> hunk = readHunk(lines, at);
            if (!hunk)
                return failure(fmt::format("line {}: the hunk is damaged or cut short", heading));
            files.back().hunks.push_back(std::move(*hunk));
        } else if (!files.empty()) {
            readPatchHeader(trimmed(line), files.back());
        }
    }
    if (files.empty() && !trimmed(text).empty())
        return failure("it is not a patch from git");
    return files;
}

} // namespace stepwatch
