package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/audittable"
	"bpmtop/keymap"
)

const examplePath = "../../config.toml.example"

var sections = []datasource.ConfigSection{&audittable.Layout{}}

func writeConfig(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "config.toml")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestExampleLoadsAndRoundTrips(t *testing.T) {
	config, err := Load(examplePath, sections)
	require.NoError(t, err)
	prodTarget, err := config.Target("")
	require.NoError(t, err)
	require.Equal(t, "prod", prodTarget.Name)
	require.True(t, prodTarget.IsProduction())
	require.Equal(t, "Europe/Berlin", prodTarget.EngineZone.String())
	require.Equal(t, 4*time.Hour, prodTarget.MinAges().ByProcess["NightlySettlement"])
	require.InDelta(t, 0.05, prodTarget.Budget.Fraction, 1e-9)
	_, err = keymap.New(config.Keys)
	require.NoError(t, err)

	content, err := config.Marshal()
	require.NoError(t, err)
	reloadedConfig, err := Load(writeConfig(t, string(content)), sections)
	require.NoError(t, err)
	require.Equal(t, config.Targets, reloadedConfig.Targets, "Marshal and Load must round-trip")
}

func TestExampleContainsEveryKey(t *testing.T) {
	content, err := os.ReadFile(examplePath)
	require.NoError(t, err)
	for _, structType := range []reflect.Type{reflect.TypeFor[Config](), reflect.TypeFor[Target](),
		reflect.TypeFor[Rule](), reflect.TypeFor[Watch](), reflect.TypeFor[Email](), reflect.TypeFor[Webhook](),
		reflect.TypeFor[audittable.Layout]()} {
		for field := range structType.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
			require.Contains(t, string(content), key)
		}
	}
}

func TestErrorsNameTheKeyAndOmitThePassword(t *testing.T) {
	const serviceTargetTOML = "[targets.a]\nengine = 'activebpel'\napi = 'http://h/'\n"
	const databaseTargetTOML = "[targets.a]\ndsn = \"postgres://u:hunter2@h/d\"\n"
	for content, expected := range map[string]string{
		databaseTargetTOML + "listen = \"9470\"":        "pushes no events",
		serviceTargetTOML + "listen = \"0.0.0.0:9470\"": "add listen_url",
		serviceTargetTOML + "listen = \"9470\"":         "add writable = true",
		databaseTargetTOML +
			"[targets.a.audit_table]\ntable = 't'\ntim = 'x'": ":5: no such setting: targets.a.audit_table.tim",
		databaseTargetTOML + "[targets.a.audit_table]\nkeys = 'k'":  ":4:8: this setting takes a list",
		databaseTargetTOML + "[targets.a.audit_table]\ntable = 't'": "requires table, time and keys",
		databaseTargetTOML +
			"[targets.a.audit_tables]": ":3: no such setting: targets.a.audit_tables",
		databaseTargetTOML +
			"writeable = true": ":3: no such setting: targets.a.writeable",
		databaseTargetTOML + `password = "hunter2"`:                      "no such setting: targets.a.password",
		databaseTargetTOML + "writable = true":                           "must set production",
		databaseTargetTOML + `writable = "yes"`:                          "true or false",
		databaseTargetTOML + "schema =\u00a0'x'":                         "no-break space",
		databaseTargetTOML + "schema = “x”":                              "curly quote",
		databaseTargetTOML + `min_age = 15`:                              "such as 90s",
		databaseTargetTOML + `min_age = "soon"`:                          `"soon" is not a duration`,
		databaseTargetTOML + `engine_zone = "Berlin"`:                    "such as Europe/Berlin",
		databaseTargetTOML + `budget = "5"`:                              `like "5%"`,
		databaseTargetTOML + `refresh = "2ms"`:                           "the minimum is 100ms",
		databaseTargetTOML + `api = "http://u:hunter2@h"`:                "api_user",
		databaseTargetTOML + `recover_command = "/bin/x"`:                "a list",
		databaseTargetTOML + "password_env = \"A\"\npassword_file = 'b'": "only one of",
		"default_target = \"b\"\n" + databaseTargetTOML:                  "no [targets.b]",
		"[targets.a]\ndsn = postgres://u:hunter2@h/d":                    ":2:7:",
		"[targets.a]": "dsn is missing",
	} {
		_, err := Load(writeConfig(t, content), sections)
		require.ErrorContains(t, err, expected)
		require.NotContains(t, err.Error(), "hunter2")
		require.NotContains(t, err.Error(), "\n")
	}
}

