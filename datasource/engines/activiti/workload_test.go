package activiti_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/datasource/poll"
	"bpmtop/internal/test/testenv"
	"bpmtop/internal/test/testenv/engine"
)

const (
	workloadSeed       = 7
	workloadRounds     = 4
	operationsPerRound = 60
)

// testWorkload compares everything that bpmtop reads with the engine's API after each round of random operations.
// One monitor is polled across all rounds.
func (env testEnv) testWorkload(t *testing.T) {
	w := workload{testEnv: env, random: rand.New(rand.NewPCG(workloadSeed, 0)), successCounts: map[string]int{}}
	monitor := monitor.New(env.source, monitor.Options{Budget: poll.NewBudget(1)})
	require.NoError(t, env.Deploy(t.Context(), "south", engine.Models))
	if env.isOperaton() {
		env.REST.MustDo(t, http.MethodPut, "/process-definition/key/order/tenant-id/south/history-time-to-live",
			engine.Body{"historyTimeToLive": 0}, nil)
	}
	for roundIndex := range workloadRounds {
		for range operationsPerRound {
			w.runRandomOperation(t, fmt.Sprint("outage-", roundIndex))
			env.WaitUntilIdle(t)
		}
		if roundIndex%2 == 0 {
			env.EndOutage(t, fmt.Sprint("outage-", roundIndex))
		}
		if roundIndex == workloadRounds/2 && env.isOperaton() {
			env.cleanUpHistory(t)
		}
		expected := env.readAPISnapshot(t)
		expected.assertSource(t, env.source)
		expected.waitForOverview(t, monitor)
	}
	for _, action := range []string{"retry", "suspend", "resume", "cancel", "purge"} {
		require.Positive(t, w.successCounts[action], "the workload had no successful "+action)
	}

	// Distribute the start times over 48 hours, so that there are many buckets and some instances before the window.
	require.NoError(t, testenv.Exec(t.Context(), env.DSN, `UPDATE act_hi_procinst SET
		start_time_ = start_time_ - abs(hashtext(id_) % 2880) * interval '1 minute',
		end_time_ = end_time_ - abs(hashtext(id_) % 2880) * interval '1 minute'`))
	expected := env.readAPISnapshot(t)
	expected.assertSource(t, env.source)
	expected.waitForOverview(t, monitor)
}

// cleanUpHistory runs the engine's history cleanup, which deletes the trees whose time to live has expired.
func (env testEnv) cleanUpHistory(t *testing.T) {
	_, err := env.StartInstance(t.Context(), engine.StartRequest{Process: "order", Tenant: "south"})
	require.NoError(t, err)
	env.WaitUntilIdle(t)
	initialCount := len(env.ListInstances(t))
	env.REST.MustDo(t, http.MethodPost, "/history/cleanup?immediatelyDue=true", nil, nil)
	env.WaitUntilIdle(t)
	require.Less(t, len(env.ListInstances(t)), initialCount)
}

type workload struct {
	testEnv
	random        *rand.Rand
	successCounts map[string]int // the number of successful operations, by action
}

func (w workload) runRandomOperation(t *testing.T, outage string) {
	runningFilter := datasource.InstanceFilter{Classes: []datasource.Class{datasource.Running}}
	listInstances := func(classes ...datasource.Class) []datasource.Instance {
		return listAll(t, w.source.ListInstances, datasource.InstanceFilter{Classes: classes})
	}
	switch w.random.IntN(16) {
	case 0:
		openTasks := listAll(t, w.source.ListTasks, datasource.TaskFilter{Open: true})
		visitRandomElement(w, openTasks, func(task datasource.Task) {
			if task.State != "suspended" && task.Process.Name == "approval" {
				w.CompleteTask(t, task.ID)
			}
		})
	case 1:
		runningFilter.Processes = []string{"invoice"}
		visitRandomElement(w, listAll(t, w.source.ListInstances, runningFilter),
			func(instance datasource.Instance) { w.CorrelatePayment(t, instance.ID) })
	case 2:
		w.FailShipment(t, w.MustStartInstance(t, "shipment", ""), w.random.IntN(2))
	case 3, 4:
		applyToRandomElement(t, w, "retry", w.writer.Recover,
			listAll(t, w.source.ListRecoveryItems, datasource.RecoveryItemFilter{}))
	case 5:
		applyToRandomElement(t, w, "suspend", w.writer.Suspend,
			slices.DeleteFunc(listInstances(datasource.Running, datasource.Troubled), isParent))
	case 6:
		if w.random.IntN(2) == 0 {
			applyToRandomElement(t, w, "resume", w.writer.Resume, listInstances(datasource.Suspended))
		}
	case 7:
		applyToRandomElement(t, w, "cancel", w.writer.Cancel,
			listInstances(datasource.Running, datasource.Troubled, datasource.Suspended))
	case 8:
		applyToRandomElement(t, w, "purge", w.writer.PurgeInstances,
			listInstances(datasource.Completed, datasource.Cancelled))
	default:
		w.startRandomInstance(t, outage)
	}
}

// isParent reports whether instance calls children. It must not be suspended, because its children could not end.
func isParent(instance datasource.Instance) bool {
	return instance.Process.Name == "order" || instance.Process.Name == "payment"
}

func (w workload) startRandomInstance(t *testing.T, outage string) {
	processes := []string{"order", "order", "order", "refund", "shipment", "approval", "invoice", "ping"}
	request := engine.StartRequest{
		Process: processes[w.random.IntN(len(processes))], BusinessKey: fmt.Sprint("key-", w.random.IntN(1000)),
	}
	if w.random.IntN(2) == 0 {
		request.Variables = map[string]string{"outage": outage}
	}
	if w.random.IntN(4) == 0 {
		request.Tenant = "south"
	}
	_, err := w.StartInstance(t.Context(), request)
	require.NoError(t, err)
}

func visitRandomElement[T any](w workload, elements []T, visitElement func(T)) {
	fraction := w.random.Float64() // drawn even if choices is empty, to keep the random sequence stable
	if len(elements) > 0 {
		visitElement(elements[int(fraction*float64(len(elements)))])
	}
}

func applyToRandomElement[T any](
	t *testing.T, w workload, action string, operation datasource.Operation[T], elements []T,
) {
	visitRandomElement(w, elements, func(subject T) {
		result := operation.Apply(t.Context(), []T{subject})[0]
		require.Contains(t, []datasource.Outcome{outcomeDone, outcomeQueued, outcomeSkipped}, result.Outcome, "%s: %s",
			action, result.Reason)
		if result.Outcome != outcomeSkipped {
			w.successCounts[action]++
		}
	})
}
