#include "ui/common/fonts.h"

#include <QFontDatabase>

namespace stepwatch::ui {
namespace {

QFont sizedAgainstTheDesktop(QFont font, double factor)
{
    font.setPointSizeF(QFont().pointSizeF() * factor);
    return font;
}

} // namespace

QFont labelFont()
{
    return sizedAgainstTheDesktop({}, 0.88);
}

QFont headingFont()
{
    QFont font;
    font.setBold(true);
    return font;
}

QFont displayFont()
{
    return sizedAgainstTheDesktop({}, 1.7);
}

QFont codeFont()
{
    return sizedAgainstTheDesktop(QFontDatabase::systemFont(QFontDatabase::FixedFont), 1);
}

QFont chartFont(int pixels, bool bold)
{
    QFont font;
    font.setPixelSize(pixels);
    font.setBold(bold);
    return font;
}

} // namespace stepwatch::ui
