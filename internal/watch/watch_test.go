package watch_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/internal/config"
	"bpmtop/internal/test/testenv"
	"bpmtop/internal/watch"
)

func formatRule(settings ...string) string {
	return "[[targets.shop.rules]]\n" + strings.Join(settings, "\n") + "\n"
}

// scrapeMetrics returns the value of each sample, after checking the response with Prometheus's parser and linter.
func (p *process) scrapeMetrics() map[string]float64 {
	response, err := http.Get(p.waitForLog(`http://127\.0\.0\.1:\d+/metrics`))
	require.NoError(p.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(p.t, err)
	require.Equal(p.t, http.StatusOK, response.StatusCode, "%s", body)
	problems, err := promlint.New(strings.NewReader(string(body))).Lint()
	require.NoError(p.t, err)
	require.Empty(p.t, problems)

	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(string(body)))
	require.NoError(p.t, err)
	values := map[string]float64{}
	for _, family := range families {
		samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		require.NoError(p.t, err)
		for _, sample := range samples {
			values[sample.Metric.String()] = float64(sample.Value)
		}
	}
	return values
}

func (p *process) waitForMetric(sample string, expected float64) {
	p.t.Helper()
	testenv.WaitUntil(p.t, sample, func() bool {
		actual, found := p.scrapeMetrics()[sample]
		return found && actual == expected
	})
}

func TestMetricsEndpoint(t *testing.T) {
	env := newTestEnv(t)
	env.addStuckItem(env.addInstance(1, unsafeName, datasource.Running, 3*time.Hour))
	env.addInstance(2, "bad \xff", datasource.Completed, time.Hour)
	env.addInstance(3, "bad \xfe", datasource.Completed, time.Hour)
	watchProcess := env.startWatch(formatRule("stuck = 1"), "--metrics", "0")
	env.startInstance(4)
	watchProcess.waitForMetric(`bpmtop_up{target="shop"}`, 1)
	watchProcess.waitForMetric(`bpmtop_events_total{kind="started", target="shop"}`, 1)
	troubledSampleFormat := `bpmtop_instances{class="troubled", process=%q, target="shop"}`
	watchProcess.waitForMetric(fmt.Sprintf(troubledSampleFormat, "default/"+unsafeName), 1)
	watchProcess.waitForMetric(`bpmtop_instances{class="completed", process="default/bad �", target="shop"}`, 2)
	watchProcess.waitForMetric(`bpmtop_recovery_items{target="shop", verdict="exhausted"}`, 1)
	watchProcess.waitForMetric(`bpmtop_rule_firing{rule="stuck", severity="critical", target="shop"}`, 1)
}

func TestSecondWatchIsRejected(t *testing.T) {
	env := newTestEnv(t)
	firstWatch := env.startWatch("")
	secondWatch := env.startProcess(env.newCommand("", "watch"))
	require.Equal(t, 2, secondWatch.waitForExit())
	assert.Contains(t, secondWatch.stderr.String(),
		fmt.Sprint("already running, as process ", firstWatch.cmd.Process.Pid))
	require.Zero(t, firstWatch.stopWithSignal(syscall.SIGTERM))
	assert.Empty(t, firstWatch.stdout.String(), "there were no events")
}

func TestRuleFiresAndResolvesOnceAcrossRestart(t *testing.T) {
	testenv.SkipIfShort(t)
	env := newTestEnv(t)
	settings := "watch.events = ['failed']\n" + formatRule("stuck = 1")
	itemRows := env.addStuckItem(env.addInstance(1, "Order", datasource.Running, 3*time.Hour))
	watchProcess := env.startWatch(settings)
	watchProcess.requireReported("firing stuck")
	env.addInstance(2, "Order", datasource.Failed, 0)
	watchProcess.requireReported("firing stuck", "failed 2")
	require.Zero(t, watchProcess.stopWithSignal(syscall.SIGTERM))

	watchProcess = env.startWatch(settings)
	env.addInstance(3, "Order", datasource.Failed, 0)
	watchProcess.requireReported("failed 3")
	env.replaceRows(itemRows, nil)
	watchProcess.requireReported("failed 3", "resolved stuck")
}

