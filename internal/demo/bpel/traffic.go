package bpel

import (
	"math"
	"time"
)

// These constants define the simulated incident: a sale increases the load, and then the card gateway fails. The ages
// are relative to Engine.currentTime.
const (
	saleAge   = 150 * time.Minute
	outageAge = 70 * time.Minute
	// saleRate is the additional arrival rate during the sale. The baseline rate peaks at about 1.
	saleRate = 1.9
)

// processWeight is the percentage of new flows that start with process.
type processWeight struct {
	process *Process
	percent int
}

var (
	baselineWeights = []processWeight{
		{syncCustomer, 36}, {checkStock, 22}, {fulfilOrder, 24},
		{issueInvoice, 15}, {refundOrder, 2}, {reviewCredit, 1},
	}
	saleWeights = []processWeight{{fulfilOrder, 80}, {checkStock, 20}}
)

// computeBaselineRate models morning, afternoon and evening peaks, a nightly batch, and lower weekend traffic.
func (e *Engine) computeBaselineRate(t time.Time) float64 {
	t = t.In(e.zone)
	hour := float64(t.Hour()) + float64(t.Minute())/60
	computePeak := func(peakHour, width float64) float64 {
		return math.Exp(-(hour - peakHour) * (hour - peakHour) / (2 * width * width))
	}
	daytimeRate := .85*computePeak(10.5, 1.8) + .7*computePeak(15.5, 2) + .4*computePeak(20, 1.5)
	if t.Weekday() == time.Saturday || t.Weekday() == time.Sunday {
		daytimeRate *= .7
	}
	return .12 + daytimeRate + .6*computePeak(2, .35)
}

func (e *Engine) computeSaleRate(t time.Time) float64 {
	const rampUpDuration = time.Hour
	return saleRate * min(max(float64(t.Sub(e.currentTime)+saleAge)/float64(rampUpDuration), 0), 1)
}

// computeRate returns the relative arrival rate at t.
func (e *Engine) computeRate(t time.Time) float64 {
	return e.computeBaselineRate(t) + e.computeSaleRate(t)
}

// pickProcess returns a random process for a flow that starts at e.now.
func (e *Engine) pickProcess() *Process {
	weights := baselineWeights
	if e.random.Float64()*e.computeRate(e.now) < e.computeSaleRate(e.now) {
		weights = saleWeights
	}
	for randomPercent := e.random.IntN(100); ; weights = weights[1:] {
		randomPercent -= weights[0].percent
		if randomPercent < 0 {
			return weights[0].process
		}
	}
}

// scheduleArrivals starts flows as a Poisson process. meanInterval is the time per instance at a rate of 1.
func (e *Engine) scheduleArrivals(meanInterval time.Duration) {
	const meanFlowInstances = 4
	delay := e.random.ExpFloat64() * meanFlowInstances * float64(meanInterval) / e.computeRate(e.now)
	e.scheduleAfter(time.Duration(delay), func() {
		e.startFlow(e.pickProcess(), &flow{})
		e.scheduleArrivals(meanInterval)
	})
}
