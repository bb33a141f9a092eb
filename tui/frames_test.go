package tui

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestFrameIsUnchangedWithinAgeResolution(t *testing.T) {
	env := newTestEnv(t)
	header := Header{Target: "prod", Updated: env.currentTime, Load: 0.002}
	env.Header = func() Header { return header }
	previousContent := env.shell.View().Content
	env.advanceClock(8 * time.Second)
	header.Load = 0.004
	assert.Equal(t, previousContent, env.shell.View().Content)
	env.advanceClock(time.Minute)
	assert.Contains(t, env.renderText(), "1m ago")
}

func TestHeaderIgnoresSmallLoadChanges(t *testing.T) {
	env := newTestEnv(t)
	header := Header{Updated: env.currentTime, Load: 0.024}
	env.Header = func() Header { return header }
	assert.Contains(t, env.renderText(), "db  2%")
	header.Load = 0.027
	assert.Contains(t, env.renderText(), "db  2%")
	header.Load = 0.04
	assert.Contains(t, env.renderText(), "db  4%")
}

func TestFilterDropsMessagesThatDoNotChangeTheFrame(t *testing.T) {
	env, applyCount := newTestEnv(t), 0
	env.renderText()
	assert.Nil(t, env.shell.filterMessage(nil, postedMsg{env.Session, func() { applyCount++ }}))
	for _, interval := range []time.Duration{2, 4, 4} {
		assert.Nil(t, env.shell.filterMessage(nil, tickMsg{}))
		assert.Equal(t, interval*time.Second, env.shell.tickInterval)
	}
	env.shell.Update(env.shell.filterMessage(nil,
		postedMsg{env.Session, func() { applyCount++; env.ShowStatus("news") }}))
	assert.Contains(t, env.renderText(), "news")
	assert.Equal(t, 2, applyCount)
	assert.Equal(t, 4*time.Second, env.shell.tickInterval, "a posted message does not reset the tick interval")

	env.advanceClock(time.Minute)
	assert.NotNil(t, env.shell.filterMessage(nil, tickMsg{}), "the message has expired")
	assert.Equal(t, time.Second, env.shell.tickInterval)
	assert.NotNil(t, env.shell.filterMessage(nil, postedMsg{env.Session, env.shell.quitProgram}),
		"a command is pending")
}
