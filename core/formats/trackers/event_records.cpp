#include "stepwatch/formats/trackers/event_records.h"

#include <isa-l/crc.h>

#include <array>

#ifdef __x86_64__
#include <nmmintrin.h>
#endif

namespace stepwatch::tfrecord {
namespace {

constexpr std::size_t longestScalar = 160;

std::uint32_t masked(std::uint32_t crc)
{
    return std::rotr(~crc, 15) + 0xA282EAD8;
}

#ifdef __x86_64__
/// For a few dozen bytes, ISA-L spends longer on choosing its method than on the sum.
[[gnu::target("sse4.2")]] std::uint32_t shortCrcByInstruction(const char* bytes, std::size_t length)
{
    std::uint64_t wide = 0xFFFFFFFF;
    for (; length >= 8; bytes += 8, length -= 8)
        wide = _mm_crc32_u64(wide, loadLittleEndian<std::uint64_t>(bytes));
    auto crc = static_cast<std::uint32_t>(wide);
    if ((length & 4U) != 0)
        crc = _mm_crc32_u32(crc, loadLittleEndian<std::uint32_t>(std::exchange(bytes, bytes + 4)));
    if ((length & 2U) != 0)
        crc = _mm_crc32_u16(crc, loadLittleEndian<std::uint16_t>(std::exchange(bytes, bytes + 2)));
    return masked((length & 1U) != 0 ? _mm_crc32_u8(crc, static_cast<unsigned char>(*bytes)) : crc);
}
#endif

std::uint32_t shortCrc(const char* bytes, std::size_t length)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("sse4.2"))
        return shortCrcByInstruction(bytes, length);
#endif
    return maskedCrc(bytes, length);
}

/// `bytes` are a payload, whose layout is known if it is a lone scalar's.
bool decodeLoneScalar(std::string_view bytes, std::string_view& tag, Step& step)
{
    constexpr std::size_t stepAt = 10;
    constexpr std::size_t tagAt = 6;
    constexpr std::size_t floatBytes = 5;
    const auto isKey = [](char byte, std::uint32_t field) { return static_cast<unsigned char>(byte) == field; };
    if (bytes.size() <= stepAt + tagAt + floatBytes || !isKey(bytes[0], doubleField(1)) ||
        !isKey(bytes[stepAt - 1], varintField(2)))
        return false;
    const char* at = bytes.data() + stepAt;
    const char* const end = bytes.data() + bytes.size();
    for (unsigned shift = 0; shift < 63 && (shift == 0 || (at[-1] & 0x80) != 0); shift += 7)
        step |= Step{*at++ & 0x7F} << shift;
    const auto left = static_cast<std::size_t>(end - at);
    const auto opens = [&](std::size_t offset, std::uint32_t field, std::size_t length) {
        return loadLittleEndian<std::uint16_t>(at + offset) == (field | length << 8U);
    };
    const std::size_t tagBytes = left - tagAt - floatBytes;
    if ((at[-1] & 0x80) != 0 || left < tagAt + floatBytes || left >= 128 || !opens(0, bytesField(5), left - 2) ||
        !opens(2, bytesField(1), left - 4) || !opens(4, bytesField(1), tagBytes) ||
        !isKey(at[tagAt + tagBytes], floatField(2)))
        return false;
    tag = {at + tagAt, tagBytes};
    return true;
}

} // namespace

std::uint32_t maskedCrc(const char* bytes, std::size_t length)
{
    // ISA-L does not write through the pointer.
    auto* const data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes));
    return masked(crc32_iscsi(data, static_cast<int>(length), 0xFFFFFFFF));
}

[[gnu::flatten]] void findLoneScalars(std::string_view bytes, std::size_t until, bool seeks,
                                      std::vector<LoneScalar>& found)
{
    static const auto lengthChecksums = [] {
        std::array<std::uint32_t, longestScalar> checksums{};
        for (std::uint64_t length = 0; length < longestScalar; ++length)
            checksums[length] = maskedCrc(reinterpret_cast<const char*>(&length), sizeof length);
        return checksums;
    }();
    for (std::size_t at = 0; at < until && at + framingBytes <= bytes.size();) {
        const char* const record = bytes.data() + at;
        const auto length = loadLittleEndian<std::uint64_t>(record);
        std::string_view tag;
        Step step = 0;
        if (length < longestScalar && at + framingBytes + length <= bytes.size() &&
            lengthChecksums[length] == loadLittleEndian<std::uint32_t>(record + sizeof length) &&
            decodeLoneScalar({record + headerBytes, length}, tag, step) &&
            shortCrc(record + headerBytes, length) == loadLittleEndian<std::uint32_t>(record + headerBytes + length)) {
            LoneScalar& scalar = found.emplace_back();
            scalar.record = {record, framingBytes + length};
            scalar.tag = tag;
            scalar.point = {step, loadLittleEndian<float>(record + headerBytes + length - sizeof(float)),
                            loadLittleEndian<double>(record + headerBytes + 1)};
            at += framingBytes + length;
        } else if (seeks) {
            ++at;
        } else {
            return;
        }
    }
}

} // namespace stepwatch::tfrecord
