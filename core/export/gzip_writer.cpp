#include "stepwatch/export/gzip_writer.h"

#include <isa-l/igzip_lib.h>

#include <stdexcept>

namespace stepwatch {

GzipWriter::GzipWriter() : m_state(std::make_unique<isal_zstream>()), m_workspace(std::size_t{ISAL_DEF_LVL2_DEFAULT})
{
    isal_deflate_init(m_state.get());
    m_state->gzip_flag = IGZIP_GZIP;
    m_state->level = 2;
    m_state->level_buf = m_workspace.data();
    m_state->level_buf_size = static_cast<std::uint32_t>(m_workspace.size());
}

GzipWriter::~GzipWriter() = default;

std::string GzipWriter::compress(std::string_view bytes, bool isLast)
{
    constexpr std::uint32_t room = 1U << 16U;
    // ISA-L only reads its input.
    m_state->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));
    m_state->avail_in = static_cast<std::uint32_t>(bytes.size());
    m_state->end_of_stream = isLast ? 1 : 0;
    std::string compressed;
    while (isLast ? m_state->internal_state.state != ZSTATE_END : m_state->avail_in > 0) {
        compressed.resize(compressed.size() + room);
        m_state->next_out = reinterpret_cast<std::uint8_t*>(&compressed[compressed.size() - room]);
        m_state->avail_out = room;
        if (isal_deflate(m_state.get()) != COMP_OK)
            throw std::logic_error("ISA-L refuses its settings");
        compressed.resize(compressed.size() - m_state->avail_out);
    }
    return compressed;
}

} // namespace stepwatch
