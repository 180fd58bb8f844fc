#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/text.h"
#include "tests/support/test_registry.h"

#include <QRegularExpression>

#include <nlohmann/json.hpp>
#include <rapidcheck.h>

using namespace stepwatch;

namespace {

/// `@KEY` stands for a made-up key of 40 characters, so that no scanner of secrets is set off by this file.
std::string withKey(QString text)
{
    return text.replace("@KEY", QString("a1B2c3D4").repeated(5)).toStdString();
}

QString redactedConfig(const QString& text)
{
    return QString::fromStdString(jsonText(redactedJson(parseJson(withKey(text)).value()), JsonDialect::Python));
}

} // namespace

class SecretsTest : public QObject {
    Q_OBJECT

private slots:
    void aKeysWordsMarkASecret();
    void ordinarySettingsStay_data();
    void ordinarySettingsStay();
    void secretsInAConfigGo_data();
    void secretsInAConfigGo();
    void text_data();
    void text();
    void source_data();
    void source();
    void aCommandsWordsAreKeysOfTheNext();
    void aQuotedStartHasNoPartOfASecret();
    void noTextAroundATokenSparesIt();
};

void SecretsTest::aKeysWordsMarkASecret()
{
    for (const QString key :
         {"hub_token", "api_key", "password", "HF_TOKEN", "wandbApiKey", "push_to_hub_token", "aws_secret_access_key",
          "client-secret", "db.pass", "PGPASSWORD", "use_auth_token", "Authorization", "token", "OPENAI_API_KEY_2"})
        QCOMPARE(redactedConfig("{\"" + key + "\": \"hunter-2\"}"), "{\"" + key + "\": \"[redacted]\"}");
}

