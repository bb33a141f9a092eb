// Package sample defines how an engine provides sample data for `bpmtop demo --engine NAME`.
package sample

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"bpmtop/internal/config"
)

// Params configures the size, time range and location of the sample data.
type Params struct {
	Dir       string // empty temporary directory, removed afterwards
	Now       time.Time
	Instances int
	Days      int
	Seed      uint64
}

// ServeFunc creates sample data and calls callback with a target for it. It releases all resources before it
// returns. The target requires only the data location, the time zone and whether it is writable.
type ServeFunc func(ctx context.Context, params Params, callback func(config.Target) error) error

// Run calls serveDemo with a temporary directory as params.Dir, and removes the directory afterwards.
func (serveDemo ServeFunc) Run(
	ctx context.Context, engineName string, params Params, callback func(context.Context, config.Config) error,
) (err error) {
	if params.Dir, err = os.MkdirTemp("", "bpmtop-demo-"); err != nil {
		return fmt.Errorf("create the demo's temporary directory: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(params.Dir)) }()
	return serveDemo(ctx, params, func(t config.Target) error {
		t.Name = "demo"
		t.Engine = engineName
		t.Demo = true
		t.Production = new(false)
		t.StateDir = params.Dir
		return callback(ctx, config.NewSingleTarget(t))
	})
}

// NewRandom returns a random number generator seeded with Seed.
func (s Params) NewRandom() *rand.Rand { return rand.New(rand.NewPCG(s.Seed, 0)) }

// GenerateStartTime returns a random time within Days before Now. The density peaks at 12:00 UTC.
func (s Params) GenerateStartTime(random *rand.Rand) time.Time {
	for {
		startTime := s.Now.UTC().Add(-time.Duration(random.Float64() * float64(s.Days) * float64(24*time.Hour)))
		if random.Float64() < 0.2+math.Pow(math.Sin(math.Pi*float64(startTime.Hour())/24), 4) {
			return startTime.Truncate(time.Millisecond)
		}
	}
}

// GenerateStartTimes returns instanceCount random start times in ascending order.
func (s Params) GenerateStartTimes(random *rand.Rand, instanceCount int) (startTimes []time.Time) {
	for range instanceCount {
		startTimes = append(startTimes, s.GenerateStartTime(random))
	}
	slices.SortFunc(startTimes, time.Time.Compare)
	return startTimes
}
