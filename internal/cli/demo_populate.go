package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/drivers"
	"bpmtop/internal/demo"
	"bpmtop/internal/format"
)

func (a *app) populateDemo(ctx context.Context, options demo.Options) error {
	dsn, password := a.flags.dsn, os.Getenv(passwordEnv)
	if !strings.HasPrefix(dsn, "postgres://") && !strings.HasPrefix(dsn, "postgresql://") {
		return usageErrorf("the demo populates only PostgreSQL: use --dsn postgres://USER@HOST:PORT/DATABASE")
	}
	conn, err := connectForCopy(ctx, dsn, password, a.flags.schema)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)

	schema, err := demo.PopulatePostgres(ctx, conn, options)
	if errors.Is(err, demo.ErrNotEmpty) {
		return wrapUsageError(err)
	} else if err != nil {
		return err
	}
	a.printNote("Wrote %s into schema %s.", format.Plural(options.Instances, "instance"), schema)
	passwordVariable := ""
	if password != "" {
		passwordVariable = passwordEnv
		a.printNote("The config takes the password from $%s.", passwordEnv)
	}
	return a.printConfig(demo.NewPopulatedConfig(dsn, schema, passwordVariable))
}

// connectForCopy opens a pgx connection for COPY. It first connects through sqldb, whose errors name the cause.
func connectForCopy(ctx context.Context, dsn, password, schema string) (*pgx.Conn, error) {
	db, err := drivers.Open(sqldb.Options{DSN: dsn, Password: password})
	if err != nil {
		return nil, wrapUsageError(err)
	}
	if err := errors.Join(db.Read(ctx, "SELECT 1", func(sqldb.Row) error { return nil }), db.Close()); err != nil {
		return nil, err
	}
	connConfig, err := pgx.ParseConfig(dsn)
	if err != nil {
		return nil, wrapUsageError(sqldb.ErrInvalidDSN)
	}
	connConfig.Password = cmp.Or(password, connConfig.Password)
	if schema != "" {
		connConfig.RuntimeParams["search_path"] = pgx.Identifier{schema}.Sanitize()
	}
	return pgx.ConnectConfig(ctx, connConfig)
}
