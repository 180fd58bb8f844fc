#pragma once

#include <isa-l/crc.h>

#include <cstdint>
#include <string_view>

namespace stepwatch {

/// Computes a CRC-32. To checksum data in pieces, pass the checksum of the earlier pieces as `before`.
inline std::uint32_t checksumOf(std::string_view bytes, std::uint32_t before = 0)
{
    return crc32_gzip_refl(before, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

} // namespace stepwatch
