package activebpel

import (
	"context"
	"slices"
	"sync"

	"bpmtop/datasource"
	"bpmtop/datasource/mirror"
	"bpmtop/datasource/sqlsource"
)

// loadMirror copies all instances into store and, if origin.Listen is set, starts the event listener.
func loadMirror(ctx context.Context, store *mirror.Store, origin mirror.Origin) (sqlsource.MirrorSession, error) {
	admin, err := newAdminClient(origin.API)
	if err != nil {
		return sqlsource.MirrorSession{}, err
	}
	r := newReplicator(admin, store, origin)
	if err := r.loadInitialState(ctx); err != nil {
		return sqlsource.MirrorSession{}, err
	}
	session := sqlsource.MirrorSession{Follow: r.runPollLoop, Adapt: func(installation *sqlsource.Installation) {
		installation.Mapping.UTC = true
		installation.Mapping.Service = inspector{admin: admin, zone: origin.Zone}
		installation.Engine.NewWriter = func(*sqlsource.Source, datasource.API) datasource.Writer {
			return r.newWriter()
		}
		if r.events != nil {
			installation.Mapping.Events = eventLog
		}
	}}
	if r.events == nil {
		return session, nil
	}
	eventListener, err := startListener(ctx, admin, origin, r.events.enqueueCallback)
	if err != nil {
		return sqlsource.MirrorSession{}, err
	}
	session.Close = eventListener.close
	session.Follow = func(ctx context.Context) {
		var workers sync.WaitGroup
		workers.Go(func() { eventListener.runRenewalLoop(ctx) })
		workers.Go(func() { r.events.runFlushLoop(ctx) })
		r.runPollLoop(ctx)
		workers.Wait()
	}
	return session, nil
}

func (r *replicator) loadInitialState(ctx context.Context) error {
	err := r.store.Write(ctx, func(tx *mirror.Tx) error {
		return tx.Exec(slices.Concat(tableDDL, indexDDL)...)
	})
	if err == nil {
		err = r.syncAll(ctx)
	}
	r.isLoaded, r.origin.Report = true, func(datasource.Progress) {}
	return err
}
