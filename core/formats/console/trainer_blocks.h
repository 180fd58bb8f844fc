#pragma once

#include "stepwatch/base/text/name_index.h"
#include "stepwatch/formats/steps/running_count.h"

#include <utility>

namespace stepwatch {

class ConsoleScanner;

/// Values from a console log whose step is known for certain.
struct ConsoleRecord {
    Step step = 0;
    std::optional<Step> totalSteps;
    double time = notANumber;
    std::vector<std::pair<std::string, double>> values;
    std::string unclear;           ///< A pair such as `loss: 3,25`, whose comma may mark decimals or a list.
    bool isOlmoEvaluation = false; ///< An OLMo-core evaluation, which has the step of the preceding header.
};

/// Reads the blocks of OLMo-core and Composer, in which a header gives the step of the lines below it.
/// It must see every line, in order.
class TrainerBlocks {
public:
    struct Reading {
        bool isTaken = false;
        std::optional<ConsoleRecord> record = {}; ///< For a header, a record without values.
    };

    Reading read(std::string_view line);

    /// Judges an unterminated last line: true if its number is as long as the previous one under that name. Returns
    /// nullopt outside a block.
    std::optional<bool> looksWhole(std::string_view line);

    /// The settings printed since the last call, as the text of a YAML mapping.
    std::string takeSettings() { return std::exchange(m_settings, {}); }

private:
    enum class Block { None, Olmo, OlmoEvaluation, Composer, ComposerConfig, Skipped };

    Reading readBlockLine(std::string_view line);
    Reading readOlmoHeader(std::string_view line);
    Reading readComposerHeader(std::string_view line);
    Reading readComposerFileLine(std::string_view line);
    void addValue(ConsoleRecord& record, std::string_view text, char separator);
    void readComposerConfig(std::string_view line, Block before);

    Block m_block = Block::None;
    ConsoleRecord m_header;
    bool m_sawOlmoHeader = false;
    RunningCount m_batches{{.restarts = true}};
    NameIndex m_names;
    std::vector<std::string> m_lastNumbers; ///< The last number under each of `m_names`, as printed.
    std::string m_evaluation;
    std::string m_settings;
    std::string m_configBlock;
};

/// The local time that a logger put at the start of the line, bare or in brackets.
double leadingTime(std::string_view line);

/// Takes a step with an optional total: `12`, `00012/21400` or `12 / 400`.
bool takeStepAndTotal(ConsoleScanner& scanner, ConsoleRecord& record);

/// Adds `name<separator>value`, split at the last separator since names may hold one.
void addSplitPair(ConsoleRecord& record, std::string_view text, char separator);

} // namespace stepwatch
