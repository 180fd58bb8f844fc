#include "stepwatch/record/provenance/patch_builder.h"

#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/record/provenance/bounds.h"
#include "stepwatch/record/provenance/source_files.h"
#include "stepwatch/storage/storage.h"

#include <fmt/format.h>

#include <sys/stat.h>

namespace stepwatch {
namespace {

constexpr std::string_view noFinalNewline = "\n\\ No newline at end of file\n";
constexpr const char* credentialsNote = "Files that hold credentials are not in the patch";
constexpr const char* tooLargeNote = "Binary and large files are not in the patch";
constexpr const char* patchFullNote = "The patch is full, and lacks";

/// Cuts a text into lines, which keep their newlines.
std::vector<std::string_view> linesWithEnds(std::string_view text)
{
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
        text.remove_prefix(lines.back().size());
    }
    return lines;
}

void appendPatchLine(std::string& out, char sign, std::string_view line)
{
    out.append(1, sign).append(line).append(line.ends_with('\n') ? "" : noFinalNewline);
}

std::string redactedFile(std::string_view path, std::string_view text)
{
    const bool isProgram = sourceKindOf(path) == SourceKind::Program || path.ends_with(".ipynb");
    return redactedSource(text, isProgram ? Literals::Quoted : Literals::Bare);
}

/// Spells a path with the escapes that git uses between quotes.
std::string escapedForGit(std::string_view path)
{
    std::string escaped;
    for (const char c : path) {
        if (c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' ')
            escaped += fmt::format("\\{:03o}", static_cast<int>(c));
        else
            escaped += c;
    }
    return escaped;
}

std::string nameInPatch(std::string_view prefix, std::string_view escaped)
{
    return fmt::format("{0}{1}{2}{0}", contains(escaped, "\\") ? "\"" : "", prefix, escaped);
}

std::string newFileSection(std::string_view escaped, bool isExecutable, std::string_view text)
{
    const std::string name = nameInPatch("b/", escaped);
    std::string section = fmt::format("diff --git {} {}\nnew file mode {}\n", nameInPatch("a/", escaped), name,
                                      isExecutable ? "100755" : "100644");
    const std::vector<std::string_view> lines = linesWithEnds(text);
    if (!lines.empty())
        section += fmt::format("--- /dev/null\n+++ {}{}\n@@ -0,0 +1,{} @@\n", name, contains(name, " ") ? "\t" : "",
                               lines.size());
    for (const std::string_view line : lines)
        appendPatchLine(section, '+', line);
    return section;
}

/// The escaped path in a section's first line, `diff --git a/PATH b/PATH`.
std::string_view pathOfSection(std::string_view section)
{
    std::string_view names = section.substr(0, section.find('\n'));
    skipPrefix(names, "diff --git ");
    names = names.substr(0, names.size() / 2);
    if (skipPrefix(names, "\"") && !names.empty())
        names.remove_suffix(1);
    skipPrefix(names, "a/");
    return names;
}

/// Both versions of a file, line by line, with the secrets of each found.
class RedactedChange {
public:
    RedactedChange(std::string_view path, std::string_view wholeFileHunk)
    {
        for (const std::string_view line : linesWithEnds(wholeFileHunk)) {
            if (line.starts_with('\\') && !m_lines.empty())
                m_lines.back().text.remove_suffix(1);
            else if (contains(" +-", line.substr(0, 1)))
                m_lines.push_back({line.front(), line.substr(1)});
        }
        redactSide(path, '-', m_oldText);
        redactSide(path, '+', m_newText);
    }

    RedactedChange(const RedactedChange&) = delete;
    RedactedChange& operator=(const RedactedChange&) = delete;

    const std::string& newText() const { return m_newText; }

    bool addsSecret() const
    {
        return std::ranges::any_of(m_lines, [](const Line& line) { return line.sign == '+' && line.hasSecret; });
    }

    /// Returns nullopt if `git apply` would need a line that has a secret. It takes a hunk with no context before it,
    /// but one with none after it only at the end of the file.
    std::optional<std::string> hunks() const
    {
        constexpr std::size_t context = 3;
        const auto isChange = [&](std::size_t i) { return m_lines[i].sign != ' '; };
        const auto mayShow = [&](std::size_t i) { return m_lines[i].sign == '+' || !m_lines[i].hasSecret; };
        std::string out;
        std::size_t done = 0;
        std::size_t oldLines = 0;
        std::size_t newLines = 0;
        for (std::size_t change = 0; change < m_lines.size(); change = std::max(change + 1, done)) {
            if (!isChange(change))
                continue;
            std::size_t first = change;
            while (first > done && change - first < context && mayShow(first - 1))
                --first;
            std::size_t last = change;
            std::size_t end = change;
            for (; end < m_lines.size() && end <= last + 2 * context + 1 && mayShow(end); ++end)
                last = isChange(end) ? end : last;
            if (end < m_lines.size() && !mayShow(end) && (isChange(end) || end == last + 1))
                return std::nullopt;
            end = std::min(end, last + 1 + context);
            const std::size_t oldStart = oldLines += first - done;
            const std::size_t newStart = newLines += first - done;
            std::string body;
            for (done = first; done < end; ++done) {
                appendPatchLine(body, m_lines[done].sign, m_lines[done].text);
                oldLines += m_lines[done].sign == '+' ? 0 : 1;
                newLines += m_lines[done].sign == '-' ? 0 : 1;
            }
            // Git takes a hunk at line 1 to start the file, even one that only adds lines after it.
            if (oldStart == 1 && oldLines == 1)
                return std::nullopt;
            out += fmt::format("@@ -{} +{} @@\n{}", range(oldStart, oldLines), range(newStart, newLines), body);
        }
        return out;
    }

private:
    struct Line {
        char sign;
        std::string_view text;
        bool hasSecret = false;
    };

