#pragma once

#include "stepwatch/base/limits.h"
#include "stepwatch/base/os/open_folder.h"

#include <array>
#include <vector>

namespace stepwatch::cli {

/// The secrets in a command's words and in this process's environment, which the command may print in any form.
std::vector<std::string> secretsGivenTo(const std::vector<std::string>& command);

/// Keeps a command's console output in a run's `.stepwatch/output/`: redacted, without colours, and with few of a
/// progress bar's redraws. A file that outgrows `mostBytes` keeps its first and its last quarter.
class KeptOutput {
public:
    static constexpr std::size_t mostBytes = 16 * limits::mebibyte;

    /// `secrets` are redacted wherever they appear, besides those that the text itself gives away.
    KeptOutput(std::string runFolder, std::string fileName, std::vector<std::string> secrets)
        : m_runFolder(std::move(runFolder)), m_fileName(std::move(fileName)), m_secrets(std::move(secrets))
    {}

    /// Takes the text before a line feed or, if `isRedrawn`, before a carriage return.
    void add(std::size_t stream, std::string_view text, bool isRedrawn);

    /// Writes what was added. A bar that is still being redrawn is written every 30 s, and if `isLast`.
    void flush(double now, bool isLast);

    /// Goes on in another run. With `takesAll`, the output so far moves there too.
    void goOnIn(const std::string& runFolder, bool takesAll);

private:
    struct Stream {
        std::string drawing; ///< What a terminal would show on the line that has not ended.
        bool isInPrivateKey = false;
    };

    void endLine(Stream& stream);
    Result<void> write();

    std::string m_runFolder;
    std::string m_fileName;
    std::vector<std::string> m_secrets;
    std::array<Stream, 2> m_streams;
    std::string m_unwritten;
    std::optional<double> m_barWrittenAt;
};

} // namespace stepwatch::cli
