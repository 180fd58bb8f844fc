#include "stepwatch/storage/remote/attempt.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/storage/remote/prompts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include <fcntl.h>
#include <poll.h>

namespace stepwatch {
namespace {

constexpr double usualPatience = 15;
/// The timeout for a store that lists a huge folder, and for a login that would need a second factor to repeat.
constexpr double longPatience = 90;
/// A login may wait, with no prompt, for a tap on a phone or for slow start-up files. sshd allows 120 s for the former.
constexpr double loginPatience = 180;
constexpr std::size_t mostLineBytes = 300;

bool hasTerminal()
{
    return static_cast<bool>(Descriptor(::open("/dev/tty", O_RDWR | O_NOCTTY | O_CLOEXEC)));
}

bool looksLikeText(std::string_view bytes)
{
    const auto isOdd = [](char c) { return static_cast<unsigned char>(c) < ' ' && !isSpace(c) && c != '\x1B'; };
    return std::ranges::none_of(bytes, isOdd) && std::ranges::any_of(bytes, isLetter);
}

/// rclone's lines start with the time.
std::string_view withoutLogPrefix(std::string_view line)
{
    constexpr std::string_view shape = "2026/01/05 10:00:00 ";
    return line.size() > shape.size() && line[4] == '/' && line[13] == ':' ? line.substr(shape.size()) : line;
}

} // namespace

Attempt::Attempt(Transport transport, const TransportCommand& command, const Clock& clock)
    : m_transport(std::move(transport)), m_program(command.program), m_clock(clock),
      m_session(std::make_shared<sftp::Session>(m_transport.takeSocket())), m_heardAt(clock.steady()),
      m_mayPromptOnTerminal(command.mayUseTerminal && hasTerminal())
{}

Attempt::~Attempt()
{
    m_session->lose();
}

double Attempt::patience() const
{
    if (!m_session->isReady() && isSsh())
        return m_openPrompts > 0 || m_mayPromptOnTerminal ? infinity : loginPatience;
    return m_tookSecret || !isSsh() ? longPatience : usualPatience;
}

bool Attempt::isSlowToStart() const
{
    return !isUp() && patience() < infinity && silence() > usualPatience;
}

std::optional<Attempt::Loss> Attempt::advance()
{
    std::array waiting{pollfd{m_session->socket(), POLLIN, 0}, pollfd{m_transport.errors().get(), POLLIN, 0}};
    ::poll(waiting.data(), waiting.size(), 100);
    if (waiting[1].revents != 0)
        readErrors();
    if (m_wasCancelled)
        return Loss{"the sign-in was cancelled", true};
    if (waiting[0].revents != 0)
        return readSocket();
    if (m_session->isReady() && !m_session->awaitsReplies())
        m_heardAt = m_clock.steady();
    // Check the exit status too, since a process that the child started may hold the socket open.
    if (m_transport.exitStatus().value_or(0) != 0)
        return explainExit();
    if (silence() > patience())
        return Loss{fmt::format("no answer for {:.0f} s", patience()), m_tookSecret};
    return std::nullopt;
}

std::optional<Attempt::Loss> Attempt::readSocket()
{
    const ssize_t count = ::read(m_session->socket(), m_buffer.data(), m_buffer.size());
    if (count < 0 && errno == EINTR)
        return std::nullopt;
    if (count <= 0)
        return explainExit();
    m_heardAt = m_clock.steady();
    std::optional<Loss> storeFailure;
    // Any other failure is that of one object or folder, such as an archived one. rclone may answer a probe from a
    // listing that is a second old, so a failure to reach the store at all counts too.
    const auto inspect = [&](const sftp::Reply& reply) {
        m_storeHasAnswered = reply.type != sftp::Reply::Type::Version;
        if (!isSsh() && reply.says(sftp::Reply::Failure) && !storeFailure &&
            (m_session->answersProbe(reply) || contains(reply.text, "dial tcp"))) {
            storeFailure = {.cause = "rclone says: " + reply.words(),
                            .isDenied = containsAny(reply.text, {"AccessDenied", "googleapi: Error 403"})};
            m_session->lose();
        }
    };
    const bool wasReady = m_session->isReady();
    const Result<void> taken = m_session->receive({m_buffer.data(), static_cast<std::size_t>(count)}, inspect);
    if (!wasReady && m_session->isReady() && !isSsh()) {
        m_session->probeStore();
        m_session->flush();
    }
    if (taken || storeFailure)
        return storeFailure;
    if (const std::string_view text = trimmed(m_session->strayText()); looksLikeText(text))
        return Loss{
            fmt::format("the login printed '{}' where SFTP should begin; make the shell's start-up files there, "
                        "such as ~/.bashrc, print nothing unless the shell is interactive",
                        excerpt(text.substr(0, text.find('\n')))),
            true};
    return Loss{"the server does not speak SFTP properly: it sent " + taken.error().message, true};
}

void Attempt::readErrors()
{
    std::array<char, 4096> bytes{};
    const ssize_t count = ::read(m_transport.errors().get(), bytes.data(), bytes.size());
    if (count == 0)
        m_transport.errors().close();
    for (const char c : std::string_view(bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)))) {
        if (c == '\n')
            noteErrorLine(trimmed(std::exchange(m_unfinishedLine, {})));
        else if (m_unfinishedLine.size() < mostLineBytes)
            m_unfinishedLine += c;
    }
}

void Attempt::noteErrorLine(std::string_view line)
{
    if (isOneOf(line, {prompts::opened, prompts::openedForSecret})) {
        ++m_openPrompts;
        m_tookSecret = m_tookSecret || line == prompts::openedForSecret;
    } else if (isOneOf(line, {prompts::answered, prompts::cancelled})) {
        --m_openPrompts;
        m_wasCancelled = line == prompts::cancelled;
        m_heardAt = m_clock.steady();
    } else if (!line.empty() && !line.starts_with("Warning: Permanently added") && !contains(line, " NOTICE: ")) {
        m_errorLines.push_back(asUtf8(withoutLogPrefix(line)));
        if (m_errorLines.size() > 2)
            m_errorLines.erase(m_errorLines.begin());
        // Pass on a site's banner, or its directions for the second factor.
        if (m_mayPromptOnTerminal && !m_session->isReady() && !contains(line, "\x1B"))
            writeFully(STDERR_FILENO, printable(line) + "\n");
    }
}

std::string Attempt::lastWords() const
{
    std::vector<std::string> lines = m_errorLines;
    if (!trimmed(m_unfinishedLine).empty())
        lines.push_back(asUtf8(trimmed(m_unfinishedLine)));
    return joined(lines, " ");
}

Attempt::Loss Attempt::explainExit()
{
    // The child's last errors may come just after its output ends. A process that it started may keep that pipe open.
    for (int waits = 0; waits < 100 && m_transport.errors(); ++waits) {
        const bool hasEnded = m_transport.exitStatus().has_value();
        if (pollfd errors{m_transport.errors().get(), POLLIN, 0}; ::poll(&errors, 1, hasEnded ? 0 : 5) > 0)
            readErrors();
        else if (hasEnded)
            break;
    }
    const std::string words = lastWords();
    const bool wasRefused =
        containsAny(words, {"Permission denied", "Host key verification failed", "subsystem request",
                            "Too many authentication failures", "Bad configuration"});
    const bool isMissing = m_transport.exitStatus() == 127;
    const std::string closed = m_session->isReady() ? "the connection closed" : m_program + " ended before SFTP began";
    return {words.empty() ? closed : words, m_tookSecret || (!m_session->isReady() && (wasRefused || isMissing))};
}

} // namespace stepwatch
