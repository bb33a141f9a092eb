package e2e

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv"
	"bpmtop/internal/test/testenv/proc"
)

const password = "hunter2-secret"

func formatProdTarget(dsn string) string {
	return fmt.Sprintf("[targets.prod]\ndsn = %q\nengine_zone = \"UTC\"\n", dsn)
}

func TestInvalidConfigPrintsOneErrorLine(t *testing.T) {
	const dsn = "postgres://monitor:" + password + "@127.0.0.1:1/engine"
	for name, testCase := range map[string]struct{ configText, expectedText string }{
		"none":       {"", "bpmtop demo"},
		"open quote": {"[targets.prod]\ndsn = \"" + dsn + "\n", "config.toml:2"},
		"no quotes":  {"[targets.prod]\ndsn = " + dsn + "\n", "config.toml:2"},
		"unknown key": {
			formatProdTarget(dsn) + "password = '" + password + "'", "no such setting: targets.prod.password",
		},
		"unknown engine": {formatProdTarget(dsn) + "engine = \"oracle\"\n", "oracle-bpel"},
		"no production":  {formatProdTarget(dsn) + "writable = true\n", "production = true"},
		"bad scheme":     {formatProdTarget("mysql://monitor:" + password + "@127.0.0.1/engine"), "postgres://"},
		"bad port":       {formatProdTarget(strings.Replace(dsn, ":1/", ":port/", 1)), "USER@HOST:PORT"},
	} {
		t.Run(name, func(t *testing.T) {
			testClient := newClient(t)
			testClient.writeConfig(t, testCase.configText)
			testClient.requireErrorLine(t, []string{"states"}, 2, testCase.expectedText)
		})
	}
}

func TestUnknownFilterValuePrintsWarning(t *testing.T) {
	testClient := newClient(t)
	configText, _ := testClient.startHeadlessDemo(t, "--instances", "500", "--days", "1")
	testClient.writeConfig(t, configText)
	for command, expectedWarning := range map[string]string{
		"instances --process chargecard":     `no instance of process "chargecard".* did you mean "ChargeCard"`,
		"states --process ChargeCrad":        `no instance of process "ChargeCrad".* names include: ChargeCard, `,
		"tasks --domain nowhere":             `no instance in domain "nowhere".* names include: finance, shop`,
		"recovery --kind invokes":            `no recovery item of kind "invokes".* names include: invoke, `,
		"recovery -p ChargeCard --search zz": `^$`,
	} {
		_, stderr, exitCode := testClient.tryCommand(t, strings.Fields(command+" --output json")...)
		require.Zero(t, exitCode, stderr)
		require.Regexp(t, expectedWarning, stderr, command)
	}
}

func TestUnreachableDatabasePrintsOneErrorLine(t *testing.T) {
	port, err := proc.FindFreePort()
	require.NoError(t, err)
	address := fmt.Sprint("127.0.0.1:", port)
	for _, testCase := range []struct{ command, scheme string }{
		{"states", "postgres"}, {"states", "oracle"}, {"demo", "postgres"},
	} {
		dsn := testCase.scheme + "://monitor@" + address + "/engine"
		testClient := newClient(t)
		testClient.env = append(testClient.env, "BPMTOP_PASSWORD="+password)
		testClient.requireErrorLine(t, []string{testCase.command, "--dsn", dsn}, 1, "cannot reach", address,
			"check the address")
	}
}

func TestWrongPasswordAndMissingEnginePrintOneErrorLine(t *testing.T) {
	dsn, err := url.Parse(testenv.NewPostgresDatabase(t))
	require.NoError(t, err)
	role := "monitor_" + dsn.Path[1:]
	require.NoError(t, testenv.GetSharedPostgres(t).CreateRole(t.Context(), role, password))
	testClient := newClient(t)

	dsn.User = url.UserPassword(role, password+"-wrong")
	testClient.writeConfig(t, formatProdTarget(dsn.String()))
	testClient.requireErrorLine(t, []string{"states"}, 1, "authentication failed (", "check the user and the password")

	dsn.User = url.UserPassword(role, password)
	testClient.writeConfig(t, formatProdTarget(dsn.String()))
	testClient.requireErrorLine(t, []string{"states"}, 2, "no tables of a known engine", "check the database's name")
}
