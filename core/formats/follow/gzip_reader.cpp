#include "stepwatch/formats/follow/gzip_reader.h"

#include "stepwatch/base/limits.h"

#include <fmt/format.h>
#include <isa-l/igzip_lib.h>

namespace stepwatch {
namespace {

constexpr std::size_t gzipPieceBytes = 64 * limits::kibibyte;

} // namespace

GzipReader::GzipReader(std::string path) : m_path(std::move(path)), m_state(std::make_unique<inflate_state>())
{
    rewind();
}

GzipReader::~GzipReader() = default;

void GzipReader::rewind()
{
    isal_inflate_init(m_state.get());
    m_state->crc_flag = ISAL_GZIP;
    m_inputOffset = m_windowStart = 0;
    m_window.clear();
    m_ended = false;
}

Result<void> GzipReader::inflatePiece(const Storage& storage)
{
    bool inputEnded = false;
    if (m_state->avail_in == 0) {
        m_input.resize(gzipPieceBytes);
        const auto read = storage.read(m_path, m_inputOffset, m_input);
        if (!read)
            return failure(read.error());
        m_inputOffset += read->count;
        m_state->next_in = reinterpret_cast<std::uint8_t*>(m_input.data());
        m_state->avail_in = static_cast<std::uint32_t>(read->count);
        inputEnded = read->count == 0;
    }
    if (m_state->block_state == ISAL_BLOCK_FINISH) {
        // A gzip file that was appended to holds several streams, and one from a tape is padded with zeros.
        m_ended = inputEnded || *m_state->next_in == 0;
        isal_inflate_reset(m_state.get());
        m_state->crc_flag = ISAL_GZIP;
        return {};
    }
    const std::size_t before = m_window.size();
    m_window.resize(before + gzipPieceBytes);
    m_state->next_out = reinterpret_cast<std::uint8_t*>(m_window.data() + before);
    m_state->avail_out = gzipPieceBytes;
    const int status = isal_inflate(m_state.get());
    m_window.resize(m_window.size() - m_state->avail_out);
    const bool isCutShort = inputEnded && m_window.size() == before && m_state->block_state != ISAL_BLOCK_FINISH;
    const bool isTooLarge = m_windowStart + m_window.size() > limits::unzippedBytes;
    m_ended = status < 0 || isCutShort || isTooLarge;
    if (isTooLarge)
        m_damage = fmt::format("it unzips to more than {} MiB, which is the limit; the rest is left out",
                               limits::unzippedBytes / limits::mebibyte);
    else if (m_ended)
        m_damage = fmt::format("byte {}: the gzip data is {}; what comes before was read",
                               m_inputOffset - m_state->avail_in, isCutShort ? "cut short" : "damaged");
    return {};
}

Result<std::size_t> GzipReader::read(const Storage& storage, std::uint64_t offset, std::span<char> buffer)
{
    if (offset < m_windowStart)
        rewind();
    while (true) {
        const std::size_t passed = std::min<std::uint64_t>(offset - m_windowStart, m_window.size());
        m_window.erase(0, passed);
        m_windowStart += passed;
        if (m_ended || (m_windowStart == offset && m_window.size() >= buffer.size()))
            return m_window.copy(buffer.data(), buffer.size());
        if (auto done = inflatePiece(storage); !done)
            return failure(done.error());
    }
}

Result<std::uint64_t> GzipReader::size(const Storage& storage)
{
    return read(storage, std::numeric_limits<std::uint64_t>::max(), {}).map([&](std::size_t) { return m_windowStart; });
}

} // namespace stepwatch
