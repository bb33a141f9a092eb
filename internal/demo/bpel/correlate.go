package bpel

import (
	"errors"
	"fmt"
	"hash/maphash"
)

// These limits bound memory use and database size under any load.
const (
	maxKeys          = 1_000_000
	maxOpenInstances = 100_000
)

// Start and Correlate return these errors.
var (
	ErrConflict     = errors.New("correlation key is already used by another instance")
	ErrNoReceiver   = errors.New("no instance is subscribed to this correlation key")
	ErrLimitReached = fmt.Errorf("limit of %d keys or %d open instances reached: restart the demo",
		maxKeys, maxOpenInstances)
)

type correlationKey struct{ process, key string }

type correlationIndex struct {
	openFlows map[correlationKey]*flow
	// usedHashes is retained after instances end, so that a duplicate key conflicts regardless of timing.
	usedHashes map[uint64]struct{}
	seed       maphash.Seed
}

func newCorrelationIndex() correlationIndex {
	return correlationIndex{openFlows: map[correlationKey]*flow{}, usedHashes: map[uint64]struct{}{},
		seed: maphash.MakeSeed()}
}

// Start starts an instance of service, which must be one of Services, and returns the instance ID.
func (e *Engine) Start(service *Process, key string) (int64, error) {
	c := correlationKey{service.Name, key}
	hash := maphash.Comparable(e.correlations.seed, c)
	if _, isUsed := e.correlations.usedHashes[hash]; isUsed {
		return 0, ErrConflict
	}
	if len(e.correlations.usedHashes) == maxKeys || len(e.correlations.openFlows) == maxOpenInstances {
		return 0, ErrLimitReached
	}
	f := &flow{key: key, onEnd: func() { delete(e.correlations.openFlows, c) }}
	e.correlations.usedHashes[hash] = struct{}{}
	e.correlations.openFlows[c] = f
	e.startFlow(service, f)
	return f.root.ID, nil
}

// Correlate delivers a callback to the instance of service that is subscribed to key, and returns its ID.
func (e *Engine) Correlate(service, key string) (int64, error) {
	f := e.correlations.openFlows[correlationKey{service, key}]
	if f == nil || f.root.correlatedReceive == nil {
		return 0, ErrNoReceiver
	}
	f.root.deliverCallback(f.root.correlatedReceive)
	f.root.correlatedReceive = nil
	f.root.runNextStep()
	return f.root.ID, nil
}
