package fakeactivebpel

import (
	"context"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"bpmtop/internal/config"
	"bpmtop/internal/demo/sample"
	"bpmtop/internal/wait"
)

var demoProcesses = []*Process{
	{Namespace: "urn:shop", Name: "Order", Steps: []string{"CheckStock", "ChargeCard", "BookCourier", "SendReceipt"}},
	{Namespace: "urn:shop", Name: "Refund", Steps: []string{"FindPayment", "ChargeCard", "SendReceipt"}},
	{Namespace: "urn:bank", Name: "LoanApproval", Steps: []string{"AssessRisk", "Approve", "Notify"}},
}

const (
	// A retry after outageFault succeeds. A retry after invalidDataFault fails again, so the activity must be
	// completed or the instance cancelled.
	outageFault      = "Connection refused: payments.internal:8443"
	invalidDataFault = "The account number has no valid check digit"

	arrivalInterval = 400 * time.Millisecond
)

// Serve starts a mock server on loopback with generated history and live traffic, and calls runDemo with a writable
// target for it. The server stops when runDemo returns.
func Serve(ctx context.Context, params sample.Params, runDemo func(config.Target) error) error {
	runningEngine := New(Options{InvokeDuration: time.Second, OnRetry: func(i Instance) string {
		if i.Process == demoProcesses[2] {
			return invalidDataFault
		}
		return ""
	}})
	random := params.NewRandom()
	runningEngine.addHistory(random, params)
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := &http.Server{Handler: runningEngine, ReadHeaderTimeout: time.Minute}
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	workers.Go(func() { _ = server.Serve(listener) }) // returns when the server is closed
	workers.Go(func() { runningEngine.generateTraffic(ctx, random) })
	defer workers.Wait()
	defer server.Close()
	defer cancel()
	return runDemo(config.Target{API: "http://" + listener.Addr().String() + Path, Listen: "0", Writable: true})
}

func pickProcess(random *rand.Rand) *Process {
	return demoProcesses[[]int{0, 0, 0, 0, 1, 2, 2}[random.IntN(7)]]
}

func (e *Engine) addHistory(random *rand.Rand, params sample.Params) {
	faultingCount := min(60, params.Instances/10)
	for n := 1; n <= params.Instances; n++ {
		i := Instance{Process: pickProcess(random), State: Completed, Reason: ReasonNone, Step: 1}
		i.Started = params.GenerateStartTime(random)
		duration := time.Duration(float64(3*time.Second) * math.Exp(random.NormFloat64()))
		i.Ended = i.Started.Add(min(params.Now.Sub(i.Started), duration))
		switch {
		case n > params.Instances-faultingCount:
			i.Started = params.Now.Add(-20*time.Minute - time.Duration(random.Int64N(int64(time.Hour))))
			i.Ended = time.Time{}
			i.State, i.Reason = Suspended, ReasonFault
			i.Fault = invalidDataFault
			if strings.HasPrefix(i.Process.Steps[i.Step], "Charge") {
				i.Fault = outageFault
			}
		case n%1500 == 0:
			i.State, i.Reason = Suspended, ReasonManual
			i.Ended = time.Time{}
		case n%200 == 0:
			i.State, i.Ended = Running, time.Time{}
		case n%45 == 0:
			i.State = Faulted
		}
		e.Add(i)
	}
}

func (e *Engine) generateTraffic(ctx context.Context, random *rand.Rand) {
	var runningIDs []int64
	for wait.Sleep(ctx, arrivalInterval) {
		runningIDs = append(runningIDs, e.Start(pickProcess(random), 1))
		if len(runningIDs) < 8 {
			continue
		}
		switch id, percentile := runningIDs[0], random.IntN(100); {
		case percentile == 0 && e.Get(id).Process == demoProcesses[2]:
			e.RaiseFault(id, invalidDataFault)
		case percentile < 3:
			e.End(id, Faulted)
		default:
			e.End(id, Completed)
		}
		runningIDs = runningIDs[1:]
	}
}
