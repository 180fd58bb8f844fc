#include "stepwatch/formats/arrays/array_files.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/trackers/event_tensors.h"

#include <fmt/format.h>
#include <zip.h>

#include <bit>

namespace stepwatch {
namespace {

/// Lets libzip read through a Storage, so that only a zip file's directory and the wanted members are fetched.
struct ZipInput {
    const Storage& storage;
    std::string path;
    std::uint64_t size = 0;
    std::uint64_t offset = 0;
    zip_error_t error = {};

    static zip_int64_t serve(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command)
    {
        auto& input = *static_cast<ZipInput*>(self);
        switch (command) {
        case ZIP_SOURCE_READ: {
            const auto read = input.storage.read(input.path, input.offset, {static_cast<char*>(data), length});
            if (!read)
                zip_error_set(&input.error, ZIP_ER_READ, EIO);
            input.offset += read ? read->count : 0;
            return read ? static_cast<zip_int64_t>(read->count) : -1;
        }
        case ZIP_SOURCE_SEEK: {
            const zip_int64_t to = zip_source_seek_compute_offset(input.offset, input.size, data, length, &input.error);
            input.offset = to < 0 ? input.offset : to;
            return to < 0 ? -1 : 0;
        }
        case ZIP_SOURCE_TELL:
            return static_cast<zip_int64_t>(input.offset);
        case ZIP_SOURCE_STAT:
            static_cast<zip_stat_t*>(data)->size = input.size;
            static_cast<zip_stat_t*>(data)->valid |= ZIP_STAT_SIZE;
            return sizeof(zip_stat_t);
        case ZIP_SOURCE_ERROR:
            return zip_error_to_data(&input.error, data, length);
        case ZIP_SOURCE_SUPPORTS:
            return ZIP_SOURCE_SUPPORTS_SEEKABLE;
        default:
            return 0;
        }
    }
};

Result<std::shared_ptr<zip>> openZip(const Storage& storage, const std::string& path, std::uint64_t size)
{
    const auto input = std::make_shared<ZipInput>(ZipInput{storage, path, size});
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t* const source = zip_source_function_create(ZipInput::serve, input.get(), &error);
    zip_t* const archive = source == nullptr ? nullptr : zip_open_from_source(source, ZIP_RDONLY, &error);
    const std::string cause = zip_error_strerror(&error);
    zip_error_fini(&error);
    if (archive != nullptr)
        return std::shared_ptr<zip>(archive, [input](zip_t* opened) { zip_discard(opened); });
    zip_source_free(source);
    return failure("the archive is damaged or cut short: " + cause);
}

/// The text after `'key':` in the Python dictionary that a header holds.
std::string_view headerField(std::string_view dictionary, std::string_view key)
{
    const std::size_t colon = dictionary.find(':', dictionary.find(key));
    return colon == std::string_view::npos ? std::string_view() : trimmed(dictionary.substr(colon + 1));
}

Result<ArrayHeader> parseArrayHeader(std::string_view dictionary)
{
    ArrayHeader header;
    header.isFortran = headerField(dictionary, "fortran_order").starts_with("True");
    if (const std::string_view type = headerField(dictionary, "descr"); type.size() > 3 && type[0] != '[') {
        header.isBigEndian = type[1] == '>';
        header.kind = type[2];
        header.width = parseInteger(type.substr(3, type.find(type[0], 3) - 3)).value_or(0);
    }
    std::string_view shape =
        headerField(dictionary.substr(std::min(dictionary.rfind("shape"), dictionary.size())), "shape");
    if (!skipPrefix(shape, "(") || !contains(shape, ")"))
        return failure("the header gives no shape");
    for (std::string_view text : split(shape.substr(0, shape.find(')')), ',')) {
        // Python 2 wrote `100L`.
        text = trimmed(text.substr(0, text.find('L')));
        const std::optional<std::int64_t> length = text.empty() ? 1 : parseInteger(text);
        if (!length || *length < 0)
            return failure("the header's shape has the length '" + excerpt(text) + "'");
        if (*length != 1)
            header.shape.push_back(*length);
    }
    return header;
}

std::uint64_t unsignedIn(std::string_view bytes, bool isBigEndian)
{
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i)
        bits = bits << 8U | static_cast<unsigned char>(bytes[isBigEndian ? i : bytes.size() - 1 - i]);
    return bits;
}

double arrayElement(const ArrayHeader& header, std::uint64_t bits)
{
    const std::size_t spare = 64 - 8 * header.width;
    if (header.kind == 'i')
        return static_cast<double>(static_cast<std::int64_t>(bits << spare) >> spare);
    if (header.kind != 'f')
        return static_cast<double>(bits);
    return header.width == 2   ? halfValue(bits)
           : header.width == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                               : std::bit_cast<double>(bits);
}

} // namespace

