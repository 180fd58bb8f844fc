#pragma once

namespace stepwatch::ui {

/// Runs as ssh's askpass program: shows the prompt in a dialog, and prints the answer.
int runPromptCommand(int argc, char** argv);

} // namespace stepwatch::ui
