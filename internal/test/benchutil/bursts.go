package benchutil

import (
	"sync"
	"time"
)

// burstGap is the idle time that separates two bursts.
const burstGap = 100 * time.Millisecond

// BurstCounter sums the bytes of each burst of messages. It is safe for concurrent use.
type BurstCounter struct {
	mu              sync.Mutex
	burstSizes      []int
	lastMessageTime time.Time
}

// Add adds a message of byteCount bytes to the current burst, or starts a new burst if burstGap has elapsed.
func (c *BurstCounter) Add(byteCount int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.burstSizes) == 0 || time.Since(c.lastMessageTime) > burstGap {
		c.burstSizes = append(c.burstSizes, 0)
	}
	c.burstSizes[len(c.burstSizes)-1] += byteCount
	c.lastMessageTime = time.Now()
}

// DrainBursts returns the size in bytes of each burst since the previous call.
func (c *BurstCounter) DrainBursts() (burstSizes []int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	burstSizes, c.burstSizes = c.burstSizes, nil
	return burstSizes
}