void SecretsTest::ordinarySettingsStay_data()
{
    QTest::addColumn<QString>("config");
    const auto add = [](const char* name, const char* config) { QTest::newRow(name) << QString(config); };
    add("special tokens", R"({"eos_token": "<|endoftext|>", "pad_token": "[PAD]", "image_token": "IMG_CONTEXT_1"})");
    add("counts of tokens", R"({"max_tokens": 4096, "num_tokens": "300B", "bos_token_id": 1, "token": 5})");
    add("keys of data", R"({"label_key": "answer", "key": "train/loss", "metric_key": "eval_f1_macro_top5"})");
    add("where a secret is", R"({"api_key": "${oc.env:KEY}", "hf_token": "$HF_TOKEN", "api_key_env": "MY_KEY"})");
    add("a secret's file", R"({"credentials": "/etc/gcp/account.json", "password_file": "pw.txt"})");
    add("a stored secret's name", R"({"envVars": [{"name": "HF_TOKEN", "secret": "ADA_HF_TOKEN"}]})");
    add("no secret", R"({"hub_token": "<HUB_TOKEN>", "use_auth_token": true, "password": null, "api_key": ""})");
    add("names like a token's", R"({"run": "hf_llama3_8b_instruct_sft_lr1e-5", "model": "sk-learn-baseline-2024-v2"})");
    add("hashes", R"({"revision": "5d0f2e8a7b9c4d1e6f3a8b2c7d9e0f1a2b3c4d5e", "cache_key": "5d0f2e8a7b9c4d1e6f3a"})");
    add("addresses", R"({"data": "s3://bucket/a?versionId=3", "remote": "ssh://git@example.org:22/a.git"})");
    add("passes", R"({"second_pass": "rescoring", "pwd": "/home/a", "tokenizer": "gpt2", "secret_length": 32})");
}

void SecretsTest::ordinarySettingsStay()
{
    QFETCH(QString, config);
    QCOMPARE(redactedConfig(config), config);
}

void SecretsTest::secretsInAConfigGo_data()
{
    QTest::addColumn<QString>("config");
    QTest::addColumn<QString>("expected");
    QTest::newRow("by its shape") << R"({"a": ["hf_@KEY"]})"
                                  << R"({"a": ["[redacted]"]})";
    QTest::newRow("of an unknown service") << R"({"acme_key": "@KEY"})"
                                           << R"({"acme_key": "[redacted]"})";
    QTest::newRow("a variable's default") << R"({"api_key": "${oc.env:KEY,abcd}", "hf_token": "${oc.env:T,null}"})"
                                          << R"({"api_key": "[redacted]", "hf_token": "${oc.env:T,null}"})";
    QTest::newRow("in pairs")
        << R"({"a": [["api_key", "@KEY"]], "auth": ["me", "abc"], "pwd": "abc"})"
        << R"({"a": [["api_key", "[redacted]"]], "auth": ["me", "[redacted]"], "pwd": "[redacted]"})";
    QTest::newRow("a number") << R"({"password": 123456})"
                              << R"({"password": "[redacted]"})";
    QTest::newRow("as W&B wraps it") << R"({"api_key": {"desc": null, "value": "abc"}})"
                                     << R"({"api_key": {"desc": null, "value": "[redacted]"}})";
    QTest::newRow("in an environment") << R"({"env": [{"name": "HF_TOKEN", "value": "abc"}]})"
                                       << R"({"env": [{"name": "HF_TOKEN", "value": "[redacted]"}]})";
    QTest::newRow("in a command") << R"({"argv": ["--api-key", "abc", "--lr", "1", "--hub_token=abc"]})"
                                  << R"({"argv": ["--api-key", "[redacted]", "--lr", "1", "--hub_token=[redacted]"]})";
    QTest::newRow("below a secret's key") << R"({"secrets": {"db": "abc"}})"
                                          << R"({"secrets": {"db": "[redacted]"}})";
}

void SecretsTest::secretsInAConfigGo()
{
    QFETCH(QString, config);
    QFETCH(QString, expected);
    QCOMPARE(redactedConfig(config), expected);
}

void SecretsTest::text_data()
{
    QTest::addColumn<QString>("text");
    QTest::addColumn<QString>("expected");
    const auto add = [](const char* name, const char* before, const char* secret, const char* after) {
        QTest::newRow(name) << QString(before) + secret + after
                            << QString(before) + (*secret != 0 ? "[redacted]" : "") + after;
    };
    add("a key in a query", "403 for url: https://example.org/v1?alt=json&key=", "abc123", "&n=1");
    add("a signed address", "https://example.org/a?X-Amz-Expires=60&X-Amz-Signature=", "@KEY", " failed");
    add("a login", "postgresql://me:", "p@ss", "@example.org/db");
    add("a token as the user", "git clone https://", "@KEY", "@example.org/a.git");
    add("a setting in a column", "lr        0.1\napi_key   ", "abc123xyz", "  \nseed      1");
    add("a setting after one space", "db_password ", "hunter2222", "");
    add("a sentence that ends in a key and a word", "the hub_token expired\nno api_key for1000 steps", "", "");
    add("a setting that is no secret", "eos_token   extra1234\nmax_tokens  128000k", "", "");
    add("a flag", "python train.py --hf_token ", "abc", " --lr 1");
    add("a variable", "+ export WANDB_API_KEY=", "abc", "; srun");
    add("a namespace", "Namespace(lr=1, api_key='", "a b", "', seed=1)");
    add("a dictionary", "{'password': '", "abc", "', 'a': 1}");
    add("JSON within JSON", R"({"args": "{\"api_key\": \")", "abc", R"(\"}"})");
    add("YAML", "  wandb_key: ", "abc", "\n  lr: 1");
    add("Megatron-LM's list", "  wandb_api_key .......... ", "abc", "");
    add("a Markdown table", "|hub_token|", "abc", "|");
    add("a header", "Authorization: Bearer ", "abc", "");
    add("a header of GitHub's", "curl -H 'Authorization: token ", "abc", "' x");
    add("a login command", "wandb login ", "@KEY", "");
    add("a bare token", "Invalid token (", "sk-proj-@KEY", ").");
    add("a webhook", "https://hooks.slack.com/services/", "T0/B0/@KEY", "");
    add("a private key", "-----BEGIN RSA PRIVATE KEY-----", "\nabc\n", "-----END RSA PRIVATE KEY-----");
    add("a failed command", "Command '['wandb', 'login', '", "@KEY", "']' returned 1");
    add("a variable's default", "key: ${oc.env:WANDB_API_KEY,", "abc", "}");
    add("in colour", "\x1b[1mapi_key\x1b[0m=\x1b[32m", "abc", "\x1b[0m");
    add("a boxed table", "│ api_key │ ", "abc", " │");
    add("a block of YAML", "api_key: |\n  ", "abc", "\nlr: 1");
    add("a refusal", "Incorrect API key provided: ", "@KEY", ".");
    add("curl's login", "curl -s -u me:", "abc", " https://example.org");
    add("another -u", "docker run -u 1000:1000 image", "", "");
    add("a time", "time per token: 12.5ms", "", "");
    add("a default in code", "def login(user, password=None):", "", "");
    add("types in code", "password: str, api_key: Optional[str] = None", "", "");
    add("a call in code", "secret = random.randint(1, 100)", "", "");
    add("sentences", "Here's the secret: practice every day. Invalid password: too short", "", "");
    add("metrics", "step 5 | loss_per_token: 2.3456789012345e-05 | tokens: 4096 | token: 17", "", "");
    add("code in a traceback", "    login(token=args.token, api_key=os.environ['K'], password=getpass())", "", "");
    add("a flag with no value", "train --use_auth_token --lr 1", "", "");
    add("prose", "Unexpected token: hello. KeyError: 'key'", "", "");
}

void SecretsTest::text()
{
    QFETCH(QString, text);
    QFETCH(QString, expected);
    QCOMPARE(QString::fromStdString(redactedText(withKey(text))), expected);
    QCOMPARE(QString::fromStdString(redactedText(expected.toStdString())), expected);
}

void SecretsTest::source_data()
{
    QTest::addColumn<QString>("text");
    QTest::addColumn<bool>("isProgram");
    // What lies between « and » is the secret.
    for (const char* const text : {"wandb.login(key='«abc123»')",
                                   "wandb.login('«@KEY»')",
                                   "os.environ['HF_TOKEN'] = '«abc»'",
                                   "get(url, auth=('me', '«pw»'))",
                                   "smtp.login(user, '«pw»')",
                                   "os.getenv('API_KEY', '«abc»')",
                                   "os.environ.setdefault('WANDB_API_KEY', '«abc»')",
                                   "api_key: Optional[str] = '«abc»'",
                                   "API_KEY = (\n    '«abc»'\n)",
                                   "password = b'«abc»'",
                                   "#define API_KEY \"«abc»\"",
                                   "{'password': '«abc»'}",
                                   "add_argument('--hf-token', type=str, default='«abc»')",
                                   "os.system('API_KEY=«abc» run')",
                                   "run('train --api-key «abc»')",
                                   "# api_key: «@KEY»",
                                   "url = 'postgres://me:«abc»@db'",
                                   "token = tokens[i]",
                                   "connect(password=args.password, api_key=key)",
                                   "password = other",
                                   "password = '«$ecret»'",
                                   "secret = '%(secret)s'",
                                   "def f(api_key: str | None = None, secret=DEFAULT):",
                                   "add_argument('--hf-token', type=str, help='Yours')",
                                   "add_argument('--password', '-p')\nadd_argument('--model', default='gpt2')",
                                   "password = getpass('Password: ').strip('x')",
                                   "key = 'encoder.layer.0.intermediate.dense'",
                                   "key = layer1.normalization",
                                   "{'api_key': 'OPENAI_API_KEY'}",
                                   "f'password={password}'",
                                   "{'Authorization': f'Bearer {token}'}",
                                   "if '-----BEGIN PRIVATE KEY-----' in text:\n    pass",
                                   "os.environ['HF_TOKEN'] = token",
                                   "eos_token = '</s>'"})
        QTest::newRow(text) << QString(text) << true;
    for (const char* const text : {"export WANDB_API_KEY=«abc»", "api_key: |\n  «abc»\n", "train --token «abcdefg»",
                                   "export HF_TOKEN=$token", "API_KEY=`cat key`", "echo \"Password: \" \"x\""})
        QTest::newRow(text) << QString(text) << false;
}

void SecretsTest::source()
{
    QFETCH(QString, text);
    QFETCH(bool, isProgram);
    const QString expected = QString(text).replace(QRegularExpression("«.*»"), "[redacted]");
    const std::string plain = withKey(text.remove("«").remove("»"));
    QCOMPARE(QString::fromStdString(redactedSource(plain, isProgram ? Literals::Quoted : Literals::Bare)), expected);
}

void SecretsTest::aCommandsWordsAreKeysOfTheNext()
{
    const std::vector<std::string> words{"login",     withKey("@KEY"), "--token", "abcdefg",
                                         "-password", "a b",           "--lr",    "1"};
    QCOMPARE(joined(redactedCommand(words), " "), "login [redacted] --token [redacted] -password [redacted] --lr 1");
}

void SecretsTest::aQuotedStartHasNoPartOfASecret()
{
    QCOMPARE(excerpt(std::string(45, '.') + withKey("hf_@KEY")), std::string(45, '.') + "[redacted]");
}

void SecretsTest::noTextAroundATokenSparesIt()
{
    const std::vector<std::string> pieces{"api_key",  "password", "token", "--secret", "=", ": ", " ",  "\"", "'",
                                          "https://", "@",        "?key=", "&",        "|", ")",  "a1", "\n"};
    const auto noise = [&] {
        return joined(*rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces)), "");
    };
    QVERIFY(rc::check([&] {
        const std::string before = noise();
        RC_ASSERT(!contains(redactedText(before + withKey("=hf_@KEY") + noise()), "a1B2"));
    }));
}

STEPWATCH_TEST(SecretsTest)
#include "secrets_test.moc"
