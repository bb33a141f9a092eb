package drivers

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/datasource/sqldb"
)

func TestOpenOmitsPasswordFromDSNError(t *testing.T) {
	for _, dsn := range []string{
		"unknown://u:hunter2@h/d", "postgres://u:hunter2%zz@h/d", "postgres://u:1/hunter2@h/d",
		"postgres://u:1?hunter2@h/d", "postgres://u:a@hunter2#b@h/d", "postgres://u:hunter2@h:port/d", "hunter2",
	} {
		_, err := Open(sqldb.Options{DSN: dsn})
		require.ErrorIs(t, err, sqldb.ErrInvalidDSN, dsn)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestHasPassword(t *testing.T) {
	for _, dsnFormat := range []string{
		"postgres://u%s@db1/soa", "oracle://u%s@db1/SOA", "oracle://u%s@(DESCRIPTION=(ADDRESS=(HOST=db1)))",
		"oracle://u%s@(DESCRIPTION = (ADDRESS = (HOST = db1)))?ssl=true",
	} {
		assert.True(t, HasPassword(fmt.Sprintf(dsnFormat, ":secret")), dsnFormat)
		assert.False(t, HasPassword(fmt.Sprintf(dsnFormat, "")), dsnFormat)
	}
}
