#pragma once

#include "stepwatch/formats/console/trainer_blocks.h"

namespace stepwatch {

/// Parses console lines for `stepwatch record`, accepting only those that name their step explicitly. A misread line
/// would be recorded permanently, so it never guesses. It must see every line, in order.
class StrictGrammar {
public:
    /// Returns nullopt for a line that names no step. A block's header gives a record without values.
    std::optional<ConsoleRecord> read(std::string_view line);

private:
    TrainerBlocks m_blocks;
    std::string m_lastStepLine;
};

} // namespace stepwatch