bool ArrayHeader::holdsNumbers() const
{
    const bool isInteger = kind == 'i' || kind == 'u' || kind == 'b';
    return std::has_single_bit(width) && width <= 8 && (isInteger || (kind == 'f' && width > 1));
}

std::uint64_t ArrayHeader::count() const
{
    std::uint64_t product = 1;
    for (const std::uint64_t length : shape) {
        if (__builtin_mul_overflow(product, length, &product))
            return std::numeric_limits<std::uint64_t>::max();
    }
    return product;
}

Result<ArrayFile> ArrayFile::open(const Storage& storage, const std::string& path)
{
    ArrayFile file(storage, path);
    std::string magic(2, '\0');
    const Result<BytesRead> start = storage.read(path, 0, magic);
    if (!start)
        return failure(start.error().prefixed("cannot read: "));
    if (magic != "PK") {
        file.m_names.emplace_back();
        return file;
    }
    return openZip(storage, path, start->info.size).map([&](std::shared_ptr<zip> archive) {
        for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
            const char* const stored = zip_get_name(archive.get(), i, 0);
            const std::string_view name = stored == nullptr ? "" : stored;
            file.m_names.push_back(asUtf8(name.substr(0, name.rfind(".npy"))));
        }
        file.m_archive = std::move(archive);
        return std::move(file);
    });
}

/// Reads in growing pieces, so that the memory taken follows what the file holds, and not what its header claims.
Result<std::string> ArrayFile::firstBytes(std::size_t index, std::size_t length) const
{
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member(
        m_archive ? zip_fopen_index(m_archive.get(), index, 0) : nullptr, zip_fclose);
    if (m_archive && !member)
        return failure(zip_strerror(m_archive.get()));
    const auto readInto = [&](std::span<char> room, std::size_t offset) -> Result<std::size_t> {
        if (!member)
            return m_storage->read(m_path, offset, room).map([](const BytesRead& read) { return read.count; });
        const zip_int64_t count = zip_fread(member.get(), room.data(), room.size());
        if (count < 0 && zip_error_code_zip(zip_file_get_error(member.get())) == ZIP_ER_CRC)
            return failure("it fails its checksum");
        return count < 0 ? failure(zip_file_strerror(member.get())) : Result<std::size_t>(count);
    };
    std::string bytes;
    while (bytes.size() < length) {
        const std::size_t have = bytes.size();
        bytes.resize(std::min(length, 2 * have + limits::mebibyte));
        const Result<std::size_t> count = readInto(std::span(bytes).subspan(have), have);
        if (!count)
            return failure(count.error());
        bytes.resize(have + *count);
        if (*count == 0)
            break;
    }
    return bytes;
}

Result<ArrayHeader> ArrayFile::header(std::size_t index) const
{
    constexpr std::size_t usualBytes = 128;
    constexpr std::size_t mostBytes = 64 * limits::kibibyte;
    Result<std::string> bytes = firstBytes(index, usualBytes);
    if (!bytes)
        return failure(bytes.error());
    if (bytes->starts_with('\x80'))
        return ArrayHeader{.kind = ArrayHeader::objects};
    if (!bytes->starts_with("\x93NUMPY") || bytes->size() < 12)
        return failure("it does not start as a NumPy array does");
    const std::size_t start = (*bytes)[6] == 1 ? 10 : 12;
    const std::size_t end = start + unsignedIn(std::string_view(*bytes).substr(8, start - 8), false);
    if (end > mostBytes)
        return failure(fmt::format("the header is past the limit of {} KiB", mostBytes / limits::kibibyte));
    if (end > usualBytes)
        bytes = firstBytes(index, end);
    if (!bytes || bytes->size() < end)
        return bytes ? failure("the header is cut short") : failure(bytes.error());
    return parseArrayHeader(std::string_view(*bytes).substr(start, end - start)).map([&](ArrayHeader header) {
        header.dataOffset = end;
        return header;
    });
}

Result<std::vector<double>> ArrayFile::values(std::size_t index, const ArrayHeader& header) const
{
    const std::size_t count = header.count();
    // Asking for a byte too many makes libzip reach the member's end, where it verifies the checksum.
    const Result<std::string> bytes = firstBytes(index, header.dataOffset + count * header.width + 1);
    if (!bytes)
        return failure(bytes.error());
    const std::string_view data = std::string_view(*bytes).substr(std::min(header.dataOffset, bytes->size()));
    if (data.size() < count * header.width)
        return failure(fmt::format("it is cut short after {} of its {} values", data.size() / header.width, count));
    std::vector<double> values(count);
    const bool isTransposed = header.isFortran && header.shape.size() == 2;
    for (std::size_t i = 0; i < count; ++i) {
        const std::size_t place = isTransposed ? i % header.shape[0] * header.shape[1] + i / header.shape[0] : i;
        values[place] =
            arrayElement(header, unsignedIn(data.substr(i * header.width, header.width), header.isBigEndian));
    }
    return values;
}

} // namespace stepwatch
