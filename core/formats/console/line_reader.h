#pragma once

#include "stepwatch/base/text/name_index.h"
#include "stepwatch/formats/console/line_template.h"
#include "stepwatch/formats/steps/running_count.h"

#include <utility>

namespace stepwatch {

struct RowRoute;

/// Parses the lines of one log. It learns a template from the first line of each shape, so that any later line of that
/// shape costs only a scan. It must see every line in order, since it follows the dialects' blocks and the tables.
class LineReader {
public:
    /// Replaces the contents of `line`. `text` has no escapes or launcher's prefix.
    void read(std::string_view text, ConsoleLine& line);

    /// Like `read`, but later lines are read as if this one had not been. `line` is valid only during `use`.
    void peek(std::string_view text, ConsoleLine& line, const std::function<void()>& use);

    /// Whether a dialect's rule read the last line, and left nothing to the general grammar.
    bool wasInBlock() const;

    /// Says where the numbers of the last line are, if that was all of `line` and later ones can be read by it alone.
    /// `metrics` has the metric of each value, and then that of the epoch if it is stored.
    std::optional<RowRoute> routeOf(std::string_view line, std::span<const std::size_t> metrics) const;

    /// The settings printed since the last call, as the text of a YAML mapping.
    std::string takeSettings() { return std::exchange(m_context.settings, {}); }

    template <typename Archive>
    void serialize(Archive& archive)
    {
        Context& c = m_context;
        archive(c.block, c.stepName, c.step, c.total, c.time, c.batches, c.groups, c.collected, c.columns,
                c.uncountedColumns, c.settings);
    }

private:
    /// What earlier lines say about how to read the next.
    struct Context {
        std::string block;
        std::string stepName; ///< This and the next three come from the last heading. Empty before the first.
        Step step = 0;
        std::optional<Step> total;
        double time = notANumber;
        RunningCount batches{{.restarts = true}};
        std::vector<std::pair<std::size_t, std::string>> groups; ///< The open groups, with their depths.
        std::vector<std::pair<std::string, double>> collected;
        std::vector<std::string> columns;
        std::vector<std::string> uncountedColumns;
        std::string settings;
    };

    const LineTemplate& templateOfShape();
    void followRule(const LineTemplate& form, ConsoleLine& line);
    void noteHeading(ConsoleLine& line);
    void takeHeadingsStep(ConsoleLine& line) const;
    void enterGroups(const LineTemplate& form, ConsoleLine& line);
    void releaseCollected(const DialectRule& rule, ConsoleLine& line);
    void readRow(const LineTemplate& form, const std::vector<std::string>& names, ConsoleLine& line);

    Context m_context;

    // The rest is a cache, or serves only the last line.
    NameIndex m_shapes; ///< Each shape, followed by the block in which it was seen.
    std::deque<LineTemplate> m_templates;
    std::size_t m_shapeBytes = 0;
    const LineTemplate* m_form = nullptr;
    std::string_view m_text;
    LineShape m_shape;
    TemplateFiller m_filler;
    std::string m_key;
    std::string m_name;
    std::vector<std::pair<std::string, double>> m_released;
};

} // namespace stepwatch
