#include "stepwatch/analysis/launches/patches.h"
#include "stepwatch/base/text/text.h"

#include <fmt/format.h>

#include <map>
#include <set>
#include <utility>

namespace stepwatch {
namespace {

/// A line's index in the table of all lines. A line of the commit has the same index in both work trees.
using LineId = std::uint32_t;

/// A file as far as patches show it. Its lines may go on past its real end, with lines that stay unknown.
struct PatchedFile {
    std::string origin; ///< Its path in the commit; empty if the commit lacks it.
    std::vector<LineId> lines = {};
    bool exists = true;
    bool isBinary = false;
    std::string_view mode = {};
    std::string_view blob = {};
};

using PatchedTree = std::map<std::string, PatchedFile>;

/// The shortest edit from `a` to `b`, by Myers' algorithm: a space, `-` or `+` for each line. If that would be very
/// long, it replaces the whole of `a`.
std::string editScript(std::span<const std::string_view> a, std::span<const std::string_view> b)
{
    constexpr std::ptrdiff_t mostEdits = 2000;
    const std::ptrdiff_t n = std::ssize(a);
    const std::ptrdiff_t m = std::ssize(b);
    // `reach[d][i]` is how far into `a` a path gets with `d` edits, of which `i` are deletions.
    std::vector<std::vector<std::ptrdiff_t>> reach;
    const auto isInsertion = [&](std::ptrdiff_t d, std::ptrdiff_t i) {
        return i == 0 || (i != d && reach[d - 1][i - 1] < reach[d - 1][i]);
    };
    const auto startOfMatches = [&](std::ptrdiff_t d, std::ptrdiff_t i) {
        return d == 0 ? 0 : isInsertion(d, i) ? reach[d - 1][i] : reach[d - 1][i - 1] + 1;
    };
    const auto scriptTo = [&](std::ptrdiff_t d, std::ptrdiff_t i) {
        std::string script;
        for (; d > 0; --d) {
            script.append(reach[d][i] - startOfMatches(d, i), ' ') += isInsertion(d, i) ? '+' : '-';
            i -= script.back() == '-' ? 1 : 0;
        }
        script.append(reach[0][0], ' ');
        return std::string(script.rbegin(), script.rend());
    };
    for (std::ptrdiff_t d = 0; d <= mostEdits && n > 0 && m > 0; ++d) {
        reach.emplace_back(d + 1);
        for (std::ptrdiff_t i = 0; i <= d; ++i) {
            std::ptrdiff_t x = startOfMatches(d, i);
            std::ptrdiff_t y = x - (2 * i - d);
            for (; x < n && y < m && a[x] == b[y]; ++y)
                ++x;
            reach[d][i] = x;
            if (x == n && y == m)
                return scriptTo(d, i);
        }
    }
    return std::string(a.size(), '-') + std::string(b.size(), '+');
}

/// Appends the hunks that turn `a` into `b`, which follow that many lines of their files.
void appendHunks(std::span<const std::string_view> a, std::span<const std::string_view> b, std::size_t beforeA,
                 std::size_t beforeB, std::string& out)
{
    constexpr std::size_t context = 3;
    const std::string script = editScript(a, b);
    std::size_t x = 0;
    std::size_t y = 0;
    for (std::size_t at = 0, first = 0; (first = script.find_first_not_of(' ', at)) != std::string::npos;) {
        const std::size_t begin = std::max(at, first - std::min(first, context));
        const std::size_t calm = script.find(std::string(2 * context + 1, ' '), first);
        const std::size_t end = std::min(script.size(), script.find_last_not_of(' ', calm) + 1 + context);
        x += begin - at;
        y += begin - at;
        const std::size_t firstX = x;
        const std::size_t firstY = y;
        std::string body;
        for (at = begin; at < end; ++at) {
            (body += script[at]).append(script[at] == '+' ? b[y] : a[x]) += '\n';
            x += script[at] == '+' ? 0 : 1;
            y += script[at] == '-' ? 0 : 1;
        }
        out += fmt::format("@@ -{},{} +{},{} @@\n{}", beforeA + firstX + (x > firstX ? 1 : 0), x - firstX,
                           beforeB + firstY + (y > firstY ? 1 : 0), y - firstY, body);
    }
}

std::string quotedGitPath(const std::string& path)
{
    std::string escaped;
    for (const char c : path) {
        const bool isPlain = static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\';
        escaped += isPlain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<int>(c));
    }
    return escaped == path ? path : '"' + escaped + '"';
}

bool isMovedAside(const FilePatch& part)
{
    return part.newPath == part.oldPath + ".committed";
}

/// Applies patches to a commit of which only the lines that they show are known.
class PatchComposer {
public:
    /// `length` is enough lines for every hunk on the file.
    void addToCommit(const std::string& path, std::size_t length, PatchedTree& commit)
    {
        PatchedFile& file = commit[path] = {path};
        for (std::size_t line = 0; line < length; ++line)
            file.lines.push_back(addLine({}));
    }

