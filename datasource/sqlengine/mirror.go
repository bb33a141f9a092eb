package sqlengine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"bpmtop/datasource"
	"bpmtop/datasource/mirror"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/sqlite"
	"bpmtop/datasource/sqlsource"
	"bpmtop/datasource/webapi"
)

// fileHeadSize is the number of bytes that Importer.MatchesFile receives.
const fileHeadSize = 256 << 10

// activeMirror owns the store, the follower goroutine and the journal entry of one import.
type activeMirror struct {
	session      sqlsource.MirrorSession
	store        *mirror.Store
	cancelFollow context.CancelFunc
	followGroup  sync.WaitGroup
	endListening func(error) error // nil unless a listener is journalled
}

// openMirror imports options.File, or else options.API, into a SQLite database, and opens that.
func (e Engine) openMirror(ctx context.Context, options datasource.OpenOptions) (*datasource.Connection, error) {
	definition, err := e.selectImporter(options.File)
	if err == nil && options.File == "" {
		options.API.Password, err = options.ReadAPIPassword(ctx)
	}
	if err != nil {
		return nil, datasource.SetupError{Err: err}
	}
	m, err := loadMirror(ctx, definition.Importer, options)
	if err != nil {
		return nil, err
	}
	installation, err := detectInstallation(ctx, []sqlsource.Engine{definition}, sqldb.Options{
		DSN: sqlite.BuildDSN(m.store.Path()), Address: cmp.Or(options.File, options.API.URL), BeforeRead: m.prepareRead,
	}, options)
	if err != nil {
		_ = m.closeMirror(nil) // err takes precedence
		return nil, err
	}
	if m.session.Adapt != nil {
		m.session.Adapt(&installation)
	}
	if options.Follow && m.session.Follow != nil {
		ctx, m.cancelFollow = context.WithCancel(context.WithoutCancel(ctx))
		m.followGroup.Go(func() { m.session.Follow(ctx) })
	}
	connection := newConnection(installation, options)
	connection.LoginError = m.getLoginError
	connection.Close = func() error { return errors.Join(installation.Schema.Close(), m.closeMirror(nil)) }
	return connection, nil
}

func loadMirror(
	ctx context.Context, importer *sqlsource.Importer, options datasource.OpenOptions,
) (*activeMirror, error) {
	store, err := mirror.NewStore()
	if err != nil {
		return nil, err
	}
	m := &activeMirror{store: store, cancelFollow: func() {}}
	m.session, err = importer.Load(ctx, store, mirror.Origin{
		File: options.File, API: options.API, Zone: options.Zone, Refresh: options.Refresh, Budget: options.Budget,
		Report: options.ReportProgress,
		Listen: options.Listen, ListenURL: options.ListenURL,
		BeforeListening: func(address string) (err error) {
			m.endListening, err = options.BeginListening(address)
			return err
		},
	})
	if err == nil {
		err = store.EnableWAL(ctx)
	}
	if err != nil {
		_ = m.closeMirror(err) // err takes precedence
		return nil, err
	}
	return m, nil
}

// selectImporter returns the candidate that imports the file at path or, if path is empty, a service.
func (e Engine) selectImporter(path string) (sqlsource.Engine, error) {
	importers := slices.DeleteFunc(slices.Clone(e.candidates), func(candidate sqlsource.Engine) bool {
		return candidate.Importer == nil || (candidate.Importer.MatchesFile == nil) != (path == "")
	})
	if len(importers) == 0 {
		origin := "a file"
		if path == "" {
			origin = "its api"
		}
		return sqlsource.Engine{}, fmt.Errorf("%s is not read from %s: set --dsn, or dsn in the config",
			joinNames(e.candidates), origin)
	}
	if path == "" {
		return importers[0], nil // the config requires an engine name in this case
	}
	fileHead, err := readFileHead(path)
	if err != nil {
		return sqlsource.Engine{}, err
	}
	matches := slices.DeleteFunc(slices.Clone(importers), func(candidate sqlsource.Engine) bool {
		return e.name == "" && !candidate.Importer.MatchesFile(fileHead)
	})
	switch len(matches) {
	case 1:
		return matches[0], nil
	case 0:
		err = fmt.Errorf("%s is not a file of a known engine: add --engine with one of %s to see the parse error",
			path, joinNames(importers))
	default:
		err = fmt.Errorf("%s matches several engines: add --engine with one of %s", path, joinNames(matches))
	}
	return sqlsource.Engine{}, err
}

func joinNames(engines []sqlsource.Engine) string {
	var names []string
	for _, engine := range engines {
		names = append(names, engine.Name)
	}
	return strings.Join(names, ", ")
}

func readFileHead(path string) (string, error) {
	if fileInfo, err := os.Stat(path); err == nil && !fileInfo.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file: save the input to a file", path)
	}
	inputFile, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer inputFile.Close()
	fileHead, err := io.ReadAll(io.LimitReader(mirror.NewDecodingReader(inputFile), fileHeadSize))
	return string(fileHead), err
}

// prepareRead calls the session's BeforeRead, and returns its error or the error of the last store synchronization.
func (m *activeMirror) prepareRead(ctx context.Context) error {
	if m.session.BeforeRead != nil {
		if err := m.session.BeforeRead(ctx); err != nil {
			return err
		}
	}
	return m.store.LastError()
}

func (m *activeMirror) getLoginError() error {
	if err := m.store.LastError(); errors.Is(err, webapi.ErrLogin) {
		return err
	}
	return nil
}

// closeMirror stops the import and closes the store. It is idempotent, and journals loadErr as the listener's error.
func (m *activeMirror) closeMirror(loadErr error) (err error) {
	m.cancelFollow()
	m.followGroup.Wait()
	if m.session.Close != nil {
		m.session.Close()
		m.session.Close = nil
	}
	if m.endListening != nil {
		err = m.endListening(loadErr)
		m.endListening = nil
	}
	return errors.Join(err, m.store.Close())
}
