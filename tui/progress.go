package tui

import (
	"context"
	"sync/atomic"
	"time"

	"bpmtop/internal/format"
)

// Progress holds the current step, item counts and estimated remaining time of a Job.
type Progress struct {
	Step        string
	Done, Total int           // Total is zero if unknown
	Remaining   time.Duration // estimated remaining time; zero if unknown
	Note        string
}

// Job is background work with a modal progress dialog. Esc cancels its context.
type Job struct {
	Title string
	// Mutates runs the job with Session.GoTracked, and applies its result even after cancellation. Otherwise
	// cancellation closes the dialog immediately and discards the result.
	Mutates bool
	// Run may call reportProgress from any goroutine. The returned applyResult runs on the UI goroutine.
	Run func(ctx context.Context, reportProgress func(Progress)) (applyResult func())
}

// RunJob starts job and opens its progress dialog.
func (s *Session) RunJob(job Job) {
	ctx, cancel := context.WithCancel(s.ctx)
	d := &progressDialog{Job: job, session: s, cancel: cancel, startedAt: s.Now()}
	d.progress.Store(&Progress{})
	s.openDialog(d)
	s.Redraw()
	runJob := func(context.Context) func() {
		defer cancel()
		applyResult := job.Run(ctx, func(p Progress) {
			d.progress.Store(&p)
			s.Redraw()
		})
		return func() {
			s.closeDialog(d)
			if applyResult != nil && (job.Mutates || !d.isCancelled) {
				applyResult()
			}
		}
	}
	if job.Mutates {
		s.GoTracked(job.Title, runJob)
	} else {
		s.Go(runJob)
	}
}

type progressDialog struct {
	Job
	session     *Session
	cancel      context.CancelFunc
	isCancelled bool
	startedAt   time.Time
	progress    atomic.Pointer[Progress]
	scroll      scroller
}

func (d *progressDialog) handleInput(event inputEvent) {
	if event.key != "esc" {
		return
	}
	d.isCancelled = true
	d.cancel()
	if !d.Mutates {
		d.session.closeDialog(d)
	}
}

func (d *progressDialog) renderLines(width, height int) []Line {
	if d.session.Now().Sub(d.startedAt) < redrawDelay { // avoids flicker for a short job
		return nil
	}
	p, availableWidth := *d.progress.Load(), computeTextWidth(width)
	step := Plain.Text(p.Step)
	if d.isCancelled {
		step = Warn.Text("Stopping after the step in hand…")
	} else if p.Step == "" {
		step = Plain.Text("Working…")
	}
	elapsed := Dim.Text(format.Age(d.session.Now().Sub(d.startedAt)))
	if p.Remaining > 0 {
		elapsed = JoinWithDots(elapsed, Plain.Text("about "+format.Age(max(time.Second, p.Remaining))+" left"))
	}
	lines := []Line{Justify(step, elapsed, availableWidth)}
	if p.Total > 0 {
		countLabel := Strong.Textf(" %s of %s", format.Count(p.Done), format.Count(p.Total))
		bar := RenderProgressBar(Info, float64(p.Done)/float64(p.Total), availableWidth-countLabel.Width())
		lines = append(lines, Join(bar, countLabel))
	} else if p.Done > 0 {
		lines = append(lines, Strong.Text(format.Count(p.Done)+" so far"))
	}
	return renderDialog(d.Title, append(lines, Dim.Wrap(p.Note, availableWidth)...), &d.scroll, nil, width, height)
}

func (d *progressDialog) renderHints() Line { return renderHints("esc", "stop") }