func TestOutageFiresStaleRuleAndResolvesNoRule(t *testing.T) {
	server := testenv.StartDedicatedPostgres(t, testenv.PostgresOptions{})
	dsn, err := server.CreateDatabase(t.Context(), "engine")
	require.NoError(t, err)
	env := newTestEnvWithFixture(t, oracleFixture, dsn)
	settings := formatRule("stuck = 1") + formatRule("stale = '3s'")
	env.addStuckItem(env.addInstance(1, "Order", datasource.Running, 3*time.Hour))
	p := env.startWatch(settings)
	p.requireReported("firing stuck")
	server.Stop()
	p.requireReported("firing stuck", "firing stale")
	require.Zero(t, p.stopWithSignal(syscall.SIGTERM))

	checkProcess := env.startProcess(env.newCommand(settings, "check"))
	require.Equal(t, 3, checkProcess.waitForExit())
	assert.Regexp(t, `^BPMTOP UNKNOWN - [^\n]*\n$`, checkProcess.stdout.String())

	p = env.startProcess(env.newCommand(settings, "watch", "--interval", "1s", "--metrics", "0"))
	p.waitForLog("cannot be read")
	assert.Equal(t, 1.0, p.scrapeMetrics()[`bpmtop_rule_firing{rule="stale", severity="critical", target="shop"}`])
	assert.NotContains(t, p.scrapeMetrics(), `bpmtop_rule_firing{rule="stuck", severity="critical", target="shop"}`,
		"an unknown value must be omitted")
	require.NoError(t, server.Start(t.Context()))
	env.startInstance(2)
	p.requireReported("resolved stale", "started 2")
}

func TestCheckOutputAndExitCode(t *testing.T) {
	env := newTestEnv(t)
	env.addStuckItem(env.addInstance(1, "Pay", datasource.Running, 40*time.Minute))
	for n, class := range []datasource.Class{datasource.Failed, datasource.Completed, datasource.Running} {
		env.addInstance(n+2, "Order", class, 20*time.Minute)
	}
	env.addInstance(5, "Order", datasource.Failed, 90*time.Minute)
	for _, testCase := range []struct {
		rules    string
		exitCode int
		expected string
	}{
		{"", 1, `^BPMTOP WARNING - shop: stuck: 1 stuck item \| stuck=1;@1:;;0\nWARNING stuck: 1 stuck item\n$`},
		{formatRule("stuck = 2"), 0, `^BPMTOP OK - shop: no rule fires \| stuck=1;;@2:;0\n`},
		{formatRule("stuck = 1", "process = 'Order'"), 0, `Order_stuck=0;`},
		{formatRule("stuck = 1", "domain = 'sales'"), 0, `sales_stuck=0;`},
		{formatRule("stuck = 1", "severity = 'warning'") + formatRule("oldest_stuck = '1h'"), 2,
			`^BPMTOP CRITICAL - shop: oldest_stuck: .* 2h old, stuck_warning: .*oldest_stuck=7\d{3}s;;@3600:;0\n`},
		{formatRule("oldest_stuck = '3h'"), 0, "OK oldest_stuck"},
		{formatRule("failure_share = '50%'", "min_instances = 4"), 2, `2 of 4 instances .* failure_share=50%;;@50:;0`},
		{formatRule("failure_share = '50%'"), 0, "too few to evaluate"},
		{formatRule("failure_share = '50%'", "min_instances = 1", "process = 'Order'"), 0, "1 of 3 instances"},
		{formatRule("failure_share = '50%'", "min_instances = 1", "process = 'Order'", "window = '2h'"), 2,
			"2 of 4 instances"},
		{formatRule("failed = 2"), 2, `2 of 4 instances .* failed=2;;@2:;0`},
		{formatRule("failed = 2", "process = 'Order'"), 0, "Order_failed=1;"},
		{formatRule("cancelled = 1", "window = '2h'"), 0, "cancelled=0;"},
		{formatRule("no_arrivals = '30m'"), 0, `the last instance started 2\dm ago`},
		{formatRule("no_arrivals = '30m'", "process = 'Pay'"), 2, "Pay: no instance started in the last 30m"},
		{formatRule("stale = '1m'"), 0, "stale=0s"},
		{formatRule("stuck = 1", `name = "it's a|b=c\nd"`), 2, `^[^|\n]*\| 'it_s a/b_c d'=1;;@1:;0\n[^|\n]*\n$`},
		{formatRule("stuk = 1"), 3, `^BPMTOP UNKNOWN - .*no such setting`},
	} {
		p := env.startProcess(env.newCommand(testCase.rules, "check"))
		assert.Equal(t, testCase.exitCode, p.waitForExit(), testCase.rules)
		assert.Regexp(t, testCase.expected, p.stdout.String())
		assert.Empty(t, p.stderr.String())
	}
	for _, args := range [][]string{
		{"--wrong"}, {"extra"}, {"--target", "other"}, {"--target", "shop", "--dsn", env.dsn}, {"--timeout", "0"},
	} {
		p := env.startProcess(env.newCommand("", append([]string{"check"}, args...)...))
		assert.Equal(t, 3, p.waitForExit(), "%v: %s", args, &p.stderr)
	}
}

