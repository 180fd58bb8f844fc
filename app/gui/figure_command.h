#pragma once

namespace stepwatch::ui {

/// The drawing half of `stepwatch plot`, which passes its checked arguments here. Returns the exit status.
int runFigureCommand(int argc, char** argv);

} // namespace stepwatch::ui
