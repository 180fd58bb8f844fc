#pragma once

#include "stepwatch/record/config_saver.h"
#include "stepwatch/record/metric_saver.h"

#include <memory>

namespace stepwatch {

struct LaunchFacts;

/// Whether a recorder adds to another recorder's run as a guest. A guest writes a journal of its own and nothing else,
/// obeys the run's policy, and neither resumes nor ends the run.
enum class Joining {
    Never,  ///< If another trainer is recording in the folder, use a subfolder.
    IfLive, ///< Be a guest if another trainer is recording in the folder.
    Always, ///< Be a guest on every rank, also before the run starts and after it has ended.
};

struct RecorderOptions {
    /// `metrics.policy` is the launch policy, which an edit from the window or the shell may override.
    MetricSaverOptions metrics = {};
    ConfigSaverOptions config = {};
    /// Called on the recorder's own thread, or on the caller's when records are dropped.
    WarningHandler onWarning = {};
    /// How long a call may block when 64 MiB are waiting for the disk. After that, its record is dropped and counted.
    double patienceSeconds = 0;
    /// The actions and knobs that anyone who can write to the folder may request; see `poll`. With none, no command is
    /// accepted.
    std::vector<std::string> actions = {};
    std::vector<Knob> knobs = {};
    /// Treat the step files and final values that OLMo-core's own saver left in the folder as the recorder's own.
    bool continuesOlmoSaver = false;
    Joining joining = Joining::Never;
    /// Record what produced the run: the command, the host, the commit and the uncommitted changes. This runs `git`.
    bool provenance = true;
    /// For Stepwatch's own programs: the launch to describe, if it is not that of this process.
    std::shared_ptr<const LaunchFacts> launch = {};
    /// For Stepwatch's own programs: returns the process whose job is sampled, if not this one; or 0 for no samples.
    std::function<int()> sampledProcess = {};
};

/// Records a run into a save folder: step files, final values, checkpoint configs and the journal. It obeys the
/// folder's policy file while it runs. It also samples the machine, as often as STEPWATCH_SYSTEM_INTERVAL says.
///
/// Calls only queue their record for a background thread. A disk failure never reaches the caller: it becomes one
/// warning. If another trainer is recording in the folder, the recorder warns and uses a subfolder. It never replaces a
/// file that no recorder wrote. Thread-safe.
///
/// If several ranks of a job log to one folder, only the lowest records. If the options give a rank other than 0, the
/// recorder never records, and warns if no lower rank does.
class Recorder : public Sink {
public:
    /// Fails only for a bad option, which it names.
    static Result<std::unique_ptr<Recorder>> open(const std::string& folder, RecorderOptions options = {});

    /// Ends the run as finished; as stopped if it is short of its total steps; or as crashed when an exception is
    /// unwinding the stack.
    ~Recorder() override;

    void log(const Metrics& metrics, Step step) override;
    /// Logs a record that was made earlier or elsewhere, at `wallTime` in Unix seconds.
    void logAt(const Metrics& metrics, Step step, double wallTime);
    void addArtifact(const std::string& kind, const std::string& path);
    void logArtifact(const std::string& path) override;
    void logModel(const std::string& path) override;

    /// These four log media, and the capture filter applies to their names. Pass large arguments with `std::move`:
    /// checking, counting and writing happen on the background thread, where a bad item becomes a warning. `bytes` are
    /// those of a PNG, JPEG, GIF, BMP or WebP file.
    void logImage(const std::string& name, std::string bytes, Step step, const std::string& caption = {});
    void logHistogram(const std::string& name, std::vector<double> values, Step step);
    /// Logs a text, which is shown as Markdown.
    void logText(const std::string& name, std::string text, Step step);
    /// `rows` is a list of lists, each with a value for each column.
    void logTable(const std::string& name, std::vector<std::string> columns, Json rows, Step step);

    bool hasConfig() const override;
    /// A config that JSON cannot hold is refused with a warning.
    void setConfig(const Json& config) override;
    void setDataPaths(std::vector<std::string> paths);
    void setTotalSteps(Step total);

    /// Says that training goes on from the checkpoint of `step`. What was logged after it is abandoned.
    void resumeFrom(Step step);

    /// Writes the config and the data paths into the checkpoint's folder, by default `step<N>` in the save folder.
    void checkpointSaved(Step step, const std::string& checkpointFolder = {});

    /// Returns the actions requested since the last call, in order, and records them as taken at `step`. Knobs change
    /// only during this call. It does no file access. With several ranks, broadcast what rank 0 gets, so that all act
    /// at the same step.
    std::vector<std::string> poll(Step step);

    /// The knob's present value; NaN if no knob has that name.
    double knob(std::string_view name) const;
    /// Restores a knob's value from a checkpoint, clamped to the knob's bounds.
    void setKnob(std::string_view name, double value);

    /// Optional: tells the sender that an action has been carried out, or with an `error` why it has not.
    void done(const std::string& action, const std::string& error = {});

    /// Counts records that were lost before they reached the recorder.
    void noteDropped(std::int64_t records);

    /// How many records are known to be lost. After `end`, that includes those that could not be written.
    std::int64_t dropped() const;

    /// The folder that is written to. It may change until the first file is written, and if the folder is removed.
    std::string folder() const;

    void finish() override { end(Outcome::Finished); }

    /// Ends the run and waits for its files, but gives up on a disk that makes no progress for ten seconds. Later calls
    /// do nothing.
    void end(Outcome outcome, const std::string& reason = {});

private:
    class Queue;
    struct Controls;

    friend struct RecorderAccess;

    Recorder(std::shared_ptr<Queue> queue, std::unique_ptr<Controls> controls);

    std::shared_ptr<Queue> m_queue; ///< Shared with the thread, which a hung disk may keep alive.
    std::unique_ptr<Controls> m_controls;
    int m_exceptionsAtStart;
};

} // namespace stepwatch
