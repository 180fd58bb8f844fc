#include "stepwatch/base/text/unicode.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/text.h"

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <new>

namespace stepwatch {
namespace {

/// ICU's calls fail only for lack of memory, since these converters are part of it and replace what they cannot read.
void require(UErrorCode status)
{
    if (U_FAILURE(status) != 0)
        throw std::bad_alloc();
}

std::string converted(std::string_view bytes, const std::string& from, const std::string& to)
{
    UErrorCode status = U_ZERO_ERROR;
    const icu::LocalUConverterPointer source(ucnv_open(from.c_str(), &status));
    const icu::LocalUConverterPointer target(ucnv_open(to.c_str(), &status));
    std::string text;
    std::array<UChar, 1024> pivot{};
    UChar* pivotRead = pivot.data();
    UChar* pivotWritten = pivot.data();
    const char* next = bytes.data();
    for (bool isFull = !bytes.empty(); isFull;) {
        std::array<char, 4096> piece{};
        char* end = piece.data();
        ucnv_convertEx(target.getAlias(), source.getAlias(), &end, piece.data() + piece.size(), &next,
                       bytes.data() + bytes.size(), pivot.data(), &pivotRead, &pivotWritten,
                       pivot.data() + pivot.size(), static_cast<UBool>(false), static_cast<UBool>(true), &status);
        text.append(piece.data(), end);
        isFull = status == U_BUFFER_OVERFLOW_ERROR;
        status = isFull ? U_ZERO_ERROR : status;
    }
    require(status);
    return text;
}

/// Negative if it is not valid.
UChar32 takeCodePoint(std::string_view& text)
{
    const auto* const bytes = reinterpret_cast<const std::uint8_t*>(text.data());
    std::size_t length = 0;
    UChar32 character = 0;
    U8_NEXT(bytes, length, text.size(), character); // NOLINT: ICU's macro.
    text.remove_prefix(length);
    return character;
}

/// Nearly all text is, and asking what it is takes a hundred times as long as this.
bool isPlainUtf8(std::string_view text)
{
    if (text.substr(0, Encoding::tellingBytes).find('\0') != std::string_view::npos || text.starts_with("\uFEFF"))
        return false;
    // ASCII is passed over eight bytes at a time.
    for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
        std::memcpy(&word, text.data(), sizeof word);
        if ((word & 0x8080808080808080U) != 0)
            break;
    }
    while (!text.empty()) {
        if (takeCodePoint(text) < 0)
            return false;
    }
    return true;
}

} // namespace

Encoding Encoding::of(std::string_view start)
{
    // ICU gives less than this to any encoding that merely does not contradict the bytes.
    constexpr int leastConfidence = 25;
    const auto length = static_cast<std::int32_t>(std::min(start.size(), limits::mebibyte));
    UErrorCode status = U_ZERO_ERROR;
    const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
    ucsdet_setText(detector.getAlias(), start.data(), length, &status);
    std::int32_t markLength = 0;
    ucnv_detectUnicodeSignature(start.data(), std::min(length, 3), &markLength, &status);
    require(status);
    std::int32_t count = 0;
    const UCharsetMatch** const matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
    // Its verdicts on other code pages rest on prose, of which a log has none.
    Encoding encoding;
    for (std::int32_t i = 0; i < count; ++i) {
        const UCharsetMatch* const match = matches[i];
        const std::string_view name = ucsdet_getName(match, &status);
        if (isOneOf(name, {"UTF-8", "UTF-16LE", "UTF-16BE"}) &&
            ucsdet_getConfidence(match, &status) >= leastConfidence) {
            encoding.m_name = name;
            encoding.m_markLength = static_cast<std::size_t>(markLength);
            break;
        }
    }
    return encoding;
}

std::string Encoding::encoded(std::string_view text) const
{
    return converted(text, "UTF-8", m_name);
}

std::string Encoding::decoded(std::string_view bytes) const
{
    return converted(bytes, m_name, "UTF-8");
}

std::string asUtf8(std::string_view bytes)
{
    if (isPlainUtf8(bytes))
        return std::string(bytes);
    const Encoding encoding = Encoding::of(bytes);
    return encoding.decoded(bytes.substr(encoding.markLength()));
}

std::string decodeText(std::string bytes)
{
    return isPlainUtf8(bytes) ? std::move(bytes) : asUtf8(bytes);
}

std::string foldedCase(std::string_view text)
{
    std::string folded;
    return icu::UnicodeString::fromUTF8({text.data(), static_cast<std::int32_t>(text.size())})
        .foldCase()
        .toUTF8String(folded);
}

bool isUtf8Continuation(char c)
{
    return U8_IS_TRAIL(c);
}

std::size_t characterCount(std::string_view text)
{
    return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, isUtf8Continuation));
}

char32_t takeCharacter(std::string_view& text)
{
    const UChar32 character = takeCodePoint(text);
    return character < 0 ? U'\uFFFD' : static_cast<char32_t>(character);
}

std::string printable(std::string_view text)
{
    std::string result(text);
    std::ranges::replace_if(
        result, [](char c) { return static_cast<unsigned char>(c) < 0x20 || c == 0x7F; }, ' ');
    // U+0080 to U+009F are controls too: some terminals take U+009B for the start of an escape sequence.
    for (std::size_t at = 0; at + 1 < result.size(); ++at) {
        if (result[at] == '\xC2' && (static_cast<unsigned char>(result[at + 1]) & 0xE0U) == 0x80U)
            result.replace(at, 2, " ");
        // U+FFFE and U+FFFF are no characters, and XML refuses them.
        else if (result[at] == '\xEF' && isOneOf(std::string_view(result).substr(at + 1, 2), {"\xBF\xBE", "\xBF\xBF"}))
            result.replace(at, 3, " ");
    }
    return result;
}

} // namespace stepwatch
