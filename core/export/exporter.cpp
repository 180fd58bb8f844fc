#include "stepwatch/export/exporter.h"

#include "stepwatch/base/os/atomic_file.h"
#include "stepwatch/base/text/glob.h"
#include "stepwatch/export/gzip_writer.h"
#include "stepwatch/storage/remote/address.h"
#include "stepwatch/storage/storage.h"

#include <fmt/format.h>

#include <filesystem>
#include <set>

namespace stepwatch {
namespace {

namespace fs = std::filesystem;

/// Hands each piece to a function, with the name of the file that it belongs to.
class CallbackStream : public ExportStream {
public:
    using Write = std::function<Result<void>(const std::string& file, std::string_view bytes)>;

    CallbackStream(Write write, ExportProgress onProgress)
        : m_write(std::move(write)), m_onProgress(std::move(onProgress))
    {}

    Result<void> run(const Selection& selection, const Layout& layout)
    {
        m_total = !m_onProgress ? 0 : layout.holdsMedia() ? selection.itemCount() : selection.pointCount();
        if (layout.write(selection, *this))
            flush();
        return m_outcome;
    }

    void setThreshold(std::size_t bytes) { m_threshold = bytes; }

    bool beginFile(const std::string& name) override
    {
        const bool goOn = flush();
        m_file = name;
        m_fileIsNew = true;
        return goOn;
    }

private:
    bool flush() override
    {
        if (m_outcome && (m_fileIsNew || !text.empty())) {
            m_fileIsNew = false;
            m_outcome = m_write(m_file, text);
        }
        text.clear();
        if (m_outcome && m_onProgress &&
            !m_onProgress(std::min(1.0, static_cast<double>(m_points) / static_cast<double>(m_total + 1))))
            m_outcome = failure("the export was cancelled");
        return m_outcome.has_value();
    }

    Write m_write;
    ExportProgress m_onProgress;
    std::string m_file;
    bool m_fileIsNew = false; ///< The file must be created even if it stays empty.
    std::size_t m_total = 0;
    Result<void> m_outcome;
};

/// A hidden folder that is filled first, and removed unless it has been moved into place.
class StagingFolder {
public:
    explicit StagingFolder(const std::string& target) : m_target(target), m_path(temporaryPathBeside(target)) {}

    StagingFolder(const StagingFolder&) = delete;
    StagingFolder& operator=(const StagingFolder&) = delete;

    ~StagingFolder()
    {
        m_open.reset();
        std::error_code ignored;
        fs::remove_all(m_path, ignored);
    }

    Result<void> write(const std::string& name, std::string_view bytes)
    {
        if (m_names.empty() || name != m_names.back()) {
            const std::string path = joinPath(m_path, name);
            auto file = closeFile().and_then([&] { return createFolders(std::string(folderOf(path))); }).and_then([&] {
                return AtomicFile::create(path);
            });
            if (!file)
                return failure(file.error());
            m_open.emplace(std::move(*file));
            m_names.push_back(name);
        }
        return m_open ? m_open->write(bytes) : Result<void>();
    }

    Result<void> moveIntoPlace()
    {
        if (auto closed = closeFile().and_then([&] { return createFolders(m_path); }); !closed)
            return closed;
        keepPermissions(m_path, m_target);
        if (::rename(m_path.c_str(), m_target.c_str()) == 0)
            return {};
        // The target folder is not empty. Files with other names are the user's, and are kept.
        std::set<std::string> folders;
        for (const std::string& name : m_names)
            folders.emplace(folderOf(name));
        for (const std::string& folder : folders) {
            if (auto created = createFolders(joinPath(m_target, folder)); !created)
                return created;
        }
        for (const std::string& name : m_names) {
            const std::string path = joinPath(m_target, name);
            keepPermissions(joinPath(m_path, name), path);
            if (::rename(joinPath(m_path, name).c_str(), path.c_str()) != 0)
                return failure(fmt::format("{}: cannot write: {}", path, systemErrorText()));
        }
        if (!m_names.empty() && isStepFile(m_names.front()))
            removeOlderStepFiles(folders);
        return {};
    }

private:
    static bool isStepFile(std::string_view name) { return globMatches("metrics_step*.json", fileNameOf(name)); }

    Result<void> closeFile()
    {
        Result<void> closed = m_open ? m_open->commit(Durability::Cached) : Result<void>();
        m_open.reset();
        return closed;
    }

    /// Removes the step files of an earlier export, which would be read as points of the new one. `folders` are
    /// relative to the target.
    void removeOlderStepFiles(const std::set<std::string>& folders) const
    {
        const std::set<std::string> fresh(m_names.begin(), m_names.end());
        for (const std::string& folder : folders) {
            for (const FolderEntry& entry :
                 Storage::local().listNames(joinPath(m_target, folder)).value_or(std::vector<FolderEntry>())) {
                if (const std::string name = joinPath(folder, entry.name); isStepFile(name) && !fresh.contains(name))
                    ::unlink(joinPath(m_target, name).c_str());
            }
        }
    }

