#include "stepwatch/formats/follow/joined_file.h"

#include "stepwatch/base/text/unicode.h"

namespace stepwatch {
namespace {

std::string_view rotationMark(std::string_view name)
{
    const std::string_view base = unrotatedName(name);
    return base.empty() ? base : withoutGz(name).substr(base.size() + 1);
}

/// Numbered parts count back in time, and dated ones forwards. The file that is being written comes last.
bool isOlderPart(std::string_view a, std::string_view b)
{
    const std::string_view first = rotationMark(a);
    const std::string_view second = rotationMark(b);
    const auto rank = [](std::string_view mark) { return mark.empty() ? 2 : mark.size() <= 3 ? 1 : 0; };
    return rank(first) != rank(second) ? rank(first) < rank(second)
           : rank(first) == 1          ? naturalLess(second, first)
                                       : naturalLess(first, second);
}

} // namespace

std::string_view withoutGz(std::string_view name)
{
    return name.ends_with(".gz") ? name.substr(0, name.size() - 3) : name;
}

std::string_view stemOf(std::string_view path)
{
    const std::string_view name = withoutGz(fileNameOf(path));
    return name.substr(0, name.rfind('.'));
}

std::string_view unrotatedName(std::string_view name)
{
    name = withoutGz(name);
    const std::size_t end = name.find_last_not_of("0123456789-_.") + 1;
    if (end == 0 || end + 1 >= name.size() || (name[end] != '.' && name[end] != '-'))
        return {};
    const std::string_view mark = name.substr(end + 1);
    // A longer number is a job id or a process id, and a 0 is a rank.
    const bool isNumber = name[end] == '.' && mark.size() <= 3 && parseInteger(mark) > 0;
    const bool isDate = mark.size() >= 8 && mark.starts_with("20") && !contains(mark, ".");
    return (isNumber || isDate) && contains(fileNameOf(name.substr(0, end)), ".") ? name.substr(0, end)
                                                                                  : std::string_view();
}

void JoinedFile::addPart(const std::string& path)
{
    if (std::ranges::find(m_parts, path, &Part::path) != m_parts.end())
        return;
    m_parts.push_back({path, {}, path.ends_with(".gz") ? std::make_unique<GzipReader>(path) : nullptr});
    std::ranges::stable_sort(m_parts, isOlderPart, &Part::path);
}

void JoinedFile::findParts()
{
    const std::string folder(folderOf(m_path));
    const std::string_view name = withoutGz(fileNameOf(m_path));
    for (const FolderEntry& entry : m_below.listNames(folder).value_or(std::vector<FolderEntry>())) {
        if (withoutGz(entry.name) == name || unrotatedName(entry.name) == name)
            addPart(joinPath(folder, entry.name));
    }
}

std::string JoinedFile::damage() const
{
    for (const Part& part : m_parts) {
        if (part.gzip && part.info.kind == FileKind::File && !part.gzip->damage().empty())
            return (m_parts.size() > 1 ? std::string(fileNameOf(part.path)) + ", " : "") + part.gzip->damage();
    }
    return {};
}

Result<FileInfo> JoinedFile::stat(const std::string& path) const
{
    if (path != m_path)
        return m_below.stat(path);
    FileInfo whole;
    for (Part& part : m_parts) {
        auto info = m_below.stat(part.path);
        if (info && part.gzip && info->version != part.info.version) {
            part.gzip = std::make_unique<GzipReader>(part.path);
            const auto size = part.gzip->size(m_below);
            if (!size)
                return failure(size.error());
            info->size = *size;
        } else if (info && part.gzip) {
            info->size = part.info.size;
        } else if (!info) {
            return info;
        }
        part.info = *info;
        if (info->kind == FileKind::File)
            whole = {FileKind::File, whole.size + info->size, 31 * whole.version + info->version, info->identity,
                     std::max(whole.modified, info->modified)};
    }
    return m_info = whole;
}

Result<BytesRead> JoinedFile::read(const std::string& path, std::uint64_t offset, std::span<char> buffer) const
{
    if (path != m_path)
        return m_below.read(path, offset, buffer);
    BytesRead all{0, m_info};
    for (const Part& part : m_parts) {
        const bool isLast = &part == &m_parts.back();
        if (!isLast && offset >= part.info.size) {
            offset -= part.info.size;
            continue;
        }
        std::span<char> room = buffer.subspan(all.count);
        room = isLast ? room : room.first(std::min<std::uint64_t>(room.size(), part.info.size - offset));
        const auto count = part.gzip
                               ? part.gzip->read(m_below, offset, room)
                               : m_below.read(part.path, offset, room).map([](BytesRead read) { return read.count; });
        if (!count)
            return failure(count.error());
        all.count += *count;
        if (*count < room.size() || all.count == buffer.size())
            break;
        offset = 0;
    }
    return all;
}

Result<std::string> startOfLog(const Storage& storage, const std::string& path, std::size_t length)
{
    JoinedFile file(storage, path);
    file.addPart(path);
    std::string bytes(length, '\0');
    return file.read(path, 0, bytes).map([&](const BytesRead& read) {
        return decodeText(bytes.substr(0, read.count));
    });
}

JoinedSource::JoinedSource(const Storage& storage, std::unique_ptr<Source> whole, const std::string& firstPart)
    : Source(withoutGz(firstPart) == whole->path() ? firstPart : whole->path()), m_storage(storage),
      m_whole(std::move(whole))
{
    if (firstPart != m_whole->path())
        addPart(firstPart);
}

void JoinedSource::addPart(const std::string& path)
{
    if (!m_joined) {
        m_joined = std::make_unique<JoinedFile>(m_storage, m_whole->path());
        m_joined->addPart(m_path);
    }
    m_joined->addPart(path);
}

ReadReport JoinedSource::read(const ReadContext& context)
{
    if (const auto measured = m_joined ? m_joined->stat(m_whole->path()) : FileInfo(); !measured) {
        const bool isNews = setReadError(measured.error().prefixed("cannot read: "));
        return {.change = isNews ? ReadReport::Change::Replaced : ReadReport::Change::None};
    }
    const Storage& storage = m_joined ? *m_joined : context.storage;
    ReadReport report = m_whole->read(
        {storage, context.now, context.oneOff, context.budget, context.wall, context.mayBeKept, context.wantsWhole});
    m_info = m_whole->info();
    const std::string damage = m_joined ? m_joined->damage() : std::string();
    if (setReadError(m_whole->readError() || damage.empty() ? m_whole->readError() : Error{damage}))
        report.change = ReadReport::Change::Replaced;
    return report;
}

} // namespace stepwatch
