#include "stepwatch/formats/media/picture_scan.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/formats/format.h"

namespace stepwatch {
namespace {

bool isSignOfRun(const FolderEntry& entry)
{
    const std::string& name = entry.name;
    return isOneOf(name, {".stepwatch", "meta.yaml", "pyvenv.cfg"}) || name.ends_with(".wandb") ||
           containsAny(name, {"tfevents", "metrics_step"}) ||
           (entry.kind == FileKind::File && isNamedLikeLog(name) && !isNeverMetrics(name) &&
            extensionOf(name) != "txt");
}

bool neverHoldsSamples(std::string_view path)
{
    const std::string name = lowerCase(fileNameOf(path));
    return name.starts_with('.') || name.starts_with("data") || containsAny(name, {"checkpoint", "ckpt", "dataset"}) ||
           isOneOf(name,
                   {"wandb", "mlruns", "mlartifacts", "code", "src", "docs", "assets", "node_modules", "__pycache__"});
}

} // namespace

std::vector<std::string> PictureScan::worthScanning(std::vector<std::string> subfolders)
{
    // With more subfolders than this, they are a sweep's runs or a data set's classes, unless their names say
    // otherwise.
    constexpr std::size_t mostOfAnyName = 8;
    const bool takesAny = subfolders.size() <= mostOfAnyName;
    std::erase_if(subfolders, [&](const std::string& path) {
        const bool isNumberedBelowSamples =
            suggestsPictures(folderOf(path)) && std::ranges::any_of(fileNameOf(path), isDigit);
        return !path.starts_with("artifacts/") &&
               (neverHoldsSamples(path) || !(takesAny || suggestsPictures(fileNameOf(path)) || isNumberedBelowSamples));
    });
    return subfolders;
}

bool PictureScan::setFiles(Listing& listing, std::vector<std::string> files) const
{
    std::ranges::sort(files);
    if (files == listing.files)
        return false;
    const bool hadPictures = !listing.pictures.empty();
    listing.files = std::move(files);
    listing.pictures.clear();
    for (const std::string& file : listing.files) {
        if (std::optional<PictureName> name = PictureName::of(file))
            listing.pictures.push_back(
                {std::move(*name), std::make_shared<const MediaPlace>(MediaPlace{m_folder, file})});
    }
    return hadPictures || !listing.pictures.empty();
}

bool PictureScan::setLoosePictures(std::vector<std::string> names)
{
    return setFiles(m_loose, std::move(names));
}

bool PictureScan::refresh(const std::string& subfolder, Listing& listing) const
{
    const std::string path = joinPath(m_folder, subfolder);
    const FileInfo info = m_storage.stat(path).value_or(FileInfo{});
    if (listing.version == info.version && info.version != 0)
        return false;
    listing.version = info.version;
    if (m_onFolder && info.kind == FileKind::Folder)
        m_onFolder(subfolder);
    const std::vector<FolderEntry> entries = info.kind == FileKind::Folder
                                                 ? m_storage.listNames(path).value_or(std::vector<FolderEntry>())
                                                 : std::vector<FolderEntry>();
    listing.isAnotherRun = !subfolder.starts_with("artifacts") && std::ranges::any_of(entries, isSignOfRun);
    std::vector<std::string> files;
    std::vector<std::string> subfolders;
    for (const FolderEntry& entry : std::span(entries).first(listing.isAnotherRun ? 0 : entries.size())) {
        if (entry.kind == FileKind::File && hasPictureExtension(entry.name))
            files.push_back(joinPath(subfolder, entry.name));
        else if (entry.kind == FileKind::Folder && !entry.isLink)
            subfolders.push_back(joinPath(subfolder, entry.name));
    }
    listing.subfolders = worthScanning(std::move(subfolders));
    return setFiles(listing, std::move(files));
}

bool PictureScan::scan(const std::vector<std::string>& subfolders)
{
    const int mostLevels = std::ranges::count(subfolders, "artifacts") > 0 ? 16 : 4;
    std::map<std::string, Listing> before = std::exchange(m_listings, {});
    std::vector<std::string> level = subfolders;
    std::size_t leftOut = 0;
    bool changed = false;
    for (int depth = 0; depth < mostLevels && !level.empty(); ++depth) {
        const std::size_t room = std::min(level.size(), limits::pictureFoldersPerRun - m_listings.size());
        leftOut += level.size() - room;
        level.resize(room);
        for (const std::string& subfolder : std::exchange(level, {})) {
            auto known = before.extract(subfolder);
            Listing& listing = m_listings[subfolder] = known ? std::move(known.mapped()) : Listing();
            changed = (!listing.isAnotherRun && refresh(subfolder, listing)) || changed;
            level.insert(level.end(), listing.subfolders.begin(), listing.subfolders.end());
        }
    }
    const auto hadPictures = [](const auto& gone) { return !gone.second.pictures.empty(); };
    const std::size_t leftOutBefore = std::exchange(m_foldersLeftOut, leftOut);
    return leftOutBefore != leftOut || changed || std::ranges::any_of(before, hadPictures);
}

void PictureScan::addTo(MediaTable& media) const
{
    std::map<std::pair<std::string_view, std::size_t>, std::vector<const Picture*>> alike;
    const auto take = [&](const Listing& listing) {
        for (const Picture& picture : listing.pictures)
            alike[{picture.name.series, picture.name.numbers.size()}].push_back(&picture);
    };
    take(m_loose);
    for (const auto& [subfolder, listing] : m_listings)
        take(listing);
    std::vector<std::pair<Step, const Picture*>> pictures;
    for (const auto& [shape, members] : alike) {
        std::vector<const PictureName*> names;
        for (const Picture* const picture : members)
            names.push_back(&picture->name);
        const std::size_t place = stepAmong(names);
        for (const Picture* const picture : members)
            pictures.emplace_back(picture->name.numbers[place], picture);
    }
    std::ranges::sort(pictures, [](const auto& a, const auto& b) {
        return a.first != b.first ? a.first < b.first : naturalLess(a.second->place->key, b.second->place->key);
    });
    for (const auto& [step, picture] : pictures) {
        const MediaTable::Id id = media.idOf(picture->name.series, MediaKind::Image);
        media.setCounting(id, picture->name.counting);
        media.add(id, {step, picture->place});
    }
    if (m_foldersLeftOut > 0 && !pictures.empty())
        media.noteUnshown("further picture folder", m_foldersLeftOut);
}

} // namespace stepwatch
