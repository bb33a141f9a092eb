package ibmdemo

import (
	"fmt"
	"time"
)

var userNames = []string{
	"clerk1", "clerk1", "clerk1", "clerk2", "clerk2", "clerk3", "portal", "portal", "portal", "portal",
}

func (g *generator) runRandomProcess(timestamp time.Time) {
	user := userNames[g.random.IntN(len(userNames))]
	switch n := g.random.IntN(10); {
	case n < 3:
		g.startInstance("HandleClaim", user, timestamp, nil).runClaim()
	case n < 9:
		g.startInstance("QuotePolicy", user, timestamp, nil).runInvoke("RateRisk", 700*time.Millisecond, 0.02)
	default:
		g.startInstance("RenewPolicy", "scheduler", timestamp, nil).runInvoke("PrintLetter", 6*time.Second, 0.05)
	}
}

// runInvoke simulates a process with one invoke activity, which fails with probability failureRate.
func (i *instance) runInvoke(activity string, medianDuration time.Duration, failureRate float64) {
	invokeEvent := i.startActivity(21007, activity, "21")
	i.advanceClock(medianDuration)
	if i.random.Float64() >= failureRate {
		i.logEvent(21011, invokeEvent)
		i.logEvent(21004, event{})
		return
	}
	invokeEvent.exception = "ServiceBusinessException: " + activity + " refused the request"
	i.logEvent(21080, invokeEvent)
	i.logEvent(42001, event{exception: invokeEvent.exception})
}

func (i *instance) startActivity(eventCode int, activity, activityKind string) event {
	e := event{aiid: i.newID(i.clock), activity: activity, activityKind: activityKind}
	i.logEvent(eventCode, e)
	return e
}

func (i *instance) runClaim() {
	const setFormat = `<correlationSet name="Claim"><property name="number" value="C-%d"/></correlationSet>`
	i.logEvent(42027, event{correlation: fmt.Sprintf(setFormat, 100_000+i.instanceCount)})
	i.setVariable("claim", 50+i.random.IntN(5000))
	for shouldRepeat := true; shouldRepeat; shouldRepeat = i.random.IntN(5) == 0 {
		reviewEvent := i.startActivity(21006, "ReviewClaim", "43")
		i.advanceClock(25 * time.Minute)
		reviewEvent.principal = userNames[i.random.IntN(6)]
		i.logEvent(21011, reviewEvent)
	}
	if i.random.IntN(400) == 0 {
		i.logEvent(21001, event{principal: "admin"})
		return
	}
	payEvent := i.startActivity(21007, "Pay", "21")
	if i.clock.Before(i.now) && i.runPayout() {
		i.logEvent(21011, payEvent)
		i.logEvent(21004, event{})
	}
}

// outageDuration is the time before now during which the bank gateway refuses connections.
const outageDuration = 50 * time.Minute

func (i *instance) runPayout() (isPaid bool) {
	payment := i.startInstance("PayOut", "", i.clock, i)
	transferEvent := payment.startActivity(21007, "TransferMoney", "21")
	payment.advanceClock(2 * time.Second)
	switch {
	case i.now.Sub(payment.clock) < outageDuration:
		transferEvent.exception = "java.net.ConnectException: Connection refused: bank-gateway:8443"
		payment.logEvent(42015, transferEvent)
	case i.random.IntN(1500) == 0:
		payment.logEvent(21080, transferEvent)
		payment.logEvent(42003, event{})
		payment.logEvent(42030, event{})
	default:
		payment.logEvent(21011, transferEvent)
		payment.logEvent(21004, event{})
		i.clock, isPaid = payment.clock, true
	}
	return isPaid
}
