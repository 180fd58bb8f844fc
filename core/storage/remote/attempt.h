#pragma once

#include "stepwatch/base/os/clock.h"
#include "stepwatch/storage/remote/sftp_session.h"
#include "stepwatch/storage/remote/transport.h"

namespace stepwatch {

/// One connection attempt, from starting the child process until the connection is lost.
class Attempt {
public:
    struct Loss {
        std::string cause;
        bool needsPerson = false; ///< An automatic retry would fail the same way, or would prompt the user again.
        bool isDenied = false;    ///< The store answers, but does not let these credentials list the top folder.
    };

    Attempt(Transport transport, const TransportCommand& command, const Clock& clock);
    ~Attempt();

    const std::shared_ptr<sftp::Session>& session() const { return m_session; }

    /// Processes what arrives within a tenth of a second. Returns the loss once the connection is lost.
    std::optional<Loss> advance();

    /// Seconds for which a reply has been awaited without any byte arriving.
    double silence() const { return m_clock.steady() - m_heardAt; }

    /// Whether the server has answered. rclone greets before it has contacted its store, so it must also answer a
    /// probe.
    bool isUp() const { return m_session->isReady() && (isSsh() || m_storeHasAnswered); }

    /// Whether the connection has been starting for a long time, for a reason other than a prompt to the user.
    bool isSlowToStart() const;

private:
    bool isSsh() const { return m_program == "ssh"; }

    std::optional<Loss> readSocket();
    void readErrors();
    void noteErrorLine(std::string_view line);
    Loss explainExit();
    std::string lastWords() const;
    double patience() const;

    Transport m_transport;
    std::string m_program;
    const Clock& m_clock;
    std::shared_ptr<sftp::Session> m_session;
    std::string m_buffer = std::string(256U << 10U, '\0');
    std::string m_unfinishedLine;
    std::vector<std::string> m_errorLines;
    double m_heardAt;
    bool m_mayPromptOnTerminal;
    int m_openPrompts = 0;
    bool m_storeHasAnswered = false;
    bool m_tookSecret = false;
    bool m_wasCancelled = false;
};

} // namespace stepwatch
