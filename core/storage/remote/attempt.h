#pragma once

#include "stepwatch/base/os/clock.h"
#include "stepwatch/storage/remote/sftp_session.h"
#include "stepwatch/storage/remote/transport.h"

namespace stepwatch {

/// One try at a connection, from starting the child until the link is lost.
class Attempt {
public:
    struct Loss {
        std::string cause;
        bool needsPerson = false; ///< Trying again unasked would fail the same way, or pester somebody.
        bool isDenied = false;    ///< The store is there, but does not let these credentials list the top folder.
    };

    Attempt(Transport transport, const TransportCommand& command, const Clock& clock);
    ~Attempt();

    const std::shared_ptr<sftp::Session>& session() const { return m_session; }

    /// Takes in what arrives within a tenth of a second. Returns the loss once there is one.
    std::optional<Loss> advance();

    /// For how many seconds an answer has been awaited with no byte coming.
    double silence() const { return m_clock.steady() - m_heardAt; }

    /// Whether the far side has answered. rclone greets before it has tried its store, so it is asked something first.
    bool isUp() const { return m_session->isReady() && (isSsh() || m_storeHasAnswered); }

    /// Whether it is not up yet, and has been waiting long for something other than a person.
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