    static std::string range(std::size_t start, std::size_t end)
    {
        return fmt::format("{},{}", start + (end > start ? 1 : 0), end - start);
    }

    /// A version is redacted whole, since a private key spans lines.
    void redactSide(std::string_view path, char sign, std::string& text)
    {
        const auto belongs = [&](const Line& line) { return line.sign == ' ' || line.sign == sign; };
        for (const Line& line : m_lines)
            text += belongs(line) ? line.text : "";
        text = redactedFile(path, text);
        const std::vector<std::string_view> redacted = linesWithEnds(text);
        std::size_t next = 0;
        for (Line& line : m_lines) {
            if (!belongs(line))
                continue;
            const std::string_view safe = next < redacted.size() ? redacted[next++] : "";
            line.hasSecret = line.hasSecret || safe != line.text;
            line.text = safe;
        }
    }

    std::vector<Line> m_lines;
    std::string m_oldText;
    std::string m_newText;
};

} // namespace

void PatchBuilder::addDiff(std::string_view diff)
{
    std::vector<std::string_view> sections;
    while (!diff.empty()) {
        sections.push_back(diff.substr(0, std::min(diff.find("\ndiff --git "), diff.size() - 1) + 1));
        diff.remove_prefix(sections.back().size());
    }
    // Code comes first, so that changed data cannot crowd it out.
    std::ranges::stable_partition(
        sections, [](std::string_view section) { return sourceKindOf(pathOfSection(section)) != SourceKind::None; });
    for (const std::string_view section : sections)
        addChangedFile(pathOfSection(section), section);
}

void PatchBuilder::addChangedFile(std::string_view path, std::string_view section)
{
    m_hasChanges = true;
    const std::string_view header = section.substr(0, std::min(section.find("\n@@ "), section.size() - 1) + 1);
    if (holdsCredentials(path))
        return note(credentialsNote, path);
    if (contains(header, "\nBinary files ") || section.size() > 4 * provenance_bounds::trackedFileBytes)
        return note(tooLargeNote, path);
    if (contains(section, "\n+Subproject commit ") && section.ends_with("-dirty\n"))
        return note("Changes inside submodules are not in the patch", path);
    if (m_notes.contains(patchFullNote) && sourceKindOf(path) == SourceKind::None)
        return note(patchFullNote, path);

    const RedactedChange change(path, section.substr(header.size()));
    if (const std::optional<std::string> hunks = change.hunks()) {
        std::string text;
        // The checksum of the file as it was would let someone guess a short password.
        for (const std::string_view line : linesWithEnds(header))
            text += line.starts_with("index ") && change.addsSecret() ? "" : line;
        return append(path, text + *hunks, change.addsSecret());
    }
    const std::string aside = std::string(path) + ".committed";
    std::string text =
        fmt::format("diff --git {} {}\nsimilarity index 100%\nrename from {}\nrename to {}\n", nameInPatch("a/", path),
                    nameInPatch("b/", aside), nameInPatch("", path), nameInPatch("", aside));
    if (!contains(header, "\ndeleted file mode "))
        text += newFileSection(path, contains(header, " 100755\n") && !contains(header, "\nnew mode 100644\n"),
                               change.newText());
    append(path, text, true);
    note("To leave a committed secret out, the patch keeps the old text as NAME.committed, for", path);
}

void PatchBuilder::addNewFile(const std::string& folder, std::string_view path)
{
    struct stat status {};

    const std::string place = joinPath(folder, path);
    if (::lstat(place.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
        return;
    if (holdsCredentials(path))
        return note(credentialsNote, path);
    m_hasChanges = true;
    if (++m_newFiles > provenance_bounds::untrackedFiles)
        return note(patchFullNote, path);
    if (std::cmp_greater(status.st_size, provenance_bounds::untrackedFileBytes))
        return note(tooLargeNote, path);
    const Result<FileBytes> file = readWholeFile(Storage::local(), place, provenance_bounds::untrackedFileBytes);
    if (!file)
        return note("Files that cannot be read are not in the patch", path);
    if (file->bytes.find('\0') != std::string::npos)
        return note(tooLargeNote, path);
    const std::string text = redactedFile(path, file->bytes);
    append(path, newFileSection(escapedForGit(path), (status.st_mode & S_IXUSR) != 0, text), text != file->bytes);
}

void PatchBuilder::append(std::string_view path, std::string_view text, bool isRedacted)
{
    if (m_patch.size() + text.size() > provenance_bounds::patchBytes)
        return note(patchFullNote, path);
    m_patch += text;
    if (isRedacted)
        note("Secrets were redacted from the patch, in", path);
}

void PatchBuilder::note(const std::string& sentence, std::string_view path)
{
    m_notes[sentence].emplace_back(path);
}

void PatchBuilder::fill(Finding& finding) const
{
    constexpr std::size_t mostNamed = 5;
    finding.file = m_patch;
    for (const auto& [sentence, paths] : m_notes) {
        const std::size_t named = std::min(paths.size(), mostNamed);
        finding.leftOut.push_back(
            fmt::format("{}: {}{}.", sentence, joined(std::span(paths).first(named), ", "),
                        named < paths.size() ? fmt::format(" and {} more", paths.size() - named) : ""));
    }
}

} // namespace stepwatch
