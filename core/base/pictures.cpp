#include "stepwatch/base/pictures.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

namespace stepwatch {
namespace {

/// Reads a picture's header. Bytes past the end read as zeros, which give a size that is refused.
class HeaderBytes {
public:
    explicit HeaderBytes(std::string_view bytes) : m_bytes(bytes) {}

    bool has(std::size_t offset, std::string_view text) const
    {
        return offset <= m_bytes.size() && m_bytes.substr(offset).starts_with(text);
    }

    std::uint32_t byte(std::size_t offset) const
    {
        return offset < m_bytes.size() ? static_cast<unsigned char>(m_bytes[offset]) : 0;
    }

    std::uint32_t bigEndian(std::size_t offset, std::size_t length) const
    {
        std::uint32_t value = 0;
        for (std::size_t i = 0; i < length; ++i)
            value = value << 8U | byte(offset + i);
        return value;
    }

    std::uint32_t littleEndian(std::size_t offset, std::size_t length) const
    {
        std::uint32_t value = 0;
        for (std::size_t i = length; i > 0; --i)
            value = value << 8U | byte(offset + i - 1);
        return value;
    }

private:
    std::string_view m_bytes;
};

PictureHeader jpegHeader(const HeaderBytes& bytes)
{
    for (std::size_t at = 2; bytes.byte(at) == 0xFF;) {
        const std::uint32_t marker = bytes.byte(at + 1);
        const bool startsFrame = marker >= 0xC0 && marker <= 0xCF && marker != 0xC4 && marker != 0xC8 && marker != 0xCC;
        if (startsFrame)
            return {"jpeg", bytes.bigEndian(at + 7, 2), bytes.bigEndian(at + 5, 2)};
        at += marker == 0xFF ? 1 : 2 + bytes.bigEndian(at + 2, 2);
    }
    return {"jpeg"};
}

PictureHeader webpHeader(const HeaderBytes& bytes)
{
    constexpr std::uint32_t sizeBits = 0x3FFF;
    if (bytes.has(12, "VP8X"))
        return {"webp", bytes.littleEndian(24, 3) + 1, bytes.littleEndian(27, 3) + 1};
    if (const std::uint32_t packed = bytes.littleEndian(21, 4); bytes.has(12, "VP8L"))
        return {"webp", (packed & sizeBits) + 1, (packed >> 14U & sizeBits) + 1};
    return {"webp", bytes.littleEndian(26, 2) & sizeBits, bytes.littleEndian(28, 2) & sizeBits};
}

PictureHeader anyHeader(const HeaderBytes& bytes)
{
    if (bytes.has(0, "\x89PNG\r\n\x1A\n"))
        return {"png", bytes.bigEndian(16, 4), bytes.bigEndian(20, 4)};
    if (bytes.has(0, "\xFF\xD8\xFF"))
        return jpegHeader(bytes);
    if (bytes.has(0, "GIF8"))
        return {"gif", bytes.littleEndian(6, 2), bytes.littleEndian(8, 2)};
    if (bytes.has(0, "RIFF") && bytes.has(8, "WEBP"))
        return webpHeader(bytes);
    if (!bytes.has(0, "BM"))
        return {};
    // A negative height means that the top row comes first.
    const std::int64_t height = static_cast<std::int32_t>(bytes.littleEndian(22, 4));
    return {"bmp", bytes.littleEndian(18, 4), static_cast<std::uint32_t>(std::abs(height))};
}

} // namespace

Result<PictureHeader> PictureHeader::of(std::string_view bytes)
{
    const PictureHeader header = anyHeader(HeaderBytes(bytes));
    if (header.format.empty())
        return failure(bytes.empty() ? "the picture is empty" : "it is no PNG, JPEG, GIF, BMP or WebP picture");
    if (header.width == 0 || header.height == 0)
        return failure("the picture's header is damaged or cut short");
    return header;
}

Result<PictureHeader> PictureHeader::fitToDecode(std::string_view bytes)
{
    return of(bytes).and_then([](const PictureHeader& header) -> Result<PictureHeader> {
        if (std::uint64_t{header.width} * header.height <= limits::picturePixels)
            return header;
        return failure(fmt::format("the picture says that it has {} × {} pixels, and the limit is {} million",
                                   groupedNumber(header.width), groupedNumber(header.height),
                                   limits::picturePixels / 1'000'000));
    });
}

} // namespace stepwatch
