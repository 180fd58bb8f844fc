#pragma once

#include <protozero/pbf_reader.hpp>

#include <bit>
#include <cstring>
#include <string_view>

/// What the two readers of checksummed protobuf records share.
namespace stepwatch {

static_assert(std::endian::native == std::endian::little, "event and W&B files are read without swapping bytes");

template <typename T>
T loadLittleEndian(const char* bytes)
{
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

/// Field keys, for `switch (message.tag_and_type())`. A field of the wrong type matches none, and is skipped.
constexpr std::uint32_t bytesField(std::uint32_t number)
{
    return protozero::tag_and_type(number, protozero::pbf_wire_type::length_delimited);
}

constexpr std::uint32_t varintField(std::uint32_t number)
{
    return protozero::tag_and_type(number, protozero::pbf_wire_type::varint);
}

constexpr std::uint32_t floatField(std::uint32_t number)
{
    return protozero::tag_and_type(number, protozero::pbf_wire_type::fixed32);
}

constexpr std::uint32_t doubleField(std::uint32_t number)
{
    return protozero::tag_and_type(number, protozero::pbf_wire_type::fixed64);
}

inline protozero::pbf_reader messageIn(std::string_view bytes)
{
    return {bytes.data(), bytes.size()};
}

inline std::string_view takeBytes(protozero::pbf_reader& message)
{
    const protozero::data_view view = message.get_view();
    return {view.data(), view.size()};
}

/// Calls `visit` with each occurrence of a string or message field.
template <typename Visit>
void forEachField(std::string_view bytes, std::uint32_t number, const Visit& visit)
{
    for (auto message = messageIn(bytes); message.next(number, protozero::pbf_wire_type::length_delimited);)
        visit(takeBytes(message));
}

/// The first occurrence of a string or message field; empty if the field is absent.
inline std::string_view bytesOf(std::string_view bytes, std::uint32_t number)
{
    auto message = messageIn(bytes);
    return message.next(number, protozero::pbf_wire_type::length_delimited) ? takeBytes(message) : std::string_view();
}

/// The value of an integer field; zero if it is absent, which is how protobuf stores zero.
inline std::int64_t integerOf(std::string_view bytes, std::uint32_t number)
{
    auto message = messageIn(bytes);
    return message.next(number, protozero::pbf_wire_type::varint) ? message.get_int64() : 0;
}

/// Whether a record that fails its checksum may only be waiting for a network mount to fill in its last bytes.
inline bool mayBeUnwritten(std::string_view bytes, std::size_t recordEnd)
{
    return bytes.find_first_not_of('\0', recordEnd - 1) == std::string_view::npos;
}

} // namespace stepwatch
