package agent

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
)

// maxTextLine is how much of one line of a plain-text agent is kept.
const maxTextLine = 64 << 10

// textAdapter runs an agent that reads a prompt on its standard input, writes
// text, and exits 0 when it has finished.
func textAdapter() adapter {
	return adapter{
		launch: func(req Request) (Launch, error) {
			return Launch{Env: []string{"BELAY_MODEL=" + req.Model, "BELAY_PERMISSIONS=" + string(req.Policy.Level)}}, nil
		},
		dialect: func(c *Conversation) dialect { return &textDialect{c: c} },
		caveat:  func(Environ) string { return "a plain-text agent never asks, so it can do whatever you can" },
	}
}

type textDialect struct {
	c      *Conversation
	output []byte // its end, which becomes the summary
}

func (d *textDialect) open()             { d.c.ready() }
func (d *textDialect) steer(string) bool { return false }
func (d *textDialect) cancel()           {}

func (d *textDialect) prompt(text string) {
	d.c.out.write([]byte(text))
	d.c.closeInput()
}

func (d *textDialect) read(stdout io.Reader) {
	in := bufio.NewReaderSize(stdout, maxTextLine)
	for skipping := false; ; {
		line, err := in.ReadSlice('\n')
		if !skipping {
			d.c.step(func() { d.receive(line) })
		}
		if skipping = errors.Is(err, bufio.ErrBufferFull); err != nil && !skipping {
			return
		}
	}
}

func (d *textDialect) receive(line []byte) {
	if text := strings.TrimRight(string(line), " \t\r\n"); text != "" {
		d.c.emit(Event{Kind: Message, Text: head(text, maxTextLine-1)})
	}
	d.output = append(d.output, bytes.TrimRight(line, "\r\n")...)
	if d.output = append(d.output, '\n'); len(d.output) > 2*maxMessage {
		d.output = append(d.output[:0], d.output[len(d.output)-maxMessage-1:]...)
	}
}

// judge goes by the exit status, which is all that such an agent promises.
func (d *textDialect) judge(exit Exit) verdict {
	d.c.summary = tail(strings.TrimSpace(string(d.output)), maxMessage)
	if exit.Code == 0 && !exit.Stopped {
		return verdict{}
	}
	if strings.TrimSpace(exit.Stderr) == "" {
		exit.Stderr = lastLines(d.c.summary, 1)
	}
	return judge(nil, exit)
}
