package cli

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/term"

	"example.com/handover/internal/shared/text"
)

// progress shows a line per step. On a terminal the current wait is redrawn in place; elsewhere each new one is a line.
type progress struct {
	app *app
	// width is zero unless stderr is a terminal.
	width         int
	step, waiting string
	began, said   time.Time
}

// reminder keeps a CI job from being taken for hung.
const reminder = 30 * time.Second

func newProgress(a *app) *progress {
	p := &progress{app: a}
	if file, ok := a.ErrOut.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		p.width, _, _ = term.GetSize(int(file.Fd()))
	}
	return p
}

func (p *progress) Begin(step string) { p.step, p.waiting, p.began = step, "", p.app.now() }

func (p *progress) Waiting(what string) {
	what = p.app.secrets.Hide(what) // Before the line is cut to the terminal's width.
	line := fmt.Sprintf("◎ %s (%s): waiting for %s", p.step, p.elapsed(time.Second), text.Line(what))
	if p.step == "" {
		line = "◎ waiting for " + text.Line(what)
	}
	switch runes := []rune(line); {
	case p.width > 0:
		_, _ = fmt.Fprint(p.app.ErrOut, "\r\x1b[K"+string(runes[:min(len(runes), p.width-1)]))
	case what != p.waiting || p.app.now().Sub(p.said) >= reminder:
		p.app.progressf("%s", line)
		p.said = p.app.now()
	}
	p.waiting = what
}

func (p *progress) Note(note string) { p.println("► " + note) }

func (p *progress) End(err error) {
	mark := "✔"
	if err != nil {
		mark = "✗"
	}
	p.println(fmt.Sprintf("%s %s (%s)", mark, p.step, p.elapsed(100*time.Millisecond)))
	p.step = ""
}

func (p *progress) println(line string) {
	if p.width > 0 {
		_, _ = fmt.Fprint(p.app.ErrOut, "\r\x1b[K")
	}
	p.app.progressf("%s", line)
}

func (p *progress) elapsed(unit time.Duration) time.Duration {
	return p.app.now().Sub(p.began).Round(unit)
}
