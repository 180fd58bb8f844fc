#pragma once

#include <QColor>

namespace stepwatch::ui {

/// The colours that a QPalette has no role for.
struct Theme {
    enum class Choice { System, Light, Dark };

    QColor canvas; ///< Behind the charts.
    QColor card;
    QColor border;
    QColor outline; ///< Of a control.
    QColor grid;
    QColor text;
    QColor faintText;
    QColor good;
    QColor warning;
    QColor bad;

    /// From the card's own colour at 0 to a strong one at 1, for how good a result is.
    QColor forMerit(double merit) const;

    /// Black or white, whichever is easier to read on it.
    static QColor textOn(const QColor& ground) { return qGray(ground.rgb()) > 128 ? Qt::black : Qt::white; }

    static const Theme& light();
    static const Theme& current();

    /// Applies the stored choice to the application.
    static void install();
    static void choose(Choice choice);
    static Choice choice();
    /// Until this is called, the system counts as dark if the palette that Qt started with is.
    static void setSystemDark(bool dark);
};

} // namespace stepwatch::ui