    /// `added` is a patch that adds the whole file.
    void addToCommit(const FilePatch& added, PatchedTree& commit)
    {
        PatchedFile& file = commit[added.newPath] = {added.newPath};
        if (applyHunks(added.hunks, file.lines))
            m_wholeFiles.insert(added.newPath);
    }

    /// Unknown lines can only be matched with themselves.
    bool canCompare(const PatchedFile& a, const PatchedFile& b) const
    {
        return a.origin == b.origin || (m_wholeFiles.contains(a.origin) && m_wholeFiles.contains(b.origin));
    }

    /// Returns false if the patch does not fit.
    bool apply(const std::vector<FilePatch>& patch, PatchedTree& tree)
    {
        PatchedTree changed;
        for (const FilePatch& part : patch) {
            PatchedFile file = part.isNew ? PatchedFile() : tree[part.oldPath];
            if (!file.origin.empty() && file.mode.empty() && !part.oldMode.empty())
                m_commitModes[file.origin] = part.oldMode;
            if (!file.origin.empty() && file.blob.empty() && !part.oldBlob.empty())
                m_commitBlobs[file.origin] = part.oldBlob;
            if (!applyHunks(part.hunks, file.lines))
                return false;
            file.isBinary = file.isBinary || part.isBinary;
            file.mode = part.newMode.empty() ? file.mode : part.newMode;
            file.blob = part.newBlob.empty() ? file.blob : part.newBlob;
            if (!part.isNew && !part.isCopy)
                changed.try_emplace(part.oldPath, PatchedFile{.exists = false});
            if (part.isDeleted)
                m_wholeFiles.insert(file.origin);
            else if (!isMovedAside(part))
                changed[part.newPath] = std::move(file);
        }
        changed.merge(tree);
        tree = std::move(changed);
        return true;
    }

    std::string difference(const std::string& pathA, const PatchedFile& a, const std::string& pathB,
                           const PatchedFile& b)
    {
        const std::string nameA = quotedGitPath("a/" + pathA);
        const std::string nameB = quotedGitPath("b/" + pathB);
        const std::string_view modeA = a.mode.empty() ? m_commitModes[a.origin] : a.mode;
        const std::string_view modeB = b.mode.empty() ? m_commitModes[b.origin] : b.mode;
        std::string out;
        if (a.exists != b.exists) {
            const std::string_view mode = a.exists ? modeA : modeB;
            out += fmt::format("{} file mode {}\n", a.exists ? "deleted" : "new", mode.empty() ? "100644" : mode);
        } else if (modeA != modeB && !modeA.empty() && !modeB.empty()) {
            out += fmt::format("old mode {}\nnew mode {}\n", modeA, modeB);
        }
        if (pathA != pathB)
            out += fmt::format("rename from {}\nrename to {}\n", quotedGitPath(pathA), quotedGitPath(pathB));
        if (a.isBinary || b.isBinary) {
            if ((a.blob.empty() ? m_commitBlobs[a.origin] : a.blob) !=
                (b.blob.empty() ? m_commitBlobs[b.origin] : b.blob))
                out += fmt::format("Binary files {} and {} differ\n", nameA, nameB);
        } else if (const std::string hunks = hunksBetween(a.lines, b.lines); !hunks.empty()) {
            out += fmt::format("--- {}\n+++ {}\n{}", a.exists ? nameA : "/dev/null", b.exists ? nameB : "/dev/null",
                               hunks);
        }
        return out.empty() ? out : fmt::format("diff --git {} {}\n{}", nameA, nameB, out);
    }

private:
    LineId addLine(std::string_view text)
    {
        m_texts.push_back(text);
        return static_cast<LineId>(m_texts.size() - 1);
    }

    bool isKnown(LineId line) const { return m_texts[line].data() != nullptr; }

    bool applyHunks(const std::vector<PatchHunk>& hunks, std::vector<LineId>& lines)
    {
        const std::vector<LineId> old = std::exchange(lines, {});
        std::size_t at = 0;
        for (const PatchHunk& hunk : hunks) {
            if (hunk.linesBefore < at || hunk.linesBefore > old.size())
                return false;
            for (; at < hunk.linesBefore; ++at)
                lines.push_back(old[at]);
            for (const std::string_view line : hunk.lines) {
                if (line[0] == '+') {
                    lines.push_back(addLine(line.substr(1)));
                    continue;
                }
                if (at == old.size())
                    return false;
                // Two patches may disagree on a line, since one of them has been redacted.
                if (!isKnown(old[at]))
                    m_texts[old[at]] = line.substr(1);
                if (line[0] == ' ')
                    lines.push_back(old[at]);
                ++at;
            }
        }
        lines.insert(lines.end(), old.begin() + static_cast<std::ptrdiff_t>(at), old.end());
        return true;
    }

