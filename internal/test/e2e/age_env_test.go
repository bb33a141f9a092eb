package e2e

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/fixture"
	"bpmtop/internal/test/testenv"
)

// engineClockCase describes the engine's actual clock and the engine_zone value in the config.
type engineClockCase struct {
	actualZone     *time.Location
	clockLag       time.Duration
	configuredZone string
	// zoneData, if set, is the TZif definition of configuredZone.
	zoneData []byte
	// storesAbsoluteTimes converts every time column to timestamptz.
	storesAbsoluteTimes bool
}

var (
	correctClock   = engineClockCase{actualZone: engineZone, configuredZone: "Asia/Kolkata"}
	wrongZoneClock = engineClockCase{actualZone: time.FixedZone("", 5*3600), configuredZone: "Asia/Kolkata"}
	slowClock      = engineClockCase{actualZone: engineZone, clockLag: 20 * time.Minute, configuredZone: "Asia/Kolkata"}
	// laggingClocks are the cases in which a new row has an apparent age of at least 20 minutes.
	laggingClocks = map[string]engineClockCase{
		"zone 30 minutes east":  wrongZoneClock,
		"clock 20 minutes slow": slowClock,
		"clock 20 minutes slow with absolute times": {
			actualZone: time.UTC, clockLag: 20 * time.Minute, configuredZone: "UTC", storesAbsoluteTimes: true,
		},
	}
)

// newDSTEndClock returns a correctly configured clock whose DST ended at the current time minus elapsed.
func newDSTEndClock(t *testing.T, elapsed time.Duration) engineClockCase {
	type timeType struct {
		OffsetSeconds    int32
		IsDST, NameIndex byte
	}
	var zoneData bytes.Buffer
	require.NoError(t, binary.Write(&zoneData, binary.BigEndian, struct { // TZif version 1, RFC 8536
		Magic                                                       [4]byte
		_                                                           [28]byte
		TransitionCount, TypeCount, NameLength, TransitionTimestamp int32
		TransitionType                                              byte
		Types                                                       [2]timeType
		Name                                                        [4]byte
	}{
		Magic: [4]byte([]byte("TZif")), TransitionCount: 1, TypeCount: 2, NameLength: 4,
		TransitionTimestamp: int32(time.Now().Add(-elapsed).Unix()), TransitionType: 1,
		Types: [2]timeType{{OffsetSeconds: 7200, IsDST: 1}, {OffsetSeconds: 3600}}, Name: [4]byte{'T', 'S', 'T'},
	}))
	location, err := time.LoadLocationFromTZData("Autumn", zoneData.Bytes())
	require.NoError(t, err)
	return engineClockCase{actualZone: location, configuredZone: "Autumn", zoneData: zoneData.Bytes()}
}

// ageEnv holds an engine's schema on PostgreSQL. Its rows have timestamps from clock.
type ageEnv struct {
	*client
	t       *testing.T
	clock   engineClockCase
	fixture fixture.Fixture
	store   *fixture.Store
}

const convertToTimestamptzSQL = `DO $$ DECLARE c record; BEGIN
	FOR c IN SELECT table_name, column_name FROM information_schema.columns
		WHERE table_schema = 'public' AND data_type = 'timestamp without time zone' LOOP
		EXECUTE format('ALTER TABLE %I ALTER %I TYPE timestamptz', c.table_name, c.column_name);
	END LOOP; END $$`

// newAgeEnv creates the schema of engineFixture and configures a writable target with extraSettings.
func newAgeEnv(t *testing.T, engineFixture fixture.Fixture, clock engineClockCase, extraSettings string) *ageEnv {
	dsn := testenv.NewPostgresDatabase(t)
	e := &ageEnv{client: newClient(t), t: t, clock: clock, fixture: engineFixture, store: conformance.OpenStore(t, dsn)}
	e.execSQL(append(engineFixture.TableDDL("postgres"), engineFixture.IndexDDL("postgres")...)...)
	if clock.storesAbsoluteTimes {
		e.execSQL(convertToTimestamptzSQL)
	}
	if clock.zoneData != nil {
		require.NoError(t, os.WriteFile(filepath.Join(e.tempDir, clock.configuredZone), clock.zoneData, 0o600))
		e.env = append(e.env, "ZONEINFO="+e.tempDir)
	}
	e.writeConfig(t, fmt.Sprintf("[targets.test]\ndsn = %q\nengine_zone = %q\nstate_dir = %q\n%s%s",
		dsn, clock.configuredZone, filepath.Join(e.homeDir, "state"), writableSettings, extraSettings))
	return e
}

func (e *ageEnv) execSQL(statements ...string) {
	e.t.Helper()
	require.NoError(e.t, e.store.Exec(e.t.Context(), statements...))
}

func (e *ageEnv) insertRows(rows []fixture.Row) {
	e.t.Helper()
	require.NoError(e.t, e.store.ApplyDiff(e.t.Context(), nil, rows))
}

// getTimestamp returns the timestamp that the engine's clock produces at the current time minus age.
func (e *ageEnv) getTimestamp(age time.Duration) time.Time {
	_, offsetSeconds := time.Now().Add(-age).In(e.clock.actualZone).Zone()
	return time.Now().UTC().Add(time.Duration(offsetSeconds)*time.Second - age - e.clock.clockLag).Truncate(time.Second)
}

func (e *ageEnv) formatTimestamp(age time.Duration) string {
	return e.getTimestamp(age).Format("'2006-01-02 15:04:05+00'")
}

func (e *ageEnv) newInstance(id int, age time.Duration) fixture.Instance {
	return fixture.Instance{
		ID: id, Root: id, Process: fixture.Process{Name: "Order"}, Class: datasource.Running,
		Started: e.getTimestamp(age),
	}
}

// insertRecentInstances inserts instances that started one and two seconds ago, to simulate an active engine.
func (e *ageEnv) insertRecentInstances() {
	e.insertRows(e.fixture.InstanceRows(e.newInstance(901, 2*time.Second)))
	e.insertRows(e.fixture.InstanceRows(e.newInstance(902, time.Second)))
}

// runWriteCommand runs bpmtop with args and asserts exit code 0. It returns the ids grouped by outcome, and stderr.
func (e *ageEnv) runWriteCommand(args ...string) (idsByOutcome map[string][]string, stderr string) {
	e.t.Helper()
	stdout, stderr, exitCode := e.tryCommand(e.t, append(args, "--output=json")...)
	require.Zero(e.t, exitCode, "%v: %s%s", args, stdout, stderr)
	idsByOutcome = map[string][]string{}
	for _, row := range parseJSONRows(e.t, stdout) {
		idsByOutcome[row["outcome"]] = append(idsByOutcome[row["outcome"]], row["id"])
	}
	return idsByOutcome, stderr
}
