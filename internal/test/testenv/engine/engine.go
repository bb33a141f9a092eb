// Package engine runs a real Operaton or Flowable, with its REST API, on a test PostgreSQL server.
//
// The processes of models.bpmn are deployed to both:
//
//	order     calls ping, then payment, which calls charge
//	charge    a job with one attempt; fails while the variable "outage" names an outage that is not ended
//	refund    the same job with five attempts an hour apart
//	shipment  an external task on the topic "ship"
//	approval  a user task
//	invoice   waits for the message "paid"
//	ping      ends immediately
package engine

import (
	"context"
	_ "embed"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv"
	"bpmtop/internal/test/testenv/proc"
)

// Zone is the JVM's time zone. Its half-hour offset exposes a time that is parsed in the wrong zone.
const Zone = "Asia/Kolkata"

// Models is the BPMN document that Start deploys.
//
//go:embed models.bpmn
var Models string

// Product describes how to build and start one kind of engine.
type Product struct {
	Name          string
	Engine        string // the value of the config key engine
	apiPath       string
	readinessPath string
	properties    []string
	newClient     func(REST) Client
}

// Engine is a running engine that listens on the loopback interface. Its API has no authentication.
type Engine struct {
	Client
	REST    REST
	Product Product
	DSN     string
	rootAPI REST
	server  *proc.Server
}

// Run starts product on a new database and stops it when t ends. Startup takes about ten seconds, so share the
// engine among subtests. properties are Spring properties, as name=value.
func Run(t testing.TB, product Product, properties ...string) *Engine {
	t.Helper()
	testenv.SkipIfShort(t)
	testenv.RequireProgram(t, "java")
	testenv.RequireProgram(t, "mvn")
	e, err := Start(t.Context(), product, testenv.NewPostgresDatabase(t), properties...)
	require.NoError(t, err)
	t.Cleanup(e.Stop)
	return e
}

// Start builds product if it is not cached, starts it on the database dsn, and deploys Models.
// The engine is killed when this process exits.
func Start(ctx context.Context, product Product, dsn string, properties ...string) (*Engine, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	runningEngine := &Engine{Product: product, DSN: dsn}
	if err := runningEngine.startProcess(ctx, properties); err != nil {
		return nil, err
	}
	err := runningEngine.server.WaitUntilReady(ctx, func(ctx context.Context) error {
		return runningEngine.REST.Do(ctx, http.MethodGet, product.readinessPath, nil, nil)
	})
	if err == nil {
		err = runningEngine.Deploy(ctx, "", Models)
	}
	if err != nil {
		runningEngine.Stop()
		return nil, fmt.Errorf("start %s: %w", product.Name, err)
	}
	return runningEngine, nil
}

func (e *Engine) startProcess(ctx context.Context, properties []string) error {
	classPath, err := buildProduct(ctx, e.Product.Name)
	if err != nil {
		return err
	}
	databaseURL, err := url.Parse(e.DSN)
	if err != nil {
		return err
	}
	dir, err := proc.TempDir(e.Product.Name)
	if err != nil {
		return err
	}
	port, err := proc.FindFreePort()
	if err != nil {
		return err
	}
	args := []string{"java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx1g",
		"-Duser.timezone=" + Zone, "-Djava.io.tmpdir=" + dir, "-cp", classPath}
	for _, property := range slices.Concat([]string{
		"server.address=127.0.0.1", "server.port=" + strconv.Itoa(port),
		"spring.datasource.url=jdbc:postgresql://" + databaseURL.Host + databaseURL.Path,
		"spring.datasource.username=" + databaseURL.User.Username(),
	}, e.Product.properties, properties) {
		args = append(args, "-D"+property)
	}
	e.rootAPI = REST{URL: "http://127.0.0.1:" + strconv.Itoa(port)}
	e.REST = REST{URL: e.rootAPI.URL + e.Product.apiPath}
	e.Client = e.Product.newClient(e.REST)
	e.server, err = proc.Start(proc.Spec{Args: append(args, "lab.Lab"), Dir: dir, Log: filepath.Join(dir, "engine.log"),
		OrphanSignal: "KILL"})
	return err
}

// Stop kills the engine process. Its database is not dropped.
func (e *Engine) Stop() { e.server.Stop("KILL") }

// FormatConfig returns a bpmtop config with this engine as the writable default target "lab".
// Keys appended to it belong to that target.
func (e *Engine) FormatConfig() string {
	return fmt.Sprintf(`default_target = "lab"

[targets.lab]
dsn = %q
engine = %q
engine_zone = %q
api = %q
production = false
writable = true
`, e.DSN, e.Product.Engine, Zone, e.REST.URL)
}

// FormatOutageURL returns the URL on which a DELETE request ends the outage name.
func (e *Engine) FormatOutageURL(name string) string {
	return e.rootAPI.URL + "/lab/outages/" + url.PathEscape(name)
}

// EndOutage makes the next attempt succeed for each job whose variable "outage" equals name.
func (e *Engine) EndOutage(t testing.TB, name string) {
	t.Helper()
	REST{URL: e.FormatOutageURL(name)}.MustDo(t, http.MethodDelete, "", nil, nil)
}

// WaitUntilIdle waits until no job is due.
func (e *Engine) WaitUntilIdle(t testing.TB) {
	t.Helper()
	testenv.WaitUntil(t, "all due jobs to finish", func() bool { return e.CountDueJobs(t) == 0 })
}

// MustStartInstance starts an instance of process and returns its id. variables alternates names and values.
func (e *Engine) MustStartInstance(t testing.TB, process, businessKey string, variables ...string) string {
	t.Helper()
	request := StartRequest{Process: process, BusinessKey: businessKey, Variables: map[string]string{}}
	for pair := range slices.Chunk(variables, 2) {
		request.Variables[pair[0]] = pair[1]
	}
	id, err := e.StartInstance(t.Context(), request)
	require.NoError(t, err)
	return id
}
