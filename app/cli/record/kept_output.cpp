#include "app/cli/record/kept_output.h"

#include "app/cli/terminal.h"
#include "stepwatch/base/os/atomic_file.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/base/text/secrets.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/formats/console/console_text.h"
#include "stepwatch/record/support.h"

#include <fcntl.h>
#include <unistd.h>

namespace stepwatch::cli {
namespace {

constexpr std::size_t longestKeptLine = 64 * limits::kibibyte;

void cutOutMiddle(std::string& text)
{
    constexpr std::size_t quarter = KeptOutput::mostBytes / 4;
    if (text.size() <= KeptOutput::mostBytes)
        return;
    // Each cut starts at the same place, and so replaces the notice of the one before.
    const std::size_t from = text.find('\n', quarter) + 1;
    const std::size_t to = text.rfind('\n', text.size() - quarter) + 1;
    text.replace(from, to - from, "[stepwatch: the middle of the output is left out]\n");
}

} // namespace

std::vector<std::string> secretsGivenTo(const std::vector<std::string>& command)
{
    std::vector<std::string> secrets;
    const auto take = [&](std::string_view word, std::string_view redacted) {
        const std::size_t mark = redacted.find(redactionMark);
        if (word == redacted || mark == std::string_view::npos || !skipPrefix(word, redacted.substr(0, mark)))
            return;
        const std::string_view rest = redacted.substr(mark + redactionMark.size());
        const std::string_view secret = word.substr(0, word.ends_with(rest) ? word.size() - rest.size() : 0);
        // A short secret, or a plain word such as `postgres`, also occurs in innocent lines.
        if (secret.size() >= 16 || (secret.size() >= 8 && !std::ranges::all_of(secret, isLetter)))
            secrets.emplace_back(secret);
    };
    const std::vector<std::string> safeCommand = redactedCommand(command);
    for (std::size_t i = 0; i < command.size(); ++i)
        take(command[i], safeCommand[i]);
    for (char** entry = environ; *entry != nullptr; ++entry)
        take(*entry, redactedText(*entry));
    return secrets;
}

void KeptOutput::add(std::size_t stream, std::string_view text, bool isRedrawn)
{
    Stream& from = m_streams.at(stream);
    // tqdm redraws an inner bar by going down a line and up again.
    isRedrawn = isRedrawn || text.ends_with("\x1b[A");
    std::string scratch;
    if (text = withoutEscapes(text, scratch); !text.empty())
        from.drawing = trimmed(text).empty() ? std::string_view() : text;
    if (!isRedrawn)
        endLine(from);
}

void KeptOutput::endLine(Stream& stream)
{
    std::string line = std::exchange(stream.drawing, {});
    std::erase(line, '\b');
    const bool bordersKey = contains(line, "PRIVATE KEY-----");
    // A key's lines are Base64, so a line with a space in it shows that the key was cut short.
    const bool isKey = stream.isInPrivateKey && !bordersKey && !contains(trimmed(line), " ");
    stream.isInPrivateKey = isKey || (bordersKey && !contains(line, "-----END"));
    line = isKey ? std::string(redactionMark) : redactedText(line);
    for (const std::string& secret : m_secrets) {
        for (std::size_t at = line.find(secret); at != std::string::npos;
             at = line.find(secret, at + redactionMark.size()))
            line.replace(at, secret.size(), redactionMark);
    }
    m_unwritten.append(line, 0, longestKeptLine).append(line.size() > longestKeptLine ? " [cut]\n" : "\n");
    cutOutMiddle(m_unwritten);
}

void KeptOutput::flush(double now, bool isLast)
{
    m_barWrittenAt = m_barWrittenAt.value_or(now);
    if (isLast || now >= *m_barWrittenAt + 30) {
        m_barWrittenAt = now;
        for (Stream& stream : m_streams) {
            if (!stream.drawing.empty())
                endLine(stream);
        }
    }
    if (m_unwritten.empty())
        return;
    if (const Result<void> written = write(); !written && isLast)
        printWarning("the console output is not kept whole: " + written.error().message);
}

Result<void> KeptOutput::write()
{
    const Result<OpenFolder> folder = makeHiddenSubfolder(m_runFolder, folder_layout::outputFolder);
    if (!folder)
        return failure(folder.error());
    const auto failed = [&] { return failure(joinPath(folder->path(), m_fileName) + ": " + systemErrorText()); };
    const Descriptor file = folder->openFile(m_fileName, O_WRONLY | O_CREAT | O_APPEND);
    const off_t size = ::lseek(file.get(), 0, SEEK_END);
    if (size < 0)
        return failed();
    if (static_cast<std::size_t>(size) + m_unwritten.size() <= mostBytes) {
        m_unwritten.erase(0, writeFully(file.get(), m_unwritten));
        return m_unwritten.empty() ? Result<void>() : failed();
    }
    std::string whole = folder->read(m_fileName, mostBytes).value_or("") + m_unwritten;
    cutOutMiddle(whole);
    return writeFileAtomically(*folder, m_fileName, whole, Durability::Cached).map([&] { m_unwritten.clear(); });
}

void KeptOutput::goOnIn(const std::string& runFolder, bool takesAll)
{
    if (runFolder == m_runFolder)
        return;
    if (!m_unwritten.empty() && !takesAll)
        std::ignore = write();
    const Result<OpenFolder> before = makeHiddenSubfolder(m_runFolder, folder_layout::outputFolder);
    m_runFolder = runFolder;
    if (!takesAll || !before)
        return;
    m_unwritten.insert(0, before->read(m_fileName, mostBytes).value_or(""));
    ::unlinkat(before->get(), m_fileName.c_str(), 0);
}

} // namespace stepwatch::cli
