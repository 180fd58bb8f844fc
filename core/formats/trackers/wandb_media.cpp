#include "stepwatch/formats/trackers/wandb_media.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/formats/trackers/binary_records.h"
#include "stepwatch/formats/trackers/wandb_blocks.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

/// A value with a `_type`. Newer releases store each of its members as an item, and older ones the whole as one.
struct TypedValue {
    Json members = Json::object();
    /// `start` and `end` are the offsets of its items in the row.
    std::size_t start = std::numeric_limits<std::size_t>::max();
    std::size_t end = 0;
};

using TypedValues = std::map<std::string, TypedValue, std::less<>>;

void findTypedWithin(const std::string& name, const Json& value, TypedValue where, TypedValues& found)
{
    if (value.contains("_type")) {
        found[name] = {value, where.start, where.end};
    } else if (value.is_object() && name.size() <= limits::nameBytes) {
        for (const auto& [key, inner] : value.get_ref<const Json::object_t&>())
            findTypedWithin(std::string(name).append(".").append(key), inner, where, found);
    }
}

/// The outermost typed value that contains `key`, since a picture's masks have a type too.
TypedValues::iterator ownerOf(std::string_view key, TypedValues& found)
{
    for (std::size_t dot = key.find('.'); dot < limits::nameBytes; dot = key.find('.', dot + 1)) {
        if (const auto owner = found.find(key.substr(0, dot)); owner != found.end())
            return owner;
    }
    return found.end();
}

/// Without `wantsBuckets`, the long lists of a histogram are not parsed.
TypedValues typedValuesIn(std::string_view row, bool wantsBuckets)
{
    std::vector<std::pair<WandbItem, TypedValue>> items;
    TypedValues found;
    for (auto fields = messageIn(row); fields.length() > 0 && items.size() <= limits::metricsPerRun;) {
        const std::size_t start = row.size() - fields.length();
        if (fields.next() && fields.tag_and_type() != bytesField(1)) {
            fields.skip();
            continue;
        }
        WandbItem item = WandbItem::read(takeBytes(fields));
        if (item.key.ends_with("._type"))
            found.try_emplace(item.key.substr(0, item.key.rfind('.')));
        items.emplace_back(std::move(item), TypedValue{Json(), start, row.size() - fields.length()});
    }
    for (const auto& [item, where] : items) {
        if (const auto owner = ownerOf(item.key, found); owner != found.end()) {
            TypedValue& value = owner->second;
            value.start = std::min(value.start, where.start);
            value.end = where.end;
            if (std::string key = item.key.substr(owner->first.size() + 1);
                wantsBuckets || !isOneOf(key, {"values", "bins"}))
                appendMember(value.members, std::move(key), parseJson(item.json).value_or(Json()));
        } else if (item.json.starts_with('{') && contains(item.json, "\"_type\"")) {
            findTypedWithin(item.key, parseJson(item.json).value_or(Json()), where, found);
        }
    }
    return found;
}

std::optional<MediaKind> kindOfWandbType(std::string_view type)
{
    if (isOneOf(type, {"image-file", "images/separated"}))
        return MediaKind::Image;
    if (isOneOf(type, {"table-file", "incremental-table-file"}))
        return MediaKind::Table;
    if (isOneOf(type, {"audio-file", "audio"}))
        return MediaKind::Audio;
    return type == "histogram" ? std::optional(MediaKind::Histogram) : std::nullopt;
}

std::string nounOfWandbType(std::string_view type)
{
    return type.starts_with("video")      ? "video"
           : type.starts_with("html")     ? "HTML page"
           : type.starts_with("plotly")   ? "Plotly figure"
           : type.starts_with("object3D") ? "3D object"
                                          : "'" + excerpt(type) + "' value";
}

/// Null unless several files were logged at once.
const Json& fileListOf(const Json& members)
{
    return member(members, members.contains("filenames") ? "filenames" : "audio");
}