func TestDoctorReportsUnknownProcessInRule(t *testing.T) {
	env := newTestEnv(t)
	env.startInstance(1)
	settings := formatRule("stuck = 1", "process = 'Order'") + formatRule("failed = 1", "process = 'Odrer'")
	p := env.startProcess(env.newCommand(settings, "doctor"))
	p.waitForExit()
	assert.Regexp(t, `^[^\n]*no instance of process "Odrer"[^\n]*Order\.\n$`, p.stderr.String())
}

func TestConsoleShowsEventsAndRules(t *testing.T) {
	env := newTestEnv(t)
	oldInstance := env.addInstance(7001, "Pay", datasource.Running, 3*time.Hour)
	env.addInstance(7002, "Order", datasource.Running, time.Minute)
	terminal := testenv.StartTerminal(t, env.newCommand(formatRule("name = 'backlog'", "stuck = 1")), 100, 24)
	terminal.WaitFor("Processes")
	terminal.Type(":events")
	terminal.Press("enter")
	require.NotContains(t, terminal.WaitFor("following", "7002"), "backlog")

	env.addStuckItem(oldInstance)
	terminal.WaitForMatch(`(?s)✗ backlog.*› [^\n]*! stuck +Pay +7001`)
	terminal.Press("P")
	terminal.WaitFor("paused, 0 new")
	env.addInstance(7003, "Order", datasource.Failed, 0)
	require.NotContains(t, terminal.WaitFor("paused, 2 new"), "7003")
	terminal.Press("P")
	terminal.WaitFor("7003", "1 of 4")

	terminal.Type("/ORDER fail")
	terminal.Press("enter")
	terminal.WaitFor("1 of 1")
	terminal.Press("enter")
	terminal.WaitFor("Tree of 7003")
	env.startInstance(7004) // while the pane is not subscribed
	terminal.Press("esc")
	terminal.WaitFor("1 of 1")
	terminal.Press("esc")
	terminal.WaitFor("7004", "1 of 5")

	env.execSQL(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)
		INSERT INTO cube_instance (cikey, state, creation_date, component_name)
		SELECT 10000 + i, 1, creation_date, 'Flood' FROM n, cube_instance WHERE cikey = 7004`)
	terminal.WaitFor("1 of 2,002", "1,003 older ones are not kept")
	terminal.Press("s", "down", "enter")
	terminal.WaitFor("Events: trouble", "7001", "7003")
}

func TestRejectedAPILoginIsNotRetried(t *testing.T) {
	testenv.SkipIfShort(t)
	env := newTestEnv(t)
	var attemptCount atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		attemptCount.Add(1)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	settings := fmt.Sprintf(
		"[targets.bpel]\nengine = 'activebpel'\napi = %q\napi_user = 'operator'\napi_password_env = 'SECRET'\n",
		server.URL)
	p := env.startProcess(env.newCommand(settings, "watch", "--target", "bpel"))
	require.Equal(t, "bpmtop: ", p.waitForLog(`bpmtop: |cannot be read`), "the watch must exit without a retry")
	require.Equal(t, 2, p.waitForExit())
	assert.Contains(t, p.stderr.String(), "authentication failed (")
	assert.EqualValues(t, 1, attemptCount.Load())
}

func TestUnnamedSourcesHaveDistinctStateDirs(t *testing.T) {
	sources := []config.Target{
		{DSN: "oracle://monitor@db1:1521?sid=SOA1"},
		{DSN: "oracle://monitor@db1:1521?sid=SOA2"},
		{DSN: "oracle://monitor@(DESCRIPTION=(ADDRESS=(HOST=db1)(PORT=1521))(CONNECT_DATA=(SERVICE_NAME=SOA)))"},
		{DSN: "oracle://monitor@(DESCRIPTION=(ADDRESS=(HOST=db2)(PORT=1521))(CONNECT_DATA=(SERVICE_NAME=SOA)))"},
		{DSN: "postgres:///engine?host=db1"},
		{DSN: "postgres:///engine?host=db2"},
		{DSN: "postgres:///engine?host=db2", Schema: "test"},
		{DSN: "postgres:///engine?host=db2", Engine: "flowable"},
		{File: "runtime.log"},
		{File: "old/runtime.log"},
	}
	dirs := map[string]bool{}
	for _, source := range sources {
		dirs[watch.GetStateDir(source, true)] = true
	}
	assert.Len(t, dirs, len(sources))
	assert.Contains(t, dirs, watch.GetStateDir(config.Target{File: "./runtime.log"}, true), "an equivalent path")
}
