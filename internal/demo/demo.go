// Package demo runs a simulated Oracle BPEL engine with its tables in SQLite and its SOAP endpoints on
// loopback. The rest of bpmtop accesses it only through a config, like a real engine.
package demo

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"bpmtop/datasource"
	"bpmtop/internal/demo/bpel"
)

// engineZone has a fractional-hour UTC offset and no daylight saving time.
var engineZone = func() datasource.Zone {
	location, _ := time.LoadLocation("Asia/Kolkata") // package datasource embeds the zones
	return datasource.Zone{Location: location}
}()

// Options configures the generated history.
type Options struct {
	Instances int
	Days      int
	Seed      uint64
}

// DefaultOptions configures a seven-day history that is small enough to generate at startup.
var DefaultOptions = Options{Instances: 30_000, Days: 7, Seed: 1}

func (o Options) newEngine(currentTime time.Time) *bpel.Engine {
	return bpel.New(o.Seed, currentTime, engineZone.Location)
}

func (o Options) newHistory(isLive bool) bpel.History {
	return bpel.History{Instances: o.Instances, Duration: time.Duration(o.Days) * 24 * time.Hour, Live: isLive}
}

// Demo is a running instance of the simulated engine.
type Demo struct {
	// Dir is the temporary directory for the database, the journal and the archives.
	Dir string
	// URL is the base URL of the engine's endpoints.
	URL string

	engine     *bpel.Engine
	store      *store
	calls      chan engineCall
	stopSignal <-chan struct{}
}

// DatabasePath returns the path of the engine's SQLite file.
func (d *Demo) DatabasePath() string { return filepath.Join(d.Dir, "orabpel.db") }

// Run starts an engine, calls callback, then stops the engine and removes its files. The context passed to
// callback is also cancelled if the engine fails.
func Run(ctx context.Context, options Options, callback func(context.Context, *Demo) error) (err error) {
	runningDemo := &Demo{engine: options.newEngine(time.Now()), calls: make(chan engineCall)}
	if runningDemo.Dir, err = os.MkdirTemp("", "bpmtop-demo-"); err != nil {
		return fmt.Errorf("create the demo's temporary directory: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(runningDemo.Dir)) }()
	if runningDemo.store, err = openStore(runningDemo.DatabasePath()); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, runningDemo.store.closeStore()) }()
	if err := runningDemo.store.populateHistory(ctx, runningDemo.engine, options.newHistory(true)); err != nil {
		return fmt.Errorf("write the demo's history in %s: %w", runningDemo.Dir, err)
	}
	return runningDemo.serveDemo(ctx, callback)
}

func (d *Demo) serveDemo(ctx context.Context, callback func(context.Context, *Demo) error) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	d.URL = "http://" + listener.Addr().String()

	// Cancelling ctx does not stop the engine, so that callback can finish its in-flight operations.
	engineCtx, stopEngine := context.WithCancel(context.WithoutCancel(ctx))
	ctx, cancel := context.WithCancel(ctx)
	d.stopSignal = engineCtx.Done()
	engineErr := make(chan error, 1)
	go func() {
		engineErr <- d.runEventLoop(engineCtx)
		stopEngine()
		cancel()
	}()
	server := &http.Server{Handler: d.newRouter(), ReadTimeout: time.Minute, MaxHeaderBytes: 64 << 10}
	go func() { _ = server.Serve(listener) }() // returns after server.Close

	err = callback(ctx, d)
	stopEngine()
	return errors.Join(<-engineErr, err, server.Close())
}

func (d *Demo) newRouter() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+recoverPath, d.serveRecover)
	for _, service := range bpel.Services {
		mux.HandleFunc("POST "+buildServicePath(service.Name), func(w http.ResponseWriter, r *http.Request) {
			d.serveSOAP(w, r, service)
		})
	}
	return mux
}
