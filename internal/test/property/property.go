// Package property runs property tests with a fixed seed and case count, so that CI is deterministic and fast.
package property

import (
	"flag"
	"os"
	"strconv"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// flagMutex serialises parallel tests, since rapid reads its settings from global flags.
var flagMutex sync.Mutex

// Check tests property on caseCount inputs. RAPID_SEED and RAPID_CHECKS override the seed and caseCount.
func Check(t *testing.T, caseCount int, property func(*rapid.T)) {
	t.Helper()
	flagMutex.Lock()
	defer flagMutex.Unlock()
	setDefaultFlag(t, "rapid.checks", "RAPID_CHECKS", caseCount)
	setDefaultFlag(t, "rapid.seed", "RAPID_SEED", 1)
	if err := flag.Set("rapid.nofailfile", "true"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, property)
}

func setDefaultFlag(t *testing.T, name, envName string, defaultValue int) {
	if os.Getenv(envName) != "" {
		return
	}
	if err := flag.Set(name, strconv.Itoa(defaultValue)); err != nil {
		t.Fatal(err)
	}
}
