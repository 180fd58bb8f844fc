#pragma once

#include "stepwatch/storage/location.h"

#include <QDialog>

#include <optional>

class QComboBox;
class QLabel;
class QListWidget;
class QPushButton;

namespace stepwatch::ui {

/// Lets the user type an address or pick a host from their ssh config, and then browse its folders.
class RemoteDialog : public QDialog {
    Q_OBJECT

public:
    explicit RemoteDialog(QWidget* parent);

signals:
    /// Emitted while the connection is still open, so that the user need not sign in twice.
    void chosen(const QString& address);

private:
    void offerHosts();
    std::optional<Location> typedLocation();
    void browse();
    void show(const Location& folder, const Result<std::vector<std::string>>& subfolders);
    void enter(const QString& name);
    void openChosen();
    void say(const QString& message, bool isFault);

    QComboBox* m_address;
    QListWidget* m_folders;
    QLabel* m_message;
    std::optional<Location> m_folder; ///< The folder that was requested last.
};

} // namespace stepwatch::ui
