#pragma once

#include "stepwatch/formats/source.h"

namespace stepwatch {

/// Presents a trainer's console output, which W&B keeps among its records, as a plain file at the record file's path.
/// `read` returns what the last `stat` found. Not thread-safe.
class WandbOutput : public Storage {
public:
    WandbOutput(const Storage& below, const std::string& path);

    Result<std::vector<FolderEntry>> list(const std::string& folder, const NameTest& isOfNoInterest) const override
    {
        return m_below.list(folder, isOfNoInterest);
    }

    Result<FileInfo> stat(const std::string& path) const override;
    Result<BytesRead> read(const std::string& path, std::uint64_t offset, std::span<char> buffer) const override;

    std::string resolve(const std::string& path) const override { return m_below.resolve(path); }

private:
    FileInfo info() const;

    const Storage& m_below;
    std::shared_ptr<std::string> m_text = std::make_shared<std::string>();
    std::unique_ptr<Source> m_records;
};

} // namespace stepwatch
