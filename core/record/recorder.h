#pragma once

#include "stepwatch/record/config_saver.h"
#include "stepwatch/record/metric_saver.h"

#include <memory>

namespace stepwatch {

struct RecorderOptions {
    /// Its policy is the launch policy, which an edit from the window or the shell may override.
    MetricSaverOptions metrics = {};
    ConfigSaverOptions config = {};
    /// Called on the recorder's own thread, or on the caller's when records are dropped.
    WarningHandler onWarning = {};
    /// How long a call may wait for a disk that is 64 MiB behind before its record is dropped and counted.
    double patienceSeconds = 0;
    /// What anyone who can write the folder may ask of the trainer; see `poll`. With none, nothing can be asked.
    std::vector<std::string> actions = {};
    std::vector<Knob> knobs = {};
    /// The step files and final values that OLMo-core's own saver left in the folder count as the recorder's.
    bool continuesOlmoSaver = false;
};

/// Records a run into a save folder: step files, final values, checkpoint configs and the journal.
/// It obeys the folder's policy file while it runs.
///
/// Calls only queue their record for a background thread, and no failure of the disk reaches the caller: it becomes one
/// warning. If another trainer is recording in the folder, it warns and takes a subfolder. It never replaces a file
/// that no recorder wrote. Thread-safe.
///
/// Of a job's ranks that log to one folder, the lowest records, and on the others it does nothing. If the options give
/// a rank other than 0 it never records, and warns if no lower rank does.
class Recorder : public Sink {
public:
    /// Fails only for a bad option, which it names.
    static Result<std::unique_ptr<Recorder>> open(const std::string& folder, RecorderOptions options = {});

    /// Ends the run as finished; as stopped if it is short of its total steps; or as crashed when an exception is
    /// unwinding the stack.
    ~Recorder() override;

    void log(const Metrics& metrics, Step step) override;
    /// For a record that was made earlier or elsewhere, at `wallTime` in Unix seconds.
    void logAt(const Metrics& metrics, Step step, double wallTime);
    void addArtifact(const std::string& kind, const std::string& path);
    void logArtifact(const std::string& path) override;
    void logModel(const std::string& path) override;

    /// The capture filter governs these four by their names. Move what is large into them: checking, counting and
    /// writing are left to the background thread, where a bad item becomes a warning.
    /// `bytes` are those of a PNG, JPEG, GIF, BMP or WebP file.
    void logImage(const std::string& name, std::string bytes, Step step, const std::string& caption = {});
    void logHistogram(const std::string& name, std::vector<double> values, Step step);
    /// It is shown as Markdown.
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

    /// The actions that have been asked for since the last call, in order, each taken at `step`. Knobs change only in
    /// here. It touches no file. With several ranks, broadcast what rank 0 gets, so that all act at the same step.
    std::vector<std::string> poll(Step step);

    /// NaN if no knob has that name.
    double knob(std::string_view name) const;
    /// For the value that a checkpoint has kept, which is held within the knob's bounds.
    void setKnob(std::string_view name, double value);

    /// Optional: tells the sender that an action has been carried out, or with an `error` why it has not.
    void done(const std::string& action, const std::string& error = {});

    /// Counts records that were lost on their way here.
    void noteDropped(std::int64_t records);

    /// How many records are known to be lost. After the end, that includes those that the disk never took.
    std::int64_t dropped() const;

    /// Where the files go. It may change until the first of them is written, and if the folder is taken away.
    std::string folder() const;

    void finish() override { end(Outcome::Finished); }

    /// Waits for the files, but gives up on a disk that makes no progress for ten seconds. Later calls do nothing.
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
