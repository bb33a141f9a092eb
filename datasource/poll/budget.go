// Package poll limits the database time of background reads, and schedules them within that limit.
package poll

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"bpmtop/internal/wait"
)

// DefaultBudget is the default fraction of one connection's time that polling may use.
const DefaultBudget = 0.05

// budgetWindow limits the accumulation of unused time, and is the time constant of Utilization.
const budgetWindow = time.Minute

// Budget is a token bucket that limits the database time of all background reads of one target.
type Budget struct {
	fraction float64

	mu          sync.Mutex
	updatedAt   time.Time
	balance     float64 // seconds; negative while exhausted
	recentUsage float64 // seconds used, with exponential decay
}

// NewBudget returns a Budget that allows fraction, in (0, 1], of one connection's time.
func NewBudget(fraction float64) *Budget {
	return &Budget{fraction: fraction, updatedAt: time.Now(), balance: fraction * budgetWindow.Seconds()}
}

// Fraction returns the fraction of one connection's time that the budget allows.
func (b *Budget) Fraction() float64 { return b.fraction }

// RecordCost charges the duration of a read, background or interactive, to the budget.
func (b *Budget) RecordCost(duration time.Duration) {
	b.updateBalance(duration.Seconds())
}

// ComputeCost returns the chargeable part of duration: zero if err is a lock wait or a connection failure. Charging
// those would suspend polling long after the fault has cleared.
func ComputeCost(duration time.Duration, err error) time.Duration {
	if waitErr, ok := errors.AsType[waitError](err); ok && waitErr.IsWaitError() {
		return 0
	}
	return duration
}

type waitError interface {
	error
	IsWaitError() bool
}

// Wait blocks until the balance is non-negative or ctx is done. Call it before each background read.
func (b *Budget) Wait(ctx context.Context) error {
	for b.ThrottleDelay() > 0 && ctx.Err() == nil {
		wait.Sleep(ctx, b.ThrottleDelay())
	}
	return ctx.Err()
}

// ThrottleDelay returns how long Wait would block.
func (b *Budget) ThrottleDelay() time.Duration {
	balance, _ := b.updateBalance(0)
	return time.Duration(max(0, -balance) / b.fraction * float64(time.Second))
}

// MinInterval returns the interval at which reads of the given cost use budgetFraction of the budget.
func (b *Budget) MinInterval(cost time.Duration, budgetFraction float64) time.Duration {
	return time.Duration(float64(cost) / (b.fraction * budgetFraction))
}

// Utilization returns the fraction of one connection's time used, averaged over about budgetWindow.
func (b *Budget) Utilization() float64 {
	_, recentUsage := b.updateBalance(0)
	return recentUsage / budgetWindow.Seconds()
}

func (b *Budget) updateBalance(costSeconds float64) (balance, recentUsage float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	elapsed := now.Sub(b.updatedAt).Seconds()
	b.updatedAt = now
	b.balance = min(b.balance+elapsed*b.fraction, b.fraction*budgetWindow.Seconds()) - costSeconds
	b.recentUsage = b.recentUsage*math.Exp(-elapsed/budgetWindow.Seconds()) + costSeconds
	return b.balance, b.recentUsage
}
