package activebpel

import (
	"testing"
	"time"
)

// TableDDL and IndexDDL export the DDL of the mirror database to the conformance suite.
var TableDDL, IndexDDL = tableDDL, indexDDL

// These constants export the package's limits to the tests in activebpel_test.
const (
	MaxStrandedChecks   = maxStrandedChecks
	CallbackGracePeriod = callbackGracePeriod
)

// SetInvokeTimeout sets invokeTimeout to timeout until the end of t, which must not be parallel.
func SetInvokeTimeout(t *testing.T, timeout time.Duration) {
	originalTimeout := invokeTimeout
	invokeTimeout = timeout
	t.Cleanup(func() { invokeTimeout = originalTimeout })
}
