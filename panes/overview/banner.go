package overview

import (
	"errors"
	"time"

	"bpmtop/datasource/monitor"
	"bpmtop/internal/format"
	"bpmtop/panes"
	"bpmtop/tui"
)

const (
	// idleThreshold is the time since the last instance start after which the banner shows a warning.
	idleThreshold   = 15 * time.Minute
	maxBannerHeight = 3 // in lines
)

// renderBanner renders the status of the recovery queue and the time of the last start, or the monitor's error.
func renderBanner(env *panes.Env, width int) []tui.Line {
	snapshot := env.Overview
	if snapshot.Err != nil && panes.IsCounted(snapshot) {
		lines := tui.Danger.Wrap("✗ "+snapshot.Err.Error(), width)
		return lines[:min(len(lines), maxBannerHeight)]
	}
	leftLine := tui.Join(tui.Space(1), renderQueueSummary(env, snapshot))
	rightLine := tui.Join(renderLastStart(snapshot, env.Now()), tui.Space(1))
	leftWithHint := tui.JoinWithDots(leftLine, tui.Join(tui.Dim.Text("press "), tui.Accent.Text("4")))
	if snapshot.Queue.Stuck+snapshot.Queue.Exhausted > 0 && leftWithHint.Width()+rightLine.Width()+2 < width {
		leftLine = leftWithHint
	}
	lines := []tui.Line{tui.Justify(leftLine, rightLine, width)}
	reason := env.Source.Info().IncompleteQueueReason
	if reason != "" {
		lines = append(lines, tui.Indent(1, tui.Warn.Wrap("! "+reason, width-2))...)
	}
	return lines[:min(len(lines), maxBannerHeight)]
}

// isQueueUnsupported reports whether the engine has no recovery queue.
func isQueueUnsupported(snapshot *monitor.Overview) bool {
	return errors.Is(snapshot.Queue.Err, errors.ErrUnsupported)
}

// renderTroubledCount renders the number of Troubled instances. It replaces the queue summary if there is no queue.
func renderTroubledCount(snapshot *monitor.Overview) tui.Line {
	var troubledCount int
	for _, p := range snapshot.Processes {
		troubledCount += p.Count.Troubled + p.OlderOpen.Troubled
	}
	if troubledCount == 0 {
		return nil
	}
	return tui.BadgeWarn.Text(" ! " + format.Count(troubledCount) + " troubled ")
}

func renderQueueSummary(env *panes.Env, snapshot *monitor.Overview) tui.Line {
	queue := snapshot.Queue
	stuckCount := queue.Stuck + queue.Exhausted
	switch {
	case isQueueUnsupported(snapshot):
		return renderTroubledCount(snapshot)
	case queue.CountedAt.IsZero() && queue.Err != nil:
		return tui.Warn.Text("? Recovery queue unknown: " + queue.Err.Error())
	case queue.CountedAt.IsZero():
		return tui.Dim.Text("? Reading the recovery queue…")
	case stuckCount == 0 && env.Source.Info().IncompleteQueueReason != "":
		return tui.BadgeWarn.Text(" ? Only part of the recovery queue can be read ")
	case stuckCount == 0:
		return tui.JoinWithDots(tui.Success.Text("✓ Nothing is stuck"), panes.RenderQueueAge(queue, env.Now()))
	default:
		headline := tui.Join(
			tui.BadgeWarn.Text(" ! "+format.Count(stuckCount)+" stuck "),
			tui.Plain.Text(" oldest "+panes.FormatAge(queue.OldestStuck, env.Now())))
		return tui.JoinWithDots(headline, panes.RenderQueueGrowth(queue), panes.RenderQueueAge(queue, env.Now()))
	}
}

func renderLastStart(snapshot *monitor.Overview, now time.Time) tui.Line {
	switch {
	case snapshot.LastStart.IsZero():
		return nil
	case now.Sub(snapshot.LastStart) < idleThreshold:
		return tui.Dim.Text("last start " + panes.FormatTimeAgo(snapshot.LastStart, now))
	default:
		return tui.Warn.Text("! last start " + panes.FormatTimeAgo(snapshot.LastStart, now))
	}
}