    /// No patch has touched an unknown line, so both files have it. The stretches between such lines are compared.
    std::string hunksBetween(const std::vector<LineId>& a, const std::vector<LineId>& b) const
    {
        const auto knownFrom = [&](const std::vector<LineId>& lines, std::size_t at) {
            std::vector<std::string_view> texts;
            for (; at < lines.size() && isKnown(lines[at]); ++at)
                texts.push_back(m_texts[lines[at]]);
            return texts;
        };
        std::string hunks;
        for (std::size_t x = 0, y = 0; x < a.size() || y < b.size();) {
            const std::vector<std::string_view> textsA = knownFrom(a, x);
            const std::vector<std::string_view> textsB = knownFrom(b, y);
            if (textsA != textsB)
                appendHunks(textsA, textsB, std::min(x, a.size()), std::min(y, b.size()), hunks);
            x += textsA.size() + 1;
            y += textsB.size() + 1;
        }
        return hunks;
    }

    std::vector<std::string_view> m_texts;  ///< By LineId. That of an unknown line has no data.
    std::set<std::string> m_wholeFiles{""}; ///< The origins of the files whose every line is known.
    std::map<std::string, std::string_view> m_commitModes;
    std::map<std::string, std::string_view> m_commitBlobs;
};

/// For each file of the commit that a patch touches, a number of lines that is enough for all its hunks.
std::map<std::string, std::size_t> linesNeeded(const std::vector<FilePatch>& first,
                                               const std::vector<FilePatch>& between,
                                               const std::vector<FilePatch>& second, std::size_t most)
{
    std::map<std::string, std::size_t> lengths;
    std::map<std::string, std::string> origins; // Of the files that `between` adds or renames.
    for (const std::vector<FilePatch>* const patch : {&first, &between, &second}) {
        for (const FilePatch& part : *patch) {
            const auto moved = patch == &second ? origins.find(part.oldPath) : origins.end();
            const std::string origin = part.isNew ? "" : moved == origins.end() ? part.oldPath : moved->second;
            if (patch == &between)
                origins[part.newPath] = origin;
            std::size_t end = 0;
            for (const PatchHunk& hunk : part.hunks)
                end = std::max(end, std::min(hunk.linesBefore, most) + hunk.lines.size());
            if (!origin.empty())
                lengths[origin] += end;
        }
    }
    return lengths;
}

} // namespace

std::vector<std::string> filesReplacedWhole(const std::vector<FilePatch>& patch)
{
    std::vector<std::string> paths;
    for (const FilePatch& part : patch) {
        if (isMovedAside(part))
            paths.push_back(part.oldPath);
    }
    return paths;
}

Result<std::string> netPatch(const std::vector<FilePatch>& first, const std::vector<FilePatch>& between,
                             const std::vector<FilePatch>& second, const std::vector<FilePatch>& commitFiles)
{
    constexpr std::size_t mostLines = 4'000'000;
    PatchComposer composer;
    PatchedTree a;
    std::size_t lines = 0;
    for (const auto& [path, length] : linesNeeded(first, between, second, mostLines)) {
        lines += length;
        if (lines > mostLines)
            return failure("the changed files are past the limit of 4 million lines");
        composer.addToCommit(path, length, a);
    }
    for (const FilePatch& added : commitFiles)
        composer.addToCommit(added, a);
    PatchedTree b = a;
    if (!composer.apply(first, a) || !composer.apply(between, b) || !composer.apply(second, b))
        return failure("a stored patch does not fit its commit");

    std::set<std::string> paths;
    for (PatchedTree* const tree : {&a, &b}) {
        std::erase_if(*tree, [](const auto& entry) { return !entry.second.exists; });
        for (const auto& [path, file] : *tree)
            paths.insert(path);
    }
    std::map<std::string, std::string> addedByOrigin;
    for (const auto& [path, file] : b) {
        if (!file.origin.empty() && !a.contains(path))
            addedByOrigin.emplace(file.origin, path);
    }
    std::map<std::string, std::string> renamed;
    for (const auto& [path, file] : a) {
        if (!b.contains(path) && addedByOrigin.contains(file.origin))
            paths.erase(renamed[path] = addedByOrigin.extract(file.origin).mapped());
    }
    const PatchedFile absent{.exists = false};
    std::string patch;
    for (const std::string& path : paths) {
        const std::string& later = renamed.contains(path) ? renamed[path] : path;
        if (a.contains(path) && b.contains(later) && !composer.canCompare(a[path], b[later]))
            return failure("only one patch has the whole of " + excerpt(path) + ", and its commit is not at hand");
        patch += composer.difference(path, a.contains(path) ? a[path] : absent, later,
                                     b.contains(later) ? b[later] : absent);
    }
    return patch;
}

} // namespace stepwatch
