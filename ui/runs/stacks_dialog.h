#pragma once

#include "stepwatch/model/run.h"

class QPlainTextEdit;
class QString;
class QWidget;

namespace stepwatch::ui {

/// A read-only box for `stacksText`, which takes all the room that it is given.
QPlainTextEdit* stacksView(const QString& name);

/// An incident's detail and its stacks, as plain text.
QString stacksText(const Incident& incident);

/// Opens a window with the stacks of `run`'s stall or crash, if it has any.
void showStacksOf(const Run& run, QWidget* parent);

} // namespace stepwatch::ui
