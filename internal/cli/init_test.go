package cli

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/datasource/engines"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/internal/config"
	"bpmtop/internal/test/fakeoracle"
	"bpmtop/internal/test/testenv"
)

// initEnv is a test environment without a config file.
type initEnv struct{ *testing.T }

func newInitEnv(t *testing.T) initEnv {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv("BPMTOP_CONFIG", "")
	t.Setenv(passwordEnv, "")
	if loadedConfig, err := config.Find("", engines.ConfigSections()); err != nil || loadedConfig.Path != "" {
		testenv.Skip(t, "this machine has a shared config")
	}
	return initEnv{t}
}

// runCommand runs Main with args, asserts that it returns expectedStatus, and returns stdout and stderr combined.
func (env initEnv) runCommand(expectedStatus int, args ...string) string {
	env.Helper()
	var output bytes.Buffer
	require.Equal(env, expectedStatus, Main(args, strings.NewReader(""), &output, &output), "%v: %s", args, &output)
	return output.String()
}

func (env initEnv) runInitUTC(expectedStatus int, args ...string) string {
	env.Helper()
	return env.runCommand(expectedStatus, append([]string{"init", "--engine-zone", "UTC"}, args...)...)
}

func (env initEnv) readConfig() string {
	content, err := os.ReadFile(config.DefaultPath())
	require.NoError(env, err)
	return string(content)
}

func (env initEnv) loadTarget(name string) config.Target {
	loadedConfig, err := config.Find("", engines.ConfigSections())
	require.NoError(env, err)
	t, err := loadedConfig.Target(name)
	require.NoError(env, err)
	return t
}

const rolePassword = "hunter/2@"

// createSchema creates an Oracle BPEL schema on PostgreSQL and a role that requires a password. It returns both DSNs.
func createSchema(t *testing.T) (dsnWithoutPassword, dsnWithPassword string) {
	dsn, role := testenv.NewPostgresDatabase(t), strings.ToLower(t.Name())
	require.NoError(t, testenv.GetSharedPostgres(t).CreateRole(t.Context(), role, rolePassword))
	ddl := strings.Join(tables.V11g.DDL("postgres"), ";")
	require.NoError(t, testenv.Exec(t.Context(), dsn, "CREATE SCHEMA soa; SET search_path = soa;"+ddl+
		"; GRANT USAGE ON SCHEMA soa TO PUBLIC; GRANT SELECT ON ALL TABLES IN SCHEMA soa TO PUBLIC"))
	dsnWithoutPassword = strings.Replace(dsn, "//"+testenv.Superuser+"@", "//"+role+"@", 1)
	return dsnWithoutPassword, testenv.WithUser(dsn, role, rolePassword)
}

func TestMissingConfigPrintsGettingStartedHelp(t *testing.T) {
	env := newInitEnv(t)
	assert.Equal(t, gettingStartedHelp, env.runCommand(2))
	assert.Contains(t, env.runCommand(2, "states"), "bpmtop init --dsn URL")
	assert.Contains(t, env.runCommand(2, "init"), "bpmtop init NAME --dsn")
}

func TestInitSavesUsableTarget(t *testing.T) {
	dsnWithoutPassword, _ := createSchema(t)
	env := newInitEnv(t)
	assert.Contains(t, env.runCommand(1, "init", "--dsn", dsnWithoutPassword), "set the password in $BPMTOP_PASSWORD")
	t.Setenv(passwordEnv, rolePassword)
	assert.Contains(t, env.runCommand(2, "init", "--dsn", dsnWithoutPassword), "add --engine-zone")
	assert.NoFileExists(t, config.DefaultPath())

	output := env.runCommand(0, "init", "--dsn", dsnWithoutPassword, "--engine-zone", "Asia/Tokyo")
	assert.Contains(t, output, "Found Oracle SOA 11g")
	assert.Contains(t, output, "  bpmtop doctor ")
	target := env.loadTarget("")
	assert.Equal(t, config.Target{
		Name: "oracle-bpel", DSN: dsnWithoutPassword, PasswordEnv: passwordEnv,
		Engine: "oracle-bpel", Schema: "soa", EngineZone: target.EngineZone,
	}, target)
	assert.Equal(t, "Asia/Tokyo", target.EngineZone.String())
	fileInfo, err := os.Stat(config.DefaultPath())
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), fileInfo.Mode())
	env.runCommand(0, "doctor")

	initialConfigText := env.readConfig()
	assert.Contains(t, env.runInitUTC(2, "--dsn", dsnWithoutPassword), "already has a target oracle-bpel")
	assert.Equal(t, initialConfigText, env.readConfig())
	assert.Contains(t, env.runInitUTC(0, "second", "--dsn", dsnWithoutPassword), "bpmtop --target second doctor")
	assert.True(t, strings.HasPrefix(env.readConfig(), initialConfigText))
	assert.Equal(t, "oracle-bpel", env.loadTarget("").Name)
	assert.Empty(t, env.loadTarget("second").PasswordEnv, "two targets must not share a default password variable")
}

