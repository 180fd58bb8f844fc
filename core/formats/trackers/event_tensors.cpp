#include "stepwatch/formats/trackers/event_tensors.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/formats/trackers/binary_records.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace stepwatch {
namespace {

enum class Bits { Signed, Unsigned, Half, Brain, Float, Double };

struct TensorType {
    std::int64_t code;
    Bits bits;
    std::size_t width;
    std::uint32_t field; ///< Holds the values unless they are raw bytes.
};

constexpr std::array<TensorType, 13> tensorTypes{{{1, Bits::Float, 4, 5},
                                                  {2, Bits::Double, 8, 6},
                                                  {3, Bits::Signed, 4, 7},
                                                  {4, Bits::Unsigned, 1, 7},
                                                  {5, Bits::Signed, 2, 7},
                                                  {6, Bits::Signed, 1, 7},
                                                  {9, Bits::Signed, 8, 10},
                                                  {10, Bits::Unsigned, 1, 11},
                                                  {14, Bits::Brain, 2, 13},
                                                  {17, Bits::Unsigned, 2, 7},
                                                  {19, Bits::Half, 2, 13},
                                                  {22, Bits::Unsigned, 4, 16},
                                                  {23, Bits::Unsigned, 8, 17}}};

double valueOf(const TensorType& type, std::uint64_t bits)
{
    const std::size_t unused = 64 - 8 * type.width;
    switch (type.bits) {
    case Bits::Signed:
        return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
    case Bits::Unsigned:
        return static_cast<double>(bits);
    case Bits::Half:
        return halfValue(bits);
    case Bits::Brain:
        return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16U));
    case Bits::Float:
        return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case Bits::Double:
        break;
    }
    return std::bit_cast<double>(bits);
}

std::optional<std::uint64_t> rawBits(std::string_view bytes, std::size_t width)
{
    std::uint64_t bits = 0;
    if (bytes.size() != width)
        return std::nullopt;
    std::memcpy(&bits, bytes.data(), width);
    return bits;
}

std::optional<std::uint64_t> bitsInField(std::string_view tensor, const TensorType& type)
{
    auto message = messageIn(tensor);
    if (!message.next(type.field))
        return std::nullopt;
    if (message.wire_type() != protozero::pbf_wire_type::length_delimited)
        return message.wire_type() == protozero::pbf_wire_type::varint    ? message.get_uint64()
               : message.wire_type() == protozero::pbf_wire_type::fixed32 ? message.get_fixed32()
                                                                          : message.get_fixed64();
    const std::string_view packed = takeBytes(message);
    if (type.bits == Bits::Float || type.bits == Bits::Double)
        return rawBits(packed, type.width);
    const char* at = packed.data();
    const std::uint64_t bits = protozero::decode_varint(&at, packed.data() + packed.size());
    return at == packed.data() + packed.size() ? std::optional(bits) : std::nullopt;
}

} // namespace

double halfValue(std::uint64_t bits)
{
    const int exponent = static_cast<int>(bits >> 10U & 31U);
    const auto fraction = static_cast<double>(bits & 1023U);
    const double size = exponent == 31  ? (fraction == 0 ? infinity : notANumber)
                        : exponent == 0 ? std::ldexp(fraction, -24)
                                        : std::ldexp(1024 + fraction, exponent - 25);
    return (bits & 0x8000U) != 0 ? -size : size;
}

std::vector<double> floatsOf(std::string_view message, std::uint32_t field, bool areDoubles)
{
    std::vector<double> numbers;
    const std::size_t width = areDoubles ? sizeof(double) : sizeof(float);
    for (auto fields = messageIn(message); fields.next(field);) {
        if (fields.wire_type() == protozero::pbf_wire_type::length_delimited) {
            for (std::string_view packed = takeBytes(fields); packed.size() >= width; packed.remove_prefix(width))
                numbers.push_back(areDoubles ? loadLittleEndian<double>(packed.data())
                                             : loadLittleEndian<float>(packed.data()));
        } else if (fields.tag_and_type() == (areDoubles ? doubleField(field) : floatField(field))) {
            numbers.push_back(areDoubles ? fields.get_double() : fields.get_float());
        } else {
            fields.skip();
        }
    }
    return numbers;
}

std::vector<double> floatsInTensor(std::string_view tensor)
{
    const auto* const type = std::ranges::find(tensorTypes, integerOf(tensor, 1), &TensorType::code);
    if (type == tensorTypes.end() || (type->bits != Bits::Float && type->bits != Bits::Double))
        return {};
    // Raw bytes have the same layout as a packed field.
    return floatsOf(tensor, bytesOf(tensor, 4).empty() ? type->field : 4, type->bits == Bits::Double);
}

std::vector<std::string_view> stringsInTensor(std::string_view tensor)
{
    std::vector<std::string_view> strings;
    forEachField(tensor, 8, [&](std::string_view text) { strings.push_back(text); });
    return strings;
}

std::vector<std::int64_t> shapeOfTensor(std::string_view tensor)
{
    std::vector<std::int64_t> shape;
    forEachField(bytesOf(tensor, 2), 2, [&](std::string_view dimension) { shape.push_back(integerOf(dimension, 1)); });
    return shape;
}

std::optional<double> scalarInTensor(std::string_view tensor)
{
    const auto* const type = std::ranges::find(tensorTypes, integerOf(tensor, 1), &TensorType::code);
    if (type == tensorTypes.end())
        return std::nullopt;
    const std::string_view raw = bytesOf(tensor, 4);
    const auto bits = raw.empty() ? bitsInField(tensor, *type) : rawBits(raw, type->width);
    return bits ? std::optional(valueOf(*type, *bits)) : std::nullopt;
}

} // namespace stepwatch