func TestEngineSectionIsMarshalledUnderItsKey(t *testing.T) {
	layout := &audittable.Layout{Table: "audit", Time: "logged", Keys: []string{"file"}}
	content, err := NewSingleTarget(Target{Name: "a", DSN: "postgres://h/d", EngineSection: layout}).Marshal()
	require.NoError(t, err)
	require.Contains(t, string(content), "\n[targets.a.audit_table]\ntable = 'audit'\n")
	config, err := Load(writeConfig(t, string(content)), sections)
	require.NoError(t, err)
	require.Equal(t, layout, config.Targets["a"].EngineSection)
}

func TestLoadAcceptsBOMAndCRLF(t *testing.T) {
	config, err := Load(writeConfig(t, "\ufeff[targets.a]\r\nDSN = 'postgres://h/d'\r\nmin_age = '0s'\r\n"), sections)
	require.NoError(t, err)
	require.Equal(t, "postgres://h/d", config.Targets["a"].DSN)
	require.Zero(t, config.Targets["a"].MinAges().Default)
}

func TestPathsAreRelativeToTheConfig(t *testing.T) {
	directory := filepath.Dir(writeConfig(t, `
		[targets.a]
		dsn = "sqlite:copy.db"
		password_file = "secret"
		api_password_command = ["pass", "show", "soa/prod"]
		recover_command = ["./recover", "./argument"]
		watch.webhook.url_command = ["bin/hook"]
		[targets.b]
		file = "audit.csv"`))
	t.Chdir(directory)
	config, err := Load("config.toml", sections)
	require.NoError(t, err)
	targetConfig := config.Targets["a"]
	require.Equal(t, "sqlite:"+filepath.Join(directory, "copy.db"), targetConfig.DSN)
	require.Equal(t, filepath.Join(directory, "secret"), targetConfig.PasswordFile)
	require.Equal(t, []string{"pass", "show", "soa/prod"}, targetConfig.APIPasswordCommand)
	require.Equal(t, []string{filepath.Join(directory, "recover"), "./argument"}, targetConfig.RecoverCommand)
	require.Equal(t, []string{filepath.Join(directory, "bin", "hook")}, targetConfig.Watch.Webhook.URLCommand)
	require.Equal(t, filepath.Join(directory, "audit.csv"), config.Targets["b"].File)
}

func TestFindPrecedence(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("BPMTOP_CONFIG", "")
	require.NoError(t, os.MkdirAll(filepath.Dir(DefaultPath()), 0o700))
	require.NoError(t, os.WriteFile(DefaultPath(), nil, 0o600))
	findPath := func(flagValue string) string {
		config, err := Find(flagValue, sections)
		require.NoError(t, err)
		return config.Path
	}
	require.Equal(t, DefaultPath(), findPath(""))
	envConfigPath := writeConfig(t, "")
	t.Setenv("BPMTOP_CONFIG", envConfigPath)
	require.Equal(t, envConfigPath, findPath(""))
	require.Equal(t, examplePath, findPath(examplePath))
	_, err := Find("absent.toml", sections)
	require.ErrorContains(t, err, "absent.toml")
}

func TestSecretIsReadFromEachSource(t *testing.T) {
	t.Setenv("SOME_PASSWORD", " s3cret")
	for _, secret := range []Secret{
		{Env: "SOME_PASSWORD"}, {File: writeConfig(t, " s3cret\r\nsecond line")},
		{Command: []string{"printenv", "SOME_PASSWORD"}},
	} {
		password, err := secret.Read(t.Context())
		require.NoError(t, err)
		require.Equal(t, " s3cret", password)
	}
	for _, secret := range []Secret{
		{Env: "hunter2"}, {File: writeConfig(t, "")}, {File: "absent"}, {Command: []string{"false", "hunter2"}},
	} {
		secret.KeyPrefix = "password"
		_, err := secret.Read(t.Context())
		require.ErrorContains(t, err, "password_")
		require.NotContains(t, err.Error(), "hunter2")
	}
}