/// The oldest releases give the edges by their start, distance and number.
Result<MediaContent> wandbHistogram(const Json& members)
{
    const Json& packed = member(members, "packedBins");
    const Json& counts = member(members, "values");
    Json edges = member(members, "bins");
    for (std::size_t i = 0; packed.is_object() && !members.contains("bins") && i <= counts.size(); ++i)
        edges.push_back(numberMember(packed, "min").value_or(notANumber) +
                        static_cast<double>(i) * numberMember(packed, "size").value_or(notANumber));
    return histogramContentIn(edges, counts);
}

/// W&B names a logged file `<key>_<step>_<hash>.<extension>`.
std::pair<std::string_view, std::optional<Step>> keyAndStepOfMediaFile(std::string_view name)
{
    name = name.substr(0, name.rfind('_'));
    const std::size_t end = name.rfind('_');
    return {name.substr(0, end), parseInteger(name.substr(end + 1))};
}

} // namespace

WandbItem WandbItem::read(std::string_view bytes)
{
    WandbItem item{std::string(bytesOf(bytes, 1)), bytesOf(bytes, 16)};
    if (item.key.empty())
        forEachField(bytes, 2,
                     [&](std::string_view part) { item.key.append(item.key.empty() ? "" : ".").append(part); });
    return item;
}

void addWandbMedia(const WandbRow& row, MediaTable& media)
{
    for (const auto& [name, value] : typedValuesIn(row.bytes, false)) {
        const std::string type = textMember(value.members, "_type");
        const std::optional<MediaKind> kind = kindOfWandbType(type);
        if (!kind) {
            media.noteUnshown(value.members.empty() ? "image overlay" : nounOfWandbType(type));
            continue;
        }
        MediaItem item = itemInLog(MediaItem::Form::WandbItems, WandbBlockParser::offsetAfter(row.offset, value.start),
                                   row.bytes.substr(value.start, value.end - value.start));
        item.length =
            static_cast<std::uint32_t>(WandbBlockParser::offsetAfter(row.offset, value.end - 1) + 1 - item.offset);
        item.step = row.step;
        const Json& files = fileListOf(value.members);
        for (; item.part < (files.is_array() ? files.size() : 1); ++item.part)
            media.add(media.idOf(name, *kind, row.path), item, row.time);
    }
}

Result<ContentOrFile> contentOfWandbItems(MediaKind kind, const MediaItem& item, std::string_view bytes)
{
    const Json members = typedValuesIn(bytes, true)[item.place->key].members;
    if (kind == MediaKind::Histogram)
        return wandbHistogram(members);
    const auto partOf = [&](const Json& list) {
        return list.is_array() && item.part < list.size() ? list[item.part] : Json();
    };
    const bool isOneOfSeveral = fileListOf(members).is_array();
    const Json file = isOneOfSeveral ? partOf(fileListOf(members)) : members;
    const Json caption = isOneOfSeveral ? partOf(member(members, "captions")) : member(members, "caption");
    const std::string name = file.is_string() ? file.get<std::string>() : textMember(file, "path");
    if (name.empty())
        return failure("the log does not say which file holds it");
    const std::int64_t earlierPieces = integerMember(members, "increment_num").value_or(0);
    return FileReference{joinPath(folderOf(item.place->path), "files"), name,
                         caption.is_null() ? textMember(file, "caption") : displayText(caption),
                         static_cast<std::size_t>(std::max<std::int64_t>(earlierPieces, 0))};
}

std::vector<std::string> earlierTablePieces(const FileReference& piece, std::span<const FolderEntry> listing)
{
    const auto [key, step] = keyAndStepOfMediaFile(fileNameOf(piece.name));
    std::vector<std::pair<Step, std::string>> found;
    for (const FolderEntry& entry : listing) {
        if (const auto [otherKey, otherStep] = keyAndStepOfMediaFile(entry.name);
            otherKey == key && otherStep && otherStep < step)
            found.emplace_back(*otherStep, joinPath(folderOf(piece.name), entry.name));
    }
    std::ranges::sort(found);
    std::vector<std::string> names;
    for (auto& [ignored, name] : std::span(found).last(std::min(found.size(), piece.earlierPieces)))
        names.push_back(std::move(name));
    return names;
}

} // namespace stepwatch
