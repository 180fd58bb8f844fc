#include "ui/common/theme.h"

#include "ui/common/house_style.h"
#include "ui/common/icons.h"

#include <QApplication>
#include <QPalette>
#include <QSettings>

#include <utility>

namespace stepwatch::ui {
namespace {

const Theme& darkTheme()
{
    static const Theme theme{0x17191D, 0x202329, 0x363B44, 0x464C57, 0x2E333B,
                             0xE2E5EA, 0x9AA2AE, 0x4CC38A, 0xE8B04A, 0xF2756B};
    return theme;
}

bool& systemIsDark()
{
    static bool dark = QApplication::palette().base().color().lightness() < 128;
    return dark;
}

QPalette paletteOf(const Theme& theme, const QColor& window)
{
    QPalette palette(window.lighter(108), window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, theme.text);
        palette.setColor(QPalette::Disabled, role, theme.faintText);
    }
    palette.setColor(QPalette::Base, theme.card);
    palette.setColor(QPalette::Disabled, QPalette::Base, window);
    palette.setColor(QPalette::AlternateBase, theme.canvas);
    palette.setColor(QPalette::ToolTipBase, theme.card);
    palette.setColor(QPalette::PlaceholderText, theme.faintText);
    palette.setColor(QPalette::Link, QColor(0x3F8FE0));
    palette.setColor(QPalette::Highlight, QColor(0x2F6FB5));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    return palette;
}

} // namespace

QColor Theme::forMerit(double merit) const
{
    const QColor strong = card.lightness() > 128 ? QColor(0x3B2A9E) : QColor(0xB9ADFF);
    const auto mixed = [&](int from, int to) { return qRound(from + (to - from) * merit); };
    return {mixed(card.red(), strong.red()), mixed(card.green(), strong.green()), mixed(card.blue(), strong.blue())};
}

const Theme& Theme::light()
{
    static const Theme theme{0xF1F3F6, 0xFFFFFF, 0xD9DDE3, 0xC5CAD3, 0xEBEDF1,
                             0x1D232B, 0x646D7A, 0x1A7F4B, 0xA35F00, 0xC23428};
    return theme;
}

const Theme& Theme::current()
{
    return QApplication::palette().base().color().lightness() < 128 ? darkTheme() : light();
}

Theme::Choice Theme::choice()
{
    const QString stored = QSettings().value("theme").toString();
    return stored == "light" ? Choice::Light : stored == "dark" ? Choice::Dark : Choice::System;
}

void Theme::choose(Choice choice)
{
    QSettings().setValue("theme", choice == Choice::Light ? "light" : choice == Choice::Dark ? "dark" : "system");
    install();
}

void Theme::setSystemDark(bool dark)
{
    if (systemIsDark() != dark) {
        systemIsDark() = dark;
        install();
    }
}

void Theme::install()
{
    const bool dark = (systemIsDark() && choice() == Choice::System) || choice() == Choice::Dark;
    if (dynamic_cast<HouseStyle*>(QApplication::style()) == nullptr)
        QApplication::setStyle(new HouseStyle);
    QApplication::setPalette(dark ? paletteOf(darkTheme(), 0x292D34) : paletteOf(light(), 0xF6F7F9));
    QApplication::setWindowIcon(QIcon(themedIcon("stepwatch").pixmap(192)));
}

} // namespace stepwatch::ui
