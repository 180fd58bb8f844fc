#pragma once

#include "app/cli/record/media_lines.h"
#include "stepwatch/record/pending_commands.h"

#include <mutex>

namespace stepwatch::cli {

/// Handles control lines: JSON lines that name their kind under the key `stepwatch`. A `finish` line is only stored.
class ControlLines {
public:
    struct Finish {
        Outcome outcome = Outcome::Finished;
        std::string reason;
        bool asked = true; ///< False if the trainer merely exited, without calling `finish`.
    };

    explicit ControlLines(Recorder& recorder) : m_recorder(recorder) {}

    Result<void> read(const Json& line);

    Result<void> checkNotFinished() const;

    /// Whether a `start` line has promised a `finish`.
    bool started() const { return m_started; }

    bool wantsReplies() const { return m_wantsReplies; }

    /// Sets the queue that receives commands for the trainer. Without one, the trainer cannot be steered.
    void offerCommandsIn(std::shared_ptr<PendingCommands> pendingCommands)
    {
        m_pendingCommands = std::move(pendingCommands);
    }

    std::int64_t droppedBySender() const { return m_droppedBySender; }

    const std::optional<Finish>& finish() const { return m_finish; }

    /// The policy in force, if it has changed since the last call. Nothing until an `offer` line has come.
    std::optional<CapturePolicy> takeChangedPolicy();

private:
    /// Written by the recorder's thread.
    struct SharedPolicy {
        std::mutex mutex;
        std::optional<CapturePolicy> policy;
        bool hasChanged = false;
    };

    Result<void> readStart(const Json& line);
    Result<void> readDeclarations(const Json& line);
    Result<void> readLog(const Json& line);
    Result<void> readResume(const Json& line);
    Result<void> readCheckpoint(const Json& line);
    Result<void> readArtifact(const Json& line);
    Result<void> readSummary(const Json& line);
    Result<void> readDescription(const Json& line);
    Result<void> readAlert(const Json& line);
    Result<void> readAxis(const Json& line);
    Result<void> readGoal(const Json& line);
    Result<void> readOffer(const Json& line);
    Result<void> readSteering(const Json& line);
    Result<void> readTaken(const Json& line);
    Result<void> readDone(const Json& line);
    Result<void> readDropped(const Json& line);
    Result<void> readFinish(const Json& line);

    Result<void> readMedia(const Json& line) { return m_media.readMedia(line); }

    Result<void> readPiece(const Json& line) { return m_media.readPiece(line); }

    void takeDataPaths(const Json& list, bool moreFollow);

    Recorder& m_recorder;
    std::shared_ptr<SharedPolicy> m_sharedPolicy = std::make_shared<SharedPolicy>();
    MediaLines m_media{m_recorder};
    std::vector<std::string> m_dataPaths; ///< Collects the list until its last piece has arrived.
    std::shared_ptr<PendingCommands> m_pendingCommands;
    bool m_started = false;
    bool m_wantsReplies = false;
    std::int64_t m_droppedBySender = 0;
    std::optional<Finish> m_finish;
};

} // namespace stepwatch::cli
