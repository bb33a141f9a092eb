// Package benchutil provides the setup code and the traffic counter of the console benchmarks.
package benchutil

import (
	"context"
	"net/url"

	"github.com/jackc/pgx/v5"

	"bpmtop/internal/demo"
	"bpmtop/internal/test/testenv"
)

// Zone is the time zone of the demo engine.
const Zone = "Asia/Kolkata"

// Env holds a bpmtop binary and a PostgreSQL server that is populated with demo data.
type Env struct {
	*testenv.PostgresServer
	Binary string
	DSN    *url.URL
}

// NewEnv builds the binary, starts PostgreSQL and populates a database according to demoOptions.
func NewEnv(ctx context.Context, demoOptions demo.Options) (*Env, error) {
	binary, err := testenv.BuildBinary()
	if err != nil {
		return nil, err
	}
	env := &Env{Binary: binary}
	options := testenv.PostgresOptions{Settings: testenv.NewFastSettings()}
	if env.PostgresServer, err = testenv.StartPostgres(ctx, options); err != nil {
		return nil, err
	}
	if err := env.populateDatabase(ctx, demoOptions); err != nil {
		env.Stop()
		return nil, err
	}
	return env, nil
}

func (s *Env) populateDatabase(ctx context.Context, demoOptions demo.Options) error {
	dsn, err := s.CreateDatabase(ctx, "engine")
	if err != nil {
		return err
	}
	conn, err := pgx.Connect(ctx, dsn)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := demo.PopulatePostgres(ctx, conn, demoOptions); err != nil {
		return err
	}
	s.DSN, err = url.Parse(dsn)
	return err
}

// BuildArgs returns the console arguments that connect to the database at address, which is HOST:PORT.
func (s *Env) BuildArgs(address string) []string {
	dsn := *s.DSN
	dsn.Host = address
	return []string{"--dsn", dsn.String(), "--engine-zone", Zone}
}
