// Package ibmdemo generates a CSV export of an insurer's audit log, for the demo and the benchmark.
package ibmdemo

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"bpmtop/internal/config"
	"bpmtop/internal/demo/sample"
)

// Serve is a sample.ServeFunc whose target is a read-only export in params.Dir.
func Serve(ctx context.Context, params sample.Params, callback func(config.Target) error) error {
	file, err := os.Create(filepath.Join(params.Dir, "audit_log.csv"))
	if err != nil {
		return err
	}
	if err := errors.Join(Write(ctx, file, params), file.Close()); err != nil {
		return err
	}
	return callback(config.Target{File: file.Name()})
}

// Write writes the audit log to output in the format of a DB2 export.
func Write(ctx context.Context, output io.Writer, params sample.Params) error {
	g := &generator{
		writer: csv.NewWriter(bufio.NewWriterSize(output, 1<<16)), random: params.NewRandom(), now: params.Now.UTC(),
	}
	_ = g.writer.Write(strings.Fields(header)) // a failure is reported by writer.Error
	for g.instanceCount < params.Instances && ctx.Err() == nil {
		g.runRandomProcess(params.GenerateStartTime(g.random))
	}
	g.writer.Flush()
	return errors.Join(g.writer.Error(), ctx.Err())
}

const header = `ALID EVENT_TIME_UTC AUDIT_EVENT PIID AIID TOP_LEVEL_PIID PARENT_PIID PROCESS_TEMPL_NAME VALID_FROM
	ACTIVITY_NAME ACTIVITY_KIND PRINCIPAL DESCRIPTION VARIABLE_NAME VARIABLE_DATA EXCEPTION_TEXT CORR_SET_INFO`

type generator struct {
	writer                 *csv.Writer
	random                 *rand.Rand
	now                    time.Time
	idCount, instanceCount int
}

// event holds the columns of a row that do not depend on its instance.
type event struct {
	aiid, activity, activityKind, principal, description, variable, variableData, exception, correlation string
}

// instance is a simulated process instance. It logs no event once clock reaches now, and so remains open.
type instance struct {
	*generator
	id, rootID, parentID, process string
	clock                         time.Time
}

// newID returns a unique ID that embeds timestamp, which imitates the apparent format of the engine's IDs.
func (g *generator) newID(timestamp time.Time) string {
	g.idCount++
	return fmt.Sprintf("9003%012X%016X", timestamp.UnixMilli(), g.idCount)
}

func (g *generator) startInstance(process, user string, timestamp time.Time, caller *instance) *instance {
	id := g.newID(timestamp)
	i := &instance{generator: g, id: id, rootID: id, process: process, clock: timestamp}
	if caller != nil {
		i.rootID, i.parentID = caller.rootID, caller.id
	}
	g.instanceCount++
	i.logEvent(21000, event{principal: user, description: fmt.Sprint(process, " ", 100_000+g.instanceCount)})
	return i
}

func (i *instance) logEvent(eventCode int, e event) {
	if i.clock.Before(i.now) {
		_ = i.writer.Write([]string{ // a failure is reported by writer.Error
			i.newID(i.clock), i.clock.Format("2006-01-02-15.04.05.000000"), strconv.Itoa(eventCode),
			i.id, e.aiid, i.rootID, i.parentID, i.process, "2024-01-15-00.00.00.000000",
			e.activity, e.activityKind, e.principal, e.description,
			e.variable, e.variableData, e.exception, e.correlation,
		})
	}
}

// advanceClock adds a log-normally distributed duration with the given median to clock.
func (i *instance) advanceClock(median time.Duration) {
	elapsed := time.Duration(float64(median) * math.Exp(0.9*i.random.NormFloat64()))
	i.clock = i.clock.Add(elapsed).Truncate(time.Millisecond)
}

func (i *instance) setVariable(variable string, amount int) {
	text := fmt.Sprintf("QName = urn:insurer/%s;--\n[partName = amount, type = java.lang.String, value    = %d];",
		variable, amount)
	stringHeader := binary.BigEndian.AppendUint16([]byte("\xac\xed\x00\x05\x74"), uint16(len(text)))
	i.logEvent(21090, event{variable: variable, variableData: fmt.Sprintf("%X%X", stringHeader, text)})
}
