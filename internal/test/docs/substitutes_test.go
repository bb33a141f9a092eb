package docs

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/actions"
	"bpmtop/datasource/engines"
	"bpmtop/internal/config"
	"bpmtop/internal/demo/ibmdemo"
	"bpmtop/internal/demo/sample"
	"bpmtop/internal/test/fakeoracle"
	"bpmtop/internal/test/fixture"
	"bpmtop/internal/test/fixture/ibmfixture"
	"bpmtop/internal/test/fixture/oraclefixture"
	"bpmtop/internal/test/fixture/stambiafixture"
	"bpmtop/internal/test/testenv"
)

const demoInstanceCount = "2000"

// scaledDownFlags overrides flag values to reduce run time and avoid depending on CPU speed or free ports.
var scaledDownFlags = map[string]string{
	"--instances": demoInstanceCount, "--threads": "4", "--loops": "2", "--rate": "40", "--duration": "200ms",
	"--interval": "1s", "--max-p99": "1h", "--metrics": "0",
}

// buildCommand replaces the example hosts, files and ids in exampleArgs, so no documented address is contacted.
func (r *runner) buildCommand(command string, exampleArgs invocation, hasFlag func(flag string) bool) *exec.Cmd {
	needsDefaultTarget := !slices.ContainsFunc([]string{"dsn", "file", "help", "version"}, hasFlag)
	if needsDefaultTarget && command != "demo" && !strings.HasPrefix(command, "completion") {
		r.startDemo()
	}
	var args []string
	previousArg := ""
	for _, arg := range exampleArgs {
		args = append(args, r.substituteArg(command, previousArg, arg)...)
		previousArg = arg
	}
	switch {
	case command == "demo":
		args = append(args, "--instances", demoInstanceCount)
	case command == "init":
		args = append(args, "--config", filepath.Join(r.TempDir(), "new.toml"))
	case command == "watch" && !hasFlag("interval"):
		args = append(args, "--interval", scaledDownFlags["--interval"])
	case hasFlag("confirm") && !hasFlag("target"):
		args = append(args, "--confirm", "demo")
	case command == "stats" && slices.Contains(exampleArgs, "trace"):
		args = append(args, "--target", "mediation")
	}
	cmd := r.newCommand(args...)
	if strings.Contains(exampleArgs.String(), "oracle://") {
		cmd.Env = append(cmd.Env, "BPMTOP_PASSWORD="+fakeoracle.Password)
	}
	return cmd
}

func (r *runner) substituteArg(command, flag, arg string) []string {
	switch {
	case scaledDownFlags[flag] != "":
		arg = scaledDownFlags[flag]
	case flag == "--dsn":
		arg = r.substituteDSN(arg)
	case flag == "--url":
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		r.Cleanup(server.Close)
		arg = server.URL
	case flag == "--file" || flag == "--body":
		r.writeFile(arg, r.buildSampleFile(arg))
	case arg == "ID" && command == "recovery show":
		arg = r.readFirstRow("recovery").ID
	case arg == "ID":
		arg = r.readFirstRow("instances", "--class", "troubled").ID
	case arg == "RUN" || actions.IsRunID(arg):
		arg = r.readFirstRow("journal").Run
	case strings.Contains(arg, "*"):
		matches, err := filepath.Glob(filepath.Join(r.homeDir, arg))
		require.NoError(r, err)
		return matches
	default:
		require.NotContains(r, arg, "://", "add a substitute for this address to substituteArg")
	}
	return []string{arg}
}

func (r *runner) substituteDSN(dsn string) string {
	switch dsn {
	case "postgres://me@localhost/scratch":
		return testenv.NewPostgresDatabase(r)
	case "postgres://monitor@db1/engine":
		return createEmptySchema(r.T, oraclefixture.All[2], "public")
	case "postgres://monitor@db1/stambia":
		return createEmptySchema(r.T, stambiafixture.Fixture, "log")
	case "oracle://monitor@db1:1521/SOA":
		return r.startFakeOracle(oraclefixture.All[2])
	case "oracle://monitor@db1:1521/BPEDB":
		return r.startFakeOracle(ibmfixture.All[1])
	}
	require.FailNow(r, "add a substitute for this DSN to substituteDSN", dsn)
	return ""
}

func (r *runner) startFakeOracle(engineFixture fixture.Fixture) string {
	server := fakeoracle.Start(r, nil)
	server.ExecSQLite(r, engineFixture.TableDDL("oracle")...)
	return "oracle://" + fakeoracle.User + "@" + server.Address() + "/SOA"
}

func (r *runner) buildSampleFile(name string) string {
	switch name {
	case "order.xml":
		return `<order xmlns="urn:shop"><orderId>A-1</orderId></order>`
	case "runtime.log":
		return readDocument(r.T, repositoryDir+"/docs/engines/stambia.md").blocks[""][0]
	case "audit.csv":
		var csvText strings.Builder
		require.NoError(r,
			ibmdemo.Write(r.Context(), &csvText, sample.Params{Now: time.Now(), Instances: 200, Days: 7}))
		return csvText.String()
	}
	require.FailNow(r, "add a sample of this file to buildSampleFile", name)
	return ""
}

// startDemo starts headless demos and configures them as the targets "demo", "prod", "test" and "mediation".
func (r *runner) startDemo() {
	if r.hasDemo {
		return
	}
	r.hasDemo = true
	demoTarget := r.startHeadlessDemo("--instances", demoInstanceCount)
	demoTarget.Scenarios["invoice"] = demoTarget.Scenarios["order"]
	demoTarget.Rules = []config.Rule{{Stuck: 1}} // makes watch print a digest immediately
	prodTarget := demoTarget
	prodTarget.Production, prodTarget.Scenarios = new(true), nil
	configText, err := config.Config{DefaultTarget: "demo", Targets: map[string]config.Target{
		"demo": demoTarget, "test": demoTarget, "prod": prodTarget,
		"mediation": r.startHeadlessDemo("--instances", demoInstanceCount, "--engine", "audit-table"),
	}}.Marshal()
	require.NoError(r, err)
	r.writeFile("demo.toml", string(configText))
}

func (r *runner) startHeadlessDemo(args ...string) config.Target {
	out, stop := r.startCommand(r.newCommand(append([]string{"demo", "--headless"}, args...)...))
	r.Cleanup(stop)
	configText, err := io.ReadAll(out)
	require.NoError(r, err)
	path := filepath.Join(r.TempDir(), "config.toml")
	require.NoError(r, os.WriteFile(path, configText, 0o600))
	demoConfig, err := config.Load(path, engines.ConfigSections())
	require.NoError(r, err)
	return demoConfig.Targets[demoConfig.DefaultTarget]
}
