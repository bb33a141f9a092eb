package actions

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"bpmtop/actions/journal"
	"bpmtop/datasource"
	"bpmtop/internal/atomicfile"
)

// TryLock attempts to acquire the lock name without blocking. isAcquired is false if another session holds it.
type TryLock func(ctx context.Context, name string) (lock datasource.Lock, isAcquired bool, err error)

// actionLock holds the file lock and the database lock of one action. Either field may be nil.
type actionLock struct {
	fileLock     *flock.Flock
	databaseLock datasource.Lock
}

// acquireActionLock allows one run of verb for each engine, since two runs could both pass the recheck and send
// the same item. Each action has its own lock, so that a long purge does not block a recovery.
func (e *Executor) acquireActionLock(ctx context.Context, verb Verb) (actionLock, error) {
	if verb.Traits(&e.target).IsTransactional { // row locks serialise transactional runs
		return actionLock{}, nil
	}
	action := verb.Name()
	errBusy := Rejectf("another %s is running on %s: retry after it has ended; its completed ids will be skipped",
		action, e.target.Name)
	// The file name is derived from Address, because two targets may refer to the same engine.
	fileName := fmt.Sprintf("%x.lock", sha256.Sum256([]byte(string(action)+" "+e.target.Address)))
	fileLock, err := lockFile(filepath.Join(e.target.StateDir, "locks", fileName), errBusy)
	lock := actionLock{fileLock: fileLock}
	if err != nil || e.target.Lock == nil {
		return lock, err
	}
	databaseLock, isAcquired, err := e.target.Lock(ctx, string(action))
	if err == nil && !isAcquired {
		err = errBusy
	}
	if err != nil {
		lock.releaseLock()
		return actionLock{}, err
	}
	lock.databaseLock = databaseLock
	return lock, nil
}

// verifyHeld returns an error if the database lock is no longer held, for example after a database restart.
func (l actionLock) verifyHeld() error {
	if l.databaseLock == nil {
		return nil
	}
	if err := l.databaseLock.Verify(); err != nil {
		return fmt.Errorf("the run lost its database lock, so another run could send the same items (%w)", err)
	}
	return nil
}

func (l actionLock) releaseLock() {
	if l.databaseLock != nil {
		l.databaseLock.Release()
	}
	if l.fileLock != nil {
		_ = l.fileLock.Unlock() // process exit also releases the lock
	}
}

// acquirePlanLock acquires the file lock that prevents concurrent attempts of plan, also across processes.
func (e *Executor) acquirePlanLock(plan *Plan) (releaseLock func(), err error) {
	path := e.getPlanPath(plan.ID)
	lock, err := lockFile(path+".lock", Rejectf("run %s is still in progress", plan.ID))
	if err != nil {
		return nil, err
	}
	releaseLock = func() {
		if _, err := os.Stat(path); err != nil {
			_ = os.Remove(lock.Path()) // a stale lock file has no effect
		}
		_ = lock.Unlock() // process exit also releases the lock
	}
	if err := e.markPlanStarted(plan); err != nil {
		releaseLock()
		return nil, err
	}
	return releaseLock, nil
}

// lockFile acquires the file lock at path without blocking. It returns errBusy if the lock is already held.
func lockFile(path string, errBusy error) (*flock.Flock, error) {
	lock := flock.New(path)
	isAcquired := false
	err := atomicfile.MakeDir(filepath.Dir(path))
	if err == nil {
		isAcquired, err = lock.TryLock()
	}
	switch {
	case err != nil:
		return nil, Rejectf("cannot create a lock file in state_dir, so nothing was changed: %v", err)
	case !isAcquired:
		return nil, errBusy
	}
	return lock, nil
}

// markPlanStarted sets plan.isStarted. It returns a RejectedError if plan has run since it was created or loaded.
func (e *Executor) markPlanStarted(plan *Plan) error {
	recordCount := 0
	if plan.isFromFile { // other processes may have read the file too
		if _, err := e.journal.Read(plan.ID, func(journal.Record) error { recordCount++; return nil }); err != nil {
			return err
		}
	}
	if plan.isStarted.Swap(true) || recordCount != plan.resumeState.recordCount {
		return Rejectf("plan %s was executed by another run after it was loaded", plan.ID)
	}
	return nil
}
