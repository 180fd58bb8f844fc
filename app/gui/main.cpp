#include "app/gui/figure_command.h"
#include "app/gui/prompt_command.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/storage/remote/prompts.h"
#include "ui/common/system_theme.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/shell/main_window.h"

#include <QApplication>
#include <QCommandLineParser>

int main(int argc, char** argv)
{
    if (qEnvironmentVariableIsSet(stepwatch::prompts::modeVariable))
        return stepwatch::ui::runPromptCommand(argc, argv);
    if (argc > 1 && std::string_view(argv[1]) == "--figure")
        return stepwatch::ui::runFigureCommand(argc, argv);
    // These options only print, so they need no display.
    if (std::any_of(argv + 1, argv + argc, [](const char* word) {
            return stepwatch::isOneOf(word, {"-h", "--help", "--help-all", "-v", "--version"});
        }))
        qputenv("QT_QPA_PLATFORM", "offscreen");

    const QApplication application(argc, argv);
    QApplication::setOrganizationName("stepwatch");
    QApplication::setApplicationName("stepwatch");
    QApplication::setApplicationDisplayName("Stepwatch");
    QApplication::setApplicationVersion(STEPWATCH_VERSION);
    QApplication::setDesktopFileName("stepwatch");

    QCommandLineParser parser;
    parser.setApplicationDescription("The window of Stepwatch. The stepwatch command starts it.");
    parser.addHelpOption();
    parser.addVersionOption();
    parser.addPositionalArgument("PATH", "Folders or files that hold runs, or a saved workspace", "[PATH...]");
    parser.addOption({"pattern", "Read log lines that match; may be repeated", "REGEX"});
    parser.addOption({"step-from", "The column, key or counter that is the step", "NAME|position"});
    parser.addOption({"split-by", "The column or key whose values are separate runs", "COLUMN"});
    parser.addOption({"alias", "Give metrics one name; may be repeated", "NAME=OTHER|..."});
    parser.addOption({"derive", "Add a derived metric; may be repeated", "NAME=EXPRESSION"});
    parser.addOption({"where", "Set the run filter; may be repeated", "QUERY"});
    parser.process(application);
    stepwatch::Request request{
        .reading = {stepwatch::ui::fromQt(parser.values("pattern")),
                    {{parser.value("step-from").toStdString(), parser.value("split-by").toStdString()}}},
        .filters = stepwatch::ui::fromQt(parser.values("where"))};
    for (const auto& [option, add] :
         {std::pair("derive", &stepwatch::Request::addDerived), {"alias", &stepwatch::Request::addAlias}}) {
        for (const QString& text : parser.values(option)) {
            if (const auto added = (request.*add)(text.toStdString()); !added) {
                qCritical("stepwatch: --%s: %s", option, added.error().message.c_str());
                return 2;
            }
        }
    }

    stepwatch::prompts::useProgram(QApplication::applicationFilePath().toStdString());
    stepwatch::ui::Theme::install();
    const stepwatch::ui::SystemTheme systemTheme;
    stepwatch::ui::MainWindow window({.fileEvents = qEnvironmentVariableIsEmpty("STEPWATCH_NO_FILE_EVENTS"),
                                      .cache = stepwatch::CacheSettings::ofUser()});
    window.start(parser.positionalArguments(), request.reading);
    window.ask(request);
    window.show();
    return QApplication::exec();
}
