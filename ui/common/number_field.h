#pragma once

#include <QLineEdit>

#include <optional>

namespace stepwatch::ui {

/// A line edit for an optional number as people type it, such as `2.5k`. While its text is invalid it turns red, and
/// keeps its last valid value.
class NumberField : public QLineEdit {
    Q_OBJECT

public:
    /// The field accepts finite numbers above `floor`.
    NumberField(const QString& name, int width, double floor);

    /// Leaves it alone while it is being typed in.
    void setValue(std::optional<double> value);

signals:
    void valueTyped(std::optional<double> value);
};

} // namespace stepwatch::ui