func TestInitWritesNoPassword(t *testing.T) {
	dsnWithoutPassword, dsnWithPassword := createSchema(t)
	oracleServer := fakeoracle.Start(t, nil)
	oracleServer.ExecSQLite(t, tables.V10g.DDL("oracle")...)
	env := newInitEnv(t)
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("secret", []byte(rolePassword+"\n"), 0o600))
	t.Setenv("SOA_PASSWORD", fakeoracle.Password)
	oracleDSN := "oracle://monitor@" + oracleServer.Address() + "/SOA"

	output := env.runInitUTC(2, "login", "--dsn", dsnWithPassword) +
		env.runInitUTC(2, "option", "--dsn", dsnWithoutPassword+"&password=hunter%2F2%40&sslpassword=hunter3") +
		env.runInitUTC(0, "file", "--dsn", dsnWithoutPassword, "--password-file", "secret") +
		env.runInitUTC(0, "oracle", "--dsn", oracleDSN, "--password-env", "SOA_PASSWORD") +
		env.runInitUTC(2, "slip", "--dsn", dsnWithoutPassword, "--password-env", rolePassword) +
		env.runCommand(2, "init", dsnWithPassword, "--dsn", dsnWithoutPassword)
	for _, dsn := range []string{
		dsnWithoutPassword + "&pass%77ord=hunter2", dsnWithoutPassword + "&password={{hunter2",
		"postgres://me@corp:hunter2@127.0.0.1:0/db",
	} {
		assert.Contains(t, env.runInitUTC(2, "odd", "--dsn", dsn), "contains a password")
	}
	assert.NotContains(t, output+env.readConfig(), "hunter")
	assert.Equal(t, dsnWithoutPassword, env.loadTarget("file").DSN)
	assert.Equal(t, oracleDSN, env.loadTarget("oracle").DSN)
	t.Chdir(t.TempDir())
	env.runCommand(0, "--target", "file", "states")
}

func TestInitPromptsOnTerminal(t *testing.T) {
	dsnWithoutPassword, _ := createSchema(t)
	env := newInitEnv(t)
	startInit := func() *testenv.Terminal {
		cmd := exec.Command(testenv.RequireBinary(t), "init", "prod", "--dsn", dsnWithoutPassword)
		term := testenv.StartTerminal(t, cmd, 200, 24)
		term.WaitFor("Password for prod:")
		term.Type(rolePassword + "\r")
		term.WaitFor("Time zone, such as")
		return term
	}
	term := startInit()
	term.Press("ctrl+c")
	assert.Equal(t, 2, term.WaitForExit())
	assert.NoFileExists(t, config.DefaultPath())

	term = startInit()
	term.Press("enter")
	term.WaitForMatch(`(?s)is not a time zone.*Time zone, such as`)
	term.Type("Europe/Paris\r")
	require.Zero(t, term.WaitForExit(), term.Screen())
	assert.NotContains(t, term.Screen()+env.readConfig(), "hunter")
	assert.Equal(t, "Europe/Paris", env.loadTarget("prod").EngineZone.String())
}

func TestInitSavesAbsoluteFilePath(t *testing.T) {
	env := newInitEnv(t)
	t.Chdir(t.TempDir())
	const logLine = "06/05/2024 11:01:02,345 - Load (0a000005018f4d2291dc7be1c09a55d3) is started\n"
	require.NoError(t, os.WriteFile("runtime.log", []byte(logLine), 0o600))
	assert.Contains(t, env.runCommand(2, "init", "--file", "runtime.log"), "--engine-zone")
	env.runInitUTC(0, "--file", "runtime.log")
	assert.True(t, filepath.IsAbs(env.loadTarget("stambia").File))
	assert.Contains(t, env.runCommand(0, "instances", "--since", "2024-05-06"), "Load")
}