    std::string m_target;
    std::string m_path;
    std::vector<std::string> m_names;
    std::optional<AtomicFile> m_open;
};

/// Step files are one source, whose path has `{step}` in place of the number.
bool isFileOf(const SourceFile& source, const std::string& resolvedPath)
{
    const Storage& storage = Storage::local();
    std::string pattern = escapeGlob(fileNameOf(source.path));
    const std::size_t field = pattern.find("{step}");
    if (field == std::string::npos)
        return storage.resolve(source.path) == resolvedPath;
    return storage.resolve(std::string(folderOf(source.path))) == folderOf(resolvedPath) &&
           globMatches(pattern.replace(field, 6, "[-0-9]*"), fileNameOf(resolvedPath));
}

/// An export must never replace what it was read from, even when forced.
Result<void> checkIsNoSource(const Selection& selection, const std::string& path, bool isFolder)
{
    const std::string target = Storage::local().resolve(path);
    for (const SelectedRun& selected : selection.runs) {
        const auto isTarget = [&](const SourceFile& source) {
            return isFileOf(source, target) ||
                   (isFolder && (Storage::local().resolve(selected.run->folder) + "/").starts_with(target + "/"));
        };
        if (std::ranges::any_of(*selected.run->sources, isTarget))
            return failure(
                fmt::format("{}: the run '{}' is read from there; export somewhere else", path, selected.run->name));
    }
    return {};
}

} // namespace

Result<void> exportToStream(const Selection& selection, const Layout& layout,
                            const std::function<Result<void>(std::string_view)>& write)
{
    return CallbackStream([&](const std::string&, std::string_view bytes) { return write(bytes); }, {})
        .run(selection, layout);
}

bool exportWouldOverwrite(const std::string& path)
{
    std::error_code ignored;
    return fs::is_regular_file(path, ignored) || (fs::is_directory(path, ignored) && !fs::is_empty(path, ignored));
}

Result<void> exportToPath(const Selection& selection, const Layout& layout, const std::string& path, bool overwrite,
                          const ExportProgress& onProgress)
{
    if (isUrl(path))
        return failure(path + ": an export goes to a path on this machine, not to an address");
    // Resolve links, so that the link's target is replaced and the link survives.
    const std::string target = Storage::local().resolve(absolutePath(path));
    const bool fillsFolder = layout.fillsFolder(selection.runs.size());
    if (auto named = checkOutputName(path, fillsFolder); !named)
        return named;
    const FileKind kind = Storage::local().stat(target).value_or(FileInfo{}).kind;
    if (kind != FileKind::Missing && kind != (fillsFolder ? FileKind::Folder : FileKind::File))
        return failure(fmt::format("{}: this export is a {}, and something else is there already", path,
                                   fillsFolder ? "folder" : "file"));
    if (!overwrite && exportWouldOverwrite(target))
        return failure(path + ": exists already; pass --force to overwrite it");
    if (auto checked = kind == FileKind::Missing ? createFolders(std::string(folderOf(target)))
                                                 : checkIsNoSource(selection, target, fillsFolder);
        !checked)
        return checked;
    if (fillsFolder) {
        StagingFolder staging(target);
        CallbackStream stream(
            [&](const std::string& name, std::string_view bytes) { return staging.write(name, bytes); }, onProgress);
        return stream.run(selection, layout).and_then([&] { return staging.moveIntoPlace(); });
    }
    auto file = AtomicFile::create(target);
    if (!file)
        return failure(file.error());
    const auto gzip = namesGzipFile(path) ? std::make_unique<GzipWriter>() : nullptr;
    const auto write = [&](std::string_view bytes, bool isLast) {
        return gzip ? file->write(gzip->compress(bytes, isLast)) : file->write(bytes);
    };
    CallbackStream stream([&](const std::string&, std::string_view bytes) { return write(bytes, false); }, onProgress);
    return stream.run(selection, layout).and_then([&] { return write("", true); }).and_then([&] {
        return file->commit(Durability::Synced);
    });
}

std::string exportPreview(const Selection& selection, const Layout& layout, std::size_t length)
{
    if (layout.holdsMedia())
        return mediaLayoutPreview(selection, length);
    std::string preview;
    std::string current;
    CallbackStream stream(
        [&](const std::string& name, std::string_view bytes) {
            if (name != current) {
                current = name;
                preview.append(preview.empty() ? "" : "\n\n").append(name).append(":\n");
            }
            preview.append(bytes.substr(0, length));
            return preview.size() < length ? Result<void>() : failure("enough");
        },
        {});
    stream.setThreshold(length);
    const bool whole = stream.run(selection, layout).has_value();
    while (!whole && !preview.empty() && static_cast<unsigned char>(preview.back()) >= 0x80)
        preview.pop_back();
    return whole ? preview : preview + " …";
}

} // namespace stepwatch
