#include "stepwatch/formats/trackers/wandb_output.h"

#include "stepwatch/formats/trackers/binary_records.h"
#include "stepwatch/formats/trackers/wandb_blocks.h"

namespace stepwatch {
namespace {

class WandbOutputParser : public WandbBlockParser {
public:
    explicit WandbOutputParser(std::shared_ptr<std::string> text) : m_text(std::move(text)) { m_text->clear(); }

private:
    /// Older releases write lines as field 4, and newer ones each write as field 13.
    void readRecord(std::string_view record, std::uint64_t /*offset*/) override
    {
        for (const std::uint32_t field : {4, 13})
            m_text->append(bytesOf(bytesOf(record, field), 3));
        if (m_text->size() > limits::documentBytes)
            m_text->replace(0, m_text->size() / 2, "[the output before this is left out]\n");
    }

    std::shared_ptr<std::string> m_text;
};

} // namespace

WandbOutput::WandbOutput(const Storage& below, const std::string& path)
    : m_below(below),
      m_records(followStream(path, [text = m_text] { return std::make_unique<WandbOutputParser>(text); }))
{}

FileInfo WandbOutput::info() const
{
    return {.kind = m_records->info().kind, .size = m_text->size(), .version = m_text->size() + 1};
}

Result<FileInfo> WandbOutput::stat(const std::string& /*path*/) const
{
    while (m_records->read({.storage = m_below, .oneOff = true}).more) {
    }
    return m_records->readError() ? failure(*m_records->readError()) : Result<FileInfo>(info());
}

Result<BytesRead> WandbOutput::read(const std::string& /*path*/, std::uint64_t offset, std::span<char> buffer) const
{
    return BytesRead{offset < m_text->size() ? m_text->copy(buffer.data(), buffer.size(), offset) : 0, info()};
}

} // namespace stepwatch
